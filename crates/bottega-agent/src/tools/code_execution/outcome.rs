use serde::{Deserialize, Serialize};

use super::{Change, CommandResult, SHELL, View};
use crate::conversation::ToolResult;
use crate::tools::ToolError;

/// A call's result, serialized as the `content` of its result block in the Messages API.
///
/// The model's view derives from this alone. So a turn that a client replays reads exactly as it
/// did when it ran, and the provider's prompt cache still hits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Outcome {
    #[serde(rename = "bash_code_execution_result")]
    Ran(CommandResult),
    #[serde(rename = "bash_code_execution_tool_result_error")]
    ShellFailed(Failure),
    #[serde(rename = "text_editor_code_execution_view_result")]
    Viewed(View),
    #[serde(rename = "text_editor_code_execution_create_result")]
    Created { is_file_update: bool },
    #[serde(rename = "text_editor_code_execution_str_replace_result")]
    Replaced(Change),
    #[serde(rename = "text_editor_code_execution_tool_result_error")]
    EditorFailed(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub error_code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_message: Option<String>,
}

impl Failure {
    pub fn message(&self) -> &str {
        self.error_message.as_deref().unwrap_or(match self.error_code.as_str() {
            "execution_time_exceeded" => {
                "The command ran out of time and was ended. Split the work, or run it in the \
                 background."
            }
            "invalid_tool_input" => "Invalid input: `command` must be a string.",
            "output_file_too_large" => "A file in $OUTPUT_DIR is too large to return.",
            "unavailable" => {
                "The sandbox is unavailable. Tell the user that `bottega doctor` says why."
            }
            other => other,
        })
    }
}

impl Outcome {
    /// A failed shell call. The API gives it a code and no room for a message.
    pub fn shell_failure(code: &str) -> Self {
        Self::ShellFailed(Failure { error_code: code.to_owned(), error_message: None })
    }

    pub(super) fn timed_out() -> Self {
        Self::shell_failure("execution_time_exceeded")
    }

    pub(super) fn failed(tool: &str, error: &ToolError) -> Self {
        let code = match error {
            ToolError::InvalidInput(_) => "invalid_tool_input",
            ToolError::NotFound(_) => "file_not_found",
            ToolError::Unavailable(message) => {
                tracing::error!("{message}");
                "unavailable"
            }
        };
        if tool == SHELL {
            Self::shell_failure(code)
        } else {
            Self::EditorFailed(Failure {
                error_code: code.to_owned(),
                error_message: Some(error.to_string()),
            })
        }
    }

    pub fn for_model(&self) -> ToolResult {
        match self {
            Self::Ran(result) => ToolResult::text(&result.for_model()),
            Self::Viewed(view) => view.for_model(),
            Self::Created { is_file_update: false } => ToolResult::text("Created the file."),
            Self::Created { is_file_update: true } => ToolResult::text("Overwrote the file."),
            Self::Replaced(_) => ToolResult::text("Replaced the text."),
            Self::ShellFailed(failure) | Self::EditorFailed(failure) => {
                ToolResult::error(failure.message())
            }
        }
    }
}
