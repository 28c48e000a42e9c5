//! Conditions such as `">=10"` and patterns such as `"North*"`.

use bottega_docs_core::Epoch;

use crate::engine::holds;
use crate::syntax::Operator;
use crate::{ErrorCode, Value, number};

/// Text in which `*` stands for anything and `?` for one character, unless `~` comes before them.
pub(super) struct Pattern(Vec<Piece>);

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Anything,
    One,
    Letter(char),
}

/// A text's characters in lower case, one for one.
pub(super) fn folded(text: &str) -> Vec<char> {
    text.chars().map(|letter| letter.to_lowercase().next().unwrap_or(letter)).collect()
}

impl Pattern {
    pub(super) fn new(text: &str) -> Self {
        let mut letters = folded(text).into_iter().peekable();
        let pieces = std::iter::from_fn(|| {
            Some(match letters.next()? {
                '*' => Piece::Anything,
                '?' => Piece::One,
                '~' => Piece::Letter(letters.next_if(|next| "*?~".contains(*next)).unwrap_or('~')),
                letter => Piece::Letter(letter),
            })
        });
        Self(pieces.collect())
    }

    /// The pattern that a value is, if it is text with a wildcard.
    pub(super) fn of(value: &Value) -> Option<Self> {
        value.as_text().filter(|text| text.contains(['*', '?', '~'])).map(Self::new)
    }

    pub(super) fn matches(&self, value: &Value) -> bool {
        value.as_text().is_some_and(|text| self.fits(&folded(text), true))
    }

    /// Whether the pattern fits the start of `text`, or all of it.
    pub(super) fn fits(&self, text: &[char], to_the_end: bool) -> bool {
        let (mut piece, mut letter) = (0, 0);
        // After a mismatch, the last `*` takes one more letter.
        let mut retry = None;
        loop {
            match (self.0.get(piece), text.get(letter)) {
                (None, next) if next.is_none() || !to_the_end => return true,
                (Some(Piece::Anything), _) => {
                    piece += 1;
                    retry = Some((piece, letter + 1));
                }
                (Some(&wanted), Some(&next))
                    if wanted == Piece::One || wanted == Piece::Letter(next) =>
                {
                    (piece, letter) = (piece + 1, letter + 1);
                }
                _ => match retry.filter(|&(_, from)| from <= text.len()) {
                    Some(from) => {
                        (piece, letter) = from;
                        retry = Some((piece, letter + 1));
                    }
                    None => return false,
                },
            }
        }
    }
}

pub(super) struct Criterion {
    /// None where only a value is given.
    comparison: Option<Operator>,
    value: Value,
    pattern: Option<Pattern>,
}

impl Criterion {
    pub(super) fn new(written: Value, epoch: Epoch) -> Self {
        let Some(text) = written.as_text() else {
            let value = if written.is_empty() { 0.0.into() } else { written };
            return Self { comparison: None, value, pattern: None };
        };
        let symbol =
            ["<=", ">=", "<>", "<", ">", "="].into_iter().find(|symbol| text.starts_with(symbol));
        let rest = &text[symbol.map_or(0, str::len)..];
        let value = (number::from_text(rest, epoch).map(Value::from))
            .or_else(|| rest.to_ascii_lowercase().parse::<bool>().ok().map(Value::from))
            .or_else(|| {
                ErrorCode::scan(rest)
                    .filter(|code| code.as_str().len() == rest.len())
                    .map(Value::from)
            })
            .unwrap_or_else(|| rest.into());
        Self { comparison: symbol.and_then(Operator::parse), pattern: Pattern::of(&value), value }
    }

    /// In the criteria of a database function, plain text matches whatever starts with it.
    pub(super) fn for_database(written: Value, epoch: Epoch) -> Self {
        let mut criterion = Self::new(written, epoch);
        if let (None, Some(text)) = (criterion.comparison, criterion.value.as_text()) {
            criterion.pattern = Some(Pattern::new(&format!("{text}*")));
        }
        criterion
    }

    /// The one value that it matches, if an index can find that.
    pub(super) fn exact(&self) -> Option<&Value> {
        let is_plain = match &self.value {
            Value::Text(text) => !text.is_empty() && self.pattern.is_none(),
            Value::Number(_) => true,
            _ => false,
        };
        (is_plain && matches!(self.comparison, None | Some(Operator::Equal))).then_some(&self.value)
    }

    pub(super) fn matches(&self, value: &Value) -> bool {
        match self.comparison {
            None | Some(Operator::Equal) => match (&self.value, value) {
                (Value::Number(number), Value::Text(text)) => text.trim().parse() == Ok(*number),
                _ => self.equals(value),
            },
            Some(Operator::NotEqual) => !self.equals(value),
            Some(order) => {
                value.rank() == self.value.rank()
                    && self.value.as_text() != Some("")
                    && holds(order, value.compare(&self.value))
            }
        }
    }

    fn equals(&self, value: &Value) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.matches(value),
            None if self.value.as_text() == Some("") => {
                value.is_empty() || (self.comparison.is_none() && value.as_text() == Some(""))
            }
            None => value.rank() == self.value.rank() && value.compare(&self.value).is_eq(),
        }
    }
}
