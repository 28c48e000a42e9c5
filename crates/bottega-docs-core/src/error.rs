//! The one error type. Its reader is a person or a model who must write something else instead.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an error is, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file or an edit is wrong.
    Input,
    /// The command line is wrong.
    Usage,
    /// The machine or the tool failed.
    Unexpected,
}

/// A cause, and where there is one, a remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, ..Self::input(message) }
    }

    pub fn unexpected(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unexpected, ..Self::input(message) }
    }

    /// Reports a name that is not among `known`, and lists those that are.
    pub fn unknown<T: fmt::Display>(
        noun: &str,
        name: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        const MAX_LISTED: usize = 40;
        let mut known: Vec<String> = known.into_iter().map(|known| format!("`{known}`")).collect();
        if known.len() > MAX_LISTED {
            let more = known.len() - MAX_LISTED;
            known.truncate(MAX_LISTED);
            known.push(format!("and {more} more"));
        }
        let error = Self::input(format!("there is no {noun} `{name}`"));
        if known.is_empty() {
            error
        } else {
            error.hint(format!("use one of {}", known.join(", ")))
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says where the error arose, such as `edit 3` or a part's name.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A count with its noun, for messages: `1 page`, `3 pages`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
