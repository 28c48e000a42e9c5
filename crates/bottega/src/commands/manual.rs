//! `bottega completions`, and the hidden commands that make the man pages and the references.

use std::process::ExitCode;

use bottega_manual::Manual;

use crate::cli::Cli;
use crate::failure::Failure;
use crate::terminal;

pub(crate) fn manual(manual: Manual) -> Result<ExitCode, Failure> {
    terminal::data_part(manual.run::<Cli>()?);
    Ok(ExitCode::SUCCESS)
}
