//! From a file's bytes to the text between its fences.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use super::MANIFEST_FILE;
use crate::{Code, Diagnostic, Error, MAX_FRONTMATTER_BYTES};

/// A Markdown file, decoded and split at its fences.
#[derive(Clone, Debug)]
pub struct Frontmatter {
    text: String,
    yaml: Range<usize>,
    first_line: usize,
    body_start: usize,
}

impl Frontmatter {
    /// The text between the fences.
    pub fn yaml(&self) -> &str {
        &self.text[self.yaml.clone()]
    }

    /// The line of the file, counted from 1, on which [`yaml`](Self::yaml) starts.
    pub fn first_line(&self) -> usize {
        self.first_line
    }

    /// What follows the closing fence, trimmed.
    pub fn body(&self) -> &str {
        self.text[self.body_start..].trim()
    }

    /// The whole file, as [`decode`] gives it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where a line, counted from 1, starts in [`text`](Self::text).
    pub(crate) fn line_start(&self, line: usize) -> usize {
        self.text.split_inclusive('\n').take(line - 1).map(str::len).sum()
    }

    pub(super) fn yaml_offset(&self) -> usize {
        self.yaml.start
    }
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, to text with LF line ends and no mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        return Err(not_utf8(line_at(&text, offset)));
    }
    Ok(text)
}

/// Decodes a Markdown file and finds its frontmatter.
///
/// Errors name `SKILL.md`, whatever the file is called.
pub fn split_frontmatter(bytes: &[u8]) -> Result<Frontmatter, Error> {
    let text = decode(bytes)?;
    let opening = text.len() - skip_preamble(&text).len();
    let opening_line = line_at(&text, opening);
    let refuse = |code, message: &str, remedy| {
        Error::from(Diagnostic::new(code, MANIFEST_FILE, message, remedy).on_line(opening_line))
    };

    let mut lines = text[opening..].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    if first.contains('\0') {
        return Err(not_utf8(opening_line));
    }
    if !is_fence(first) {
        let remedy = if is_flattened_link(&text) {
            "It looks like a symbolic link saved as text: copy the file that it names over it"
        } else {
            "Start it with a `---` line, then `name:` and `description:`, then another `---` line"
        };
        let message = "the file does not start with YAML frontmatter";
        return Err(refuse(Code::FrontmatterMissing, message, remedy));
    }

    let mut yaml = opening + first.len()..opening + first.len();
    for line in lines {
        if is_fence(line) {
            let body_start = yaml.end + line.len();
            let first_line = opening_line + 1;
            return Ok(Frontmatter { text: text.into_owned(), yaml, first_line, body_start });
        }
        yaml.end += line.len();
        if yaml.len() > MAX_FRONTMATTER_BYTES {
            return Err(refuse(
                Code::FrontmatterTooLarge,
                &format!("the frontmatter is too large: over {MAX_FRONTMATTER_BYTES} bytes"),
                "Close it with a `---` line, and move long text below that line",
            ));
        }
    }
    Err(refuse(
        Code::FrontmatterUnclosed,
        "the frontmatter is never closed",
        "Add a line that holds only `---` after the last key",
    ))
}

/// Skips the blank lines and HTML comments that editors and generators leave above the fence.
fn skip_preamble(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|character: char| {
            character.is_whitespace() || character == '\u{feff}'
        });
        match text.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

/// Where links are turned off, as on Windows, git checks one out as a file that holds its target.
fn is_flattened_link(text: &str) -> bool {
    !text.contains(char::is_whitespace)
        && Path::new(text).extension().is_some_and(|end| end == "md")
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

fn not_utf8(line: usize) -> Error {
    let message = "the text is neither UTF-8 nor UTF-16 with a byte order mark";
    Diagnostic::new(Code::Encoding, MANIFEST_FILE, message, "Save the file as UTF-8")
        .on_line(line)
        .into()
}
