//! Why a command failed, and the exit code that says so.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use bottega_agent::model::ModelError;

use crate::terminal;

const BAD_INPUT: u8 = 1;
const UNEXPECTED: u8 = 2;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    message: String,
    hint: Option<String>,
    code: u8,
}

impl Failure {
    /// Something that the user gave is at fault.
    pub(crate) fn input(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None, code: BAD_INPUT }
    }

    pub(crate) fn unexpected(message: impl Display) -> Self {
        Self { code: UNEXPECTED, ..Self::input(message) }
    }

    /// A fault of the file or folder at `path`, which the user named.
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::input(format_args!("{}: {cause}", path.display()))
    }

    /// Says what the failure is about.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// For a failure that the command goes on after.
    pub(crate) fn warn(&self) {
        terminal::warn(&self.message);
    }

    pub(crate) fn report(&self) -> ExitCode {
        terminal::error(&self.message, self.hint.as_deref());
        self.code.into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::unexpected(error)
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self::unexpected(error)
    }
}

impl From<bottega_sandbox::Error> for Failure {
    fn from(error: bottega_sandbox::Error) -> Self {
        Self { hint: error.remedy(), ..Self::unexpected(error) }
    }
}

impl From<bottega_store::Error> for Failure {
    fn from(error: bottega_store::Error) -> Self {
        use bottega_store::Error::{Conflict, Invalid, NotFound};
        if matches!(error, NotFound { .. } | Invalid(_) | Conflict(_)) {
            Self::input(error)
        } else {
            Self::unexpected(error)
        }
    }
}

impl From<bottega_server::Error> for Failure {
    fn from(error: bottega_server::Error) -> Self {
        match error {
            bottega_server::Error::Store(error) => error.into(),
            bottega_server::Error::Io(error) => error.into(),
            error => Self::input(error),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}
