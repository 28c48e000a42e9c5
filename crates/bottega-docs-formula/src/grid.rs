//! The cells of a sheet. Only those that exist take room.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Area, Axis, Position, Shift, Value, rewrite};

#[derive(Clone, Debug)]
pub struct Formula {
    /// Without the `=`, and as files spell it. Cells that were filled from one share its text.
    pub text: Arc<str>,
    /// The cell for which the text is written.
    pub origin: Position,
    pub kind: FormulaKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaKind {
    /// A range where one value is wanted stands for its cell in the same row or column.
    Plain,
    /// An array formula that fills a fixed area.
    Array(Area),
    /// An array formula whose area follows the size of its result.
    Spill(Area),
    /// A what-if table, whose text is `TABLE(row input, column input)`.
    DataTable(Area),
}

impl FormulaKind {
    pub fn area(self) -> Option<Area> {
        match self {
            Self::Plain => None,
            Self::Array(area) | Self::Spill(area) | Self::DataTable(area) => Some(area),
        }
    }

    pub fn area_mut(&mut self) -> Option<&mut Area> {
        match self {
            Self::Plain => None,
            Self::Array(area) | Self::Spill(area) | Self::DataTable(area) => Some(area),
        }
    }
}

impl Formula {
    /// The text as it reads in the cell at `position`.
    pub fn text_at(&self, position: Position) -> Cow<'_, str> {
        if position == self.origin {
            return Cow::Borrowed(&self.text);
        }
        rewrite::copy(&self.text, position.offset_from(self.origin))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub column: u32,
    /// An index into the file's cell formats.
    pub style: u32,
    /// For the file format: an index to whatever else it keeps of the cell.
    pub markup: u32,
    /// During a calculation, the formula that gives the value, counted from 1.
    pub(crate) task: u32,
    /// Of a formula, the last result, which is empty if it has never been calculated.
    pub value: Value,
    pub formula: Option<Box<Formula>>,
}

impl Cell {
    pub fn new(column: u32) -> Self {
        Self { column, ..Self::default() }
    }

    pub fn has_content(&self) -> bool {
        !self.value.is_empty() || self.formula.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Shown,
    Hidden,
    /// Hidden by a filter, which `SUBTOTAL` tells apart.
    Filtered,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub index: u32,
    /// For the file format: an index to the row's height and whatever else it keeps.
    pub markup: u32,
    pub visibility: Visibility,
    /// In the order of their columns.
    pub cells: Vec<Cell>,
}

/// Searches a sorted list, which mostly has no gaps, so that the first guess is mostly right.
fn locate<T>(items: &[T], wanted: u32, index: fn(&T) -> u32) -> Result<usize, usize> {
    let guess = items.first().map_or(0, |first| wanted.saturating_sub(index(first))) as usize;
    if items.get(guess).is_some_and(|item| index(item) == wanted) {
        return Ok(guess);
    }
    items.binary_search_by_key(&wanted, index)
}

fn span<T>(items: &[T], area: Area, axis: Axis, index: fn(&T) -> u32) -> std::ops::Range<usize> {
    let start = locate(items, area.first.along(axis), index).unwrap_or_else(|next| next);
    let end = locate(items, area.last.along(axis), index).map_or_else(|next| next, |last| last + 1);
    start..end
}

impl Row {
    pub fn cell(&self, column: u32) -> Option<&Cell> {
        locate(&self.cells, column, |cell| cell.column).ok().map(|index| &self.cells[index])
    }

    /// The cell in a column, which is added if there is none.
    pub fn entry(&mut self, column: u32) -> &mut Cell {
        let index = locate(&self.cells, column, |cell| cell.column).unwrap_or_else(|index| {
            self.cells.insert(index, Cell::new(column));
            index
        });
        &mut self.cells[index]
    }

    pub fn cells_in(&self, area: Area) -> &[Cell] {
        &self.cells[span(&self.cells, area, Axis::Columns, |cell| cell.column)]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grid {
    rows: Vec<Row>,
}

impl Grid {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn rows_mut(&mut self) -> &mut [Row] {
        &mut self.rows
    }

    pub fn rows_in(&self, area: Area) -> &[Row] {
        &self.rows[span(&self.rows, area, Axis::Rows, |row| row.index)]
    }

    pub fn row(&self, index: u32) -> Option<&Row> {
        locate(&self.rows, index, |row| row.index).ok().map(|index| &self.rows[index])
    }

    /// The row with an index, which is added if there is none.
    pub fn row_entry(&mut self, index: u32) -> &mut Row {
        let place = locate(&self.rows, index, |row| row.index).unwrap_or_else(|place| {
            self.rows.insert(place, Row { index, ..Row::default() });
            place
        });
        &mut self.rows[place]
    }

    pub fn cell(&self, position: Position) -> Option<&Cell> {
        self.row(position.row)?.cell(position.column)
    }

    pub fn value(&self, position: Position) -> &Value {
        self.cell(position).map_or(&Value::Empty, |cell| &cell.value)
    }

    /// The cell at a position, which is added if there is none.
    pub fn entry(&mut self, position: Position) -> &mut Cell {
        self.row_entry(position.row).entry(position.column)
    }

    /// The cells that exist in an area, row by row.
    pub fn cells(&self, area: Area) -> impl Iterator<Item = (Position, &Cell)> {
        self.rows_in(area).iter().flat_map(move |row| {
            row.cells_in(area).iter().map(|cell| (Position::new(row.index, cell.column), cell))
        })
    }

    pub fn cells_mut(&mut self, area: Area) -> impl Iterator<Item = (Position, &mut Cell)> {
        let rows = span(&self.rows, area, Axis::Rows, |row| row.index);
        self.rows[rows].iter_mut().flat_map(move |Row { index, cells, .. }| {
            let columns = span(cells, area, Axis::Columns, |cell| cell.column);
            cells[columns].iter_mut().map(|cell| (Position::new(*index, cell.column), cell))
        })
    }

    pub fn formulas(&self) -> impl Iterator<Item = (Position, &Cell, &Formula)> {
        self.cells(Area::ALL)
            .filter_map(|(position, cell)| Some((position, cell, cell.formula.as_deref()?)))
    }

    /// The least area that holds all values and formulas within `area`.
    pub fn used(&self, area: Area) -> Option<Area> {
        let filled = self.cells(area).filter(|(_, cell)| cell.has_content());
        filled.map(|(position, _)| Area::from(position)).reduce(Area::hull)
    }

    /// Moves the cells. Their formulas are for the caller to rewrite.
    pub fn shift(&mut self, shift: Shift) {
        let relocate = |index: &mut u32| shift.index(*index).map(|new| *index = new).is_some();
        if shift.axis == Axis::Rows {
            self.rows.retain_mut(|row| relocate(&mut row.index));
        } else {
            for row in &mut self.rows {
                row.cells.retain_mut(|cell| relocate(&mut cell.column));
            }
        }
    }
}
