//! `replace`: one text for another, throughout a file.

use bottega_docs_core::{Error, Result, counted};
use clap::Args;

use super::{Destination, Input};
use crate::{formats, terminal};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The text to find, with its exact case
    #[arg(allow_hyphen_values = true)]
    old: String,
    /// The text to put in its place
    #[arg(allow_hyphen_values = true)]
    new: String,
    #[command(flatten)]
    destination: Destination,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        if self.old.is_empty() {
            return Err(Error::usage("the text to find is empty"));
        }
        let source = self.input.open()?;
        let (output, count) = formats::of(&source)?.replace(&source, &self.old, &self.new)?;
        if count == 0 {
            return Err(Error::input(format!(
                "`{}` does not occur in the file, so nothing was written",
                self.old
            ))
            .hint("case, spaces and quotation marks must match: copy the text from `read`"));
        }
        self.destination.save_office(output)?;
        terminal::note(&format!("Replaced {}", counted(count, "occurrence")));
        Ok(())
    }
}
