//! Tables with a grid. A cell is a smallest rectangle whose four sides are drawn.

use std::collections::BTreeMap;

use hayro::kurbo::{Line, Point};

use super::Table;
use super::collect::{Glyph, upright};
use super::lines::{self, Fragment};

/// Lines this near, in points, are one line, and a line this near to another meets it.
const TOLERANCE: f32 = 3.0;
/// More crossings than this make a picture, not a table.
const MAX_CROSSINGS: usize = 4_000_000;

/// The stretches that are drawn along one x or y.
struct Track {
    position: f32,
    spans: Vec<(f32, f32)>,
}

impl Track {
    /// The stretch that passes a point.
    fn span_at(&self, point: f32) -> Option<usize> {
        let index = self.spans.partition_point(|span| span.1 + TOLERANCE < point);
        self.spans.get(index).filter(|span| span.0 - TOLERANCE <= point).map(|_| index)
    }
}

/// From lines as their position, start and end.
fn tracks(mut lines: Vec<(f32, f32, f32)>) -> Vec<Track> {
    lines.sort_by(|one, other| one.0.total_cmp(&other.0));
    let track = |near: &mut [(f32, f32, f32)]| {
        let position = near.iter().map(|line| line.0).sum::<f32>() / near.len() as f32;
        near.sort_by(|one, other| one.1.total_cmp(&other.1));
        let mut spans: Vec<(f32, f32)> = Vec::new();
        for &mut (_, start, end) in near {
            match spans.last_mut().filter(|last| start <= last.1 + TOLERANCE) {
                Some(last) => last.1 = last.1.max(end),
                None => spans.push((start, end)),
            }
        }
        spans.retain(|span| span.1 - span.0 >= TOLERANCE);
        (!spans.is_empty()).then_some(Track { position, spans })
    };
    lines.chunk_by_mut(|one, next| next.0 - one.0 <= TOLERANCE).filter_map(track).collect()
}

/// The indices of its top and bottom tracks, and of its left and right ones.
type Cell = [usize; 4];

pub(super) struct Grid {
    /// The positions of the tracks that it uses.
    ys: Vec<f32>,
    xs: Vec<f32>,
    /// For each rectangle between tracks, row by row, the one at the top left of its cell.
    owners: Vec<Option<usize>>,
    angle: i16,
    /// The glyphs of each cell, by its rectangle.
    contents: BTreeMap<usize, Vec<Glyph>>,
}

/// The grids of a page that is turned so that text at `angle` is upright.
pub(super) fn find(rules: &[Line], angle: i16) -> Vec<Grid> {
    let mut level = Vec::new();
    let mut upright_lines = Vec::new();
    let turn = upright(angle);
    for line in rules.iter().filter(|_| angle % 90 == 0).map(|line| turn * *line) {
        let [x0, y0, x1, y1] =
            [line.p0.x, line.p0.y, line.p1.x, line.p1.y].map(|value| value as f32);
        match ((x1 - x0).abs(), (y1 - y0).abs()) {
            (1.0.., ..0.5) => level.push((y0, x0.min(x1), x0.max(x1))),
            (..0.5, 1.0..) => upright_lines.push((x0, y0.min(y1), y0.max(y1))),
            _ => {}
        }
    }
    let (across, down) = (tracks(level), tracks(upright_lines));
    if across.len() * down.len() > MAX_CROSSINGS {
        return Vec::new();
    }
    // The stretches that meet at a crossing, if both are drawn there.
    let crossing = |row: usize, column: usize| {
        across[row].span_at(down[column].position).zip(down[column].span_at(across[row].position))
    };
    let cell_at = |top: usize, left: usize| -> Option<Cell> {
        let (top_span, left_span) = crossing(top, left)?;
        let rights: Vec<(usize, usize)> = (left + 1..down.len())
            .take_while(|&right| across[top].span_at(down[right].position) == Some(top_span))
            .filter_map(|right| Some((right, crossing(top, right)?.1)))
            .collect();
        let mut bottoms = (top + 1..across.len())
            .take_while(|&bottom| down[left].span_at(across[bottom].position) == Some(left_span));
        bottoms.find_map(|bottom| {
            let (bottom_span, _) = crossing(bottom, left)?;
            let (right, _) = rights
                .iter()
                .find(|&&(right, span)| crossing(bottom, right) == Some((bottom_span, span)))?;
            Some([top, bottom, left, *right])
        })
    };
    let cells: Vec<Cell> = (0..across.len())
        .flat_map(|top| (0..down.len()).filter_map(move |left| cell_at(top, left)))
        .collect();
    let mut grids: Vec<Grid> =
        connected(&cells).iter().map(|cells| Grid::new(cells, &across, &down, angle)).collect();
    grids.retain(|grid| grid.ys.len() > 2 && grid.xs.len() > 2);
    // A table inside another's cell gets its text first.
    grids.sort_by(|one, other| one.area().total_cmp(&other.area()));
    grids
}

