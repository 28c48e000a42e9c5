//! `bottega new`

use std::path::PathBuf;
use std::process::ExitCode;

use bottega_skill::lint::quoted;
use bottega_skill::{MANIFEST_FILE, Manifest, Policy};
use clap::Args;
use serde_json::json;

use crate::failure::Failure;
use crate::{save, terminal};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's folder, such as .claude/skills/release-notes. Its last part is the skill's name
    #[arg(value_name = "PATH")]
    folder: PathBuf,
    /// What the skill does, and when to use it
    #[arg(long, short)]
    description: Option<String>,
}

pub(crate) fn new(Arguments { folder, description }: &Arguments) -> Result<ExitCode, Failure> {
    let name = path_clean::clean(std::path::absolute(folder)?)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let subject = name.replace('-', " ");
    let description = description.clone().unwrap_or_else(|| {
        format!("Helps with {subject}. Use when the user asks about {subject}.")
    });
    let title: String = subject
        .chars()
        .take(1)
        .flat_map(char::to_uppercase)
        .chain(subject.chars().skip(1))
        .collect();
    // YAML takes a name such as `2024` or `null` for something other than text.
    let written_name = if name.contains('-') && name.starts_with(char::is_alphabetic) {
        name.clone()
    } else {
        quoted(&name)
    };
    let text = include_str!("new/SKILL.template.md")
        .replace("{name}", &written_name)
        .replace("{title}", &title)
        .replace("{description}", &quoted(&description));
    let refuse =
        |fault: &bottega_skill::Diagnostic| Failure::input(&fault.message).hint(&fault.remedy);
    let manifest = Manifest::parse(text.as_bytes(), Some(&name), Policy::Strict)
        .map_err(|error| refuse(&error.diagnostics()[0]))?;
    if let Some(fault) = manifest.warnings().first() {
        return Err(refuse(fault));
    } else if save::is_occupied(folder) {
        return Err(Failure::at(folder, "this exists already"));
    }
    let case = json!({
        "id": 1,
        "prompt": format!("Help me with {subject}."),
        "expected_output": "What a good answer has.",
        "assertions": [],
    });
    save::bytes(&folder.join(MANIFEST_FILE), text.as_bytes())?;
    save::json(&folder.join("evals/evals.json"), &json!({"skill_name": name, "evals": [case]}))?;
    terminal::step("Created", folder.join(MANIFEST_FILE).display());
    terminal::step(
        "Next",
        format_args!(
            "write it, then run `bottega check {0}` and `bottega run \"…\" --skill {0}`",
            folder.display()
        ),
    );
    Ok(ExitCode::SUCCESS)
}
