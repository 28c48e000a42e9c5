//! What stands around a report's body: its title, its cover, its headers and its footers.

use bottega_docs_core::settings::{BYLINE_SEPARATOR, running_parts};
use bottega_docs_core::{Color, Result};
use bottega_docs_render::{Block, Frame, Inline, Paragraph, Rect, stack};

use super::Composer;
use super::text::Voice;

impl Composer<'_> {
    /// The title and the subtitle, in sizes that grow with `scale`.
    fn titles(&self, scale: f32, [main, second]: [Color; 2]) -> Vec<Block> {
        let lines = [
            (&self.settings.title, Voice { color: main, ..self.heading_voice(26.0 * scale) }),
            (&self.settings.subtitle, self.voice(14.0 * scale, second)),
        ];
        let paragraph = |(text, voice): (&Option<String>, Voice)| {
            Some(Block::Paragraph(Paragraph {
                space_after: 5.0 * scale,
                ..Paragraph::of(text.as_ref()?, voice.style())
            }))
        };
        lines.into_iter().filter_map(paragraph).collect()
    }

    fn byline(&self, separator: &str, size: f32) -> Option<Block> {
        let style = self.voice(size, self.theme.muted()).style();
        Some(Block::Paragraph(Paragraph::of(self.settings.byline(separator)?, style)))
    }

    pub(super) fn title_block(&self) -> Vec<Block> {
        let mut blocks = self.titles(1.0, [self.theme.primary, self.theme.muted()]);
        blocks.extend(self.byline(BYLINE_SEPARATOR, 10.0));
        let mut bar = Frame::new(self.width(), 2.0);
        bar.fill_rect(bar.bounds(), self.theme.accents[0]);
        let bar = Paragraph {
            inlines: vec![Inline::Object(bar)],
            space_before: 4.0,
            space_after: 14.0,
            ..Paragraph::default()
        };
        blocks.extend((!blocks.is_empty()).then_some(Block::Paragraph(bar)));
        blocks
    }

    pub(super) fn cover(&self) -> Frame {
        let mut page = Frame::new(self.setup.width, self.setup.height);
        let body = self.setup.column(0);
        let band = Rect::new(0.0, 0.0, page.width, page.height * 0.56);
        page.fill_rect(band, self.theme.primary);
        page.fill_rect(Rect::new(0.0, band.height, page.width, 6.0), self.theme.accents[1]);
        let titles = stack(
            &self.titles(1.3, [Color::WHITE, Color::WHITE.mix(self.theme.primary, 0.2)]),
            body.width,
        );
        page.place(body.x, (band.height - titles.height - 40.0).max(20.0), titles);
        page.place(
            body.x,
            band.height + 40.0,
            stack(&Vec::from_iter(self.byline("\n", 13.0)), body.width),
        );
        page
    }

    pub(super) fn add_margins(&self, pages: &mut [Frame]) -> Result<()> {
        let settings = self.settings;
        let body = self.setup.column(0);
        let count = pages.len();
        let usual = [settings.title.as_deref().unwrap_or_default(), "{page} / {pages}"];
        let footer = settings
            .footer
            .as_deref()
            .map_or(Ok(usual.to_vec()), |text| running_parts("footer", text))?;
        let header = settings
            .header
            .as_deref()
            .map_or(Ok(Vec::new()), |text| running_parts("header", text))?;
        let style = self.voice(8.5, self.theme.muted()).style();
        for (parts, middle) in [
            (header, body.y / 2.0 + 2.0),
            (footer, f32::midpoint(body.bottom(), self.setup.height) - 2.0),
        ] {
            for (index, page) in pages.iter_mut().enumerate().skip(usize::from(settings.cover)) {
                for (place, part) in parts.iter().enumerate() {
                    let label = style.label(
                        &part
                            .replace("{page}", &(index + 1).to_string())
                            .replace("{pages}", &count.to_string()),
                    );
                    let share = place as f32 / (parts.len() - 1).max(1) as f32;
                    page.place(
                        body.x + (body.width - label.width) * share,
                        middle - label.height / 2.0,
                        label,
                    );
                }
            }
        }
        Ok(())
    }
}
