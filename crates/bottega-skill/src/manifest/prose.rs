//! Reads a value as the prose that its author typed, rather than as YAML.

const END_OF_DOCUMENT: &str = "...";

/// A value's text, with its wrapped lines joined.
pub(super) struct Prose {
    pub(super) text: String,
    /// Whether it holds a ` #word` that YAML would have dropped as a comment.
    pub(super) kept_hash: bool,
}

/// Reads an unquoted value: ` #word` is prose, and ` # ` starts a comment.
///
/// A later line that starts with `#` and is indented no further than the key is a comment too.
pub(super) fn unquoted(source: &str, key_indentation: usize) -> Prose {
    let mut kept_hash = false;
    let lines = source.lines().enumerate().filter_map(|(index, line)| {
        let is_outer_comment = is_comment(line) && indentation(line) <= key_indentation;
        if index > 0 && (is_outer_comment || line.trim_end() == END_OF_DOCUMENT) {
            return None;
        }
        for (offset, _) in line.match_indices('#') {
            let (before, after) = (&line[..offset], &line[offset + 1..]);
            if before.ends_with([' ', '\t']) {
                if after.is_empty() || after.starts_with(char::is_whitespace) {
                    return Some(before).filter(|before| !before.trim().is_empty());
                }
                kept_hash = true;
            }
        }
        Some(line)
    });
    Prose { text: fold(lines), kept_hash }
}

/// Reads a value that is wrapped in a pair of quotes, whatever stands between them.
pub(super) fn quoted(source: &str) -> Option<String> {
    let source = source.trim();
    let quote = opening_quote(source)?;
    let inner = &source[1..];
    // Work back from the end, past comments, to the last quote.
    let mut end = inner.len();
    for line in inner.rsplit('\n') {
        let start = end - line.len();
        if start == 0
            || !is_blank_or_comment(line)
            || line.ends_with(quote) && indentation(line) > 0
        {
            let (closing, _) =
                line.rmatch_indices(quote).find(|(at, _)| is_blank_or_comment(&line[at + 1..]))?;
            return Some(fold(inner[..start + closing].lines()));
        }
        end = start - 1;
    }
    None
}

/// Joins lines as YAML does: with a space, or with a line break where a line is blank.
pub(super) fn fold<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines.map(str::trim) {
        if line.is_empty() {
            text.push('\n');
        } else if !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        text.push_str(line);
    }
    text
}

pub(super) fn opening_quote(text: &str) -> Option<char> {
    text.chars().next().filter(|character| matches!(character, '"' | '\''))
}

/// The offset just past the quote that, by YAML's rules, closes the one that `text` starts with.
pub(super) fn end_of_quote(text: &str) -> Option<usize> {
    let quote = opening_quote(text)?;
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((offset, character)) = characters.next() {
        let next = characters.peek().map(|&(_, next)| next);
        match (quote, character, next) {
            ('"', '\\', _) | ('\'', '\'', Some('\'')) => _ = characters.next(),
            _ if character == quote => return Some(offset + 1),
            _ => {}
        }
    }
    None
}

/// The width of a line's indentation, in bytes. Text copied from a page has no-break spaces.
pub(super) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '\u{a0}']).len()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

pub(super) fn is_blank_or_comment(line: &str) -> bool {
    line.trim_start().is_empty() || is_comment(line)
}
