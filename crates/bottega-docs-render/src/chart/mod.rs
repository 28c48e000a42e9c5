//! Drawing a chart, in the look that the Office chart writer gives it.

mod axes;
mod legend;
mod round;
mod scale;
mod series;

use bottega_docs_core::chart::Chart;
use bottega_docs_core::{Align, Color, Theme};

use crate::{Block, Font, Frame, Paragraph, Rect, Sides, TextStyle, stack};

/// Draws a chart of a size, with labels `font_size` points high.
pub fn draw(chart: &Chart, theme: &Theme, (width, height): (f32, f32), font_size: f32) -> Frame {
    let color = theme.text.mix(theme.background, 0.25);
    let label = TextStyle::new(Font::named(&theme.body_font, false, false), font_size, color);
    let mut canvas = Canvas { chart, theme, label, frame: Frame::new(width, height) };
    let mut area = canvas.frame.bounds().inset(Sides::all(font_size * 0.7));
    if let Some(title) = &chart.title {
        let style =
            TextStyle::new(Font::named(&theme.body_font, true, false), font_size * 1.3, color);
        let title = centered(title, &style, area.width);
        let top = title.height + font_size * 0.8;
        canvas.frame.place(area.x, area.y, title);
        area = area.inset(Sides { top, ..Sides::default() });
    }
    area = canvas.legend(area);
    if chart.kind.is_round() {
        canvas.slices(area);
    } else if !chart.series.is_empty() {
        let plot = canvas.axes(area);
        chart.groups().iter().for_each(|group| canvas.group(&plot, group));
    }
    canvas.frame
}

struct Canvas<'a> {
    chart: &'a Chart,
    theme: &'a Theme,
    label: TextStyle,
    frame: Frame,
}

impl Canvas<'_> {
    fn series_color(&self, index: usize) -> Color {
        self.chart.series[index].color.unwrap_or_else(|| self.theme.series_color(index))
    }

    /// Places a frame so that the point at the shares `anchor` of its size lies at `point`.
    fn pin(&mut self, frame: Frame, (x, y): (f32, f32), anchor: (f32, f32)) {
        self.frame.place(x - frame.width * anchor.0, y - frame.height * anchor.1, frame);
    }

    fn text(&mut self, text: &str, point: (f32, f32), anchor: (f32, f32)) {
        self.pin(self.label.label(text), point, anchor);
    }

    /// A label in the middle of a bar or a slice.
    fn text_on(&mut self, fill: Color, text: &str, point: (f32, f32)) {
        self.pin(
            TextStyle { color: fill.contrasting(), ..self.label.clone() }.label(text),
            point,
            (0.5, 0.5),
        );
    }

    /// Text cut to a width, with an ellipsis where it was longer.
    fn shortened(&self, text: &str, width: f32) -> String {
        let mut text: String = text.replace('\n', " ").chars().take(200).collect();
        if self.label.width(&text) > width {
            while text.pop().is_some() && self.label.width(&text) + self.label.size > width {}
            text.push('…');
        }
        text
    }
}

fn centered(text: &str, style: &TextStyle, width: f32) -> Frame {
    stack(
        &[Block::Paragraph(Paragraph {
            align: Align::Center,
            ..Paragraph::of(text, style.clone())
        })],
        width,
    )
}

fn square(center: (f32, f32), radius: f32) -> Rect {
    Rect::new(center.0 - radius, center.1 - radius, radius * 2.0, radius * 2.0)
}
