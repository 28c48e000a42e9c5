//! `docx`: creating and editing Word documents.

use std::path::PathBuf;

use bottega_docs_core::{Result, Source, counted, input};
use bottega_docs_docx::{Edit, Reviewer, Settings, create, edit, list_styles};
use clap::Subcommand;

use super::{Described, Destination, Editing, Listing};
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a document from Markdown
    Create {
        /// The Markdown file, or - for stdin
        file: PathBuf,
        /// A .docx or .dotx file whose styles, page set-up, headers and footers are used
        #[arg(long)]
        template: Option<PathBuf>,
        #[command(flatten)]
        destination: Destination,
    },
    /// Apply a list of edits, whole or not at all
    Edit {
        #[command(flatten)]
        editing: Editing,
        /// Record the edits as tracked changes
        #[arg(long)]
        track: bool,
        /// The name on tracked changes and comments
        #[arg(long, default_value = "Bottega")]
        author: String,
    },
    /// List a document's paragraph styles
    Styles {
        /// The document
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// Print the JSON Schema of an edit, or of the settings that `create` takes
    Schema {
        #[arg(value_enum, default_value_t)]
        command: Described,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Create { file, template, destination } => {
                destination.save_office(create(&Source::open(&file)?, template.as_deref())?)
            }
            Self::Edit { editing, track, author } => {
                let (source, edits) = editing.open()?;
                editing.destination.save_office(edit(
                    &source,
                    &edits,
                    Reviewer { author, tracks: track },
                )?)
            }
            Self::Styles { file, format } => format
                .print(&list_styles(&Source::open(&file)?)?, |style| {
                    format!("{} ({})", style.name, counted(style.paragraphs, "paragraph"))
                }),
            Self::Schema { command: Described::Create } => {
                terminal::print(&input::schema::<Settings>())
            }
            Self::Schema { command: Described::Edit } => terminal::print(&input::schema::<Edit>()),
        }
    }
}
