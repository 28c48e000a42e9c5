//! References to cells, such as `$A1:B$7`, which know their dollar signs.

use std::fmt;

use bottega_docs_core::a1::column_name;

use crate::{Area, Axis, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Coordinate {
    index: u32,
    is_absolute: bool,
}

/// A row and a column, by [`Axis`]. A corner of `A:C` has no row.
type Corner = [Option<Coordinate>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    corners: [Corner; 2],
    /// Whether both corners are written.
    is_range: bool,
}

fn scan_coordinate(text: &[u8], axis: Axis) -> Option<(Coordinate, usize)> {
    let start = usize::from(text.first() == Some(&b'$'));
    let (mut number, mut end) = (0_u32, start);
    while let Some(&byte) = text.get(end) {
        number = match axis {
            Axis::Rows if byte.is_ascii_digit() => number * 10 + u32::from(byte - b'0'),
            Axis::Columns if byte.is_ascii_alphabetic() => number * 26 + u32::from(byte & 31),
            _ => break,
        };
        if number > axis.limit() {
            return None;
        }
        end += 1;
    }
    Some((Coordinate { index: number.checked_sub(1)?, is_absolute: start == 1 }, end))
}

fn scan_corner(text: &str) -> Option<(Corner, usize)> {
    let column = scan_coordinate(text.as_bytes(), Axis::Columns);
    let middle = column.map_or(0, |(_, length)| length);
    let row = scan_coordinate(&text.as_bytes()[middle..], Axis::Rows);
    let end = middle + row.map_or(0, |(_, length)| length);
    let goes_on =
        text[end..].starts_with(|next| super::lexer::is_name_part(next) || "([!".contains(next));
    (end > 0 && !goes_on).then(|| ([row, column].map(|part| Some(part?.0)), end))
}

impl Reference {
    /// The reference with which `text` starts, and its length.
    pub(crate) fn scan(text: &str) -> Option<(Self, usize)> {
        let (first, length) = scan_corner(text)?;
        let shape = |corner: Corner| corner.map(|part| part.is_some());
        let last = text[length..].strip_prefix(':').and_then(scan_corner);
        match last.filter(|(last, _)| shape(*last) == shape(first)) {
            Some((last, more)) => {
                Some((Self { corners: [first, last], is_range: true }, length + 1 + more))
            }
            None => (shape(first) == [true; 2])
                .then_some((Self { corners: [first; 2], is_range: false }, length)),
        }
    }

    pub(crate) fn absolute(area: Area) -> Self {
        let corner = |position: Position| {
            [position.row, position.column]
                .map(|index| Some(Coordinate { index, is_absolute: true }))
        };
        Self { corners: [corner(area.first), corner(area.last)], is_range: !area.is_cell() }
    }

    pub(crate) fn area(self) -> Area {
        let span = |axis: Axis| match self.corners.map(|corner| corner[axis as usize]) {
            [Some(one), Some(other)] => (one.index.min(other.index), one.index.max(other.index)),
            _ => (0, axis.limit() - 1),
        };
        let (rows, columns) = (span(Axis::Rows), span(Axis::Columns));
        Area { first: Position::new(rows.0, columns.0), last: Position::new(rows.1, columns.1) }
    }

    /// The reference in a formula that is copied by `offset`, and whether it stays on the sheet.
    /// If not, it wraps around, as the references in a defined name do.
    pub(crate) fn copied(mut self, offset: [i64; 2]) -> (Self, bool) {
        let mut stays = true;
        for corner in &mut self.corners {
            for axis in [Axis::Rows, Axis::Columns] {
                if let Some(Coordinate { index, is_absolute: false }) = &mut corner[axis as usize] {
                    let moved = i64::from(*index) + offset[axis as usize];
                    *index = moved.rem_euclid(axis.limit().into()) as u32;
                    stays &= i64::from(*index) == moved;
                }
            }
        }
        (self, stays)
    }

    /// The reference to other cells, with the same dollar signs.
    pub(crate) fn with_area(mut self, area: Area) -> Self {
        for axis in [Axis::Rows, Axis::Columns] {
            if let [Some(one), Some(other)] =
                self.corners.each_mut().map(|corner| &mut corner[axis as usize])
            {
                let (low, high) =
                    if one.index <= other.index { (one, other) } else { (other, one) };
                (low.index, high.index) = (area.first.along(axis), area.last.along(axis));
            }
        }
        self
    }

    pub(crate) fn is_fixed(self, axis: Axis) -> bool {
        self.corners.iter().filter_map(|corner| corner[axis as usize]).all(|part| part.is_absolute)
    }

    /// Whether it is a range that keeps its height when it is copied.
    pub(crate) fn is_rigid_range(self) -> bool {
        let [first, last] = self.corners.map(|[row, _]| row.map(|row| row.is_absolute));
        self.is_range && first == last
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollar = |part: Coordinate| if part.is_absolute { "$" } else { "" };
        for (index, [row, column]) in
            self.corners.into_iter().enumerate().take(1 + usize::from(self.is_range))
        {
            if index > 0 {
                formatter.write_str(":")?;
            }
            if let Some(column) = column {
                write!(formatter, "{}{}", dollar(column), column_name(column.index))?;
            }
            if let Some(row) = row {
                write!(formatter, "{}{}", dollar(row), row.index + 1)?;
            }
        }
        Ok(())
    }
}
