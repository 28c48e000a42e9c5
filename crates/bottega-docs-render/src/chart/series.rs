//! Bars, lines, areas and points.

use bottega_docs_core::NumberFormat;
use bottega_docs_core::chart::{Chart, ChartKind, MAX_MARKED_POINTS, Series, SeriesGroup, Stack};

use super::axes::Plot;
use super::{Canvas, square};
use crate::{Paint, Path, Stroke};

/// The gap between two categories' bars, in bars.
const BAR_GAP: f32 = 0.6;

/// For each member of a group and each category, the values at which it starts and ends.
pub(super) fn spans(chart: &Chart, group: &SeriesGroup) -> Vec<Vec<Option<(f64, f64)>>> {
    let members = || group.members.iter().map(|&index| &chart.series[index]);
    let total = |category: usize| {
        members().filter_map(|series| *series.values.get(category)?).map(f64::abs).sum::<f64>()
    };
    // Negative values stack downwards, apart from the positive ones.
    let mut piles = vec![[0.0; 2]; chart.categories.len()];
    let mut span = |(category, value): (usize, &Option<f64>)| {
        let value = if group.stack == Stack::Percent {
            (*value)? / total(category).max(f64::MIN_POSITIVE)
        } else {
            (*value)?
        };
        let pile = &mut piles.get_mut(category)?[usize::from(value < 0.0)];
        let start = if group.stack == Stack::None { 0.0 } else { *pile };
        *pile = start + value;
        Some((start, start + value))
    };
    members().map(|series| series.values.iter().enumerate().map(&mut span).collect()).collect()
}

/// A scatter series' x values. Without numbers for them, its points are counted from 1.
pub(super) fn x_values(chart: &Chart, series: &Series) -> Vec<Option<f64>> {
    if series.x_values.iter().any(Option::is_some) {
        return series.x_values.clone();
    }
    chart
        .categories
        .iter()
        .zip(1..)
        .map(|(label, position)| Some(label.0.parse().unwrap_or(f64::from(position))))
        .collect()
}

impl Canvas<'_> {
    pub(super) fn group(&mut self, plot: &Plot, group: &SeriesGroup) {
        let scale = plot.values[usize::from(group.secondary)];
        for (position, spans) in spans(self.chart, group).into_iter().enumerate() {
            let index = group.members[position];
            let xs = plot.x.map(|scale| (scale, x_values(self.chart, &self.chart.series[index])));
            let along = |category: usize| {
                xs.as_ref().map_or(Some(plot.category(category)), |(scale, xs)| {
                    Some(scale.share((*xs.get(category)?)?))
                })
            };
            let mark = |(category, span): (usize, Option<(f64, f64)>)| {
                let (start, end) = span?;
                Some(Mark {
                    category,
                    along: along(category)?,
                    start: scale.share(start),
                    end: scale.share(end),
                })
            };
            let marks: Vec<Option<Mark>> = spans.into_iter().enumerate().map(mark).collect();
            match group.kind {
                ChartKind::Column | ChartKind::Bar => self.bars(plot, group, position, &marks),
                ChartKind::Area => self.area(plot, group, index, &marks),
                _ => self.line(plot, group, index, &marks),
            }
        }
    }

    fn value_label(&self, index: usize, mark: Mark) -> Option<String> {
        let series = &self.chart.series[index];
        let value = series.values[mark.category].filter(|_| self.chart.shows_labels())?;
        Some(
            NumberFormat::apply(series.format.as_deref().or(self.chart.format.as_deref()), value)
                .trim()
                .to_owned(),
        )
    }

    fn bars(&mut self, plot: &Plot, group: &SeriesGroup, position: usize, marks: &[Option<Mark>]) {
        let index = group.members[position];
        let color = self.series_color(index);
        let (slot, slots) = if group.stack == Stack::None {
            (position as f32, group.members.len() as f32)
        } else {
            (0.0, 1.0)
        };
        let thickness = plot.band() / (slots + BAR_GAP);
        for &mark in marks.iter().flatten() {
            let middle = mark.along + (slot + 0.5 - slots / 2.0) * thickness;
            let (near, far) = (middle - thickness * 0.475, middle + thickness * 0.475);
            let corners =
                [(near, mark.start), (near, mark.end), (far, mark.end), (far, mark.start)];
            self.frame.fill(
                Path::polyline(corners.map(|(along, value)| plot.point(along, value))).close(),
                color,
            );
            let Some(text) = self.value_label(index, mark) else { continue };
            let (x, y) = plot.point(middle, mark.end);
            let outward = if mark.end < mark.start { -1.0 } else { 1.0 };
            match (group.stack, group.kind) {
                (Stack::None, ChartKind::Bar) => {
                    self.text(&text, (x + 3.0 * outward, y), (0.5 - outward / 2.0, 0.5));
                }
                (Stack::None, _) => self.text(&text, (x, y - outward), (0.5, 0.5 + outward / 2.0)),
                _ => self.text_on(
                    color,
                    &text,
                    plot.point(middle, f32::midpoint(mark.start, mark.end)),
                ),
            }
        }
    }

    fn area(&mut self, plot: &Plot, group: &SeriesGroup, index: usize, marks: &[Option<Mark>]) {
        let top = marks.iter().flatten().map(|mark| plot.point(mark.along, mark.end));
        let bottom = marks.iter().flatten().rev().map(|mark| plot.point(mark.along, mark.start));
        let opacity =
            if group.stack == Stack::None && group.members.len() > 1 { 0.75 } else { 1.0 };
        self.frame.fill(
            Path::polyline(top.chain(bottom)),
            Paint { color: self.series_color(index), opacity },
        );
        self.labels_above(plot, index, marks);
    }

    fn line(&mut self, plot: &Plot, group: &SeriesGroup, index: usize, marks: &[Option<Mark>]) {
        let color = self.series_color(index);
        let is_joined = group.kind != ChartKind::Scatter || self.chart.series[index].is_joined;
        let point = |mark: &Mark| plot.point(mark.along, mark.end);
        for stretch in marks.split(Option::is_none).filter(|_| is_joined) {
            self.frame.stroke(
                Path::polyline(stretch.iter().flatten().map(point)),
                Stroke::new(color, self.label.size / 5.0),
            );
        }
        for mark in
            marks.iter().flatten().filter(|_| !is_joined || marks.len() <= MAX_MARKED_POINTS)
        {
            self.frame.fill(Path::ellipse(square(point(mark), self.label.size * 0.29)), color);
        }
        self.labels_above(plot, index, marks);
    }

    fn labels_above(&mut self, plot: &Plot, index: usize, marks: &[Option<Mark>]) {
        for &mark in marks.iter().flatten() {
            if let Some(text) = self.value_label(index, mark) {
                let (x, y) = plot.point(mark.along, mark.end);
                self.text(&text, (x, y - 3.0), (0.5, 1.0));
            }
        }
    }
}

/// One value, as shares of the two axes.
#[derive(Clone, Copy)]
struct Mark {
    category: usize,
    along: f32,
    start: f32,
    end: f32,
}
