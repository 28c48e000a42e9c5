//! All that formulas can refer to.

use bottega_docs_core::Epoch;

use crate::syntax::quote_sheet;
use crate::{Area, Axis, Grid, Range};

#[derive(Clone, Debug, Default)]
pub struct Book {
    /// After its own come the saved copies of linked workbooks' sheets, named as in `[1]Prices`.
    pub sheets: Vec<Sheet>,
    pub names: Vec<Name>,
    pub tables: Vec<Table>,
    pub epoch: Epoch,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub name: String,
    pub grid: Grid,
}

/// A defined name.
#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    /// The only sheet on which it is known.
    pub sheet: Option<usize>,
    pub formula: String,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    /// With the header and the totals.
    pub range: Range,
    pub has_header: bool,
    pub has_totals: bool,
    pub columns: Vec<String>,
}

impl Table {
    /// The rows between the header and the totals, if there are any.
    pub fn body(&self) -> Option<Area> {
        let area = self.range.area;
        let first = area.first.row + u32::from(self.has_header);
        let last = area.last.row.checked_sub(u32::from(self.has_totals))?;
        (first <= last).then(|| area.with_span(Axis::Rows, first, last))
    }

    /// The sheet's column that has a name.
    pub fn column(&self, name: &str) -> Option<u32> {
        let exact = self.columns.iter().position(|column| is_same_name(column, name));
        let index = exact.or_else(|| {
            self.columns.iter().position(|column| is_same_name(column.trim(), name.trim()))
        })?;
        Some(self.range.area.first.column + index as u32)
    }
}

/// Sheets, tables, columns and names are told apart without regard to case.
pub fn is_same_name(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
        || (!one.is_ascii() && one.to_lowercase() == other.to_lowercase())
}

impl Book {
    pub fn sheet_index(&self, name: &str) -> Option<usize> {
        self.sheets.iter().position(|sheet| is_same_name(&sheet.name, name))
    }

    pub fn table_index(&self, name: &str) -> Option<usize> {
        self.tables.iter().position(|table| is_same_name(&table.name, name))
    }

    /// The name as `sheet` sees it: its own, or else the book's.
    pub fn name_index(&self, name: &str, sheet: Option<usize>) -> Option<usize> {
        let within = |sheet| {
            self.names.iter().position(|own| own.sheet == sheet && is_same_name(&own.name, name))
        };
        within(sheet).or_else(|| within(None))
    }

    /// An address with its sheet, as in `'My sheet'!B2`.
    pub fn address(&self, sheet: usize, cells: impl std::fmt::Display) -> String {
        format!("{}!{cells}", quote_sheet(&self.sheets[sheet].name))
    }
}
