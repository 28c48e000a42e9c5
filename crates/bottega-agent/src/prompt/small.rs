//! The prompt for a model of a few billion parameters.
//!
//! Such a model ignores a catalog in XML, muddles a tool with several modes, and copies from what
//! is nearest. So it gets one tool, worked examples that it takes for earlier turns, and a plain
//! list of skills right before each task.

use std::fmt::Write;

use serde_json::{Value, json};

use super::{Listing, one_line, upload_note};
use crate::conversation::{Conversation, ToolCall, ToolResult, message, text_block};
use crate::model::Request;
use crate::tools::definition;

/// Offers the shell, under the name `shell`, and `skills`.
pub fn equip(request: &mut Request, shell: &str, skills: &[Listing]) {
    let command = json!({"command": {"type": "string"}});
    request.add_tools(vec![definition(shell, "Runs a bash command.", &command, &["command"])]);
    if skills.is_empty() {
        request.add_system("Run commands to do the task. Save files for the user in $OUTPUT_DIR.");
        return;
    }
    request.add_system(
        "Never answer from memory. For each task:\n1. Pick the listed skill that fits and read \
         its file with cat.\n2. Run the command that the file shows, on the user's input.\n3. \
         Answer from the output.",
    );
    let mut conversation = Conversation::default();
    for example in &EXAMPLES {
        example.play(shell, &mut conversation);
    }
    conversation.push(list(skills.iter().map(|skill| (&*skill.location, &*skill.description))));
    request.examples = conversation.messages().cloned().collect();
}

/// A small model that has made one call twice would go on making it.
pub(crate) fn demand_answer(request: &mut Request) {
    let none = json!({"type": "none"});
    if request.parameters.insert("tool_choice".into(), none.clone()) == Some(none) {
        // llama.cpp's Messages API ignores that. This comes second since it spoils the cached prompt.
        request.parameters.retain(|name, _| name != "tools" && name != "tool_choice");
    }
    request.conversation.push_user(vec![text_block(
        "That is done. Run nothing more, and tell me the result in words.",
    )]);
}

fn list<'a>(skills: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    let mut text = "Skills for the next task:".to_owned();
    for (location, description) in skills {
        let _ = write!(text, "\n- {}: {}", one_line(location), one_line(description));
    }
    message("user", vec![text_block(&text)])
}

/// A task done with skills that do not exist.
struct Example {
    skills: [(&'static str, &'static str); 2],
    chosen: usize,
    task: &'static str,
    file: Option<&'static str>,
    /// The command that the skill shows, its placeholder, and what belongs there.
    command: [&'static str; 3],
    output: &'static str,
    answer: &'static str,
}

const EXAMPLES: [Example; 2] = [
    Example {
        skills: [
            ("/skills/sun-times/SKILL.md", "Gives a city's sunrise."),
            ("/skills/label-maker/SKILL.md", "Draws barcodes."),
        ],
        chosen: 1,
        task: "Make a barcode for 97812345.",
        file: None,
        command: ["bash /skills/label-maker/draw.sh NUMBER", "NUMBER", "97812345"],
        output: "saved code.svg",
        answer: "I made the barcode and saved it as code.svg.",
    },
    Example {
        skills: [
            ("/skills/text-stats/SKILL.md", "Counts words."),
            ("/skills/mp3-tags/SKILL.md", "Edits song titles."),
        ],
        chosen: 0,
        task: "How long is my essay?",
        file: Some("/workspace/essay.txt"),
        command: [
            "python3 /skills/text-stats/scripts/count.py FILE",
            "FILE",
            "/workspace/essay.txt",
        ],
        output: "words: 412\nlines: 30",
        answer: "Your essay has 412 words on 30 lines.",
    },
];

impl Example {
    fn play(&self, shell: &str, conversation: &mut Conversation) {
        conversation.push(list(self.skills));
        let note = self.file.map(|path| text_block(&upload_note(path)));
        conversation
            .push(message("user", [text_block(self.task)].into_iter().chain(note).collect()));
        let [shown, placeholder, value] = self.command;
        for (command, output) in [
            (format!("cat {}", self.skills[self.chosen].0), format!("Run:\n\n    {shown}")),
            (shown.replace(placeholder, value), self.output.to_owned()),
        ] {
            let id = format!("toolu_example_{}", conversation.messages().count());
            let call = ToolCall { id, name: shell.into(), input: json!({"command": command}) };
            conversation.push_assistant(vec![call.to_block()]);
            conversation.add_result(&call.id, ToolResult::text(&output));
        }
        conversation.push_assistant(vec![text_block(self.answer)]);
    }
}
