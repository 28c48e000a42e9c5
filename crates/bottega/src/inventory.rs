//! The skills at hand: those under some paths, or all that Claude Code and other agents would find here.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Discovery, Found, Manifest, Policy, Skipped, default_roots, discover};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Failure;
use crate::{folders, save, terminal};

const MANAGED: &str = "/etc/claude-code/.claude/skills";

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    /// Under a path that the user named.
    Path,
    Enterprise,
    Personal,
    Project,
    Nested,
    Plugin,
}

pub(crate) struct Placed {
    /// Its own, after that of its plugin, or of its folder if it is nested and the name is taken.
    pub name: String,
    pub manifest: Manifest,
    pub path: PathBuf,
    pub scope: Scope,
    /// The skill of the same name that agents take in its place.
    pub shadowed_by: Option<PathBuf>,
}

pub(crate) struct Inventory {
    pub skills: Vec<Placed>,
    pub skipped: Vec<Skipped>,
}

/// A folder to search, and what qualifies the names in it.
struct Root {
    path: PathBuf,
    scope: Scope,
    qualifier: Option<String>,
}

impl Inventory {
    /// Without `paths`, the user's, the project's and the plugins' skills.
    pub(crate) fn of(paths: &[PathBuf]) -> Result<Self, Failure> {
        if let Some(missing) = paths.iter().find(|path| path.symlink_metadata().is_err()) {
            return Err(Failure::at(missing, "there is no such file or folder"));
        }
        let roots = if paths.is_empty() { usual_roots()? } else { Vec::new() };
        let searched: Vec<_> = roots.iter().map(|root| &root.path).chain(paths).cloned().collect();
        let Discovery { skills, skipped } = discover(&searched);
        let mut first_paths = HashMap::new();
        let place = |Found { manifest, path }| {
            let root = roots.iter().find(|root| path.starts_with(&root.path));
            let (scope, mut name) =
                (root.map_or(Scope::Path, |root| root.scope), manifest.name().to_owned());
            if let Some(qualifier) = root
                .and_then(|root| root.qualifier.as_ref())
                .filter(|_| scope == Scope::Plugin || first_paths.contains_key(&name))
            {
                name = format!("{qualifier}:{name}");
            }
            let first = first_paths.entry(name.clone()).or_insert_with(|| path.clone());
            let shadowed_by = (scope != Scope::Path && *first != path).then(|| first.clone());
            Placed { name, manifest, path, scope, shadowed_by }
        };
        Ok(Self { skills: skills.into_iter().map(place).collect(), skipped })
    }

    /// Those that an agent would use. Each that is left out is reported, unless it is a mere copy.
    pub(crate) fn into_usable(self) -> Vec<Placed> {
        self.skipped.iter().for_each(report_skipped);
        let (usable, shadowed): (Vec<_>, Vec<_>) =
            self.skills.into_iter().partition(|skill| skill.shadowed_by.is_none());
        let texts: HashMap<_, _> =
            usable.iter().map(|skill| (&skill.name, skill.manifest.frontmatter().text())).collect();
        for Placed { name, path, shadowed_by, .. } in shadowed
            .iter()
            .filter(|skill| texts.get(&skill.name) != Some(&skill.manifest.frontmatter().text()))
        {
            terminal::warn(format_args!(
                "skipped {}: `{name}` is taken by {}",
                path.display(),
                shadowed_by.as_ref().unwrap_or(path).display()
            ));
        }
        usable
    }

    /// Every skill's path, whether or not it loads.
    pub(crate) fn paths(&self) -> Result<Vec<&Path>, Failure> {
        let mut paths: Vec<_> = self
            .skills
            .iter()
            .map(|skill| &*skill.path)
            .chain(self.skipped.iter().map(|skipped| &*skipped.path))
            .collect();
        paths.sort();
        if paths.is_empty() { Err(no_skills()) } else { Ok(paths) }
    }
}

impl Placed {
    pub(crate) fn bundle(&self) -> Result<Bundle, Failure> {
        Bundle::from_path(&self.path, Policy::Lenient)
            .map_err(|error| Failure::at(&self.path, error))
    }
}

pub(crate) fn no_skills() -> Failure {
    Failure::input("no skills were found")
        .hint("a skill is a folder with a SKILL.md; `bottega new NAME` starts one")
}

pub(crate) fn report_skipped(Skipped { path, error }: &Skipped) {
    terminal::warn(format_args!("skipped {}: {error}", path.display()));
}

fn usual_roots() -> Result<Vec<Root>, Failure> {
    let (here, claude) = (std::env::current_dir()?, folders::claude()?);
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
