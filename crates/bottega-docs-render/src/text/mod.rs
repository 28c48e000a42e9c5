//! Styled text, from characters to lines.

mod atoms;
mod lines;
mod shape;

use bottega_docs_core::{Align, Color};

pub(crate) use self::shape::Glyph;
use crate::{Font, Frame, Item};

#[derive(Clone, Debug, PartialEq)]
pub struct TextStyle {
    pub font: Font,
    pub size: f32,
    pub color: Color,
    pub underline: bool,
    pub strike: bool,
    pub highlight: Option<Color>,
    /// How far the baseline is raised.
    pub rise: f32,
    /// An address, or `#` and an anchor's name.
    pub link: Option<String>,
}

impl Default for TextStyle {
    fn default() -> Self {
        Self::new(Font::default(), 11.0, Color::BLACK)
    }
}

impl TextStyle {
    pub fn new(font: Font, size: f32, color: Color) -> Self {
        Self {
            font,
            size,
            color,
            underline: false,
            strike: false,
            highlight: None,
            rise: 0.0,
            link: None,
        }
    }

    pub fn superscript(self) -> Self {
        Self { rise: self.size * 0.33, size: self.size * 0.65, ..self }
    }

    pub fn subscript(self) -> Self {
        Self { rise: self.size * -0.14, size: self.size * 0.65, ..self }
    }

    /// The distance between lines at single spacing.
    pub(crate) fn line_height(&self) -> f32 {
        (self.font.ascent() + self.font.descent()) * self.size
    }

    /// The width of text on one line.
    pub fn width(&self, text: &str) -> f32 {
        if text.is_ascii() {
            return text
                .chars()
                .filter_map(|character| self.font.glyph(character))
                .map(|glyph| self.font.advance(glyph))
                .sum::<f32>()
                * self.size;
        }
        self.label(text).width
    }

    /// Text that does not wrap, in a frame just as wide as it is.
    pub fn label(&self, text: &str) -> Frame {
        let lines = lines::lay_out(&Paragraph::of(text, self.clone()), f32::MAX);
        let mut frame = Frame::default();
        for line in lines {
            frame.width = frame.width.max(line.width);
            let top = frame.height;
            frame.height += line.height;
            frame.place(0.0, top, line);
        }
        frame
    }
}

#[derive(Clone, Debug)]
pub enum Inline {
    /// In the text, `\n` breaks the line and `\t` goes to the next tab stop.
    Text(String, TextStyle),
    /// A picture or a chart, standing on the baseline.
    Object(Frame),
    /// Something that takes no room, placed from the top left of its line's column: an
    /// [`Item::Anchor`], an [`Item::Note`], or a floating picture.
    Mark(Item),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineSpacing {
    Multiple(f32),
    Exactly(f32),
    AtLeast(f32),
}

impl Default for LineSpacing {
    fn default() -> Self {
        Self::Multiple(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TabStop {
    /// From the left of the column.
    pub position: f32,
    pub align: Align,
    /// Whether dots lead up to it.
    pub is_dotted: bool,
}

/// A list item is a paragraph that starts with its marker and a tab, and whose `first_line` is
/// negative: the `left` indent then acts as a tab stop.
#[derive(Clone, Debug, Default)]
pub struct Paragraph {
    /// An empty paragraph is as high as its first text's style, so give it an empty text.
    pub inlines: Vec<Inline>,
    pub align: Align,
    pub left: f32,
    pub right: f32,
    /// Added to `left` on the first line.
    pub first_line: f32,
    /// Between two blocks, the larger of their spaces is left.
    pub space_before: f32,
    pub space_after: f32,
    pub line_spacing: LineSpacing,
    /// In order of position. Beyond them there is a stop every half inch.
    pub tabs: Vec<TabStop>,
    pub keep_with_next: bool,
}

impl Paragraph {
    pub fn of(text: impl Into<String>, style: TextStyle) -> Self {
        Self { inlines: vec![Inline::Text(text.into(), style)], ..Self::default() }
    }

    /// The lines in a column. Each frame's width reaches to the end of its text.
    pub fn lines(&self, width: f32) -> Vec<Frame> {
        lines::lay_out(self, width)
    }

    /// The width of the longest word, and the width that the text needs not to wrap.
    pub fn width_range(&self) -> (f32, f32) {
        let atoms = atoms::split(self);
        let sum = |atoms: &[atoms::Atom]| atoms.iter().map(|atom| atom.width).sum();
        let words = atoms
            .split_inclusive(|atom| atom.after != atoms::Break::Never)
            .map(lines::visible_width);
        let lines = atoms.split_inclusive(|atom| atom.after == atoms::Break::Always).map(sum);
        (words.fold(0.0, f32::max), lines.fold(0.0, f32::max))
    }
}

/// Glyphs of one font, side by side from a point on their baseline.
#[derive(Clone, Debug)]
pub struct GlyphRun {
    pub(crate) origin: (f32, f32),
    pub(crate) font: Font,
    pub(crate) size: f32,
    pub(crate) color: Color,
    pub(crate) glyphs: Vec<Glyph>,
}
