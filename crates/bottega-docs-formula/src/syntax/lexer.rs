//! From text to tokens. Any text has tokens, so that even a faulty formula can be rewritten.

use std::borrow::Cow;

use super::table_reference::bracketed_length;
use super::{Reference, TableReference};
use crate::{ErrorCode, Value};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Literal(Value),
    /// What comes before a `!`, without quotes: `Sales`, `Jan:Mar` or `[1]Prices`.
    Sheet(Cow<'a, str>),
    Cells(Reference),
    Table(TableReference),
    Name,
    /// A name that a bracket follows.
    Function,
    Space,
    /// An operator, a bracket, or anything else.
    Symbol,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) text: &'a str,
}

pub(super) fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(8);
    while let Some(first) = rest.chars().next() {
        let follows_sheet = tokens.last().is_some_and(|last| matches!(last.kind, Kind::Sheet(_)));
        let (kind, length) = (!follows_sheet)
            .then(|| sheet(rest))
            .flatten()
            .or_else(|| Reference::scan(rest).map(|(cells, length)| (Kind::Cells(cells), length)))
            .or_else(|| literal(rest, first))
            .or_else(|| name(rest))
            .unwrap_or_else(|| symbol(rest, first));
        let (text, after) = rest.split_at(length);
        tokens.push(Token { kind, text });
        rest = after;
    }
    tokens
}

pub(super) fn is_name_part(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(character, '_' | '.' | '\\' | '?')
        || !(character.is_ascii() || character.is_whitespace() || "“”‘’−×÷≤≥≠".contains(character))
}

fn name_length(text: &str) -> usize {
    text.find(|character| !is_name_part(character)).unwrap_or(text.len())
}

/// The text between the quotes with which `text` starts, in which a quote is doubled.
fn quoted<'a>(text: &'a str, quote: &str) -> Option<(Cow<'a, str>, usize)> {
    let mut end = 1;
    loop {
        end += text[end..].find(quote)? + 1;
        if !text[end..].starts_with(quote) {
            break;
        }
        end += 1;
    }
    let inside = &text[1..end - 1];
    let has_quotes = inside.contains(quote);
    Some((
        if has_quotes { inside.replace(&quote.repeat(2), quote).into() } else { inside.into() },
        end,
    ))
}

fn sheet(text: &str) -> Option<(Kind<'_>, usize)> {
    let (name, end) = if text.starts_with('\'') {
        quoted(text, "'")?
    } else {
        let start = if text.starts_with('[') { text.find(']')? + 1 } else { 0 };
        let mut end = start + name_length(&text[start..]);
        // In `A1:Sales!B2`, the first part is a cell.
        if text[end..].starts_with(':') && crate::Position::parse(&text[..end]).is_none() {
            end += 1 + name_length(&text[end + 1..]);
        }
        (Cow::Borrowed(&text[..end]), end)
    };
    (end > 0 && text[end..].starts_with('!')).then_some((Kind::Sheet(name), end + 1))
}

fn literal(text: &str, first: char) -> Option<(Kind<'_>, usize)> {
    let (value, length) = match first {
        '"' => quoted(text, "\"").map(|(inside, length)| (Value::from(&*inside), length))?,
        '#' => ErrorCode::scan(text).map(|code| (code.into(), code.as_str().len()))?,
        '0'..='9' | '.' => {
            let figures = |text: &str| {
                text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count()
            };
            let mut end = figures(text);
            if let Some(exponent) = text[end..].strip_prefix(['e', 'E']) {
                let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
                end = text.len() - digits.len() + figures(digits);
            }
            (Value::from(text[..end].parse::<f64>().ok()?), end)
        }
        _ => return None,
    };
    Some((Kind::Literal(value), length))
}

fn name(text: &str) -> Option<(Kind<'_>, usize)> {
    let (name, rest) = text.split_at(name_length(text));
    if rest.starts_with('[') {
        let length = bracketed_length(rest)?;
        let table = TableReference::parse(name, &rest[1..length - 1])?;
        return Some((Kind::Table(table), name.len() + length));
    }
    let kind = match name {
        "" => return None,
        _ if rest.starts_with('(') => Kind::Function,
        _ if name.eq_ignore_ascii_case("true") => Kind::Literal(true.into()),
        _ if name.eq_ignore_ascii_case("false") => Kind::Literal(false.into()),
        _ => Kind::Name,
    };
    Some((kind, name.len()))
}

fn symbol(text: &str, first: char) -> (Kind<'_>, usize) {
    if first.is_ascii_whitespace() {
        return (Kind::Space, text.len() - text.trim_ascii_start().len());
    }
    let is_pair = ["<=", ">=", "<>"].iter().any(|pair| text.starts_with(pair));
    (Kind::Symbol, if is_pair { 2 } else { first.len_utf8() })
}
