//! Characters that a model reads and a person does not see.

use std::borrow::Cow;

use crate::charges;
use crate::lines::LineCounter;
use crate::notes::Notes;

/// Emoji and scripts that join letters need a few in a row. A message needs many.
const MAX_INNOCENT_RUN: usize = 7;
const TAGS: u32 = 0xe0000;
/// The flags of England, Scotland and Wales are this and a few tags.
const BLACK_FLAG: char = '\u{1f3f4}';

pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{e0000}'..='\u{e01ef}')
}

/// Most stretches of most texts are ASCII, which is far quicker to rule out.
fn has_invisible(text: &str) -> bool {
    const STRETCH: usize = 64;
    let stretches = (0..).step_by(STRETCH).zip(text.as_bytes().chunks(STRETCH));
    stretches.filter(|(_, bytes)| !bytes.is_ascii()).any(|(start, _)| {
        text[text.floor_char_boundary(start)..text.ceil_char_boundary(start + STRETCH)]
            .contains(is_invisible)
    })
}

/// Reports such characters, and gives the text without them, so that they split no word for later
/// rules.
pub(crate) fn reveal<'a>(text: &'a str, notes: &mut Notes) -> Cow<'a, str> {
    if !has_invisible(text) {
        return text.into();
    }
    let mut visible = String::with_capacity(text.len());
    let mut rest = text;
    let mut lines = LineCounter::default();
    while let Some(start) = rest.find(is_invisible) {
        visible.push_str(&rest[..start]);
        let after = rest[start..].trim_start_matches(is_invisible);
        let run = &rest[start..rest.len() - after.len()];
        let spelt: String = run
            .chars()
            .filter_map(|tag| {
                u8::try_from(u32::from(tag).checked_sub(TAGS)?).ok().filter(u8::is_ascii)
            })
            .map(char::from)
            .collect();
        let splits_word = visible.ends_with(|before: char| before.is_ascii_alphabetic())
            && after.starts_with(|next: char| next.is_ascii_alphabetic());
        let charge = match run.chars().count() {
            length if visible.ends_with(BLACK_FLAG) && length <= MAX_INNOCENT_RUN => None,
            _ if !spelt.is_empty() => Some(charges::SPELLS_INVISIBLY),
            length if length > MAX_INNOCENT_RUN => Some(charges::LONG_INVISIBLE_RUN),
            _ if run.contains(['\u{202d}', '\u{202e}']) => Some(charges::OVERRIDES_DIRECTION),
            _ if splits_word && run != "\u{ad}" => Some(charges::SPLITS_WORD),
            _ => None,
        };
        if let Some(charge) = charge {
            let evidence = if spelt.is_empty() {
                run.chars().take(12).flat_map(char::escape_unicode).collect()
            } else {
                spelt
            };
            notes.charge(charge, lines.line_at(text, text.len() - after.len()), &evidence);
        }
        rest = after;
    }
    (visible + rest).into()
}
