//! The scales, grid lines and labels around a plot.

use bottega_docs_core::NumberFormat;
use bottega_docs_core::chart::{ChartKind, Stack};

use super::scale::Scale;
use super::series::{spans, x_values};
use super::{Canvas, centered};
use crate::{Rect, Sides, Stroke, Transform};

/// The area inside the axes, and how data maps to it.
pub(super) struct Plot {
    area: Rect,
    is_horizontal: bool,
    /// Whether the first and last categories lie on the edges, and not in the middle of a band.
    spans_width: bool,
    categories: usize,
    /// The primary scale, then the secondary one.
    pub(super) values: [Scale; 2],
    /// A scatter chart's x axis.
    pub(super) x: Option<Scale>,
}

impl Plot {
    /// The point at shares of the category axis and of the value axis.
    pub(super) fn point(&self, along: f32, value: f32) -> (f32, f32) {
        let (x, y) = if self.is_horizontal { (value, along) } else { (along, 1.0 - value) };
        (self.area.x + x * self.area.width, self.area.y + y * self.area.height)
    }

    /// One category's share of its axis.
    pub(super) fn band(&self) -> f32 {
        1.0 / (self.categories - usize::from(self.spans_width)).max(1) as f32
    }

    pub(super) fn category(&self, index: usize) -> f32 {
        (index as f32 + if self.spans_width { 0.0 } else { 0.5 }) * self.band()
    }
}

