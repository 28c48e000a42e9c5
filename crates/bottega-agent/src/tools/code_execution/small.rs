//! The prompt for a model of a few billion parameters.
//!
//! Such a model ignores a catalog in XML and muddles a tool with several modes. It does follow a
//! plain list, one tool, and worked examples that it takes for earlier turns.

use std::fmt::Write;

use serde_json::{Value, json};

use super::{SHELL, SKILLS_FOLDER, upload_note};
use crate::MountedSkill;
use crate::conversation::{Conversation, ToolCall, ToolResult, text_block};
use crate::model::Request;
use crate::prompt::{self, Listing};
use crate::tools::definition;

pub(super) fn equip(request: &mut Request, skills: &[MountedSkill]) {
    let tool = definition(
        SHELL,
        "Runs a bash command.",
        &json!({"command": {"type": "string"}}),
        &["command"],
    );
    request.add_tools(vec![tool]);
    if skills.is_empty() {
        request.add_system("Run commands to do the task. Save files for the user in $OUTPUT_DIR.");
        return;
    }
    let mut text = "Never answer from memory. For each task:\n1. Pick the skill that fits and read its file with cat.\n\
                    2. Run the command that the file shows, on the user's input.\n3. Answer from the output.\n\nSkills:"
        .to_owned();
    for Listing { location, description, .. } in Listing::all(SKILLS_FOLDER, skills) {
        let _ = write!(text, "\n- {location}: {}", prompt::one_line(&description));
    }
    request.add_system(&text);
    request.examples = examples();
}

/// Two tasks done with skills that do not exist. `[task, file, skill, instructions, command, output, answer]`
const EXAMPLES: [[&str; 7]; 2] = [
    [
        "How many words are in my essay?",
        "essay.txt",
        "word-count",
        "Run:\n\n    python3 /skills/word-count/scripts/count.py FILE",
        "python3 /skills/word-count/scripts/count.py /workspace/essay.txt",
        "words: 412",
        "Your essay has 412 words.",
    ],
    [
        "Make a barcode for 9781234567897.",
        "",
        "barcode",
        "Run:\n\n    bash /skills/barcode/draw.sh NUMBER \"$OUTPUT_DIR/barcode.svg\"",
        "bash /skills/barcode/draw.sh 9781234567897 \"$OUTPUT_DIR/barcode.svg\"",
        "saved barcode.svg",
        "I made barcode.svg for 9781234567897.",
    ],
];

fn examples() -> Vec<Value> {
    let mut conversation = Conversation::default();
    for [task, file, skill, instructions, command, output, answer] in EXAMPLES {
        let note = (!file.is_empty()).then(|| text_block(&upload_note(file)));
        conversation.push_user([text_block(task)].into_iter().chain(note).collect());
        let read = format!("cat {SKILLS_FOLDER}/{skill}/SKILL.md");
        for (command, result) in [(&*read, instructions), (command, output)] {
            let id = format!("toolu_example_{}", conversation.messages().len());
            let call = ToolCall { id, name: SHELL.into(), input: json!({"command": command}) };
            conversation.push_assistant(vec![call.to_block()]);
            conversation.add_result(&call.id, ToolResult::text(result));
        }
        conversation.push_assistant(vec![text_block(answer)]);
    }
    conversation.messages().to_vec()
}
