//! Which skills a run offers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Discovery, Found, Policy, Skipped, discover};

use crate::commands::list::report_skipped;
use crate::failure::Failure;
use crate::{built_in, folders, terminal};

/// The skills that are named, each by a path or by its name; or without any, all that can be found.
pub(super) fn gather(named: &[PathBuf]) -> Result<Vec<Bundle>, Failure> {
    let mut bundles = Vec::new();
    if named.is_empty() {
        bundles = installed()?;
    }
    for skill in named {
        // A folder of the project's that only shares a skill's name does not hide the skill.
        let is_name =
            skill.components().count() == 1 && !skill.starts_with(".") && !skill.starts_with("..");
        match discover(std::slice::from_ref(skill)) {
            found
                if is_name
                    && (!skill.exists() || found.skills.len() + found.skipped.len() == 0) =>
            {
                bundles.push(by_name(skill)?);
            }
            found => bundles.extend(at_path(skill, found)?),
        }
    }
    let mut seen = HashSet::new();
    bundles.retain(|bundle| seen.insert(bundle.digest()));
    Ok(bundles)
}

/// Of skills that share a name, the first stands: the user's, the project's, the built-in one.
fn installed() -> Result<Vec<Bundle>, Failure> {
    let Discovery { mut skills, skipped } = discover(&folders::skill_roots()?);
    skipped.iter().for_each(report_skipped);
    let mut names = HashSet::new();
    skills.retain(|Found { manifest, path }| {
        let is_first = names.insert(manifest.name().to_owned());
        if !is_first {
            terminal::warn(format_args!(
                "skipped {}: an earlier skill is named `{}` too",
                path.display(),
                manifest.name()
            ));
        }
        is_first
    });
    let mut bundles = bundle_each(skills);
    bundles.extend(built_in::skills()?.into_iter().filter(|bundle| !names.contains(bundle.name())));
    Ok(bundles)
}

fn at_path(path: &Path, Discovery { skills, skipped }: Discovery) -> Result<Vec<Bundle>, Failure> {
    match (&skills[..], &skipped[..]) {
        ([], []) => {
            Err(Failure::at(path, "there is no skill here")
                .hint("a skill is a folder with a SKILL.md"))
        }
        ([], [Skipped { path, error }, ..]) => Err(Failure::at(path, error)),
        ([only], []) => {
            Ok(vec![bundle(&only.path).map_err(|error| Failure::at(&only.path, error))?])
        }
        _ => {
            skipped.iter().for_each(report_skipped);
            Ok(bundle_each(skills))
        }
    }
}

fn by_name(name: &Path) -> Result<Bundle, Failure> {
    let Discovery { skills, skipped } = discover(&folders::skill_roots()?);
    let is_named = |path: &Path| path.file_name() == Some(name.as_os_str());
    let by_manifest = skills.iter().find(|found| name == found.manifest.name());
    if let Some(Found { path, .. }) =
        by_manifest.or(skills.iter().find(|found| is_named(&found.path)))
    {
        return bundle(path).map_err(|error| Failure::at(path, error));
    } else if let Some(Skipped { path, error }) =
        skipped.iter().find(|skipped| is_named(&skipped.path))
    {
        return Err(Failure::at(path, error));
    }
    built_in::skills()?.into_iter().find(|bundle| name == bundle.name()).ok_or_else(|| {
        Failure::input(format_args!("`{}` is neither a path nor a skill's name", name.display()))
            .hint("`bottega list` shows the skills that can be found")
    })
}

/// One broken skill among several is reported, and hides no other.
fn bundle_each(skills: Vec<Found>) -> Vec<Bundle> {
    let bundles = skills
        .into_iter()
        .map(|Found { path, .. }| bundle(&path).map_err(|error| Skipped { path, error }));
    bundles.filter_map(|bundle| bundle.inspect_err(report_skipped).ok()).collect()
}

fn bundle(path: &Path) -> Result<Bundle, bottega_skill::Error> {
    let bundle = Bundle::from_path(path, Policy::Lenient)?;
    for warning in bundle.warnings() {
        terminal::warn(format_args!("{}: {warning}", path.display()));
    }
    Ok(bundle)
}
