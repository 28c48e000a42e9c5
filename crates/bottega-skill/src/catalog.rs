//! The list of skills that a model sees before it has read any of them.

use std::borrow::Cow;

/// One skill in the catalog.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// Where the model can read the skill's `SKILL.md`.
    pub location: &'a str,
}

/// Renders the `<available_skills>` block, one skill a line, in the order given.
pub fn render<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> String {
    let mut block = String::from("<available_skills>\n");
    for Entry { name, description, location } in entries {
        block.push_str("<skill>");
        for (tag, text) in [("name", name), ("description", description), ("location", location)] {
            block.extend(["<", tag, ">", &escape(text), "</", tag, ">"]);
        }
        block.push_str("</skill>\n");
    }
    block.push_str("</available_skills>");
    block
}

/// What a catalog of discovered skills may cost, in characters.
pub const DEFAULT_BUDGET: usize = 24_000;

/// The first of `entries` that fit, rendered, in `room` characters. One that is too long is passed
/// over.
pub fn fitting<'a, T>(
    entries: impl IntoIterator<Item = T>,
    room: usize,
    entry: impl Fn(&T) -> Entry<'a>,
) -> Vec<T> {
    let mut takes = filling(room);
    entries.into_iter().filter(|item| takes(entry(item))).collect()
}

/// Whether all of `entries` fit, rendered, in `room` characters.
pub fn fits<'a>(entries: impl IntoIterator<Item = Entry<'a>>, room: usize) -> bool {
    entries.into_iter().all(filling(room))
}

/// Says whether an entry fits in what those before it have left.
fn filling<'a>(room: usize) -> impl FnMut(Entry<'a>) -> bool {
    let frame = render([]).len();
    let mut room = room.saturating_sub(frame);
    move |entry| {
        room.checked_sub(render([entry]).chars().count() - frame).map(|left| room = left).is_some()
    }
}

/// Escapes text for use between XML tags. Quotes are kept, so it is not fit for an attribute.
///
/// Characters that XML cannot hold, even as references, become U+FFFD.
pub fn escape(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| replacement(character).is_none()) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match replacement(character) {
            Some(replacement) => escaped.push_str(replacement),
            None => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

fn replacement(character: char) -> Option<&'static str> {
    match character {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '\r' => Some("&#13;"),
        '\n' | '\t' => None,
        '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => Some("\u{fffd}"),
        _ => None,
    }
}
