//! Styled text, headings and the table of contents.

use bottega_docs_core::markdown::Span;
use bottega_docs_core::{Align, Color};
use bottega_docs_render::{
    Block, Family, Font, Inline, Item, LineSpacing, Paragraph, TabStop, TextStyle,
};

use super::blocks::Place;
use super::{BODY_SIZE, Composer};

/// By level, from the first.
const HEADING_SIZES: [f32; 4] = [19.0, 15.0, 12.6, BODY_SIZE];

/// A typeface with a weight, a size and a colour, to which spans add their emphasis.
#[derive(Clone, Copy)]
pub(super) struct Voice {
    pub(super) family: Family,
    pub(super) bold: bool,
    pub(super) size: f32,
    pub(super) color: Color,
}

impl Voice {
    pub(super) fn style(self) -> TextStyle {
        TextStyle::new(Font::new(self.family, self.bold, false), self.size, self.color)
    }
}

impl Composer<'_> {
    pub(super) fn voice(&self, size: f32, color: Color) -> Voice {
        Voice { family: Family::matching(&self.theme.body_font), bold: false, size, color }
    }

    pub(super) fn heading_voice(&self, size: f32) -> Voice {
        Voice {
            family: Family::matching(&self.theme.heading_font),
            bold: true,
            size,
            color: self.theme.primary,
        }
    }

    pub(super) fn inlines(&mut self, spans: &[Span], voice: Voice) -> Vec<Inline> {
        let mut inlines = vec![Inline::Text(String::new(), voice.style())];
        for Span { text, style: marks } in spans {
            let font = Font::new(
                if marks.code { Family::Mono } else { voice.family },
                voice.bold || marks.bold,
                marks.italic,
            );
            let mut style = TextStyle {
                font,
                underline: marks.underline,
                strike: marks.strike,
                link: marks.link.as_deref().map(|link| self.link(link)),
                ..voice.style()
            };
            if marks.code {
                (style.size, style.highlight) = (
                    style.size * 0.86,
                    Some(self.theme.surface).filter(|_| voice.color != Color::WHITE),
                );
            }
            if marks.link.is_some() && voice.color != Color::WHITE {
                (style.color, style.underline) = (self.theme.link, true);
            }
            let mut text = text.clone();
            if marks.footnote {
                let index =
                    *self.footnote_indices.entry(text.to_lowercase()).or_insert_with(|| {
                        self.footnotes.push(text);
                        self.footnotes.len() - 1
                    });
                inlines.push(Inline::Mark(Item::Note(index)));
                text = (index + 1).to_string();
            }
            inlines.push(Inline::Text(
                text,
                match (marks.superscript || marks.footnote, marks.subscript) {
                    (true, _) => style.superscript(),
                    (_, true) => style.subscript(),
                    _ => style,
                },
            ));
        }
        inlines
    }

    /// A link's target. As in a document, the name of a heading may have any case.
    fn link(&mut self, written: &str) -> String {
        let Some(name) = written.strip_prefix('#') else { return written.to_owned() };
        self.linked_anchors.insert(name.to_lowercase());
        written.to_lowercase()
    }

    pub(super) fn paragraph(&mut self, spans: &[Span], place: Place) -> Paragraph {
        let inlines = self.inlines(spans, place.voice);
        Paragraph {
            inlines,
            left: place.left,
            space_after: place.spacing,
            line_spacing: LineSpacing::Multiple(1.12),
            ..Paragraph::default()
        }
    }

    pub(super) fn heading(&mut self, level: u8, spans: &[Span], place: Place) -> Paragraph {
        let listed = self.headings.get(self.next_heading).filter(|_| place.depth == 0);
        let level = listed.map_or(level, |heading| heading.level);
        let voice = self.heading_voice(HEADING_SIZES[usize::from(level - 1).min(3)]);
        let mut inlines: Vec<Inline> = listed
            .into_iter()
            .flat_map(|heading| {
                let anchor = Item::Anchor {
                    name: heading.anchor.clone(),
                    bookmark: Some((level, heading.title.clone())),
                };
                [Inline::Mark(anchor), Inline::Text(heading.number.clone(), voice.style())]
            })
            .collect();
        self.next_heading += usize::from(place.depth == 0);
        inlines.extend(self.inlines(spans, voice));
        Paragraph {
            inlines,
            left: place.left,
            space_before: voice.size * 1.15,
            space_after: voice.size * 0.35,
            keep_with_next: true,
            ..Paragraph::default()
        }
    }

    pub(super) fn contents(&self, place: Place) -> Vec<Block> {
        let mut title = Paragraph::of("Contents", self.heading_voice(HEADING_SIZES[1]).style());
        (title.space_before, title.space_after, title.keep_with_next) = (12.0, 6.0, true);
        let entries = self.headings.iter().filter(|heading| heading.level <= 3).map(|heading| {
            let style = TextStyle {
                link: Some(format!("#{}", heading.anchor)),
                ..Voice { bold: heading.level == 1, ..place.voice }.style()
            };
            let page = self.pages.get(&heading.anchor).copied().unwrap_or(1);
            Paragraph {
                left: place.left + f32::from(heading.level - 1) * 14.0,
                space_before: if heading.level == 1 { 5.0 } else { 2.0 },
                tabs: vec![TabStop { position: place.width, align: Align::Right, is_dotted: true }],
                ..Paragraph::of(format!("{}\t{page}", heading.title), style)
            }
        });
        [title].into_iter().chain(entries).map(Block::Paragraph).collect()
    }
}
