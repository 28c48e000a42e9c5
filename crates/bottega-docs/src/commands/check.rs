//! `check`: the faults in a file.

use bottega_docs_core::{Error, Result, counted};
use clap::Args;

use super::{Input, Listing};
use crate::{formats, terminal};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value_t)]
    format: Listing,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let source = self.input.open()?;
        let findings = formats::of(&source)?.check(&source)?;
        self.format.print(&findings, ToString::to_string)?;
        if !findings.is_empty() {
            return Err(Error::input(format!("found {}", counted(findings.len(), "fault"))));
        }
        terminal::note("No faults found");
        Ok(())
    }
}
