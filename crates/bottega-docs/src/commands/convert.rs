//! `convert`: an Office file as a PDF, or through LibreOffice an old format as a new one.

use bottega_docs_core::{Error, Output, Pagination, Result, Source};
use clap::{Args, ValueEnum};

use super::{Destination, Input};
use crate::{formats, libreoffice};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    destination: Destination,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

/// What lays out an Office file
#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Engine {
    /// A fast preview, built in
    #[default]
    Native,
    /// Exact, if LibreOffice is installed. It also turns doc, ppt, odt and the like into docx, pptx
    /// or xlsx
    Libreoffice,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let extension = self.destination.extension();
        let output = match (extension.as_str(), self.engine) {
            ("pdf", engine) => engine.to_pdf(&self.input.open()?, Pagination::Print)?,
            ("docx" | "pptx" | "xlsx", Engine::Libreoffice) => {
                libreoffice::convert(&self.input.open()?, &extension, Pagination::Print)?.into()
            }
            _ => {
                return Err(Error::usage("the output's name must end in .pdf").hint(
                    "with --engine libreoffice, it may end in .docx, .pptx or .xlsx too; for \
                     Markdown, use `read`",
                ));
            }
        };
        self.destination.save(output)
    }
}

impl Engine {
    pub(crate) fn to_pdf(self, source: &Source, pagination: Pagination) -> Result<Output> {
        match self {
            Self::Libreoffice if !source.bytes.starts_with(b"%PDF") => {
                libreoffice::convert(source, "pdf", pagination).map(Output::from)
            }
            _ => formats::of(source)?.to_pdf(source, pagination),
        }
    }
}
