//! The tools that Bottega runs for a model, in the two sets that Anthropic's API defines.

pub mod code_execution;
mod files;
mod shell;
pub mod toolset;
mod web_fetch;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use bottega_sandbox::{Error as SandboxError, FileFault};

pub use web_fetch::Web;

/// A call that failed in a way that the model is told of. The turn goes on.
#[derive(Debug, thiserror::Error)]
enum ToolError {
    #[error("{0}")]
    InvalidInput(String),
    #[error("{0}")]
    NotFound(String),
    /// No fault of the model's: there is no working sandbox.
    #[error("{0}")]
    Unavailable(String),
}

impl From<SandboxError> for ToolError {
    fn from(error: SandboxError) -> Self {
        match error {
            SandboxError::File { kind: FileFault::NotFound, .. } => {
                Self::NotFound(error.to_string())
            }
            SandboxError::File { .. } | SandboxError::Invalid(_) => {
                Self::InvalidInput(error.to_string())
            }
            _ => Self::Unavailable(explain(&error)),
        }
    }
}

/// A sandbox error with its remedy.
pub fn explain(error: &SandboxError) -> String {
    error.remedy().map_or_else(|| error.to_string(), |remedy| format!("{error}. {remedy}"))
}

fn parse_input<T: DeserializeOwned>(input: &Value) -> Result<T, ToolError> {
    T::deserialize(input)
        .map_err(|error| ToolError::InvalidInput(format!("Invalid input: {error}.")))
}

/// A file made in a folder called `$OUTPUT_DIR` would look delivered, and never be.
fn literal(path: &str) -> Result<&str, ToolError> {
    if path.starts_with('$') {
        return Err(ToolError::InvalidInput(
            "Variables exist only in the shell. Give the path itself, or use the shell.".into(),
        ));
    }
    Ok(path)
}

/// A tool as the model is offered it.
pub fn definition(name: &str, description: &str, properties: &Value, required: &[&str]) -> Value {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "input_schema": schema})
}

fn view_range_schema() -> Value {
    json!({
        "type": "array",
        "items": {"type": "integer"},
        "minItems": 2,
        "maxItems": 2,
        "description": "First and last line to show, counted from 1. A last line of -1 means the end.",
    })
}
