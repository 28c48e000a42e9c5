//! A file for each command, and the arguments that they share.

pub(crate) mod check;
pub(crate) mod convert;
pub(crate) mod docx;
pub(crate) mod pdf;
pub(crate) mod pptx;
pub(crate) mod read;
pub(crate) mod recalc;
pub(crate) mod render;
pub(crate) mod replace;
pub(crate) mod xlsx;

use std::path::PathBuf;

use bottega_docs_core::{Error, Output, Result, Source, input, write_atomically};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::terminal;

/// The file that a command works on.
#[derive(Args)]
pub(crate) struct Input {
    /// The file to open
    file: PathBuf,
    /// The password of an encrypted PDF
    #[arg(long)]
    password: Option<String>,
}

impl Input {
    pub(crate) fn open(&self) -> Result<Source> {
        Ok(Source { password: self.password.clone(), ..Source::open(&self.file)? })
    }
}

/// The file that a command makes.
#[derive(Args)]
pub(crate) struct Destination {
    /// Where to write the result, which may be the input file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Destination {
    /// The extension in lower case, or nothing.
    pub(crate) fn extension(&self) -> String {
        self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Refuses a name with another extension, under which the file would not open.
    pub(crate) fn save_as(&self, extension: &str, output: impl Into<Output>) -> Result<()> {
        if self.output.extension().is_some_and(|given| !given.eq_ignore_ascii_case(extension)) {
            return Err(Error::usage(format!("the output's name must end in .{extension}")));
        }
        self.save(output)
    }

    /// Saves an Office file as the plain file or the template that its name says it is.
    pub(crate) fn save_office(&self, output: Output) -> Result<()> {
        let bytes = bottega_docs_office::for_extension(output.bytes, &self.extension())?;
        self.save(Output { bytes, ..output })
    }

    pub(crate) fn save(&self, output: impl Into<Output>) -> Result<()> {
        let output = output.into();
        write_atomically(&self.output, &output.bytes)?;
        output.notes.iter().for_each(|note| terminal::note(note));
        Ok(())
    }
}

/// What the `edit` command of every Office format takes.
#[derive(Args)]
pub(crate) struct Editing {
    /// The file to edit
    file: PathBuf,
    /// JSON, a file of it, or - for stdin
    edits: String,
    #[command(flatten)]
    destination: Destination,
}

impl Editing {
    /// The file, and the edits.
    pub(crate) fn open(&self) -> Result<(Source, Source)> {
        Ok((Source::open(&self.file)?, input::open(&self.edits)?))
    }
}

/// The command whose input `schema` describes.
#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Described {
    Create,
    #[default]
    Edit,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Listing {
    #[default]
    Text,
    Json,
}

impl Listing {
    /// Prints items as JSON, or a line for each.
    pub(crate) fn print<T: Serialize>(
        self,
        items: &[T],
        line: impl Fn(&T) -> String,
    ) -> Result<()> {
        match self {
            Self::Json => terminal::print_json(&items),
            Self::Text => {
                terminal::print(&items.iter().map(|item| line(item) + "\n").collect::<String>())
            }
        }
    }
}
