//! `pptx`: creating and editing slide decks.

use std::path::PathBuf;

use bottega_docs_core::{Result, Source, input};
use bottega_docs_pptx::{DeckInput, Edit, create, edit, list_layouts};
use clap::Subcommand;

use super::{Described, Destination, Editing, Listing};
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a deck from Markdown or JSON
    Create {
        /// The Markdown or JSON file, the JSON itself, or - for stdin
        file: String,
        /// A .pptx or .potx file whose masters and layouts are used
        #[arg(long)]
        template: Option<PathBuf>,
        #[command(flatten)]
        destination: Destination,
    },
    /// Apply a list of edits, whole or not at all
    Edit(Editing),
    /// List a deck's layouts, and what their placeholders take
    Layouts {
        /// The deck or template
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// Print the JSON Schema of an edit, or of the deck that `create` takes
    Schema {
        #[arg(value_enum, default_value_t)]
        command: Described,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Create { file, template, destination } => {
                destination.save_office(create(&input::open(&file)?, template.as_deref())?)
            }
            Self::Edit(editing) => {
                let (source, edits) = editing.open()?;
                editing.destination.save_office(edit(&source, &edits)?)
            }
            Self::Layouts { file, format } => format
                .print(&list_layouts(&Source::open(&file)?)?, |layout| {
                    format!("{}: {}", layout.name, layout.placeholders.join(", "))
                }),
            Self::Schema { command: Described::Create } => {
                terminal::print(&input::schema::<DeckInput>())
            }
            Self::Schema { command: Described::Edit } => terminal::print(&input::schema::<Edit>()),
        }
    }
}
