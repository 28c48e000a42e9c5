//! The key to a chart's colours.

use bottega_docs_core::chart::Legend;

use super::{Canvas, square};
use crate::{Frame, Rect, Sides};

impl Canvas<'_> {
    /// Draws the legend at an edge of `area`, and returns the rest.
    pub(super) fn legend(&mut self, area: Rect) -> Rect {
        let position = self.chart.legend_position();
        let gap = self.label.size;
        let (center_x, center_y) = area.center();
        match position {
            Legend::None => area,
            Legend::Right => {
                let key = self.key(area.width * 0.4, area.height, true);
                let right = key.width + gap;
                self.pin(key, (area.right(), center_y), (1.0, 0.5));
                area.inset(Sides { right, ..Sides::default() })
            }
            Legend::Top | Legend::Bottom => {
                let key = self.key(area.width, area.height / 3.0, false);
                let taken = key.height + gap / 2.0;
                let share = if position == Legend::Top { 0.0 } else { 1.0 };
                self.pin(key, (center_x, area.y + area.height * share), (0.5, share));
                area.inset(Sides {
                    top: taken * (1.0 - share),
                    bottom: taken * share,
                    ..Sides::default()
                })
            }
        }
    }

    /// The entries that fit in a box, in rows or in one column.
    fn key(&self, max_width: f32, max_height: f32, is_column: bool) -> Frame {
        let entries: Vec<_> = if self.chart.kind.is_round() {
            self.categories()
                .into_iter()
                .enumerate()
                .map(|(index, name)| (name, self.theme.series_color(index)))
                .collect()
        } else {
            self.chart
                .series
                .iter()
                .enumerate()
                .map(|(index, series)| (series.name.0.clone(), self.series_color(index)))
                .collect()
        };
        let (size, step) = (self.label.size, self.label.line_height() * 1.2);
        let mut key = Frame::new(0.0, step);
        let mut x = 0.0;
        for (name, color) in entries {
            let label = self.label.label(&self.shortened(&name, max_width - size));
            if x > 0.0 && (is_column || x + size + label.width > max_width) {
                if key.height + step > max_height {
                    break;
                }
                (x, key.height) = (0.0, key.height + step);
            }
            let middle = key.height - step / 2.0;
            key.fill_rect(square((x + size * 0.35, middle), size * 0.32), color);
            key.width = key.width.max(x + size + label.width);
            let next = x + size * 2.2 + label.width;
            key.place(x + size, middle - label.height / 2.0, label);
            x = next;
        }
        key
    }
}
