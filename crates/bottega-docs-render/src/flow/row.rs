//! Table rows, which may be cut in two at the end of a page.

use std::rc::Rc;

use super::pieces::{self, Body, Piece, Pieces};
use super::{Cell, Table};
use crate::{Frame, Rect};

#[derive(Clone)]
pub(super) struct LaidRow {
    pub(super) height: f32,
    cells: Vec<LaidCell>,
}

#[derive(Clone)]
struct LaidCell {
    /// The cell without its blocks.
    look: Cell,
    x: f32,
    width: f32,
    /// The height of the further rows that it covers.
    below: f32,
    pieces: Pieces,
}

impl LaidCell {
    fn needed_height(&self) -> f32 {
        pieces::height(&self.pieces) + self.look.padding.top + self.look.padding.bottom
    }
}

pub(super) fn pieces_of(table: &Table) -> Vec<Piece> {
    let mut rows = lay_out(table);
    // A cell that covers several rows stretches the last of them, if it must.
    let mut joined_until = vec![0; rows.len()];
    for index in 0..rows.len() {
        for position in 0..rows[index].cells.len() {
            let last = (index + rows[index].cells[position].look.extra_rows).min(rows.len() - 1);
            let height: f32 = rows[index..=last].iter().map(|row| row.height).sum();
            rows[last].height += (rows[index].cells[position].needed_height() - height).max(0.0);
            joined_until[index..last].fill(last);
        }
    }
    let heights: Vec<f32> = rows.iter().map(|row| row.height).collect();
    let mut pieces: Vec<Piece> = Vec::new();
    let mut header = None;
    for (index, mut row) in rows.into_iter().enumerate() {
        row.cells.iter_mut().for_each(|cell| {
            cell.below = heights[index + 1..].iter().take(cell.look.extra_rows).sum();
        });
        if index == table.header_rows && index > 0 {
            header = Some(Rc::new(pieces::join(pieces.iter().cloned(), 0.0)));
        }
        let keep_with_next =
            index < table.header_rows.min(heights.len() - 1) || joined_until[index] > index;
        pieces.push(Piece { keep_with_next, header: header.clone(), ..Piece::new(Body::Row(row)) });
    }
    pieces
}

fn lay_out(table: &Table) -> Vec<LaidRow> {
    // For each column, the first row that no cell from above reaches into.
    let mut free_from = vec![0; table.columns.len()];
    let mut rows = Vec::new();
    for (index, row) in table.rows.iter().enumerate() {
        let mut column = 0;
        let mut cells = Vec::new();
        for cell in &row.cells {
            column += free_from[column..].iter().take_while(|&&free| free > index).count();
            let end = (column + cell.extra_columns + 1).min(table.columns.len());
            free_from[column..end].fill(index + cell.extra_rows + 1);
            let x = table.left + table.columns[..column].iter().sum::<f32>();
            let width = table.columns[column..end].iter().sum::<f32>();
            let pieces =
                pieces::of(&cell.blocks, (width - cell.padding.left - cell.padding.right).max(1.0));
            cells.push(LaidCell {
                look: Cell { blocks: Vec::new(), ..*cell },
                x,
                width,
                below: 0.0,
                pieces,
            });
            column = end;
        }
        let single = cells.iter().filter(|cell| cell.look.extra_rows == 0);
        rows.push(LaidRow {
            height: single.map(LaidCell::needed_height).fold(row.min_height, f32::max),
            cells,
        });
    }
    rows
}

impl LaidRow {
    pub(super) fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.cells.iter().flat_map(|cell| &cell.pieces)
    }

    /// Cuts off the lines that fit in `room`, if any do.
    pub(super) fn split(&mut self, room: f32) -> Option<Self> {
        let mut cells = Vec::new();
        for cell in &mut self.cells {
            let mut head = LaidCell {
                look: cell.look.clone(),
                x: cell.x,
                width: cell.width,
                below: 0.0,
                pieces: Pieces::new(),
            };
            let mut left = room - head.needed_height();
            while let Some(piece) = cell.pieces.pop_front_if(|piece| piece.height() <= left) {
                left -= piece.height();
                head.pieces.push_back(piece);
            }
            head.pieces.extend(cell.pieces.front_mut().and_then(|piece| piece.split(left)));
            cells.push(head);
        }
        if cells.iter().all(|cell| cell.pieces.is_empty()) {
            return None;
        }
        self.height =
            self.cells.iter().map(|cell| cell.needed_height() - cell.below).fold(0.0, f32::max);
        Some(Self { height: cells.iter().map(LaidCell::needed_height).fold(0.0, f32::max), cells })
    }

    pub(super) fn draw(self) -> Frame {
        let mut frame = Frame::new(0.0, self.height);
        let area = |cell: &LaidCell| Rect::new(cell.x, 0.0, cell.width, self.height + cell.below);
        for cell in &self.cells {
            if let Some(fill) = cell.look.fill {
                frame.fill_rect(area(cell), fill);
            }
        }
        for cell in self.cells {
            let (area, padding) = (area(&cell), cell.look.padding);
            frame.borders(area, cell.look.borders);
            let spare =
                (area.height - cell.needed_height()).max(0.0) * cell.look.vertical_align.share();
            frame.place(
                area.x + padding.left,
                padding.top + spare,
                pieces::join(cell.pieces, cell.width),
            );
        }
        frame
    }
}
