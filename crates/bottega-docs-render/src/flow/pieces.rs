//! Blocks as lines and table rows: the pieces between which a page may end.

use std::collections::VecDeque;
use std::rc::Rc;

use super::Block;
use super::row::{self, LaidRow};
use crate::{Frame, Item};

pub(super) type Pieces = VecDeque<Piece>;

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) body: Body,
    pub(super) space_before: f32,
    pub(super) keep_with_next: bool,
    /// The header rows to repeat if this piece starts a page.
    pub(super) header: Option<Rc<Frame>>,
}

#[derive(Clone)]
pub(super) enum Body {
    Line(Frame),
    Row(LaidRow),
    PageBreak,
}

impl Piece {
    pub(super) fn new(body: Body) -> Self {
        Self { body, space_before: 0.0, keep_with_next: false, header: None }
    }

    /// With the space before it.
    pub(super) fn height(&self) -> f32 {
        self.space_before
            + match &self.body {
                Body::Line(frame) => frame.height,
                Body::Row(row) => row.height,
                Body::PageBreak => 0.0,
            }
    }

    /// The footnotes that it refers to.
    pub(super) fn notes(&self) -> Vec<usize> {
        match &self.body {
            Body::Line(frame) => notes_in(frame).collect(),
            Body::Row(row) => row.pieces().flat_map(Self::notes).collect(),
            Body::PageBreak => Vec::new(),
        }
    }

    /// Cuts off as much of a row as fits in `room`, and keeps the rest.
    pub(super) fn split(&mut self, room: f32) -> Option<Self> {
        let Body::Row(row) = &mut self.body else { return None };
        let head = Self::new(Body::Row(row.split(room - self.space_before)?));
        Some(Self { space_before: std::mem::take(&mut self.space_before), ..head })
    }
}

/// The footnotes that a frame refers to.
pub(super) fn notes_in(frame: &Frame) -> impl Iterator<Item = usize> {
    frame.walk().filter_map(|item| if let Item::Note(index) = item { Some(*index) } else { None })
}

pub(super) fn of(blocks: &[Block], width: f32) -> Pieces {
    let mut pieces = Pieces::new();
    let mut space: f32 = 0.0;
    for block in blocks {
        let first = pieces.len();
        let (before, after) = match block {
            Block::Paragraph(paragraph) => {
                let lines = paragraph.lines(width);
                let count = lines.len();
                // Neither the first line nor the last is left alone on a page.
                let keeps = |index: usize| {
                    if index + 1 == count {
                        paragraph.keep_with_next
                    } else {
                        paragraph.keep_with_next || index == 0 || index + 2 == count
                    }
                };
                pieces.extend(lines.into_iter().enumerate().map(|(index, line)| Piece {
                    keep_with_next: keeps(index),
                    ..Piece::new(Body::Line(line))
                }));
                (paragraph.space_before, paragraph.space_after)
            }
            Block::Table(table) => {
                pieces.extend(row::pieces_of(table));
                (table.space_before, table.space_after)
            }
            Block::PageBreak => {
                pieces.push_back(Piece::new(Body::PageBreak));
                (0.0, 0.0)
            }
        };
        if let Some(piece) = pieces.get_mut(first) {
            piece.space_before = space.max(before);
        }
        space = after;
    }
    pieces
}

pub(super) fn height(pieces: &Pieces) -> f32 {
    pieces.iter().map(Piece::height).sum()
}

pub(super) fn join(pieces: impl IntoIterator<Item = Piece>, width: f32) -> Frame {
    let mut frame = Frame::new(width, 0.0);
    for piece in pieces {
        let top = frame.height + piece.space_before;
        frame.height += piece.height();
        match piece.body {
            Body::Line(line) => frame.place(0.0, top, line),
            Body::Row(row) => frame.place(0.0, top, row.draw()),
            Body::PageBreak => {}
        }
    }
    frame
}
