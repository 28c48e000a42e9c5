//! `bottega list`

use std::path::PathBuf;
use std::process::ExitCode;

use bottega_skill::Code;
use clap::Args;
use serde_json::json;

use crate::cli::Format;
use crate::failure::Failure;
use crate::inventory::{Inventory, Placed, Scope, report_skipped};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search [default: your own, the project's and your plugins'
    /// skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn list(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let Inventory { skills, skipped } = Inventory::of(&arguments.paths)?;
    skipped.iter().for_each(report_skipped);
    if arguments.format == Format::Json {
        let describe = |Placed { name, manifest, path, scope, shadowed_by }: &Placed| {
            json!({
                "name": name,
                "description": manifest.description(),
                "path": path.to_string_lossy(),
                "warnings": manifest.warnings(),
                "scope": scope,
                "shadowed_by": shadowed_by.as_ref().map(|path| path.to_string_lossy()),
            })
        };
        terminal::json(&skills.iter().map(describe).collect::<Vec<_>>());
    } else if skills.is_empty() {
        terminal::say(
            "No skills were found. A skill is a folder with a SKILL.md, usually in .claude/skills.",
        );
    } else {
        for Placed { manifest, path, scope, .. } in &skills {
            // The table shows which skill hides which.
            for warning in manifest
                .warnings()
                .iter()
                .filter(|warning| *scope == Scope::Path || warning.code != Code::NameTaken)
            {
                terminal::warn(format_args!("{}: {warning}", path.display()));
            }
        }
        let row = |Placed { name, manifest, path, scope, shadowed_by }: &Placed| {
            let about = shadowed_by.as_ref().map_or(manifest.description().to_owned(), |first| {
                format!("(shadowed by {})", terminal::path(first))
            });
            [name.clone(), format!("{scope:?}").to_lowercase(), terminal::path(path), about]
        };
        terminal::table(["name", "scope", "path", "description"], skills.iter().map(row));
    }
    Ok(ExitCode::SUCCESS)
}
