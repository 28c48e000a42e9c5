//! A run as it happens: the model's words on standard output, and its work on standard error.

use std::path::PathBuf;
use std::time::Duration;

use bottega_agent::conversation::{ToolCall, ToolResult, joined_text, text_of};
use bottega_agent::model::{ModelError, Usage};
use bottega_agent::prompt::{Listing, SEARCH_TOOL};
use indicatif::{DecimalBytes, ProgressBar};
use serde_json::{Value, json};

use crate::cli::Format;
use crate::terminal::{self, styled};

/// How much of a command, and of its output, is shown.
const MAX_LINES: usize = 4;
const MAX_COLUMNS: usize = 160;

pub(super) struct Display {
    format: Format,
    skills: Vec<Listing>,
    skills_read: Vec<String>,
    answer: String,
    usage: Usage,
    spinner: Option<ProgressBar>,
    is_mid_line: bool,
    /// Whether the result of the call under way is worth showing even if it is no error.
    shows_output: bool,
}

impl Display {
    pub(super) fn new(format: Format, model: &str, skills: Vec<Listing>) -> Self {
        let offered = match &skills[..] {
            [only] => format!("the skill {}", only.name),
            _ => terminal::count(skills.len(), "skill"),
        };
        terminal::step("Asking", terminal::one_line(&format!("{model}, with {offered}")));
        Self {
            format,
            skills,
            skills_read: Vec::new(),
            answer: String::new(),
            usage: Usage::default(),
            spinner: None,
            is_mid_line: false,
            shows_output: false,
        }
    }

    pub(super) fn wait(&mut self, reason: &str) {
        self.settle();
        self.spinner = Some(terminal::spinner(reason));
    }

    pub(super) fn hear(&mut self, event: &Value) {
        // A model's stream has it in the first two places, and a session's in the third.
        let places = [
            &event["delta"]["text"],
            &event["content_block"]["text"],
            &event["delta"]["content"]["text"],
        ];
        let text = places.into_iter().find_map(Value::as_str).unwrap_or_default();
        if self.format == Format::Text && !text.is_empty() {
            self.spinner = None;
            self.is_mid_line = !text.ends_with('\n');
            terminal::data_part(terminal::plain(text));
        } else if event["content_block"]["type"] == "tool_use" {
            self.wait("Thinking");
        }
    }

    pub(super) fn retry(&mut self, error: &ModelError, wait: Duration) {
        self.settle();
        terminal::warn(format_args!("{error}; trying again in {:.1} s", wait.as_secs_f32()));
    }

    pub(super) fn replied(&mut self, content: &[Value], usage: Usage) {
        self.settle();
        self.usage += usage;
        self.answer = joined_text(content);
    }

    pub(super) fn call(&mut self, call: &ToolCall) {
        self.settle();
        let field = |names: &[&str]| names.iter().find_map(|name| call.input[*name].as_str());
        let command = text_of(&call.input["command"]);
        let path = field(&["file_path", "path"]);
        let (verb, subject) = match (call.name.as_str(), command, path) {
            ("glob" | "grep", ..) => ("Finding", text_of(&call.input["pattern"])),
            (SEARCH_TOOL, ..) => ("Finding", text_of(&call.input["query"])),
            ("web_fetch", ..) => ("Fetching", text_of(&call.input["url"])),
            ("read", _, Some(path)) | (_, "view", Some(path)) => ("Reading", path),
            ("write", _, Some(path)) | (_, "create", Some(path)) => ("Writing", path),
            (_, _, Some(path)) => ("Editing", path),
            (name, "", None) => ("Calling", name),
            (_, command, None) => ("Running", command),
        };
        let read: Vec<_> = self
            .skills
            .iter()
            .filter(|skill| subject.contains(&skill.location))
            .map(|skill| skill.name.clone())
            .collect();
        self.shows_output = verb == "Running" && read.is_empty();
        for name in &read {
            self.skill(name);
        }
        terminal::step(verb, excerpt(subject));
        self.wait(verb);
    }

    pub(super) fn skill(&mut self, name: &String) {
        terminal::step("Skill", styled(terminal::one_line(name)).bold());
        if !self.skills_read.contains(name) {
            self.skills_read.push(name.clone());
        }
    }

    pub(super) fn result(&mut self, result: &ToolResult) {
        self.settle();
        let output = styled(excerpt(&joined_text(&result.content)));
        if result.is_error {
            terminal::step("", output.red());
        } else if self.shows_output {
            terminal::step("", output.dim());
        }
    }

    pub(super) fn finish(&mut self, files: &[(PathBuf, u64)]) {
        self.settle();
        for (path, size) in files {
            let size = styled(format!("({})", DecimalBytes(*size))).dim();
            terminal::step(
                "Saved",
                format_args!("{} {size}", terminal::one_line(&path.to_string_lossy())),
            );
        }
        if self.format == Format::Json {
            let files: Vec<_> = files.iter().map(|(path, _)| path.to_string_lossy()).collect();
            terminal::json(&json!({
                "answer": self.answer,
                "files": files,
                "skills_read": self.skills_read,
                "usage": self.usage,
            }));
        }
    }

    /// Makes way for a new line.
    pub(super) fn settle(&mut self) {
        self.spinner = None;
        if std::mem::take(&mut self.is_mid_line) {
            terminal::data("");
        }
    }
}

/// The first lines of `text`, indented to stand under one another beside a step's verb.
fn excerpt(text: &str) -> String {
    let shorten =
        |line| console::truncate_str(&terminal::plain(line), MAX_COLUMNS, "…").into_owned();
    let mut lines: Vec<_> = text.trim().lines().take(MAX_LINES).map(shorten).collect();
    let more = text.trim().lines().count() - lines.len();
    if more > 0 {
        lines.push(format!("… and {}", terminal::count(more, "more line")));
    }
    lines.join("\n         ")
}
