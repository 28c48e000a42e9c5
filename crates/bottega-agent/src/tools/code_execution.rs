//! The shell and the file editor of the Messages API, which `bottega run` offers too.

mod instructions;
mod outcome;

use std::io;
use std::path::Path;
use std::sync::Arc;

use bottega_sandbox::{Command, Ending, Mount, SharedFolder, Spec};
use serde::Deserialize;

pub use super::files::{Change, View};
pub use super::shell::CommandResult;
pub use instructions::{equip, upload_note};
pub use outcome::{Failure, Outcome};

use super::files::Replacement;
use super::{ToolError, literal, parse_input};
use crate::conversation::ToolCall;
use crate::{Machine, SkillFolder, Workbench};

pub const SHELL: &str = "bash_code_execution";
pub const EDITOR: &str = "text_editor_code_execution";

pub const WORKING_FOLDER: &str = "/workspace";
pub const SKILLS_FOLDER: &str = "/skills";
const OUTPUTS_FOLDER: &str = "/outputs";

/// Whether `name` is one of the two tools.
pub fn handles(name: &str) -> bool {
    name == SHELL || name == EDITOR
}

#[derive(Deserialize)]
struct ShellInput {
    command: String,
}

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum EditorInput {
    View { path: String, view_range: Option<[i64; 2]> },
    Create { path: String, file_text: String },
    StrReplace { path: String, old_str: String, new_str: Option<String> },
}

/// What came of a call.
pub struct Executed {
    pub outcome: Outcome,
    /// The `$OUTPUT_DIR` that a shell call was given.
    pub outputs: Option<SharedFolder>,
}

/// A working folder, a set of skills, and a sandbox over them.
pub struct Container {
    workbench: Workbench,
    workspace: SharedFolder,
    outputs: SharedFolder,
    /// Keeps the mounted folder from being removed.
    _skills: SkillFolder,
}

impl Container {
    /// Opens the container kept in `folder`, or makes it there.
    pub fn open(machine: Arc<Machine>, folder: &Path, skills: SkillFolder) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let workspace = SharedFolder::create(folder.join("workspace"))?;
        let outputs = SharedFolder::create(folder.join("outputs"))?;
        let spec = Spec {
            mounts: vec![
                Mount::writable(&workspace, WORKING_FOLDER),
                Mount::writable(&outputs, OUTPUTS_FOLDER),
                Mount::read_only(skills.path(), SKILLS_FOLDER),
            ],
            working_folder: WORKING_FOLDER.into(),
            env: vec![("INPUT_DIR".into(), WORKING_FOLDER.into())],
            ..Spec::default()
        };
        Ok(Self { workbench: Workbench::new(machine, spec), workspace, outputs, _skills: skills })
    }

    pub fn workspace(&self) -> &SharedFolder {
        &self.workspace
    }

    pub fn workbench(&self) -> &Workbench {
        &self.workbench
    }

    /// Runs a call to one of the two tools. Dropping the future ends the command.
    pub async fn execute(&self, call: &ToolCall) -> Executed {
        let executed = match call.name.as_str() {
            SHELL => self.run_command(call).await,
            EDITOR => self.edit(call).await.map(|outcome| Executed { outcome, outputs: None }),
            other => Err(ToolError::InvalidInput(format!(
                "There is no tool {other}. Use {SHELL} or {EDITOR}."
            ))),
        };
        executed.unwrap_or_else(|error| Executed {
            outcome: Outcome::failed(&call.name, &error),
            outputs: None,
        })
    }

    async fn run_command(&self, call: &ToolCall) -> Result<Executed, ToolError> {
        let ShellInput { command } = parse_input(&call.input)?;
        let sandbox = self.workbench.sandbox().await?;
        let name = format!("{:08x}", rand::random::<u32>());
        let outputs = (self.outputs.subfolder(&name)).map_err(|error| {
            ToolError::Unavailable(format!("Cannot make $OUTPUT_DIR: {error}."))
        })?;
        let env = vec![("OUTPUT_DIR".into(), format!("{OUTPUTS_FOLDER}/{name}"))];
        let output = sandbox.run(Command { script: command, timeout: None, env }).await?;
        let outcome = match output.ending {
            Ending::TimedOut => Outcome::timed_out(),
            _ => Outcome::Ran(output.into()),
        };
        Ok(Executed { outcome, outputs: Some(outputs) })
    }

    async fn edit(&self, call: &ToolCall) -> Result<Outcome, ToolError> {
        let input = parse_input(&call.input)?;
        let sandbox = self.workbench.sandbox().await?;
        Ok(match input {
            EditorInput::View { path, view_range } => {
                Outcome::Viewed(View::of(&sandbox, literal(&path)?, view_range).await?)
            }
            EditorInput::Create { path, file_text } => Outcome::Created {
                is_file_update: sandbox.write_file(literal(&path)?, file_text.as_bytes()).await?,
            },
            EditorInput::StrReplace { path, old_str, new_str } => {
                let replacement =
                    Replacement { old: &old_str, new: &new_str.unwrap_or_default(), all: false };
                Outcome::Replaced(replacement.apply(&sandbox, literal(&path)?).await?)
            }
        })
    }
}
