//! `bottega pack`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bottega_skill::lint::{Severity, Target};
use bottega_skill::{Bundle, FolderRules, Policy, is_plain_name};
use clap::Args;
use serde_json::json;

use super::check::Checked;
use crate::failure::Failure;
use crate::inventory::Inventory;
use crate::{save, terminal};

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The zip, or the folder for the zips or the plugin [default: NAME.zip, or NAME-plugin]
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Make a Claude Code plugin of this name, with its marketplace file
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// Who the marketplace says maintains it [default: the plugin's name]
    #[arg(long, requires = "plugin")]
    owner: Option<String>,
}

pub(crate) fn pack(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let target = if arguments.plugin.is_some() { Target::ClaudeCode } else { Target::ClaudeAi };
    let plugin_folder = arguments
        .plugin
        .as_ref()
        .map(|name| arguments.out.clone().unwrap_or_else(|| format!("{name}-plugin").into()));
    let earlier_output = plugin_folder.as_ref().and_then(|folder| folder.canonicalize().ok());
    let inventory = Inventory::of(&arguments.paths)?;
    let mut bundles = Vec::new();
    let mut names = HashSet::new();
    for path in inventory.paths()? {
        if earlier_output
            .as_ref()
            .is_some_and(|output| path.canonicalize().is_ok_and(|path| path.starts_with(output)))
        {
            continue;
        }
        let bundle = bundle(path);
        let mut remarks: Vec<_> =
            Checked::new(path, bundle.as_ref(), target, None).remarks().collect();
        remarks.retain(|remark| remark.severity == Severity::Error || remark.rule == "left-out");
        for remark in &remarks {
            terminal::say(remark.in_full());
        }
        match bundle
            .ok()
            .filter(|_| remarks.iter().all(|remark| remark.severity == Severity::Warning))
        {
            Some(bundle) if names.insert(bundle.name().to_owned()) => bundles.push(bundle),
            Some(bundle) => {
                return Err(Failure::at(
                    path,
                    format_args!("another skill is named `{}` too", bundle.name()),
                ));
            }
            None => {
                let surface = if target == Target::ClaudeAi { "claude.ai" } else { "Claude Code" };
                return Err(Failure::at(
                    path,
                    format_args!("{surface} would not take this, so nothing was packed"),
                )
                .hint("`bottega check --fix` mends what it can"));
            }
        }
    }
    match arguments.plugin.as_deref().zip(plugin_folder) {
        Some((name, folder)) => {
            write_plugin(&bundles, name, arguments.owner.as_deref().unwrap_or(name), &folder)?;
        }
        None => write_zips(&bundles, arguments.out.as_deref())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Packing from within a skill leaves its zip there, which the next one must not contain.
fn bundle(path: &Path) -> Result<Bundle, bottega_skill::Error> {
    let bundle = Bundle::from_path(path, Policy::Lenient)?;
    let own_zip = format!("{}.zip", bundle.manifest().mount_name());
    if bundle.file(&own_zip).is_none() || !path.is_dir() {
        return Ok(bundle);
    }
    let leaves_out = |name: &str, _| (name == own_zip).then_some("it is an earlier pack");
    Bundle::from_folder_with(
        path,
        FolderRules { boundary: None, leaves_out: Some(&leaves_out) },
        Policy::Lenient,
    )
}

fn write_zips(bundles: &[Bundle], out: Option<&Path>) -> Result<(), Failure> {
    let file = out.filter(|out| !out.is_dir() && out.extension().is_some());
    if file.is_some() && bundles.len() > 1 {
        return Err(Failure::input(format_args!(
            "a zip holds one skill, and there are {}",
            bundles.len()
        ))
        .hint("give --out a folder"));
    }
    for bundle in bundles {
        let path = file.map_or_else(
            || out.unwrap_or("".as_ref()).join(format!("{}.zip", bundle.manifest().mount_name())),
            Path::to_owned,
        );
        save::bytes(&path, &bundle.to_zip()?)?;
        terminal::data(path.display());
    }
    Ok(())
}

fn write_plugin(bundles: &[Bundle], name: &str, owner: &str, folder: &Path) -> Result<(), Failure> {
    if !is_plain_name(name) {
        return Err(Failure::input(
            "a plugin's name has only lowercase letters, digits and hyphens, 64 at most",
        ));
    } else if save::is_occupied(folder) {
        return Err(Failure::at(folder, "this is a file, or a folder that is not empty")
            .hint("remove it, or choose another with --out"));
    }
    for bundle in bundles {
        bundle
            .unpack(&folder.join("skills").join(bundle.manifest().mount_name()))
            .map_err(|error| Failure::at(folder, error))?;
    }
    let description = match bundles {
        [only] => only.description().to_owned(),
        _ => format!(
            "The skills {}",
            bundles.iter().map(Bundle::name).collect::<Vec<_>>().join(", ")
        ),
    };
    save::json(
        &folder.join(".claude-plugin/plugin.json"),
        &json!({"name": name, "description": description, "author": {"name": owner}}),
    )?;
    let plugins = [json!({"name": name, "source": "./", "description": description})];
    save::json(
        &folder.join(MARKETPLACE),
        &json!({"name": name, "owner": {"name": owner}, "plugins": plugins}),
    )?;
    terminal::data(folder.display());
    terminal::step(
        "Next",
        format_args!(
            "in Claude Code, run `/plugin marketplace add {}` and `/plugin install {name}@{name}`",
            Path::new(".").join(folder).display()
        ),
    );
    Ok(())
}
