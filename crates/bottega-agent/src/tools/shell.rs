//! A command's result, as the model is told it.

use bottega_sandbox::{Ending, Output};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandResult {
    pub stdout: String,
    pub stderr: String,
    pub return_code: i32,
}

impl From<Output> for CommandResult {
    fn from(Output { stdout, stderr, ending }: Output) -> Self {
        match ending {
            Ending::Exited(return_code) => Self { stdout, stderr, return_code },
            limit => Self {
                stdout,
                stderr: lines([&stderr, &limit.to_string()]),
                return_code: limit.code(),
            },
        }
    }
}

impl CommandResult {
    pub(super) fn for_model(&self) -> String {
        let stderr = if self.stderr.is_empty() {
            String::new()
        } else {
            format!("[stderr]\n{}", self.stderr)
        };
        let status = if self.return_code == 0 {
            String::new()
        } else {
            format!("[exit code {}]", self.return_code)
        };
        lines([&self.stdout, &stderr, &status])
    }
}

/// Joins the parts that are not empty, so that each starts a line.
pub(super) fn lines<const N: usize>(parts: [&str; N]) -> String {
    let mut text = String::new();
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(part);
    }
    text
}
