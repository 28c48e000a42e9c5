//! `recalc`: a workbook with the results of its formulas stored.

use std::path::PathBuf;

use bottega_docs_core::{Result, Source};
use bottega_docs_xlsx::{recalc, saved_extension};
use clap::Args;

use super::Destination;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The workbook
    file: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let source = Source::open(&self.file)?;
        self.destination.save_as(saved_extension(&source), recalc(&source)?)
    }
}
