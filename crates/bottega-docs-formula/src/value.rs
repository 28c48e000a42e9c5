//! What a cell holds.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use crate::number;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Empty,
    Number(f64),
    Text(Arc<str>),
    Bool(bool),
    Error(ErrorCode),
}

/// In the order of `ERROR.TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ErrorCode {
    Null = 1,
    DivideByZero,
    Value,
    Reference,
    Name,
    Number,
    NotAvailable,
    GettingData,
    Spill,
    Calculation = 14,
}

const ERROR_CODES: [(ErrorCode, &str); 10] = [
    (ErrorCode::Null, "#NULL!"),
    (ErrorCode::DivideByZero, "#DIV/0!"),
    (ErrorCode::Value, "#VALUE!"),
    (ErrorCode::Reference, "#REF!"),
    (ErrorCode::Name, "#NAME?"),
    (ErrorCode::Number, "#NUM!"),
    (ErrorCode::NotAvailable, "#N/A"),
    (ErrorCode::GettingData, "#GETTING_DATA"),
    (ErrorCode::Spill, "#SPILL!"),
    (ErrorCode::Calculation, "#CALC!"),
];

impl ErrorCode {
    /// The error with which `text` starts.
    pub fn scan(text: &str) -> Option<Self> {
        let starts = |name: &str| {
            text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        ERROR_CODES.iter().find(|(_, name)| starts(name)).map(|&(code, _)| code)
    }

    pub fn as_str(self) -> &'static str {
        ERROR_CODES.iter().find(|(code, _)| *code == self).map_or("", |(_, name)| name)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl Value {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_error(&self) -> Option<ErrorCode> {
        if let Self::Error(code) = self { Some(*code) } else { None }
    }

    /// The value as text, without a number format.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Number(number) => number::to_text(*number).into(),
            Self::Text(text) => Cow::Borrowed(text),
            Self::Bool(true) => "TRUE".into(),
            Self::Bool(false) => "FALSE".into(),
            Self::Error(code) => code.as_str().into(),
        }
    }

    /// Numbers sort first, then text, booleans, errors and blanks.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Number(_) => 0,
            Self::Text(_) => 1,
            Self::Bool(_) => 2,
            Self::Error(_) => 3,
            Self::Empty => 4,
        }
    }

    /// The order of sorting and of lookups, in which case does not count.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => (one + 0.0).total_cmp(&(other + 0.0)),
            (Self::Text(one), Self::Text(other)) => collate(one, other),
            (Self::Bool(one), Self::Bool(other)) => one.cmp(other),
            (Self::Error(one), Self::Error(other)) => one.cmp(other),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    /// The order of `<` and `=`: a blank takes the other side's type, and numbers have 15 digits.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => number::compare(*one, *other),
            (Self::Empty, Self::Number(_)) => Self::Number(0.0).compare(other),
            (Self::Empty, Self::Text(text)) => 0.cmp(&text.len()),
            (Self::Empty, Self::Bool(flag)) => false.cmp(flag),
            (Self::Number(_) | Self::Text(_) | Self::Bool(_), Self::Empty) => {
                other.compare(self).reverse()
            }
            _ => self.order(other),
        }
    }

    /// What equal values have in common, for hashing.
    pub fn key(&self) -> (u8, u64, String) {
        match self {
            Self::Number(number) => (0, (number + 0.0).to_bits(), String::new()),
            _ => (self.rank(), 0, self.to_text().to_lowercase()),
        }
    }
}

/// Punctuation comes before digits, and digits before letters. Accents only break ties.
fn collate(one: &str, other: &str) -> Ordering {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase)
    }
    fn weights(text: &str) -> impl Iterator<Item = (bool, char)> {
        letters(text).map(without_accent).map(|letter| (letter.is_alphanumeric(), letter))
    }
    if one.eq_ignore_ascii_case(other) {
        return Ordering::Equal;
    }
    weights(one).cmp(weights(other)).then_with(|| letters(one).cmp(letters(other)))
}

/// Only of Latin and Greek letters: in other scripts, a mark makes another letter.
fn without_accent(letter: char) -> char {
    match letter {
        'đ' => 'd',
        'ł' => 'l',
        'ø' => 'o',
        '\u{C0}'..='\u{3FF}' | '\u{1E00}'..='\u{1FFF}' => letter.nfd().next().unwrap_or(letter),
        _ => letter,
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        // Adding zero turns -0 into 0.
        if number.is_finite() { Self::Number(number + 0.0) } else { ErrorCode::Number.into() }
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<ErrorCode> for Value {
    fn from(code: ErrorCode) -> Self {
        Self::Error(code)
    }
}