/// Groups the cells that share corners.
fn connected(cells: &[Cell]) -> Vec<Vec<Cell>> {
    let corners = |&[top, bottom, left, right]: &Cell| {
        [(top, left), (top, right), (bottom, left), (bottom, right)]
    };
    let mut by_corner = BTreeMap::<_, Vec<usize>>::new();
    for (index, cell) in cells.iter().enumerate() {
        for corner in corners(cell) {
            by_corner.entry(corner).or_default().push(index);
        }
    }
    let mut is_taken = vec![false; cells.len()];
    let group = |first: usize| {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_taken[index], true) {
                group.push(cells[index]);
                pending.extend(
                    corners(&cells[index])
                        .iter()
                        .filter_map(|corner| by_corner.remove(corner))
                        .flatten(),
                );
            }
        }
        group
    };
    (0..cells.len()).map(group).filter(|group| group.len() > 1).collect()
}

impl Grid {
    fn new(cells: &[Cell], across: &[Track], down: &[Track], angle: i16) -> Self {
        let used = |first: usize| {
            let indices: std::collections::BTreeSet<usize> =
                cells.iter().flat_map(|cell| [cell[first], cell[first + 1]]).collect();
            indices.into_iter().collect::<Vec<usize>>()
        };
        let (rows, columns) = (used(0), used(2));
        let width = columns.len() - 1;
        let mut owners = vec![None; (rows.len() - 1) * width];
        let mut by_size = cells.to_vec();
        by_size.sort_by_key(|[top, bottom, left, right]| {
            std::cmp::Reverse((bottom - top) * (right - left))
        });
        for [top, bottom, left, right] in by_size {
            let [top, bottom] =
                [top, bottom].map(|track| rows.partition_point(|&other| other < track));
            let [left, right] =
                [left, right].map(|track| columns.partition_point(|&other| other < track));
            (top..bottom).for_each(|row| {
                owners[row * width + left..row * width + right].fill(Some(top * width + left));
            });
        }
        let positions = |indices: &[usize], tracks: &[Track]| {
            indices.iter().map(|&index| tracks[index].position).collect()
        };
        Self {
            ys: positions(&rows, across),
            xs: positions(&columns, down),
            owners,
            angle,
            contents: BTreeMap::new(),
        }
    }

    fn area(&self) -> f32 {
        (self.xs[self.xs.len() - 1] - self.xs[0]) * (self.ys[self.ys.len() - 1] - self.ys[0])
    }

    fn owner(&self, glyph: &Glyph) -> Option<usize> {
        let mut middle = Point::new(
            f32::midpoint(glyph.left, glyph.right).into(),
            (glyph.baseline - 0.3 * glyph.size).into(),
        );
        if glyph.angle != self.angle {
            middle = upright(self.angle - glyph.angle) * middle;
        }
        let place = |edges: &[f32], value: f64| {
            edges
                .partition_point(|&edge| f64::from(edge) <= value)
                .checked_sub(1)
                .filter(|index| index + 1 < edges.len())
        };
        self.owners[place(&self.ys, middle.y)? * (self.xs.len() - 1) + place(&self.xs, middle.x)?]
    }

