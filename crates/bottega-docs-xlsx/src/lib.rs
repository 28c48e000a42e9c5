//! Workbooks: xlsx files to read and to change without loss, and xls, ods and CSV files to read.
#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    reason = "a sheet has at most 2^20 rows, and its geometry is approximate"
)]

mod check;
mod edit;
mod import;
mod query;
mod read;
mod recalc;
mod render;
mod replace;
mod styles;
mod workbook;

use bottega_docs_core::{Finding, Format, Output, Pagination, ReadOptions, Result, Source};
pub use bottega_docs_formula::function_names;

pub use self::edit::{Edit, create, edit};
pub use self::query::{evaluate, values};
pub use self::recalc::recalc;
use self::workbook::Workbook;
pub use self::workbook::saved_extension;

pub struct Spreadsheet;

impl Format for Spreadsheet {
    fn extensions(&self) -> &'static [&'static str] {
        &["xlsx", "xlsm", "xltx", "xltm", "xls", "xlsb", "ods", "csv", "tsv"]
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<String> {
        options.allow_only(&["--outline", "--pages", "--range", "--formulas", "--addresses"])?;
        read::to_markdown(&Workbook::open_to_read(source)?, options)
    }

    fn replace(&self, source: &Source, old: &str, new: &str) -> Result<(Output, usize)> {
        replace::replace(source, old, new)
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>> {
        check::check(source)
    }

    fn to_pdf(&self, source: &Source, pagination: Pagination) -> Result<Output> {
        render::to_pdf(Workbook::open_to_read(source)?, pagination)
    }
}
