//! A run as it happens: the model's words on standard output, and its work on standard error.

use std::path::PathBuf;
use std::time::Duration;

use bottega_agent::MountedSkill;
use bottega_agent::conversation::{ToolCall, ToolResult, joined_text, text_of};
use bottega_agent::model::{ModelError, Response, Usage};
use bottega_agent::prompt::Listing;
use bottega_agent::tools::code_execution::SKILLS_FOLDER;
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
    pub(super) fn new(format: Format, model: &str, skills: &[MountedSkill]) -> Self {
        let offered = match skills {
            [only] => format!("the skill {}", only.name),
            _ => terminal::count(skills.len(), "skill"),
        };
        terminal::step("Asking", terminal::one_line(&format!("{model}, with {offered}")));
        Self {
            format,
            skills: Listing::all(SKILLS_FOLDER, skills),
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
        let text =
            event["delta"]["text"].as_str().unwrap_or(text_of(&event["content_block"]["text"]));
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

    pub(super) fn replied(&mut self, response: &Response) {
        self.settle();
        self.usage += response.usage();
        self.answer = joined_text(response.content());
    }

    pub(super) fn call(&mut self, call: &ToolCall) {
        self.settle();
        let (command, path) = (text_of(&call.input["command"]), call.input["path"].as_str());
        let (verb, subject) = match (command, path) {
            ("view", Some(path)) => ("Reading", path),
            ("create", Some(path)) => ("Writing", path),
            (_, Some(path)) => ("Editing", path),
            ("", None) => ("Calling", call.name.as_str()),
            (command, None) => ("Running", command),
        };
        let read: Vec<_> =
            self.skills.iter().filter(|skill| subject.contains(&skill.location)).collect();
        self.shows_output = verb == "Running" && read.is_empty();
        for Listing { name, .. } in &read {
            terminal::step("Skill", styled(terminal::one_line(name)).bold());
            if !self.skills_read.contains(name) {
                self.skills_read.push(name.clone());
            }
        }
        terminal::step(verb, excerpt(subject));
        self.wait(verb);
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
            terminal::json(
                &json!({"answer": self.answer, "files": files, "skills_read": self.skills_read, "usage": self.usage}),
            );
        }
    }

    /// Makes way for a new line.
    fn settle(&mut self) {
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
