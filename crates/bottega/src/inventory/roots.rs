//! Where Claude Code and other agents look for skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bottega_skill::default_roots;
use serde::Deserialize;
use serde_json::Value;

use super::Scope;
use crate::failure::Failure;
use crate::{folders, save};

const MANAGED: &str = "/etc/claude-code/.claude/skills";

/// A folder to search, and what qualifies the names in it.
pub(super) struct Root {
    pub path: PathBuf,
    pub scope: Scope,
    pub qualifier: Option<String>,
}

/// Those that exist, in order of precedence.
pub(super) fn usual_roots() -> Result<Vec<Root>, Failure> {
    let here = std::env::current_dir()?;
    let claude = folders::claude()?;
    let plain = |scope| move |path| Root { path, scope, qualifier: None };
    let mut roots = vec![plain(Scope::Enterprise)(MANAGED.into())];
    roots.extend(
        [claude.join("skills"), folders::home()?.join(".agents/skills")]
            .map(plain(Scope::Personal)),
    );
    roots.extend(default_roots(&here, None).into_iter().map(plain(Scope::Project)));
    roots.extend(nested_roots(&here));
    roots.extend(plugin_roots(&claude, &here));
    roots.retain(|root| root.path.symlink_metadata().is_ok());
    Ok(roots)
}

/// Only a repository is searched, since elsewhere the working folder may be a whole home.
fn nested_roots(here: &Path) -> Vec<Root> {
    if !here.ancestors().any(|folder| folder.join(".git").exists()) {
        return Vec::new();
    }
    let mut walk = ignore::WalkBuilder::new(here);
    walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules"
    });
    let roots = walk.build().flatten().skip(1).flat_map(|folder| {
        let qualifier =
            folder.path().strip_prefix(here).ok().map(|inner| inner.to_string_lossy().into_owned());
        [".claude/skills", ".agents/skills"].map(|skills| Root {
            path: folder.path().join(skills),
            scope: Scope::Nested,
            qualifier: qualifier.clone(),
        })
    });
    roots.collect()
}

/// Claude Code's `installed_plugins.json`, by `plugin@marketplace`.
#[derive(Deserialize)]
struct Plugins {
    plugins: BTreeMap<String, Value>,
}

fn plugin_roots(claude: &Path, here: &Path) -> Vec<Root> {
    fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
        save::read_json(path).unwrap_or_else(|failure| {
            failure.warn();
            None
        })
    }
    let Some(Plugins { plugins }) = read(&claude.join("plugins/installed_plugins.json")) else {
        return Vec::new();
    };
    let files = [".claude/settings.local.json", ".claude/settings.json"]
        .map(|name| folders::nearest(name).ok().flatten());
    let settings: Vec<Value> = files
        .into_iter()
        .flatten()
        .chain([claude.join("settings.json")])
        .filter_map(|path| read(&path))
        .collect();
    let mut roots = Vec::new();
    for (key, installs) in &plugins {
        let is_enabled =
            settings.iter().find_map(|settings| settings["enabledPlugins"][key].as_bool())
                != Some(false);
        let mut installs =
            installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice).iter();
        let install = installs.find(|install| {
            is_enabled
                && install["projectPath"].as_str().is_none_or(|project| here.starts_with(project))
        });
        if let Some(folder) =
            install.and_then(|install| install["installPath"].as_str()).map(Path::new)
        {
            let path = if folder.join("SKILL.md").exists() {
                folder.to_owned()
            } else {
                folder.join("skills")
            };
            roots.push(Root {
                path,
                scope: Scope::Plugin,
                qualifier: key.split('@').next().map(str::to_owned),
            });
        }
    }
    roots
}
