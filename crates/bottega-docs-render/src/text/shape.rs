//! From characters to glyphs.

use rustybuzz::{Direction, UnicodeBuffer};

use crate::Font;

/// Lengths are shares of the font's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Glyph {
    /// 0 if no font has the character.
    pub(crate) id: u16,
    pub(crate) advance: f32,
    pub(crate) offset: (f32, f32),
    /// What it stands for when text is copied, padded with NUL.
    pub(crate) characters: [char; 4],
}

/// The glyphs of text in one font and direction, from left to right.
///
/// Only scripts that need it are shaped. The rest has no kerning or ligatures, as in Word.
pub(super) fn glyphs(text: &str, font: Font, is_right_to_left: bool) -> Vec<Glyph> {
    if is_right_to_left || text.chars().any(needs_shaping) {
        return shaped(text, font, is_right_to_left);
    }
    let glyph = |character| {
        let id = font.glyph(character).unwrap_or(0);
        Glyph {
            id,
            advance: font.advance(id),
            offset: (0.0, 0.0),
            characters: [character, '\0', '\0', '\0'],
        }
    };
    text.chars().map(glyph).collect()
}

/// Combining marks, and the scripts of the Middle East and of South and South-East Asia.
fn needs_shaping(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36F}' | '\u{590}'..='\u{109F}' | '\u{1780}'..='\u{18AF}')
}

fn shaped(text: &str, font: Font, is_right_to_left: bool) -> Vec<Glyph> {
    let mut buffer = UnicodeBuffer::new();
    buffer.push_str(text);
    buffer.set_direction(if is_right_to_left {
        Direction::RightToLeft
    } else {
        Direction::LeftToRight
    });
    buffer.set_cluster_level(rustybuzz::BufferClusterLevel::MonotoneCharacters);
    let output = rustybuzz::shape(&rustybuzz::Face::from_face(font.0.tables.clone()), &[], buffer);
    let mut starts: Vec<usize> =
        output.glyph_infos().iter().map(|info| info.cluster as usize).collect();
    starts.sort_unstable();
    let mut previous = None;
    let glyph = |(info, position): (&rustybuzz::GlyphInfo, &rustybuzz::GlyphPosition)| {
        let start = info.cluster as usize;
        let end = starts
            .get(starts.partition_point(|&other| other <= start))
            .copied()
            .unwrap_or(text.len());
        // Of the glyphs that share a cluster, the first carries its text.
        let mut characters =
            text[start..if previous.replace(start) == Some(start) { start } else { end }].chars();
        Glyph {
            id: info.glyph_id as u16,
            advance: font.scaled(position.x_advance),
            offset: (font.scaled(position.x_offset), font.scaled(position.y_offset)),
            characters: std::array::from_fn(|_| characters.next().unwrap_or('\0')),
        }
    };
    output.glyph_infos().iter().zip(output.glyph_positions()).map(glyph).collect()
}
