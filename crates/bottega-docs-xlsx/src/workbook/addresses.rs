//! From an address that someone wrote to the cells that it means.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Area, Evaluator, Position, Range, Value, date, number};

use super::Workbook;
use crate::styles::NumberKind;

impl Workbook {
    pub(crate) fn sheet_named(&self, name: &str) -> Result<usize> {
        let unquoted = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\''));
        let found =
            self.book.sheet_index(&unquoted.map_or(name.into(), |name| name.replace("''", "'")));
        found.ok_or_else(|| {
            Error::unknown("sheet", name, self.book.sheets.iter().map(|sheet| &sheet.name))
        })
    }

    /// Takes `Sales!A1:D9`, `Sales!B:B`, a sheet, a table, `Table[Column]` or a defined name.
    pub(crate) fn locate(&self, address: &str) -> Result<Range> {
        let address = address.trim().trim_start_matches('=');
        if let Ok(sheet) = self.sheet_named(address) {
            return Ok(Range { sheet, area: Area::ALL });
        }
        if let Some(area) =
            parse_cells(address).filter(|_| address.contains(|mark: char| !mark.is_alphabetic()))
        {
            if self.sheets.len() == 1 {
                return Ok(Range { sheet: 0, area });
            }
            let example = self
                .book
                .sheets
                .first()
                .map_or(format!("Sheet1!{address}"), |_| self.book.address(0, address));
            return Err(Error::input(format!("`{address}` does not name its sheet"))
                .hint(format!("write it as `{example}`")));
        }
        if let Some(index) = self.book.table_index(address) {
            return Ok(self.book.tables[index].range);
        }
        if let Some((sheet, cells)) = address.rsplit_once('!').filter(|_| !address.ends_with(']')) {
            let sheet = self.sheet_named(sheet)?;
            let wrong = || {
                Error::input(format!(
                    "`{cells}` is not a cell or a range such as B2, A1:D9, C:C or 3:5"
                ))
            };
            return Ok(Range { sheet, area: parse_cells(cells).ok_or_else(wrong)? });
        }
        if let Some([range]) = (!self.sheets.is_empty())
            .then(|| Evaluator::new(&self.book).ranges(address, 0))
            .flatten()
            .as_deref()
        {
            return Ok(*range);
        }
        if address.contains('[') {
            bottega_docs_formula::validate(address, &self.book, 0)?;
        }
        let sheets = self.book.sheets.iter().map(|sheet| &sheet.name);
        let others = self
            .book
            .tables
            .iter()
            .map(|table| &table.name)
            .chain(self.book.names.iter().map(|name| &name.name));
        Err(Error::unknown("sheet, table or named range", address, sheets.chain(others)))
    }

    /// A cell's value in full, whatever its format shows, with dates as in ISO 8601.
    pub(crate) fn plain_text<'a>(&self, value: &'a Value, style: u32) -> std::borrow::Cow<'a, str> {
        let Value::Number(amount) = *value else { return value.to_text() };
        let text = match self.styles.kind(style) {
            NumberKind::Plain => None,
            NumberKind::Time if amount.abs() < 1.0 => Some(date::to_clock(amount)),
            NumberKind::Duration => Some(date::to_clock(amount)),
            NumberKind::Date | NumberKind::Time => date::to_iso(amount, self.book.epoch),
        };
        text.unwrap_or_else(|| number::to_text(amount)).into()
    }

    pub(crate) fn text_at(&self, sheet: usize, position: Position) -> String {
        let cell = self.grid(sheet).cell(position);
        cell.map(|cell| self.plain_text(&cell.value, cell.style).into()).unwrap_or_default()
    }
}

/// One row or column may be written without its colon.
fn parse_cells(text: &str) -> Option<Area> {
    Area::parse(text).or_else(|| Area::parse(&format!("{text}:{text}")))
}
