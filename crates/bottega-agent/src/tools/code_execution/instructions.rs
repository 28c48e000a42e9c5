//! The prompt and the tool definitions that go with a container.

use serde_json::{Value, json};

use super::{EDITOR, SHELL, WORKING_FOLDER};
use crate::Machine;
use crate::model::{Model, Request};
use crate::prompt::{self, Catalog};
use crate::tools::{definition, view_range_schema};

/// Adds the two tools to `request`, and tells the model of its sandbox and its skills.
pub fn equip(request: &mut Request, model: &Model, machine: &Machine, catalog: &Catalog) {
    if model.is_small() {
        return prompt::small::equip(request, SHELL, catalog.skills());
    }
    let mut text = format!(
        "You have a Linux sandbox with no network. The working folder is {WORKING_FOLDER} \
         ($INPUT_DIR): the user's files are there, and what you put there stays between calls. \
         Each {SHELL} call gets a new, empty folder in $OUTPUT_DIR, and the files at its top \
         level go to the user when the call ends. So write or copy each finished file there. {}",
        prompt::about_python(machine)
    );
    if !catalog.skills().is_empty() {
        let catalog = catalog.prefix();
        text = format!(
            "{text}\n\n{} Skill folders are read-only.\n\n{catalog}",
            prompt::about_skills(EDITOR)
        );
    }
    request.add_system(&text);
    request.add_tools(vec![shell(), editor()]);
    request.add_tools(catalog.tools());
}

/// Tells the model where a file of the user's was put.
pub fn upload_note(name: &str) -> String {
    prompt::upload_note(&format!("{WORKING_FOLDER}/{name}"))
}

fn shell() -> Value {
    definition(
        SHELL,
        "Runs a command in bash. The shell persists: its folder, variables and functions carry \
         over.",
        &json!({"command": {"type": "string"}}),
        &["command"],
    )
}

fn editor() -> Value {
    definition(
        EDITOR,
        "Views a text file, image, PDF or folder; creates or overwrites a file; or replaces text \
         in one.",
        &json!({
            "command": {"type": "string", "enum": ["view", "create", "str_replace"]},
            "path": {"type": "string"},
            "view_range": view_range_schema(),
            "file_text": {"type": "string", "description": "For create: the whole file."},
            "old_str": {
                "type": "string",
                "description": "For str_replace: text that occurs exactly once.",
            },
            "new_str": {
                "type": "string",
                "description": "For str_replace: what to put in its place.",
            },
        }),
        &["command", "path"],
    )
}
