//! Where a sheet's rows and columns are, in points.

use bottega_docs_formula::{Area, Axis, Position, Row, Visibility};
use bottega_docs_render::{Paragraph, Rect, Sides};
use rustc_hash::FxHashSet;

use super::cells::PADDING;
use crate::styles::Looks;
use crate::workbook::Workbook;

const MAX_ROW_HEIGHT: f32 = 409.0;

pub(super) struct Layout {
    /// By [`Axis`]: the edges of the first rows or columns, and the size of all that follow.
    lines: [(Vec<f64>, f64); 2],
}

fn edges(sizes: impl Iterator<Item = f32>) -> Vec<f64> {
    let ends = sizes.scan(0.0, |edge, size| {
        *edge += f64::from(size.clamp(0.0, 2000.0));
        Some(*edge)
    });
    [0.0].into_iter().chain(ends).collect()
}

impl Layout {
    pub(super) fn new(workbook: &Workbook, looks: &Looks, sheet: usize) -> Self {
        let (worksheet, grid) = (&workbook.sheets[sheet], workbook.grid(sheet));
        let points = |width: f32| (width * looks.digit_width / 0.75).round() * 0.75;
        let default_width = points(worksheet.default_width()).max(1.0);
        let mut widths = vec![default_width; Axis::Columns.limit() as usize];
        for (span, run) in worksheet.column_runs() {
            let width = if run.flag("hidden") == Some(true) {
                0.0
            } else {
                run.parsed("width").map_or(default_width, points)
            };
            span.for_each(|column| widths[column as usize] = width);
        }
        let format = worksheet.root.child("sheetFormatPr");
        let default_height = format
            .and_then(|format| format.parsed("defaultRowHeight"))
            .filter(|height| *height >= 1.0)
            .unwrap_or(15.0);
        let merged: FxHashSet<Position> = worksheet.merges().map(|area| area.first).collect();
        let needed = |row: &Row| {
            let cells = row.cells.iter().filter(|cell| {
                !cell.value.is_empty() && !merged.contains(&Position::new(row.index, cell.column))
            });
            let heights = cells.map(|cell| match (looks.get(cell.style), cell.value.as_text()) {
                (look, Some(text)) if look.wraps => {
                    let room = Rect::new(0.0, 0.0, widths[cell.column as usize] - look.indent, 1.0)
                        .inset(Sides::symmetric(PADDING, 0.0));
                    Paragraph::of(text, look.text_style())
                        .lines(room.width)
                        .iter()
                        .map(|line| line.height)
                        .sum::<f32>()
                        + 1.5
                }
                (look, _) => look.size * 1.32,
            });
            heights.fold(default_height, f32::max).min(MAX_ROW_HEIGHT)
        };
        let height = |index| match grid.row(index) {
            None => default_height,
            Some(row) if row.visibility != Visibility::Shown => 0.0,
            Some(row) => worksheet
                .markups
                .get(row.markup)
                .and_then(|own| own.parsed("ht"))
                .unwrap_or_else(|| needed(row)),
        };
        let rows = 0..grid.rows().last().map_or(0, |row| row.index + 1);
        Self {
            lines: [
                (edges(rows.map(height)), default_height.into()),
                (edges(widths.into_iter()), default_width.into()),
            ],
        }
    }

    /// Where a row or a column starts.
    pub(super) fn edge(&self, axis: Axis, index: u32) -> f32 {
        let (edges, size) = &self.lines[axis as usize];
        let known = (index as usize).min(edges.len() - 1);
        (edges[known] + (index as usize - known) as f64 * size) as f32
    }

    /// The rows or columns of an area that are not hidden.
    pub(super) fn shown(&self, area: Area, axis: Axis) -> impl Iterator<Item = u32> {
        area.span(axis).filter(move |&index| self.edge(axis, index + 1) > self.edge(axis, index))
    }

    pub(super) fn rect(&self, area: Area) -> Rect {
        let [(y, bottom), (x, right)] = [Axis::Rows, Axis::Columns].map(|axis| {
            (self.edge(axis, area.first.along(axis)), self.edge(axis, area.last.along(axis) + 1))
        });
        Rect::new(x, y, right - x, bottom - y)
    }

    pub(super) fn index_at(&self, axis: Axis, distance: f32) -> u32 {
        let (edges, size) = &self.lines[axis as usize];
        let distance = f64::from(distance);
        let known = edges.partition_point(|&edge| edge <= distance).saturating_sub(1);
        let beyond = if known == edges.len() - 1 { (distance - edges[known]) / size } else { 0.0 };
        (known as u32).saturating_add(beyond as u32).min(axis.limit() - 1)
    }

    pub(super) fn cell_at(&self, x: f32, y: f32) -> Position {
        Position::new(self.index_at(Axis::Rows, y), self.index_at(Axis::Columns, x))
    }
}
