//! Pies and doughnuts.

use std::f32::consts::{FRAC_PI_2, TAU};

use bottega_docs_core::chart::ChartKind;

use super::Canvas;
use crate::{Item, Path, Rect, Shape, Stroke};

/// A thinner slice has no room for its label.
const MIN_LABELLED_SHARE: f32 = 0.02;

impl Canvas<'_> {
    pub(super) fn slices(&mut self, area: Rect) {
        let is_pie = self.chart.kind == ChartKind::Pie;
        let margin = if is_pie && self.chart.shows_labels() { self.label.size * 1.8 } else { 0.0 };
        let center = area.center();
        let radius = (area.width.min(area.height) / 2.0 - margin).max(1.0);
        let rings =
            &self.chart.series[..self.chart.series.len().min(if is_pie { 1 } else { usize::MAX })];
        let thickness = if is_pie { radius } else { radius * 0.45 / rings.len() as f32 };
        for (ring, series) in rings.iter().rev().enumerate() {
            let outer = radius - thickness * ring as f32;
            let inner = outer - thickness;
            let total: f64 = series.values.iter().flatten().map(|value| value.abs()).sum();
            let mut start = -FRAC_PI_2;
            for (index, value) in series.values.iter().enumerate() {
                let Some(share) =
                    value.map(|value| (value.abs() / total) as f32).filter(|&share| share > 0.0)
                else {
                    continue;
                };
                let (sweep, color) = (share * TAU, self.theme.series_color(index));
                let path = Path::default()
                    .arc(center, (outer, outer), start, sweep)
                    .arc(center, (inner, inner), start + sweep, -sweep)
                    .close();
                self.frame.items.push(Item::Shape(Shape {
                    path,
                    fill: Some(color.into()),
                    stroke: Some(Stroke::new(self.theme.background, 1.0)),
                }));
                let (sin, cos) = (start + sweep / 2.0).sin_cos();
                let at = |distance: f32| (center.0 + cos * distance, center.1 + sin * distance);
                let text = format!("{:.0}%", share * 100.0);
                match (self.chart.shows_labels() && share >= MIN_LABELLED_SHARE, is_pie) {
                    (true, true) => {
                        self.text(&text, at(outer + 3.0), (0.5 - cos / 2.0, 0.5 - sin / 2.0));
                    }
                    (true, false) => self.text_on(color, &text, at(outer - thickness / 2.0)),
                    (false, _) => {}
                }
                start += sweep;
            }
        }
    }
}
