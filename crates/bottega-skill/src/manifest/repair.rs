//! Reads frontmatter that is not valid YAML.
//!
//! The text is cut into one section for each top-level key, and each section is read alone: as
//! YAML, then as YAML with spaces for its indenting tabs, and last as typed. So a fault in one key
//! never changes another, and the time is linear however many are broken.

use super::prose::{self, indentation, is_blank_or_comment};
use super::yaml::{Pair, Reader, Value};
use super::{Lines, MANIFEST_FILE, REQUIRED_KEYS};
use crate::diagnostic::{Code, Diagnostic, excerpt};

/// Reads every key, and adds a warning for each one that needed repair.
pub(super) fn read(
    lines: &Lines<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Pair>, Diagnostic> {
    let mut reader = Reader::default();
    let mut pairs = Vec::new();
    let mut line = (0..lines.count()).find(|&line| !is_blank_or_comment(lines.get(line)));
    while let Some(first) = line {
        let section = Section::starting_at(lines, first).ok_or_else(|| stray_text(lines, first))?;
        let (end, read) = section.read(&mut reader, warnings)?;
        pairs.extend(read.into_iter().map(|pair| Pair { line: first + pair.line, ..pair }));
        line = Some(end).filter(|&end| end < lines.count());
    }
    Ok(pairs)
}

/// A top-level key and the lines below it, up to the next key.
struct Section<'a> {
    lines: &'a Lines<'a>,
    first: usize,
    end: usize,
    key: &'a str,
    /// The offset, in the first line, just past the key's colon.
    value_start: usize,
}

impl<'a> Section<'a> {
    fn starting_at(lines: &'a Lines<'a>, first: usize) -> Option<Self> {
        let (key, value_start) = split_key(lines.get(first))?;
        let section = Self { lines, first, end: first, key, value_start };
        Some(Self { end: section.next_key_after(first), ..section })
    }

    fn margin(&self) -> usize {
        indentation(self.lines.get(self.first))
    }

    fn next_key_after(&self, line: usize) -> usize {
        let margin = self.margin();
        let is_key = |text| indentation(text) <= margin && split_key(text).is_some();
        let count = self.lines.count();
        (line + 1..count).find(|&line| is_key(self.lines.get(line))).unwrap_or(count)
    }

