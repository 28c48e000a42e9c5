//! What a model is told of its sandbox and its skills.
//!
//! This is the first level of disclosure: names, descriptions and paths. The text depends on
//! nothing that changes between steps, so the provider's prompt cache keeps hitting.

mod catalog;
pub mod small;

use bottega_sandbox::PythonRuntime;
use bottega_skill::MANIFEST_FILE;
use bottega_skill::catalog::{escape, render};

pub use catalog::{Catalog, SEARCH_TOOL};

use crate::{Machine, MountedSkill, SkillFolder};

/// A skill's line in a catalog.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Listing {
    /// The path of its `SKILL.md` in the sandbox.
    pub location: String,
    pub name: String,
    pub description: String,
}

impl Listing {
    pub fn of(root: &str, skill: &MountedSkill) -> Self {
        Self {
            location: format!("{root}/{}/{MANIFEST_FILE}", skill.folder),
            name: skill.name.clone(),
            description: skill.description.clone(),
        }
    }

    /// The listings of `skills` mounted in `root`, in an order that does not depend on theirs.
    pub fn all<'a>(root: &str, skills: impl IntoIterator<Item = &'a MountedSkill>) -> Vec<Self> {
        let mut listings: Vec<_> = skills.into_iter().map(|skill| Self::of(root, skill)).collect();
        listings.sort_unstable();
        listings
    }

    /// The skill's folder in the sandbox.
    pub fn folder(&self) -> &str {
        self.location.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Whether a path or a command names the skill's folder, whole or from the working folder.
    pub fn is_named_in(&self, text: &str) -> bool {
        let folder = self.folder().strip_prefix("/workspace/").unwrap_or(self.folder());
        let continues = |character: char| character.is_alphanumeric() || "-_".contains(character);
        text.match_indices(folder)
            .any(|(start, _)| !text[start + folder.len()..].starts_with(continues))
    }
}

pub fn catalog<'a>(listings: impl IntoIterator<Item = &'a Listing>) -> String {
    render(listings.into_iter().map(Listing::entry))
}

/// A skill's text on one line, where it cannot pass for markup or for another entry of a list.
pub fn one_line(text: &str) -> String {
    escape(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into()
}

/// A path as it is, or as a JSON string if it has spaces or anything that could pass for markup.
pub fn quote_path(path: &str) -> String {
    if path.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character)) {
        return path.to_owned();
    }
    serde_json::Value::from(path).to_string().replace('<', "\\u003c")
}

pub fn upload_note(path: &str) -> String {
    format!("Attached file: {}", quote_path(path))
}

/// Reads skills' instructions for a [`Catalog`], from `folder`, which is mounted at `root`.
pub fn bodies(
    root: &'static str,
    folder: Option<SkillFolder>,
) -> impl Fn(&Listing) -> String + Send + Sync + 'static {
    move |skill| {
        let read = || {
            let bytes = std::fs::read(
                folder.as_ref()?.path().join(skill.location.strip_prefix(root)?.strip_prefix('/')?),
            )
            .ok()?;
            Some(bottega_skill::split_frontmatter(&bytes).ok()?.body().to_owned())
        };
        read().unwrap_or_default()
    }
}

/// How to use skills, for a model that reads files with the tool called `reader`.
pub fn about_skills(reader: &str) -> String {
    format!(
        "A skill is a folder of instructions, scripts and resources for one kind of task. When a \
         task matches a skill's description, first read its {MANIFEST_FILE} with {reader}, then \
         follow it. Paths in a skill are relative to its folder. Read a skill's other files only \
         when you need them, and run its scripts without reading their source."
    )
}

pub fn about_python(machine: &Machine) -> String {
    if machine.python.is_ready() {
        format!("Python has these packages: {}.", PythonRuntime::packages().join(", "))
    } else {
        "The Python runtime is not built yet, so count on Python's standard library only. If a \
         task needs more, tell the user that `bottega doctor --fix` builds it."
            .to_owned()
    }
}
