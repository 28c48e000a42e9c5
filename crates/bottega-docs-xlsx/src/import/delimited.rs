//! Splitting CSV, as people and programs save it, into fields.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Axis, Position};
use csv::{ReaderBuilder, StringRecord};

use super::columns::{self, Conventions};
use super::{HEADER_ROWS, first_full};
use crate::edit::Formats;
use crate::workbook::Workbook;

/// Where they split a file equally well, the earlier wins: commas also stand inside numbers.
const DELIMITERS: [u8; 4] = *b"\t;|,";

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    // Text in memory that is UTF-8 already cannot fail to be read.
    let reader =
        builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().flatten().filter(|record| record.len() > 1 || !is_decoration(&record[0]))
}

/// A blank line, or the fence that a table has in Markdown.
fn is_decoration(line: &str) -> bool {
    matches!(line.trim(), "" | "```" | "```csv" | "```tsv")
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|field| !field.trim().is_empty()).count()
}

/// The delimiter that gives the most rows one and the same number of fields.
fn delimiter_of(text: &str) -> u8 {
    let score = |delimiter: u8| {
        let sample: Vec<StringRecord> = records(text, delimiter).take(4 * HEADER_ROWS).collect();
        let rows_with = |width| sample.iter().filter(|record| record.len() == width).count();
        let usual = sample
            .iter()
            .map(StringRecord::len)
            .filter(|&width| width > 1)
            .max_by_key(|&width| (rows_with(width), width));
        // One column of numbers with decimal commas has a header without a comma.
        let is_one_column = |width: usize| {
            let is_figures =
                |field: &str| field.bytes().all(|byte| b"0123456789-. ".contains(&byte));
            let mut split = sample.iter().filter(|record| record.len() > 1);
            (delimiter, width, sample[0].len()) == (b',', 2, 1)
                && split.all(|record| record.iter().all(is_figures))
        };
        usual.filter(|&width| !is_one_column(width)).map_or(0, rows_with)
    };
    DELIMITERS.into_iter().rev().max_by_key(|&delimiter| score(delimiter)).unwrap_or(b',')
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

/// Fills a new sheet. Returns an error for each column that could be read in two ways.
pub(super) fn read(
    workbook: &mut Workbook,
    text: &str,
    conventions: Conventions,
) -> Result<Vec<Error>> {
    // Excel lets the first line name the delimiter.
    let (delimiter, text) =
        match text.lines().next().map(|first| first.trim_matches('"').as_bytes()) {
            Some(&[b's', b'e', b'p', b'=', delimiter]) if delimiter.is_ascii() => {
                (delimiter, text.split_once('\n').map_or("", |(_, rest)| rest))
            }
            _ => (delimiter_of(text), text),
        };
    let records: Vec<StringRecord> =
        records(text, delimiter).take(Axis::Rows.limit() as usize + 1).collect();
    let header =
        first_full(&records.iter().take(HEADER_ROWS).map(filled).collect::<Vec<_>>()).unwrap_or(0);
    check(&records, header, text)?;
    let (columns, doubts) = columns::survey(&records, header, delimiter, conventions);
    let sheet = workbook.push_sheet("Sheet1")?;
    let mut formats = Formats::default();
    for (row, record) in (0..).zip(&records) {
        for ((column, field), kind) in
            (0..).zip(record).zip(&columns).filter(|((_, field), _)| !field.trim().is_empty())
        {
            let (value, format) = if (row as usize) < header {
                (field.trim().into(), None)
            } else {
                kind.read(field)
            };
            let style = formats.apply(&mut workbook.styles, 0, format)?;
            let cell = workbook.grid_mut(sheet).entry(Position::new(row, column));
            (cell.value, cell.style) = (value, style);
        }
    }
    Ok(doubts)
}

fn check(records: &[StringRecord], header: usize, text: &str) -> Result<()> {
    let widest = records.iter().map(StringRecord::len).max().unwrap_or(0);
    if records.len() > Axis::Rows.limit() as usize || widest > Axis::Columns.limit() as usize {
        return Err(Error::input(
            "the file has more than a sheet's 1,048,576 rows or 16,384 columns",
        ));
    }
    if records.is_empty() {
        return Err(Error::input("the file is empty"));
    }
    if text.contains('\0') {
        return Err(Error::input(
            "the file has NUL bytes, so it is not text, or is UTF-16 without a byte order mark",
        )
        .hint("save it as UTF-8"));
    }
    // A quote that never closes swallows all the lines after it.
    let swallows =
        |record: &&StringRecord| record.iter().any(|field| field.trim_end().contains('\n'));
    if let Some(record) =
        records.iter().rfind(swallows).filter(|_| text.matches('"').count() % 2 == 1)
    {
        return Err(Error::input(format!(
            "line {}: a quotation mark opens a field and does not close",
            line(record)
        )));
    }
    let Some(names) = records.get(header) else { return Ok(()) };
    let overflows = |record: &&StringRecord| {
        record.iter().skip(names.len()).any(|field| !field.trim().is_empty())
    };
    match records[header..].iter().find(overflows) {
        Some(record) => Err(Error::input(format!(
            "line {} has {} fields, but line {} has {}",
            line(record),
            record.len(),
            line(names),
            names.len()
        ))
        .hint("put quotation marks around a value that has the delimiter in it")),
        None => Ok(()),
    }
}
