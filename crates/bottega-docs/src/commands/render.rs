//! `render`: a picture of each page, slide or sheet.

use std::path::PathBuf;

use bottega_docs_core::{Pagination, Result, Selection, Source, write_atomically};
use bottega_docs_pdf::{Picture, rasterize};
use clap::Args;

use super::Input;
use super::convert::Engine;
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The folder for the pictures, which are named page-1.png and so on
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Only these pages, slides or sheets, such as 1-3,7
    #[arg(long)]
    pages: Option<Selection>,
    /// Pixels an inch
    #[arg(long, default_value_t = 96, value_parser = clap::value_parser!(u16).range(10..=1200))]
    dpi: u16,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let source = self.input.open()?;
        let pdf = self.engine.to_pdf(&source, Pagination::Screen)?;
        let save = |Picture { page, page_count, png }| {
            // Padded, so that the names sort in the order of the pages.
            let digits = page_count.to_string().len();
            let path = self.output.join(format!("page-{page:0digits$}.png"));
            write_atomically(&path, &png).map(|()| format!("{}\n", path.display()))
        };
        let source = Source { bytes: pdf.bytes.into(), ..source };
        let paths = rasterize(&source, self.pages.as_ref(), self.dpi, save)?;
        for note in &pdf.notes {
            terminal::note(note);
        }
        terminal::print(&paths.concat())
    }
}
