//! A paragraph, cut into the smallest pieces that lines are built from.

use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_linebreak::{BreakOpportunity, linebreaks};

use super::shape::{self, Glyph};
use super::{Inline, Paragraph, TextStyle};
use crate::{Font, Frame, Item};

const OBJECT: &str = "\u{FFFC}";
/// Hebrew's first character. No text before it in Unicode runs from right to left.
const FIRST_RIGHT_TO_LEFT: char = '\u{590}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Break {
    Never,
    Allowed,
    Always,
}

/// Part of a word in one style, font and direction; or spaces; or one other thing.
#[derive(Clone)]
pub(super) struct Atom<'a> {
    pub(super) content: Content<'a>,
    pub(super) width: f32,
    pub(super) level: Level,
    pub(super) after: Break,
}

#[derive(Clone)]
pub(super) enum Content<'a> {
    Glyphs { style: &'a TextStyle, font: Font, glyphs: Vec<Glyph>, is_space: bool },
    Tab { style: &'a TextStyle, is_dotted: bool },
    Object(&'a Frame),
    Mark(&'a Item),
}

impl Atom<'_> {
    /// Whether it takes no room at the end of a line.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.content, Content::Glyphs { is_space: true, .. } | Content::Mark(_))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Visible(Font),
    Space,
    Tab,
    /// Line ends, soft hyphens, joiners and the like.
    Invisible,
}

fn classify(character: char, font: Font) -> Class {
    match character {
        '\t' => Class::Tab,
        ' ' => Class::Space,
        '\u{AD}'
        | '\u{200B}'..='\u{200F}'
        | '\u{2028}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}'
        | '\u{FE00}'..='\u{FE0F}'
        | '\u{FEFF}' => Class::Invisible,
        _ if character.is_control() => Class::Invisible,
        _ => Class::Visible(font.covering(character)),
    }
}

fn text_of(inline: &Inline) -> &str {
    match inline {
        Inline::Text(text, _) => text,
        Inline::Object(_) => OBJECT,
        Inline::Mark(_) => "",
    }
}

pub(super) fn split(paragraph: &Paragraph) -> Vec<Atom<'_>> {
    let text: String = paragraph.inlines.iter().map(text_of).collect();
    let mut breaks = vec![Break::Never; text.len() + 1];
    for (index, opportunity) in linebreaks(&text) {
        // The end of the text is always reported, but starts a line only after a line break.
        let is_forced = opportunity == BreakOpportunity::Mandatory
            && (index < text.len() || text.ends_with('\n'));
        breaks[index] = if is_forced { Break::Always } else { Break::Allowed };
    }
    let levels = text
        .chars()
        .any(|character| character >= FIRST_RIGHT_TO_LEFT)
        .then(|| ParagraphBidiInfo::new(&text, None).levels);
    let level_at = |index: usize| {
        levels.as_ref().and_then(|levels| levels.get(index).copied()).unwrap_or(Level::ltr())
    };

    let mut atoms = Vec::new();
    let mut start = 0;
    for inline in &paragraph.inlines {
        let end = start + text_of(inline).len();
        match inline {
            Inline::Object(frame) => atoms.push(Atom {
                content: Content::Object(frame),
                width: frame.width,
                level: level_at(start),
                after: breaks[end],
            }),
            Inline::Mark(item) => {
                // A mark stays on the line of the text before it.
                let after = atoms.last_mut().map_or(Break::Never, |last: &mut Atom| {
                    std::mem::replace(&mut last.after, Break::Never)
                });
                atoms.push(Atom {
                    content: Content::Mark(item),
                    width: 0.0,
                    level: level_at(start),
                    after,
                });
            }
            Inline::Text(own, style) => {
                let mut characters = own
                    .char_indices()
                    .map(|(index, character)| (start + index, classify(character, style.font)))
                    .peekable();
                while let Some((first, class)) = characters.next() {
                    let continues = |&(index, next): &(usize, Class)| {
                        next == class
                            && class != Class::Tab
                            && breaks[index] == Break::Never
                            && level_at(index) == level_at(first)
                    };
                    while characters.next_if(continues).is_some() {}
                    let last = characters.peek().map_or(end, |&(index, _)| index);
                    atoms.push(text_atom(
                        &text[first..last],
                        style,
                        class,
                        level_at(first),
                        breaks[last],
                    ));
                }
            }
        }
        start = end;
    }
    atoms
}

fn text_atom<'a>(
    text: &str,
    style: &'a TextStyle,
    class: Class,
    level: Level,
    after: Break,
) -> Atom<'a> {
    let (font, glyphs) = match class {
        Class::Tab => {
            return Atom {
                content: Content::Tab { style, is_dotted: false },
                width: 0.0,
                level,
                after,
            };
        }
        Class::Invisible => (style.font, Vec::new()),
        Class::Space => (style.font, shape::glyphs(text, style.font, false)),
        Class::Visible(font) => (font, shape::glyphs(text, font, level.is_rtl())),
    };
    let width = glyphs.iter().map(|glyph| glyph.advance).sum::<f32>() * style.size;
    Atom {
        content: Content::Glyphs {
            style,
            font,
            glyphs,
            is_space: !matches!(class, Class::Visible(_)),
        },
        width,
        level,
        after,
    }
}

/// Cuts atoms into single glyphs, between which a word that is wider than its column may break.
pub(super) fn shatter<'a>(word: &[Atom<'a>]) -> Vec<Atom<'a>> {
    let mut pieces = Vec::new();
    for atom in word {
        let Content::Glyphs { style, font, glyphs, is_space: false } = &atom.content else {
            pieces.push(atom.clone());
            continue;
        };
        let piece = |glyph: &Glyph| Atom {
            content: Content::Glyphs { style, font: *font, glyphs: vec![*glyph], is_space: false },
            width: glyph.advance * style.size,
            level: atom.level,
            after: Break::Allowed,
        };
        if atom.level.is_rtl() {
            pieces.extend(glyphs.iter().rev().map(piece));
        } else {
            pieces.extend(glyphs.iter().map(piece));
        }
    }
    if let (Some(piece), Some(atom)) = (pieces.last_mut(), word.last()) {
        piece.after = atom.after;
    }
    pieces
}
