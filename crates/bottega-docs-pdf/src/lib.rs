//! PDFs: reading, drawing, creating and editing.

mod open;
mod raster;

use bottega_docs_core::{Error, Finding, Format, Output, Pagination, ReadOptions, Result, Source};

pub use raster::{Picture, rasterize};

pub struct Pdf;

impl Format for Pdf {
    fn extensions(&self) -> &'static [&'static str] {
        &["pdf"]
    }

    fn read(&self, _: &Source, _: &ReadOptions) -> Result<String> {
        Err(Error::input("a PDF cannot be read yet"))
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>> {
        open::for_reading(source).map(|_| Vec::new())
    }

    fn to_pdf(&self, source: &Source, _: Pagination) -> Result<Output> {
        Ok(source.bytes.to_vec().into())
    }
}
