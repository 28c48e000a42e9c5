//! Mending what editors and pasting do to Markdown, which the parser would take for plain text.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

pub(super) const NO_BREAK_SPACE: char = '\u{a0}';

/// The text with a line feed for each CR LF and for each CR alone.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// The text with plain spaces around the markers of lists and headings, outside fenced code.
pub(super) fn with_plain_markers(text: &str) -> Cow<'_, str> {
    if !text.contains(NO_BREAK_SPACE) {
        return text.into();
    }
    let mut fences = fenced_code(text).peekable();
    let (mut mended, mut offset) = (String::with_capacity(text.len()), 0);
    for line in text.split_inclusive('\n') {
        while fences.next_if(|fence| fence.end <= offset).is_some() {}
        let is_code = fences.peek().is_some_and(|fence| fence.start <= offset);
        let content = if is_code { line } else { after_markers(line) };
        mended += &line[..line.len() - content.len()].replace(NO_BREAK_SPACE, " ");
        mended += content;
        offset += line.len();
    }
    mended.into()
}

fn fenced_code(text: &str) -> impl Iterator<Item = Range<usize>> {
    Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(range)
    })
}

/// A line without the markers that start it, each with its indentation and one space.
fn after_markers(mut line: &str) -> &str {
    const SPACES: [char; 3] = [' ', '\t', NO_BREAK_SPACE];
    while let Some((word, rest)) = line.trim_start_matches(SPACES).split_once(SPACES) {
        let is_number = |digits: &str| {
            (1..10).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_heading = word.len() <= 6 && word.bytes().all(|byte| byte == b'#');
        if is_heading {
            return rest;
        }
        if !(matches!(word, "-" | "*" | "+" | ">")
            || word.strip_suffix(['.', ')']).is_some_and(is_number))
        {
            break;
        }
        line = rest;
    }
    line
}
