//! PDFs: reading, drawing, creating and editing.
//!
//! Reading and drawing go through hayro, which parses only what it needs. Editing goes through
//! lopdf, which holds all objects and can write them.
#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    reason = "geometry is approximate"
)]

mod check;
mod device;
mod edit;
mod extract;
mod forms;
mod images;
mod info;
mod open;
mod raster;
mod read;
mod report;

use bottega_docs_core::{Finding, Format, Output, Pagination, ReadOptions, Result, Source};

pub use self::edit::{
    Stamp, Watermark, decrypt, encrypt, merge, rotate, select, split, stamp, watermark,
};
pub use self::forms::{Field, fields, fill, flatten};
pub use self::images::{Embedded, images};
pub use self::info::{Info, info};
pub use self::raster::{Picture, rasterize};
pub use self::read::{FoundTable, tables};
pub use self::report::{Settings, create};

pub struct Pdf;

impl Format for Pdf {
    fn extensions(&self) -> &'static [&'static str] {
        &["pdf"]
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<String> {
        options.allow_only(&["--outline", "--pages"])?;
        read::to_markdown(source, options)
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>> {
        check::check(source)
    }

    fn to_pdf(&self, source: &Source, _: Pagination) -> Result<Output> {
        // A form that cannot be completed is still drawn, as it is.
        Ok(forms::with_appearances(source).unwrap_or_else(|| source.bytes.to_vec().into()))
    }
}
