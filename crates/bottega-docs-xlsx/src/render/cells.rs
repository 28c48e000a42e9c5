//! Drawing cells: grid lines, then fills, then borders and text.

use bottega_docs_core::{Align, Color};
use bottega_docs_formula::{Area, Axis, Cell, Position, Value};
use bottega_docs_render::{Block, Frame, Paragraph, Path, Rect, Sides, Stroke, Transform, stack};

use super::{GRID_LINE, Scene};
use crate::styles::{Look, general};

/// Between a cell's edge and its text, in points.
pub(super) const PADDING: f32 = 2.0;
/// How many empty cells text may run into.
const MAX_OVERFLOW: u32 = 40;

impl Scene<'_> {
    /// In the sheet's own coordinates.
    pub(super) fn cells(&self, area: Area, has_gridlines: bool) -> Frame {
        let mut back = Frame::default();
        let mut front = Frame::default();
        let bounds = self.layout.rect(area);
        let line = Stroke::new(GRID_LINE, 0.75);
        for row in self.layout.shown(area, Axis::Rows).filter(|_| has_gridlines) {
            let y = self.layout.edge(Axis::Rows, row + 1);
            back.line((bounds.x, y), (bounds.right(), y), line);
        }
        for column in self.layout.shown(area, Axis::Columns).filter(|_| has_gridlines) {
            let x = self.layout.edge(Axis::Columns, column + 1);
            back.line((x, bounds.y), (x, bounds.bottom()), line);
        }
        let merges: Vec<Area> = self
            .merges
            .iter()
            .copied()
            .filter(|merged| merged.intersection(area).is_some())
            .collect();
        let columns: Vec<u32> = self.layout.shown(area, Axis::Columns).collect();
        for row in self.layout.shown(area, Axis::Rows) {
            for position in columns.iter().map(|&column| Position::new(row, column)) {
                let look = self.look(position);
                front.borders(
                    self.layout.rect(position.into()),
                    without_inner(look.borders, position, &merges),
                );
                if !merges.iter().any(|merged| merged.contains(position)) {
                    self.paint_cell(position.into(), &look, [&mut back, &mut front]);
                }
            }
        }
        for merged in merges {
            let look = self.look(merged.first);
            self.paint_cell(
                merged,
                &Look { fill: look.fill.or(Some(Color::WHITE)), ..look },
                [&mut back, &mut front],
            );
        }
        back.place(0.0, 0.0, front);
        back
    }

    /// A table's style, under the cell's own format, under the conditional ones.
    fn look(&self, position: Position) -> Look {
        let style = self.workbook.style_at(self.sheet, position);
        let mut look = self.looks.get(style).clone();
        self.tables.iter().for_each(|table| table.apply(position, &mut look));
        if self
            .workbook
            .grid(self.sheet)
            .value(position)
            .as_number()
            .is_some_and(|amount| amount < 0.0)
        {
            let negative =
                self.workbook.styles.format_code(style).split(';').nth(1).unwrap_or_default();
            look.color = negative
                .to_ascii_lowercase()
                .contains("[red]")
                .then_some(Color(0x00FF_0000))
                .or(look.color);
        }
        self.rules.apply(position, &mut look);
        look
    }

    fn paint_cell(&self, area: Area, look: &Look, [back, front]: [&mut Frame; 2]) {
        let bounds = self.layout.rect(area);
        if let Some(fill) = look.fill {
            // A little more than the cell, to cover the grid lines and leave no seams.
            back.fill_rect(bounds.inset(Sides::all(-0.375)), fill);
        }
        let shows_value = self.rules.decorate(area.first, bounds, front);
        let cell = self
            .workbook
            .grid(self.sheet)
            .cell(area.first)
            .filter(|cell| shows_value && !cell.value.is_empty());
        let Some(cell) = cell else { return };
        let align = look.alignment(&cell.value);
        let indent = if align == Align::Right {
            Sides { right: look.indent, ..Sides::default() }
        } else {
            Sides { left: look.indent, ..Sides::default() }
        };
        let room = bounds.inset(Sides::symmetric(PADDING, 0.5)).inset(indent);
        let text = self.text(cell, look, room.width);
        let x = room.x + (room.width - text.width) * align.share();
        let y = room.y
            + (room.height - text.height).max(if look.wraps { 0.0 } else { f32::MIN })
                * look.vertical_align.share();
        let (mut placed, right) = (Frame::default(), x + text.width);
        if look.rotation == 0.0 {
            placed.place(x, y, text);
        } else {
            let centered = Transform::translate(
                room.center().0 - text.width / 2.0,
                room.center().1 - text.height / 2.0,
            );
            placed.place_transformed(
                centered.then(Transform::rotate(-look.rotation, room.center())),
                text,
            );
        }
        let mut clip = bounds;
        if area.is_cell() && cell.value.as_text().is_some() && !look.wraps {
            clip = self.layout.rect(self.free_span(area.first, x, right));
            // Text that runs on hides the grid lines under it.
            if clip.width > bounds.width && self.look_is_blank(area.first, clip) {
                back.fill_rect(clip.inset(Sides::all(0.5)), Color::WHITE);
            }
        }
        front.place(0.0, 0.0, placed.clipped(Path::rect(clip)));
    }

    /// Whether no cell of a row is filled between the sides of `clip`.
    fn look_is_blank(&self, position: Position, clip: Rect) -> bool {
        let columns = self.layout.index_at(Axis::Columns, clip.x + 0.1)
            ..=self.layout.index_at(Axis::Columns, clip.right() - 0.1);
        columns.into_iter().all(|column| self.look(Position { column, ..position }).fill.is_none())
    }

    /// A cell and the empty ones beside it, as far as text from `left` to `right` reaches.
    fn free_span(&self, position: Position, left: f32, right: f32) -> Area {
        let is_free = |&column: &u32| {
            self.workbook.grid(self.sheet).value(Position { column, ..position }).is_empty()
        };
        let first = self.layout.index_at(Axis::Columns, left);
        let last = self.layout.index_at(Axis::Columns, right);
        let before =
            (first..position.column).rev().take(MAX_OVERFLOW as usize).take_while(is_free).last();
        let after =
            (position.column + 1..=last).take(MAX_OVERFLOW as usize).take_while(is_free).last();
        Area::from(position).with_span(
            Axis::Columns,
            before.unwrap_or(position.column),
            after.unwrap_or(position.column),
        )
    }

    /// The last cell into which a cell's text runs on to the right.
    pub(super) fn overflow_end(&self, position: Position, cell: &Cell) -> Option<Position> {
        let look = Some(self.looks.get(cell.style))
            .filter(|look| !look.wraps && look.alignment(&cell.value) == Align::Left)?;
        let left = self.layout.edge(Axis::Columns, position.column);
        Some(
            self.free_span(position, left, left + look.text_style().width(cell.value.as_text()?))
                .last,
        )
    }

    fn text(&self, cell: &Cell, look: &Look, width: f32) -> Frame {
        let (styles, mut style) = (&self.workbook.styles, look.text_style());
        let mut text = styles.display(&cell.value, cell.style, self.workbook.book.epoch);
        // Our font may be a little wider than the one that the column was fitted to.
        let fits = |text: &str| style.width(text.trim()) <= width * 1.08 + PADDING;
        match cell.value {
            _ if look.shrinks && !look.wraps => style.size *= (width / style.width(&text)).min(1.0),
            Value::Number(amount) if !fits(&text) && look.rotation == 0.0 => {
                let mut shorter = (1..11)
                    .rev()
                    .map(|length| general(amount, length))
                    .filter(|_| styles.is_general(cell.style));
                text = shorter
                    .find(|text| fits(text))
                    .unwrap_or_else(|| "#".repeat((width / style.width("#")) as usize));
            }
            Value::Text(_) if look.wraps && look.rotation == 0.0 => {
                return stack(
                    &[Block::Paragraph(Paragraph {
                        align: look.alignment(&cell.value),
                        ..Paragraph::of(text, style)
                    })],
                    width,
                );
            }
            _ => {}
        }
        style.label(
            &text
                .chars()
                .take(1024)
                .map(|letter| if letter == '\n' { ' ' } else { letter })
                .collect::<String>(),
        )
    }
}

fn without_inner(
    borders: Sides<Option<Stroke>>,
    position: Position,
    merges: &[Area],
) -> Sides<Option<Stroke>> {
    let Some(area) = merges.iter().find(|area| area.contains(position)) else {
        return borders;
    };
    Sides {
        top: borders.top.filter(|_| position.row == area.first.row),
        right: borders.right.filter(|_| position.column == area.last.column),
        bottom: borders.bottom.filter(|_| position.row == area.last.row),
        left: borders.left.filter(|_| position.column == area.first.column),
    }
}
