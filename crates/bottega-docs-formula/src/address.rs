//! Places on a sheet, counted from 0, and how they move when rows or columns come and go.

use std::fmt;

use bottega_docs_core::a1::push_column;

use crate::syntax::Reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Rows,
    Columns,
}

impl Axis {
    /// How many rows or columns a sheet has.
    pub const fn limit(self) -> u32 {
        match self {
            Self::Rows => 1 << 20,
            Self::Columns => 1 << 14,
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Rows { Self::Columns } else { Self::Rows }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

impl Position {
    pub const fn new(row: u32, column: u32) -> Self {
        Self { row, column }
    }

    /// Reads `B7`.
    pub fn parse(text: &str) -> Option<Self> {
        Area::parse(text).filter(|area| area.is_cell()).map(|area| area.first)
    }

    pub fn along(self, axis: Axis) -> u32 {
        if axis == Axis::Rows { self.row } else { self.column }
    }

    pub fn with(self, axis: Axis, index: u32) -> Self {
        if axis == Axis::Rows {
            Self { row: index, ..self }
        } else {
            Self { column: index, ..self }
        }
    }

    /// The rows and columns from `origin` to here.
    pub fn offset_from(self, origin: Self) -> [i64; 2] {
        [Axis::Rows, Axis::Columns]
            .map(|axis| i64::from(self.along(axis)) - i64::from(origin.along(axis)))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut letters = String::new();
        push_column(&mut letters, self.column);
        write!(formatter, "{letters}{}", self.row + 1)
    }
}

/// A rectangle of cells, with both corners inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Area {
    pub first: Position,
    pub last: Position,
}

impl Area {
    pub const ALL: Self = Self {
        first: Position::new(0, 0),
        last: Position::new(Axis::Rows.limit() - 1, Axis::Columns.limit() - 1),
    };

    /// Reads `B7`, `A1:C9`, `A:C` or `2:5`, with or without dollar signs.
    pub fn parse(text: &str) -> Option<Self> {
        let (reference, length) = Reference::scan(text)?;
        (length == text.len()).then(|| reference.area())
    }

    /// The area of a size, if it is not empty and fits on a sheet.
    pub fn sized(first: Position, rows: usize, columns: usize) -> Option<Self> {
        let end = |axis: Axis, count: usize| {
            let end = first.along(axis).checked_add(u32::try_from(count.checked_sub(1)?).ok()?)?;
            (end < axis.limit()).then_some(end)
        };
        let last = Position::new(end(Axis::Rows, rows)?, end(Axis::Columns, columns)?);
        Some(Self { first, last })
    }

    pub fn is_cell(self) -> bool {
        self.first == self.last
    }

    pub fn count(self, axis: Axis) -> usize {
        (self.last.along(axis) - self.first.along(axis)) as usize + 1
    }

    /// Rows and columns.
    pub fn size(self) -> (usize, usize) {
        (self.count(Axis::Rows), self.count(Axis::Columns))
    }

    pub fn cell_count(self) -> usize {
        self.count(Axis::Rows).saturating_mul(self.count(Axis::Columns))
    }

    pub fn span(self, axis: Axis) -> std::ops::RangeInclusive<u32> {
        self.first.along(axis)..=self.last.along(axis)
    }

    pub fn with_span(self, axis: Axis, first: u32, last: u32) -> Self {
        Self { first: self.first.with(axis, first), last: self.last.with(axis, last) }
    }

    /// Whether it has every row, as `A:C` does, or every column.
    pub fn has_all(self, axis: Axis) -> bool {
        self.count(axis) == axis.limit() as usize
    }

    pub fn contains(self, position: Position) -> bool {
        self.span(Axis::Rows).contains(&position.row)
            && self.span(Axis::Columns).contains(&position.column)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let first = combine(self.first, other.first, u32::max);
        let last = combine(self.last, other.last, u32::min);
        (first.row <= last.row && first.column <= last.column).then_some(Self { first, last })
    }

    /// The least area that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            first: combine(self.first, other.first, u32::min),
            last: combine(self.last, other.last, u32::max),
        }
    }

    /// Row by row.
    pub fn positions(self) -> impl Iterator<Item = Position> {
        self.span(Axis::Rows).flat_map(move |row| {
            self.span(Axis::Columns).map(move |column| Position::new(row, column))
        })
    }

    /// As `$A$1:$C$9`.
    pub fn absolute(self) -> String {
        Reference::absolute(self).to_string()
    }
}

fn combine(one: Position, other: Position, pick: fn(u32, u32) -> u32) -> Position {
    Position::new(pick(one.row, other.row), pick(one.column, other.column))
}

impl From<Position> for Area {
    fn from(position: Position) -> Self {
        Self { first: position, last: position }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_cell() {
            self.first.fmt(formatter)
        } else {
            write!(formatter, "{}:{}", self.first, self.last)
        }
    }
}

/// An area of one of a book's sheets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub sheet: usize,
    pub area: Area,
}

/// The insertion or deletion of `count` rows or columns, from `start` on.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub axis: Axis,
    pub start: u32,
    pub count: u32,
    pub is_insertion: bool,
}

impl Shift {
    /// Where a run of rows or columns ends up, unless all of it goes.
    pub fn span(self, first: u32, last: u32) -> Option<(u32, u32)> {
        let final_index = self.axis.limit() - 1;
        if self.is_insertion {
            let push = |index: u32| if index >= self.start { index + self.count } else { index };
            return (push(first) <= final_index)
                .then(|| (push(first), push(last).min(final_index)));
        }
        let pull = |edge: u32| edge - edge.saturating_sub(self.start).min(self.count);
        // What reached the sheet's end still does, as new rows come in below.
        let end = if last == final_index && first != last { last + 1 } else { pull(last + 1) };
        (pull(first) < end).then(|| (pull(first), end - 1))
    }

    pub fn index(self, index: u32) -> Option<u32> {
        self.span(index, index).map(|(index, _)| index)
    }

    pub fn position(self, position: Position) -> Option<Position> {
        Some(position.with(self.axis, self.index(position.along(self.axis))?))
    }

    pub fn area(self, area: Area) -> Option<Area> {
        if area.has_all(self.axis) {
            return Some(area);
        }
        let (first, last) = self.span(area.first.along(self.axis), area.last.along(self.axis))?;
        Some(area.with_span(self.axis, first, last))
    }
}
