//! `xlsx`: creating, editing and querying workbooks.

use std::path::PathBuf;

use bottega_docs_core::{Result, Source, ThemeName, csv, input};
use bottega_docs_xlsx::{Edit, create, edit, evaluate, function_names, saved_extension, values};
use clap::{Subcommand, ValueEnum};
use serde_json::Value;

use super::{Destination, Editing};
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a workbook from a list of edits
    Create {
        /// JSON, a file of it, or - for stdin
        edits: String,
        /// ocean, forest, ember, plum or slate
        #[arg(long, default_value = "ocean", value_parser = input::from_name::<ThemeName>)]
        theme: ThemeName,
        #[command(flatten)]
        destination: Destination,
    },
    /// Apply a list of edits, whole or not at all, and calculate
    Edit(Editing),
    /// Print the result of a formula over a file's cells, without changing the file
    Eval {
        /// A workbook or a CSV file
        file: PathBuf,
        /// Such as '=SUMIFS(C:C, A:A, "North")'. Cells without a sheet are on the first
        #[arg(allow_hyphen_values = true)]
        formula: String,
        #[arg(long, value_enum, default_value_t)]
        format: Rows,
    },
    /// Print the values of a sheet, a table or a range
    Export {
        /// A workbook or a CSV file
        file: PathBuf,
        /// Such as Sales, Orders or Sales!A1:D20
        #[arg(long)]
        range: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Rows,
    },
    /// List the functions that are calculated
    Functions,
    /// Print the JSON Schema of an edit
    Schema,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Rows {
    #[default]
    Csv,
    Json,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Create { edits, theme, destination } => {
                destination.save_as("xlsx", create(&input::open(&edits)?, theme)?)
            }
            Self::Edit(editing) => {
                let (source, edits) = editing.open()?;
                editing.destination.save_as(saved_extension(&source), edit(&source, &edits)?)
            }
            Self::Eval { file, formula, format } => {
                format.print(evaluate(&Source::open(&file)?, &formula)?)
            }
            Self::Export { file, range, format } => {
                format.print(values(&Source::open(&file)?, range.as_deref())?)
            }
            Self::Functions => terminal::print(&(function_names().join("\n") + "\n")),
            Self::Schema => terminal::print(&input::schema::<Edit>()),
        }
    }
}

impl Rows {
    fn print(self, (rows, notes): (Vec<Vec<Value>>, Vec<String>)) -> Result<()> {
        for note in &notes {
            terminal::note(note);
        }
        if let Self::Json = self {
            let lines: Vec<String> =
                rows.into_iter().map(|row| format!("\n  {}", Value::Array(row))).collect();
            return terminal::print(&format!("[{}\n]\n", lines.join(",")));
        }
        let field = |value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            Value::Bool(flag) => flag.to_string().to_uppercase(),
            other => other.to_string(),
        };
        let mut output = String::new();
        for row in rows {
            csv::push_row(&mut output, row.into_iter().map(field));
        }
        terminal::print(&output)
    }
}
