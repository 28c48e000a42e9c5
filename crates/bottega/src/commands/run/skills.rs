//! Which skills a run has.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Skipped};

use crate::failure::Failure;
use crate::gate::Gate;
use crate::inventory::{Inventory, Placed};
use crate::{built_in, terminal};

/// A skill, under the name that `/name` calls it by.
pub(crate) type Named = (String, Bundle);

/// The skills that are named, each by a path or by its name; or without any, all that can be found.
pub(crate) async fn gather(named: &[PathBuf], gate: &mut Gate) -> Result<Vec<Named>, Failure> {
    let mut skills = Vec::new();
    if named.is_empty() {
        skills = admit_each(Inventory::of(&[])?.into_usable(), gate).await;
        let names: HashSet<_> = skills.iter().map(|(name, _)| name.clone()).collect();
        skills.extend(
            built_in::skills()?.into_iter().map(own_name).filter(|(name, _)| !names.contains(name)),
        );
    }
    for path in named {
        // A folder of the project's that only shares a skill's name does not hide the skill.
        let is_name =
            path.components().count() == 1 && !path.starts_with(".") && !path.starts_with("..");
        match Inventory::of(std::slice::from_ref(path)) {
            found if is_name && !found.as_ref().is_ok_and(|found| found.paths().is_ok()) => {
                skills.push(by_name(path, gate).await?);
            }
            found => skills.extend(at_path(path, found?, gate).await?),
        }
    }
    let mut seen = HashSet::new();
    skills.retain(|(_, bundle)| seen.insert(bundle.digest()));
    Ok(skills)
}

fn own_name(bundle: Bundle) -> Named {
    (bundle.name().to_owned(), bundle)
}

async fn at_path(path: &Path, found: Inventory, gate: &mut Gate) -> Result<Vec<Named>, Failure> {
    match (&found.skills[..], &found.skipped[..]) {
        ([], []) => {
            Err(Failure::at(path, "there is no skill here")
                .hint("a skill is a folder with a SKILL.md"))
        }
        ([], [Skipped { path, error }, ..]) => Err(Failure::at(path, error)),
        ([only], []) => Ok(vec![admit(only, gate).await?]),
        _ => Ok(admit_each(found.into_usable(), gate).await),
    }
}

async fn by_name(name: &Path, gate: &mut Gate) -> Result<Named, Failure> {
    let Inventory { skills, skipped } = Inventory::of(&[])?;
    let is_named = |path: &Path| path.file_name() == Some(name.as_os_str());
    if let Some(skill) = skills
        .iter()
        .find(|skill| *name == skill.name)
        .or(skills.iter().find(|skill| is_named(&skill.path)))
    {
        return admit(skill, gate).await;
    } else if let Some(Skipped { path, error }) =
        skipped.iter().find(|skipped| is_named(&skipped.path))
    {
        return Err(Failure::at(path, error));
    }
    built_in::skills()?.into_iter().find(|bundle| name == bundle.name()).map(own_name).ok_or_else(
        || {
            Failure::input(format_args!(
                "`{}` is neither a path nor a skill's name",
                name.display()
            ))
            .hint("`bottega list` shows the skills that can be found")
        },
    )
}

/// One skill among several that is broken or refused is reported, and hides no other.
pub(crate) async fn admit_each(skills: Vec<Placed>, gate: &mut Gate) -> Vec<Named> {
    let mut admitted = Vec::new();
    for skill in &skills {
        admitted
            .extend(admit(skill, gate).await.map_err(|failure| failure.about("skipped").warn()));
    }
    admitted
}

async fn admit(skill: &Placed, gate: &mut Gate) -> Result<Named, Failure> {
    let bundle = skill.bundle()?;
    for warning in bundle.warnings() {
        terminal::warn(format_args!("{}: {warning}", skill.path.display()));
    }
    gate.admit(&bundle, None).await?;
    Ok((skill.name.clone(), bundle))
}

/// The place of the skill that a prompt of the form `/name arguments` calls, and the arguments.
pub(super) fn called<'a>(
    prompt: &'a str,
    skills: &[Named],
) -> Result<Option<(usize, &'a str)>, Failure> {
    let Some(call) = prompt.trim().strip_prefix('/') else { return Ok(None) };
    let (name, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
    let by_folder = || skills.iter().position(|(_, bundle)| bundle.folder_name() == Some(name));
    match skills.iter().position(|(known, _)| known == name).or_else(by_folder) {
        Some(place) if skills[place].1.manifest().is_for_user() => {
            Ok(Some((place, arguments.trim())))
        }
        Some(_) => Err(Failure::input(format_args!(
            "`{name}` has `user-invocable: false`, so only a model can choose it"
        ))),
        // A task may well begin with a path.
        None if name.contains(['/', '.']) || Path::new("/").join(name).exists() => Ok(None),
        None => Err(Failure::input(format_args!("there is no skill `{name}`"))
            .hint("`bottega list` shows the skills that can be found")),
    }
}