    /// Takes the glyphs that lie in its cells, unless so few cells have any that it is a chart or a
    /// frame. Given the `text`, it also leaves them if its cells hold whole tables, whose columns
    /// are not drawn.
    pub(super) fn take(
        &mut self,
        directions: &mut [(i16, Vec<Glyph>)],
        text: Option<&str>,
    ) -> bool {
        // A watermark lies across the table, not in it.
        let square = |(angle, _): &&mut (i16, Vec<Glyph>)| angle % 90 == 0;
        for glyph in directions.iter_mut().filter(square).flat_map(|(_, glyphs)| glyphs.iter()) {
            if let Some(owner) = self.owner(glyph) {
                self.contents.entry(owner).or_default().push(*glyph);
            }
        }
        let width = self.xs.len() - 1;
        let cells =
            self.owners.iter().enumerate().filter(|(index, owner)| **owner == Some(*index)).count();
        let has_pair = self
            .contents
            .keys()
            .zip(self.contents.keys().skip(1))
            .any(|(one, next)| one / width == next / width);
        if !has_pair
            || self.contents.len() * 10 < cells
            || text.is_some_and(|text| self.holds_tables(text))
        {
            return false;
        }
        directions
            .iter_mut()
            .filter(square)
            .for_each(|(_, glyphs)| glyphs.retain(|glyph| self.owner(glyph).is_none()));
        true
    }

    fn holds_tables(&self, text: &str) -> bool {
        let lines: Vec<usize> = self
            .contents
            .values()
            .flat_map(|glyphs| lines::rows(lines::fragments(glyphs, text)))
            .map(|row| row.fragments.len())
            .collect();
        let wide = || lines.iter().filter(|&&fragments| fragments >= 3);
        wide().count() >= 3 && wide().sum::<usize>() * 2 > lines.iter().sum()
    }

    pub(super) fn into_fragment(self, text: &str, splits_rows: bool) -> Fragment {
        let width = self.xs.len() - 1;
        let starts = |owner: usize| self.owners[owner] == Some(owner);
        let columns: Vec<usize> = (0..width)
            .filter(|column| (*column..self.owners.len()).step_by(width).any(starts))
            .collect();
        let mut rows = Vec::new();
        for first in (0..self.owners.len())
            .step_by(width)
            .filter(|&first| (first..first + width).any(starts))
        {
            let cells: Vec<Vec<(f32, String)>> = columns
                .iter()
                .map(|column| {
                    self.contents
                        .get(&(first + column))
                        .map_or(Vec::new(), |glyphs| cell_lines(glyphs, text))
                })
                .collect();
            match cells
                .iter()
                .find(|lines| !lines.is_empty())
                .filter(|_| splits_rows && holds_several_rows(&cells))
            {
                Some(labels) => rows.extend(split(&cells, labels)),
                None => rows.push(cells.iter().map(|lines| join(lines.iter())).collect()),
            }
        }
        let table = Some(Box::new(Table { rows, is_ruled: true }));
        Fragment {
            left: self.xs[0],
            right: self.xs[width],
            baseline: self.ys[0] + 8.0,
            size: 10.0,
            table,
            ..Fragment::default()
        }
    }
}

/// Each line's baseline and text.
fn cell_lines(glyphs: &[Glyph], text: &str) -> Vec<(f32, String)> {
    let rows = glyphs
        .chunk_by(|one, other| one.angle == other.angle)
        .flat_map(|glyphs| lines::rows(lines::fragments(glyphs, text)));
    rows.map(|row| (row.baseline, lines::text_of(&row.fragments))).collect()
}

fn join<'a>(lines: impl Iterator<Item = &'a (f32, String)>) -> String {
    lines.map(|(_, line)| &**line).collect::<Vec<_>>().join("\n")
}

/// Whether most cells of a row hold several figures, one below the other, each with its label.
fn holds_several_rows(cells: &[Vec<(f32, String)>]) -> bool {
    let filled: Vec<_> = cells.iter().filter(|lines| !lines.is_empty()).collect();
    let is_figure = |(_, line): &(f32, String)| {
        line.contains(|digit: char| digit.is_ascii_digit()) && !line.contains(char::is_alphabetic)
    };
    let stacks = filled
        .iter()
        .skip(1)
        .filter(|lines| {
            lines.len() > 1 && lines.len() == filled[0].len() && lines.iter().all(is_figure)
        })
        .count();
    stacks > 0 && stacks * 2 >= filled.len()
}

/// A row for each label. A line goes to the label that is nearest to it.
fn split(cells: &[Vec<(f32, String)>], labels: &[(f32, String)]) -> Vec<Vec<String>> {
    let nearest = |baseline: f32| {
        labels.windows(2).take_while(|pair| f32::midpoint(pair[0].0, pair[1].0) < baseline).count()
    };
    let row = |index| {
        cells
            .iter()
            .map(|lines| join(lines.iter().filter(|(baseline, _)| nearest(*baseline) == index)))
            .collect()
    };
    (0..labels.len()).map(row).collect()
}
