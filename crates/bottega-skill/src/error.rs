//! The refusal of a skill.

use std::path::Path;
use std::{fmt, io};

use crate::diagnostic::{Code, Diagnostic, Effect, Policy, excerpt};

/// The message names this many faults at most, so that its size is bounded.
const MAX_FAULTS_SHOWN: usize = 5;

/// Why a skill was refused. The message names each fault's file, line and remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    refusals: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Error {
    /// The diagnostics that refused the skill; there is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.refusals
    }

    /// What else had been noticed by then, and would not have refused it.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Whether the input went over a limit on size or on the number of files.
    pub fn is_too_large(&self) -> bool {
        self.refusals.iter().any(|refusal| refusal.code.effect() == Effect::ExceedsLimit)
    }

    pub(crate) fn new(
        code: Code,
        file: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Diagnostic::new(code, file, message, remedy).into()
    }

    pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Self {
        let file = path.to_string_lossy();
        match path.read_link() {
            Ok(target) if !path.exists() => Self::new(
                Code::LinkDangling,
                &file,
                format!(
                    "dangling link: `{}` cannot be reached",
                    excerpt(&target.to_string_lossy())
                ),
                "Point the link at something that exists, or remove it",
            ),
            _ => Self::new(
                Code::Unreadable,
                &file,
                format!("cannot be read: {cause}"),
                "Check the path and its permissions",
            ),
        }
    }

    /// Gives back `diagnostics` as warnings, unless the policy refuses one of them.
    pub(crate) fn check(
        diagnostics: Vec<Diagnostic>,
        policy: Policy,
    ) -> Result<Vec<Diagnostic>, Self> {
        let (refusals, warnings): (Vec<_>, _) =
            diagnostics.into_iter().partition(|diagnostic| policy.refuses(diagnostic.code));
        if refusals.is_empty() { Ok(warnings) } else { Err(Self { refusals, warnings }) }
    }
}

impl From<Diagnostic> for Error {
    fn from(refusal: Diagnostic) -> Self {
        Self { refusals: vec![refusal], warnings: Vec::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, refusal) in self.refusals.iter().take(MAX_FAULTS_SHOWN).enumerate() {
            let separator = if index == 0 { "" } else { " " };
            write!(formatter, "{separator}{}", refusal.file)?;
            if let Some(line) = refusal.line {
                write!(formatter, ", line {line}")?;
            }
            write!(formatter, ": {}. {}.", refusal.message, refusal.remedy)?;
        }
        if self.refusals.len() > MAX_FAULTS_SHOWN {
            write!(formatter, " And {} more.", self.refusals.len() - MAX_FAULTS_SHOWN)?;
        }
        Ok(())
    }
}