    /// Everything from the key's colon up to the line `end`.
    fn value_until(&self, end: usize) -> &'a str {
        &self.lines.between(self.first, end)[self.value_start..]
    }

    /// The line on which the value's opening quote is closed, and the rest of that line.
    fn closing_quote(&self, end: usize) -> Option<(usize, &'a str)> {
        let value = self.value_until(end);
        let quoted = value.trim_start();
        let (before, after) =
            value.split_at(value.len() - quoted.len() + prose::end_of_quote(quoted)?);
        Some((self.first + before.matches('\n').count(), after.lines().next().unwrap_or_default()))
    }

    /// Gives the line after the last one read, and the pairs.
    fn read(
        &self,
        reader: &mut Reader,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(usize, Vec<Pair>), Diagnostic> {
        let text = self.lines.between(self.first, self.end);
        if let Some(pairs) = reader.read(text) {
            return Ok((self.end, pairs));
        }
        // A quoted value may wrap onto a line that looks like a key.
        if let Some((line, _)) = self.closing_quote(self.lines.count())
            && line >= self.end
            && let end = self.next_key_after(line)
            && let Some(pairs) = reader.read(self.lines.between(self.first, end))
        {
            return Ok((end, pairs));
        }

        let reindented = Some(indent_with_spaces(text))
            .filter(|spaced| spaced != text)
            .and_then(|spaced| reader.read(&spaced));
        let (pairs, reading, remedy) = match reindented {
            Some(pairs) => (pairs, "its indentation was read as spaces", "Indent with spaces"),
            None => (
                vec![self.read_as_typed()?],
                "its value was read as typed",
                "Put the value in single quotes, and double each single quote inside it",
            ),
        };
        let message = format!("`{}` is not valid YAML, so {reading}", excerpt(self.key));
        let warning = Diagnostic::new(Code::YamlRepaired, MANIFEST_FILE, message, remedy);
        warnings.push(warning.at(&self.lines.location(self.first)));
        Ok((self.end, pairs))
    }

    fn read_as_typed(&self) -> Result<Pair, Diagnostic> {
        let source = self.value_until(self.end);
        let (head, rest) = source.split_once('\n').unwrap_or((source, ""));
        let is_list = is_blank_or_comment(head) && starts_with_list(rest);
        self.refuse_ambiguous_text(is_list)?;
        let mut kept_hash = false;
        let value = if is_list {
            Value::Collection
        } else if is_block_header(head) {
            Value::text(&prose::fold(rest.lines().filter(|line| !line.starts_with('#'))))
        } else if let Some(text) = prose::quoted(source) {
            Value::text(&text)
        } else {
            let prose = prose::unquoted(source, self.margin());
            kept_hash = prose.kept_hash && self.key == "description";
            Value::text(&prose.text)
        };
        Ok(Pair { key: self.key.into(), value, line: 0, kept_hash })
    }

    /// Refuses text that may or may not belong to the value.
    fn refuse_ambiguous_text(&self, is_list: bool) -> Result<(), Diagnostic> {
        let holds_text = |&line: &usize| !is_blank_or_comment(self.lines.get(line));
        if let Some((closing, rest)) = self.closing_quote(self.end)
            && is_blank_or_comment(rest)
            && let Some(line) = (closing + 1..self.end).find(holds_text)
        {
            let message = format!("text follows the closing quote of `{}`", excerpt(self.key));
            let remedy = "Move it inside the quotes, or delete it";
            let refusal = Diagnostic::new(Code::AmbiguousText, MANIFEST_FILE, message, remedy);
            return Err(refusal.at(&self.lines.location(line)));
        }
        // A paragraph at the margin is more likely the body, below a forgotten fence, than a wrap.
        let margin = self.margin();
        let starts_paragraph = |&line: &usize| {
            let text = self.lines.get(line);
            !holds_text(&(line - 1))
                && indentation(text) <= margin
                && !(is_list && is_list_item(text))
        };
        match (self.first + 1..self.end).filter(holds_text).find(starts_paragraph) {
            Some(line) => Err(stray_text(self.lines, line)),
            None => Ok(()),
        }
    }
}

/// Finds the key that a line starts with, and the offset just past its colon.
fn split_key(line: &str) -> Option<(&str, usize)> {
    let text = line.trim_start();
    let (key, value) = if let Some(end) = prose::end_of_quote(text) {
        (&text[1..end - 1], text[end..].trim_start().strip_prefix(':')?)
    } else {
        if !text.starts_with(|first: char| first.is_alphanumeric() || "_$.<".contains(first)) {
            return None;
        }
        let (colon, _) = text.match_indices(':').find(|&(colon, _)| {
            let value = &text[colon + 1..];
            // `name:value` lacks its space, whereas `https://…` and `12:30` are wrapped prose.
            value.is_empty()
                || value.starts_with(char::is_whitespace)
                || REQUIRED_KEYS.contains(&&text[..colon])
        })?;
        (text[..colon].trim_end(), &text[colon + 1..])
    };
    Some((key, line.len() - value.len()))
}

fn indent_with_spaces(text: &str) -> String {
    let expand = |line: &str| {
        let (indent, rest) = line.split_at(indentation(line));
        indent.replace('\t', "  ").replace(char::is_whitespace, " ") + rest
    };
    text.split_inclusive('\n').map(expand).collect()
}

fn is_list_item(line: &str) -> bool {
    line.split_whitespace().next() == Some("-")
}

fn starts_with_list(text: &str) -> bool {
    text.lines().find(|line| !is_blank_or_comment(line)).is_some_and(is_list_item)
}

/// Whether this is `|` or `>` with its indicators, which announce text and are no part of it.
fn is_block_header(text: &str) -> bool {
    text.trim_start().strip_prefix(['|', '>']).is_some_and(|rest| {
        is_blank_or_comment(rest.trim_start_matches(|next: char| "+-123456789".contains(next)))
    })
}

fn stray_text(lines: &Lines<'_>, line: usize) -> Diagnostic {
    Diagnostic::new(
        Code::AmbiguousText,
        MANIFEST_FILE,
        "this text is in the frontmatter but belongs to no key",
        "Write it as `key: value`, indent it under its key, or put the closing `---` above it",
    )
    .at(&lines.location(line))
}
