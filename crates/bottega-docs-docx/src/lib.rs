//! Word documents (ECMA-376 part 1, 17).
//!
//! A document's text lies in several parts, its *stories*: the body, headers, footers, notes and
//! comments. All of them hold the same paragraphs and tables, so each command treats them alike.
#![expect(clippy::cast_precision_loss, reason = "geometry is approximate")]

mod address;
mod check;
mod comments;
mod create;
mod document;
mod edit;
mod layout;
mod markup;
mod numbering;
mod read;
mod revisions;
mod styles;
mod text;
mod write;

use bottega_docs_core::{Finding, Format, Output, Pagination, ReadOptions, Result, Source};

pub use self::create::{Settings, create};
use self::document::Document;
pub use self::edit::{Edit, Reviewer, edit};
pub use self::styles::{StyleSummary, list_styles};

pub struct Docx;

impl Format for Docx {
    fn extensions(&self) -> &'static [&'static str] {
        &["docx", "docm", "dotx", "dotm"]
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<String> {
        options.allow_only(&["--outline", "--range", "--addresses", "--changes"])?;
        read::to_markdown(Document::open(source)?, options)
    }

    fn replace(&self, source: &Source, old: &str, new: &str) -> Result<(Output, usize)> {
        let mut document = Document::open(source)?;
        let count = edit::replace_everywhere(&mut document, old, new)?;
        Ok((document.save()?.into(), count))
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>> {
        check::findings(source)
    }

    fn to_pdf(&self, source: &Source, _: Pagination) -> Result<Output> {
        layout::to_pdf(&Document::open(source)?)
    }
}
