//! The skills at hand: those under some paths, or all that Claude Code and other agents would find
//! here.

mod roots;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Discovery, Found, Manifest, Policy, Skipped, discover};
use serde::Serialize;

use crate::failure::Failure;
use crate::terminal;
use roots::usual_roots;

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
            let scope = root.map_or(Scope::Path, |root| root.scope);
            let mut name = manifest.name().to_owned();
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
