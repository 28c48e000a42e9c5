//! Values for other programs, and answers to formulas that are not stored.

use bottega_docs_core::{Error, Result, Source};
use bottega_docs_formula::{Area, Evaluator, Range, Value, rewrite, validate};

use crate::styles::NumberKind;
use crate::workbook::Workbook;

/// The most that is printed of one sheet. Cells that share a text, or lie far apart, take little
/// room in a file.
const MAX_PRINTED_BYTES: usize = 1 << 30;
/// What even an empty cell takes on its way to being printed.
const CELL_BYTES: usize = 16;

type Rows = Vec<Vec<serde_json::Value>>;

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Empty => serde_json::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(_) => {
            value.to_text().parse().map_or(serde_json::Value::Null, serde_json::Value::Number)
        }
        Value::Text(_) | Value::Error(_) => value.to_text().into(),
    }
}

/// The rows of a range, or of a workbook's only sheet. Dates are text, as in ISO 8601.
pub fn values(source: &Source, address: Option<&str>) -> Result<(Rows, Vec<String>)> {
    let workbook = Workbook::open_to_read(source)?;
    let Range { sheet, area } = workbook.locate_or_only_sheet(address)?;
    let grid = workbook.grid(sheet);
    let Some(mut used) = grid.used(area) else { return Ok((Vec::new(), workbook.notes)) };
    if area != Area::ALL {
        used = used.hull(area.first.into());
    }
    workbook.check_printable(Range { sheet, area: used }, used.cell_count())?;
    let mut rows = vec![vec![serde_json::Value::Null; used.size().1]; used.size().0];
    for (position, cell) in grid.cells(used) {
        let [row, column] = position.offset_from(used.first).map(|offset| offset as usize);
        rows[row][column] = match workbook.styles.kind(cell.style) {
            NumberKind::Plain => to_json(&cell.value),
            _ if cell.value.as_number().is_none() => to_json(&cell.value),
            _ => workbook.plain_text(&cell.value, cell.style).into(),
        };
    }
    Ok((rows, workbook.notes))
}

/// The result of a formula over a file's values. Cells without a sheet are on the first.
pub fn evaluate(source: &Source, formula: &str) -> Result<(Rows, Vec<String>)> {
    let workbook = Workbook::open_to_read(source)?;
    let formula = rewrite::to_stored(formula, None);
    validate(&formula, &workbook.book, 0)?;
    let rows = Evaluator::new(&workbook.book).rows(&formula, 0)?;
    Ok((rows.iter().map(|row| row.iter().map(to_json).collect()).collect(), workbook.notes))
}

impl Workbook {
    /// Refuses a range that would be too much to print as a table of `count` cells.
    pub(crate) fn check_printable(&self, Range { sheet, area }: Range, count: usize) -> Result<()> {
        let texts: usize = self
            .grid(sheet)
            .cells(area)
            .filter_map(|(_, cell)| cell.value.as_text())
            .map(str::len)
            .sum();
        if count.saturating_mul(CELL_BYTES).saturating_add(texts) <= MAX_PRINTED_BYTES {
            return Ok(());
        }
        Err(Error::input(format!("`{}` would take more than 1 GiB to print", self.name(sheet)))
            .hint("give a part of it with --range"))
    }

    pub(crate) fn locate_or_only_sheet(&self, address: Option<&str>) -> Result<Range> {
        match address {
            Some(address) => self.locate(address),
            None if self.sheets.len() == 1 => Ok(Range { sheet: 0, area: Area::ALL }),
            None => {
                let names: Vec<&str> =
                    (0..self.sheets.len()).map(|sheet| self.name(sheet)).collect();
                Err(Error::input("the file has several sheets")
                    .hint(format!("give one as the range: {}", names.join(", "))))
            }
        }
    }
}
