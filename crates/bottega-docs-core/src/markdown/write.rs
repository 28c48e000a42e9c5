//! Writing a document's text as Markdown, in such a way that it stays text.
//!
//! Only what would otherwise be read as markup is escaped, since each backslash costs the reader.

use std::borrow::Cow;

use super::tidy::NO_BREAK_SPACE;

/// Escapes text that stands inside a line.
pub fn escape(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut escaped = String::new();
    let mut copied = 0;
    for index in (0..bytes.len()).filter(|&index| is_markup(text, index)) {
        escaped.push_str(&text[copied..index]);
        escaped.push('\\');
        copied = index;
    }
    if escaped.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied..]) }
}

#[inline]
fn is_markup(text: &str, index: usize) -> bool {
    let bytes = text.as_bytes();
    let before = || text[..index].chars().next_back();
    let after = || text[index + 1..].chars().next();
    let both = |test: fn(char) -> bool| before().is_some_and(test) && after().is_some_and(test);
    match bytes[index] {
        b'`' => true,
        b'\\' => after().is_none_or(|next| next.is_ascii_punctuation() || next.is_whitespace()),
        b'*' | b'~' => !both(|character| character == ' '),
        b'_' => !both(char::is_alphanumeric),
        b'<' => after().is_some_and(|next| !next.is_whitespace()),
        b']' => matches!(after(), Some('(' | '[' | ':')),
        b'[' => after() == Some('^'),
        b'&' => {
            bytes[index + 1..]
                .iter()
                .take(33)
                .find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'#')
                == Some(&b';')
        }
        _ => false,
    }
}

/// Escapes a whole line, which must not turn into a heading, a list, a quote or a table.
pub fn escape_line(text: &str) -> Cow<'_, str> {
    escape_start(escape(text.trim()))
}

/// Does the same for a line that is Markdown already.
pub fn escape_start(escaped: Cow<'_, str>) -> Cow<'_, str> {
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let rest = &escaped[digits..];
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', NO_BREAK_SPACE]);
    let is_marker = if digits > 0 {
        rest.strip_prefix(['.', ')']).is_some_and(ends_marker)
    } else {
        rest.starts_with(['>', '|'])
            || rest.strip_prefix(['-', '+']).is_some_and(ends_marker)
            || (rest.starts_with('#') && ends_marker(rest.trim_start_matches('#')))
            || (rest.starts_with(['-', '=', ':'])
                && rest.chars().all(|character| "-=:| \t".contains(character)))
    };
    if is_marker { Cow::Owned(format!("{}\\{rest}", &escaped[..digits])) } else { escaped }
}

/// Appends a cell that is Markdown already, and the bar that ends it.
pub fn push_cell(output: &mut String, markdown: &str) {
    output.push(' ');
    let mut rest = markdown;
    while let Some(index) = rest.bytes().position(|byte| matches!(byte, b'|' | b'\n' | b'\r')) {
        output.push_str(&rest[..index]);
        output.push_str(match &rest.as_bytes()[index..] {
            [b'|', ..] => "\\|",
            [b'\r', b'\n', ..] => "",
            _ => "<br>",
        });
        rest = &rest[index + 1..];
    }
    output.push_str(rest);
    output.push_str(if markdown.is_empty() { "|" } else { " |" });
}

/// Appends a table whose cells are Markdown already. The first row is the header.
pub fn push_table(output: &mut String, rows: &[Vec<String>]) {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    for (index, row) in rows.iter().enumerate() {
        output.push('|');
        for column in 0..columns {
            push_cell(output, row.get(column).map_or("", String::as_str));
        }
        output.push('\n');
        if index == 0 {
            output.push_str(&"|---".repeat(columns));
            output.push_str("|\n");
        }
    }
}
