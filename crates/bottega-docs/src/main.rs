//! `bottega-docs`: the document tool behind the built-in skills.

mod commands;
mod formats;
mod libreoffice;
mod terminal;

use std::process::ExitCode;

use bottega_docs_core::{Error, ErrorKind, Result, STACK_BYTES};
use clap::Parser;

/// Read, create, edit, check and render spreadsheets, PDFs, documents and decks
#[derive(Parser)]
#[command(version, max_term_width = 100)]
enum Command {
    /// Print a file as Markdown
    Read(commands::read::Arguments),
    /// Replace every occurrence of a text in an xlsx, docx or pptx file
    Replace(commands::replace::Arguments),
    /// Calculate a workbook's formulas, and store the results
    Recalc(commands::recalc::Arguments),
    /// Report what is wrong with a file; exit with 1 if anything is
    Check(commands::check::Arguments),
    /// Draw each page, slide or sheet as a PNG
    Render(commands::render::Arguments),
    /// Turn an Office file into a PDF
    Convert(commands::convert::Arguments),
    /// Create, edit and query workbooks
    #[command(subcommand)]
    Xlsx(commands::xlsx::Command),
    /// Create PDFs, take tables and pictures out of them, fill forms, and change pages
    #[command(subcommand)]
    Pdf(commands::pdf::Command),
    /// Create and edit Word documents
    #[command(subcommand)]
    Docx(commands::docx::Command),
    /// Create and edit slide decks
    #[command(subcommand)]
    Pptx(commands::pptx::Command),
    #[command(flatten)]
    Manual(bottega_manual::Manual),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Read(arguments) => arguments.run(),
            Self::Replace(arguments) => arguments.run(),
            Self::Recalc(arguments) => arguments.run(),
            Self::Check(arguments) => arguments.run(),
            Self::Render(arguments) => arguments.run(),
            Self::Convert(arguments) => arguments.run(),
            Self::Xlsx(command) => command.run(),
            Self::Pdf(command) => command.run(),
            Self::Docx(command) => command.run(),
            Self::Pptx(command) => command.run(),
            Self::Manual(manual) => terminal::print(
                &manual.run::<Self>().map_err(|error| Error::unexpected(error.to_string()))?,
            ),
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    // A parser that trips over a damaged file must still end in a plain error.
    std::panic::set_hook(Box::new(|panic| terminal::note(&format!("internal fault: {panic}"))));
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| command.run());
    let outcome = match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Error::unexpected("the file could not be processed, and may be damaged")),
        Err(error) => Err(Error::unexpected(format!("cannot start a thread: {error}"))),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::report(&error);
    ExitCode::from(if error.kind == ErrorKind::Input { 1 } else { 2 })
}
