//! What `check` reports.

use std::fmt;

use serde::Serialize;

/// One fault in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// A stable name for the kind of fault, in kebab case.
    pub code: &'static str,
    /// A part's name, or an address as `read` prints it.
    pub place: String,
    pub message: String,
}

impl Finding {
    pub fn new(code: &'static str, place: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, place: place.into(), message: message.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {} [{}]", self.place, self.message, self.code)
    }
}
