//! Opening the kinds of spreadsheet that are not xlsx, as a workbook that is held only in memory.

mod columns;
mod delimited;
mod fields;
mod other;

use bottega_docs_core::{Error, Result, Source, Theme};
use bottega_docs_formula::{Area, Grid, Row};
use bottega_docs_office::Package;

pub(crate) use self::columns::{Conventions, DateOrder, DecimalMark};
pub(crate) use self::fields::{DATE, DATE_AND_TIME};
use crate::workbook::Workbook;

/// How many rows are searched for the header.
const HEADER_ROWS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Package,
    /// CSV and its kin.
    Delimited,
    /// xls, xlsb and ods.
    Other,
}

pub(crate) fn origin(source: &Source) -> Origin {
    let is_zip = source.bytes.starts_with(b"PK\x03\x04");
    match &*source.extension() {
        "csv" | "tsv" | "txt" if !is_zip => Origin::Delimited,
        "xlsb" | "ods" => Origin::Other,
        "xls" if !is_zip => Origin::Other,
        _ => Origin::Package,
    }
}

/// The package of an xlsx file.
pub(crate) fn package(source: &Source) -> Result<Package> {
    if origin(source) == Origin::Package {
        return Package::open(source);
    }
    Err(Error::input(format!(
        "`{}` can be read but not changed, since it is not an xlsx file",
        source.path.display()
    ))
    .hint(r#"`xlsx create` with {"op": "import", "path": …} copies its values into one"#))
}

/// Values that could be read in two ways stay text, and a note says so.
pub(crate) fn open(source: &Source) -> Result<Workbook> {
    let (mut workbook, doubts) = open_with(source, Conventions::default())?;
    workbook
        .notes
        .extend(doubts.iter().map(|doubt| format!("{doubt}, so the column is shown as written")));
    Ok(workbook)
}

/// Also returns an error for each column that could be read in two ways.
pub(crate) fn open_with(
    source: &Source,
    conventions: Conventions,
) -> Result<(Workbook, Vec<Error>)> {
    let origin = origin(source);
    if origin == Origin::Package {
        return Ok((Workbook::open_to_change(source)?, Vec::new()));
    }
    let mut workbook = Workbook::blank(&Theme::default())?;
    workbook.origin = origin;
    let doubts = match origin {
        Origin::Delimited => delimited::read(&mut workbook, &source.text()?, conventions),
        _ => other::read(&mut workbook, source).map(|()| Vec::new()),
    };
    let doubts = doubts.map_err(|error| error.at(format!("`{}`", source.path.display())))?;
    Ok((workbook, doubts))
}

/// The row that names the columns: the first that is about as wide as the data, if it is mostly
/// text.
pub(crate) fn header_row(grid: &Grid, area: Area) -> Option<u32> {
    let count = |row: &Row| row.cells_in(area).iter().filter(|cell| cell.has_content()).count();
    let rows = grid.rows_in(area).iter().take(HEADER_ROWS);
    let header = rows.clone().nth(first_full(&rows.map(count).collect::<Vec<_>>())?)?;
    let texts = header.cells_in(area).iter().filter(|cell| cell.value.as_text().is_some()).count();
    let is_year = |amount: f64| (1900.0..2200.0).contains(&amount) && amount.fract() == 0.0;
    let years = header
        .cells_in(area)
        .iter()
        .filter(|cell| cell.value.as_number().is_some_and(is_year))
        .count();
    (texts > 0 && texts + years == count(header)).then_some(header.index)
}

/// Given how many fields each row fills, the first that is no title or remark above the table.
fn first_full(counts: &[usize]) -> Option<usize> {
    let mut sorted: Vec<usize> = counts.iter().copied().filter(|&count| count > 0).collect();
    sorted.sort_unstable();
    let usual = *sorted.get(sorted.len() / 2)?;
    let widest = *sorted.last()?;
    // A header may lack a name or two, but two fields are as likely to be `Date: today`.
    counts.iter().position(|&count| {
        count >= usual.max(widest.min(2)) || (count > 2 && count * 3 > usual * 2)
    })
}
