//! Which file of a folder is the manifest.

use crate::{Code, Diagnostic, Error};

/// The name under which a skill's manifest is stored.
pub const MANIFEST_FILE: &str = "SKILL.md";

pub(crate) fn is_manifest_name(name: &str) -> bool {
    name.eq_ignore_ascii_case(MANIFEST_FILE)
}

/// Picks the manifest from one folder's file names: the exact spelling, or else the only other.
pub(crate) fn choose_manifest<'a>(
    names: impl Iterator<Item = &'a str>,
) -> Result<Option<&'a str>, Error> {
    let spellings: Vec<_> = names.filter(|name| is_manifest_name(name)).collect();
    if spellings.contains(&MANIFEST_FILE) {
        return Ok(Some(MANIFEST_FILE));
    }
    let Some(&first) = spellings.first() else { return Ok(None) };
    match spellings.iter().find(|&&other| other != first) {
        None => Ok(Some(first)),
        Some(other) => Err(Error::new(
            Code::PathConflict,
            first,
            format!("both this file and `{other}` could be the manifest"),
            "Rename the right one to `SKILL.md`",
        )),
    }
}

pub(crate) fn spelling_warning(name: &str) -> Option<Diagnostic> {
    (name != MANIFEST_FILE).then(|| {
        let message = "this was read as `SKILL.md`, but some agents need that exact spelling";
        Diagnostic::new(Code::ManifestSpelling, name, message, "Rename it to `SKILL.md`")
    })
}
