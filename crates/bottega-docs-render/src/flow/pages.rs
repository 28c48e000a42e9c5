//! Flowing pieces over the columns of pages, with footnotes below them.

use std::collections::BTreeMap;

use bottega_docs_core::Color;

use super::pieces::{self, Body, Piece, Pieces};
use super::{Block, stack};
use crate::{Frame, Rect, Sides, Stroke};

/// The room for the rule above footnotes.
const NOTE_GAP: f32 = 10.0;
/// A row that is lower than this moves to the next page whole.
const MIN_SPLIT_HEIGHT: f32 = 100.0;
/// About a line, so that of two balanced columns the first is the longer.
const BALANCE_SLACK: f32 = 14.0;

#[derive(Clone, Copy, Debug)]
pub struct PageSetup {
    pub width: f32,
    pub height: f32,
    pub margins: Sides<f32>,
    pub columns: usize,
    pub column_gap: f32,
}

impl PageSetup {
    pub fn new((width, height): (f32, f32), margins: Sides<f32>) -> Self {
        Self { width, height, margins, columns: 1, column_gap: 0.0 }
    }

    /// The area of a column, counted from 0.
    pub fn column(&self, index: usize) -> Rect {
        let body = Rect::new(0.0, 0.0, self.width, self.height).inset(self.margins);
        let step = (body.width + self.column_gap) / self.columns.max(1) as f32;
        Rect::new(
            body.x + step * index as f32,
            body.y,
            (step - self.column_gap).max(1.0),
            body.height,
        )
    }
}

/// Flows blocks over at least one page. `notes` are the footnotes that [`crate::Item::Note`]
/// refers to. The caller adds headers and footers, once it knows how many pages there are.
pub fn paginate(blocks: &[Block], notes: &[Vec<Block>], setup: &PageSetup) -> Vec<Frame> {
    paginate_section(blocks, notes, setup, 0.0, false).0
}

/// Like [`paginate`], for a section that shares its first or last page with another. It starts no
/// higher than `top`, may end in columns of equal height, and returns where it ends as well.
pub fn paginate_section(
    blocks: &[Block],
    notes: &[Vec<Block>],
    setup: &PageSetup,
    mut top: f32,
    is_balanced: bool,
) -> (Vec<Frame>, f32) {
    let width = setup.column(0).width;
    let mut flow = Flow {
        pending: pieces::of(blocks, width),
        notes: notes.iter().map(|note| Some(stack(note, width))).collect(),
    };
    let (mut pages, mut bottom) = (Vec::new(), 0.0_f32);
    while pages.is_empty() || !flow.pending.is_empty() {
        let mut page = Frame::new(setup.width, setup.height);
        let taken = Sides {
            top: (std::mem::take(&mut top) - setup.margins.top).max(0.0),
            ..Sides::default()
        };
        let share = (is_balanced && setup.columns > 1)
            .then(|| pieces::height(&flow.pending) / setup.columns as f32);
        bottom = 0.0;
        for index in 0..setup.columns.max(1) {
            let mut area = setup.column(index).inset(taken);
            if let Some(share) = share.filter(|_| index + 1 < setup.columns) {
                area.height = area.height.min(share + BALANCE_SLACK);
            }
            bottom = bottom.max(flow.fill_column(&mut page, area));
            if flow.pending.pop_front_if(|piece| matches!(piece.body, Body::PageBreak)).is_some() {
                break;
            }
            if let Some(next) = flow.pending.front_mut() {
                next.space_before = 0.0;
            }
        }
        pages.push(page);
    }
    (pages, bottom)
}

struct Flow {
    pending: Pieces,
    /// Each is taken when it is placed, so that a second reference does not repeat it.
    notes: Vec<Option<Frame>>,
}

impl Flow {
    /// The footnotes that have yet to be placed for some pieces, with those that they refer to.
    fn notes_for(&self, pieces: &[Piece]) -> BTreeMap<usize, &Frame> {
        let mut found = BTreeMap::new();
        let mut pending: Vec<usize> =
            pieces.iter().filter(|_| !self.notes.is_empty()).flat_map(Piece::notes).collect();
        while let Some(index) = pending.pop() {
            if let Some(Some(note)) = self.notes.get(index)
                && found.insert(index, note).is_none()
            {
                pending.extend(pieces::notes_in(note));
            }
        }
        found
    }

    /// The room that a piece takes, with its footnotes.
    fn cost(&self, piece: &Piece) -> f32 {
        let notes = self.notes_for(std::slice::from_ref(piece));
        piece.height() + notes.values().map(|note| note.height + NOTE_GAP).sum::<f32>()
    }

    /// The room that the next piece needs in order to start, with those that it must stay with.
    fn chain_cost(&self, limit: f32) -> f32 {
        let mut cost = 0.0;
        for piece in &self.pending {
            cost += if matches!(piece.body, Body::Row(_)) {
                self.cost(piece).min(MIN_SPLIT_HEIGHT)
            } else {
                self.cost(piece)
            };
            if !piece.keep_with_next || cost > limit {
                break;
            }
        }
        cost
    }

    /// Returns where the text ends.
    fn fill_column(&mut self, page: &mut Frame, area: Rect) -> f32 {
        let header = self
            .pending
            .front()
            .and_then(|piece| piece.header.clone())
            .filter(|header| header.height < area.height / 2.0);
        let mut placed: Vec<Piece> =
            header.map(|header| Piece::new(Body::Line((*header).clone()))).into_iter().collect();
        let repeated = placed.len();
        let mut room = area.height - placed.iter().map(Piece::height).sum::<f32>();
        while let Some(next) =
            self.pending.front().filter(|piece| !matches!(piece.body, Body::PageBreak))
        {
            let cost = self.cost(next);
            let chain = self.chain_cost(area.height);
            let is_first = placed.len() == repeated;
            if !is_first && chain > room && chain <= area.height {
                break;
            }
            if cost > room {
                let head = self.pending.front_mut().and_then(|piece| piece.split(room));
                // What fits nowhere is placed all the same, and overflows.
                placed.extend(head.or_else(|| self.pending.pop_front_if(|_| is_first)));
                break;
            }
            room -= cost;
            placed.extend(self.pending.pop_front());
        }
        let indices: Vec<usize> = self.notes_for(&placed).into_keys().collect();
        let notes: Vec<Frame> =
            indices.into_iter().filter_map(|index| self.notes[index].take()).collect();
        let text = pieces::join(placed, area.width);
        let bottom = area.y + text.height;
        page.place(area.x, area.y, text);
        if !notes.is_empty() {
            let notes = pieces::join(
                notes
                    .into_iter()
                    .map(|note| Piece { space_before: 2.0, ..Piece::new(Body::Line(note)) }),
                area.width,
            );
            let top = area.bottom() - notes.height;
            page.line(
                (area.x, top - 2.0),
                (area.x + area.width / 3.0, top - 2.0),
                Stroke::new(Color(0x0080_8080), 0.5),
            );
            page.place(area.x, top, notes);
        }
        bottom
    }
}