impl Canvas<'_> {
    pub(super) fn categories(&self) -> Vec<String> {
        let format = self.chart.category_format.as_deref();
        let label = |text: &String| {
            text.parse()
                .ok()
                .filter(|_| format.is_some())
                .map_or_else(|| text.clone(), |number| NumberFormat::apply(format, number))
        };
        self.chart.categories.iter().map(|text| label(&text.0)).collect()
    }

    /// Draws the axes within `area`.
    pub(super) fn axes(&mut self, area: Rect) -> Plot {
        let chart = self.chart;
        let is_horizontal = chart.kind == ChartKind::Bar;
        let (gap, line) = (self.label.size * 0.5, self.label.line_height());
        let area = self.axis_titles(area, is_horizontal);
        let steps =
            if is_horizontal { area.width / (line * 6.0) } else { area.height / (line * 2.2) };
        let values = [false, true].map(|secondary| self.value_scale(secondary, steps));
        let ticks = [false, true]
            .map(|secondary| self.tick_labels(values[usize::from(secondary)], secondary));
        let [left, right] =
            ticks.each_ref().map(|ticks| self.widest(ticks.iter().map(|(_, text)| text)));
        let x = (chart.kind == ChartKind::Scatter).then(|| {
            let all: Vec<f64> =
                chart.series.iter().flat_map(|series| x_values(chart, series)).flatten().collect();
            Scale::covering(&all, (None, None), false, area.width / (line * 5.0))
        });
        let names = self.categories();
        let margins = if is_horizontal {
            Sides {
                left: self.widest(&names).min(area.width * 0.35) + gap,
                right: left / 2.0 + gap,
                top: 0.0,
                bottom: line + gap,
            }
        } else {
            Sides {
                left: left + gap,
                right: right + gap * 2.0,
                top: if chart.shows_labels() { line } else { line / 2.0 },
                bottom: line + gap,
            }
        };
        let spans_width = names.len() > 1
            && chart.series.iter().all(|series| chart.kind_of(series) == ChartKind::Area);
        let mut plot = Plot {
            area: area.inset(margins),
            is_horizontal,
            spans_width,
            categories: names.len(),
            values,
            x,
        };
        match x {
            Some(scale) => scale.ticks().for_each(|tick| {
                self.beside_axis(
                    &plot,
                    scale.share(tick),
                    &NumberFormat::apply(chart.category_format.as_deref(), tick),
                );
            }),
            None if is_horizontal => self.row_labels(&plot, &names, margins.left - gap),
            None => self.column_labels(&mut plot, &names),
        }
        self.grid(&plot, &ticks);
        plot
    }

    fn widest<'a>(&self, texts: impl IntoIterator<Item = &'a String>) -> f32 {
        texts.into_iter().map(|text| self.label.width(text)).fold(0.0, f32::max)
    }

    fn axis_titles(&mut self, mut area: Rect, is_horizontal: bool) -> Rect {
        let category = self.chart.category_title.as_ref();
        let value = self.chart.value_title.as_ref();
        let (bottom, left) = if is_horizontal { (value, category) } else { (category, value) };
        let room = self.label.line_height() * 1.3;
        if let Some(title) = bottom {
            self.text(title, (area.center().0, area.bottom()), (0.5, 1.0));
            area = area.inset(Sides { bottom: room, ..Sides::default() });
        }
        if let Some(title) = left {
            let title = self.label.label(title);
            let corner = (area.x, area.center().1 + title.width / 2.0);
            self.frame.place_transformed(
                Transform::translate(corner.0, corner.1).then(Transform::rotate(-90.0, corner)),
                title,
            );
            area = area.inset(Sides { left: room, ..Sides::default() });
        }
        area
    }

    fn value_scale(&self, secondary: bool, steps: f32) -> Scale {
        let groups: Vec<_> =
            self.chart.groups().into_iter().filter(|group| group.secondary == secondary).collect();
        let ends: Vec<f64> = groups
            .iter()
            .flat_map(|group| spans(self.chart, group))
            .flatten()
            .flatten()
            .map(|(_, end)| end)
            .collect();
        let has_bars = groups.iter().any(|group| group.kind <= ChartKind::Bar);
        Scale::covering(
            &ends,
            if secondary { (None, None) } else { (self.chart.min, self.chart.max) },
            has_bars,
            steps,
        )
    }

    /// Each tick's share of the axis, and its text. An axis that no series uses has none.
    fn tick_labels(&self, scale: Scale, secondary: bool) -> Vec<(f32, String)> {
        let Some(series) = self.chart.series.iter().find(|series| series.secondary == secondary)
        else {
            return Vec::new();
        };
        let format = match self.chart.stack {
            _ if secondary => series.format.as_deref(),
            Stack::Percent => Some("0%"),
            _ => self.chart.format.as_deref().or(series.format.as_deref()),
        };
        scale
            .ticks()
            .map(|tick| (scale.share(tick), NumberFormat::apply(format, tick).trim().to_owned()))
            .collect()
    }

    fn grid(&mut self, plot: &Plot, [primary, secondary]: &[Vec<(f32, String)>; 2]) {
        let gap = self.label.size * 0.5;
        for (share, text) in primary {
            let (start, end) = (plot.point(0.0, *share), plot.point(1.0, *share));
            self.frame.line(start, end, Stroke::new(self.theme.rule(), 0.6));
            if plot.is_horizontal {
                self.text(text, (end.0, end.1 + gap), (0.5, 0.0));
            } else {
                self.text(text, (start.0 - gap, start.1), (1.0, 0.5));
            }
        }
        for (share, text) in secondary {
            let (x, y) = plot.point(1.0, *share);
            self.text(text, (x + gap, y), (0.0, 0.5));
        }
    }

    fn beside_axis(&mut self, plot: &Plot, along: f32, text: &str) {
        let ((x, y), gap) = (plot.point(along, 0.0), self.label.size * 0.5);
        if plot.is_horizontal {
            self.text(text, (x - gap, y), (1.0, 0.5));
        } else {
            self.text(text, (x, y + gap), (0.5, 0.0));
        }
    }

    fn row_labels(&mut self, plot: &Plot, names: &[String], width: f32) {
        let every = (self.label.size / (plot.band() * plot.area.height)).ceil().max(1.0) as usize;
        for (index, name) in names.iter().enumerate().step_by(every) {
            self.beside_axis(plot, plot.category(index), &self.shortened(name, width + 0.1));
        }
    }

    /// Labels wrap if their words fit their bands, and else slant. The plot shrinks to make room.
    fn column_labels(&mut self, plot: &mut Plot, names: &[String]) {
        let (gap, line) = (self.label.size * 0.5, self.label.line_height());
        let band = plot.band() * plot.area.width;
        let max_depth = plot.area.height * 0.4;
        let fits = |name: &String| {
            name.split(' ').all(|word| self.label.width(word) <= band - 2.0)
                && self.label.width(name) <= band * 2.4
        };
        if names.iter().all(fits) {
            let labels: Vec<_> =
                names.iter().map(|name| centered(name, &self.label, band - 2.0)).collect();
            plot.area.height -=
                labels.iter().map(|label| label.height - line).fold(0.0, f32::max).min(max_depth);
            for (index, label) in labels.into_iter().enumerate() {
                let (x, y) = plot.point(plot.category(index), 0.0);
                self.pin(label, (x, y + gap), (0.5, 0.0));
            }
            return;
        }
        let length = self.widest(names).min(max_depth / 0.71);
        plot.area.height -= (length * 0.71 - gap).max(0.0);
        for (index, name) in
            names.iter().enumerate().step_by((line * 1.3 / band).ceil().max(1.0) as usize)
        {
            let label = self.label.label(&self.shortened(name, length + 0.1));
            let (x, y) = plot.point(plot.category(index), 0.0);
            self.frame.place_transformed(
                Transform::translate(x - label.width, y + gap * 1.5 - line / 2.0)
                    .then(Transform::rotate(-45.0, (x, y + gap * 1.5))),
                label,
            );
        }
    }
}
