//! `bottega list`

use std::path::PathBuf;
use std::process::ExitCode;

use bottega_skill::{Found, Skipped, discover};
use clap::Args;
use serde_json::json;

use crate::cli::Format;
use crate::failure::Failure;
use crate::{folders, terminal};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search [default: each .claude/skills and .agents/skills of yours]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn list(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let found = discover(&if arguments.paths.is_empty() {
        folders::skill_roots()?
    } else {
        arguments.paths.clone()
    });
    found.skipped.iter().for_each(report_skipped);
    if arguments.format == Format::Json {
        let describe = |Found { manifest, path }: &Found| {
            let (name, description, path) =
                (manifest.name(), manifest.description(), path.to_string_lossy());
            json!({"name": name, "description": description, "path": path, "warnings": manifest.warnings()})
        };
        terminal::json(&found.skills.iter().map(describe).collect::<Vec<_>>());
    } else if found.skills.is_empty() {
        terminal::say(
            "No skills were found. A skill is a folder with a SKILL.md, usually in .claude/skills.",
        );
    } else {
        for Found { manifest, path } in &found.skills {
            manifest
                .warnings()
                .iter()
                .for_each(|warning| terminal::warn(format_args!("{}: {warning}", path.display())));
        }
        let row = |Found { manifest, path }: &Found| {
            [
                manifest.name().to_owned(),
                path.display().to_string(),
                manifest.description().to_owned(),
            ]
        };
        terminal::table(["name", "path", "description"], found.skills.iter().map(row));
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn report_skipped(Skipped { path, error }: &Skipped) {
    terminal::warn(format_args!("skipped {}: {error}", path.display()));
}
