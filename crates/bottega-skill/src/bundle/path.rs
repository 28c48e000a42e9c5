//! Paths inside a bundle.

use crate::limits::{MAX_COMPONENT_BYTES, MAX_PATH_BYTES};
use crate::{Code, Error};

/// A relative path with `/` separators that cannot lead out of the folder it is joined to.
pub(super) struct RelativePath(String);

impl RelativePath {
    /// Normalizes a name from any source. Gives `None` for clutter, and for `.` itself.
    pub(super) fn parse(name: &str) -> Result<Option<Self>, Error> {
        if is_absolute(name) {
            return Err(invalid(name, "is absolute", "Use paths relative to the skill's folder"));
        }
        if components(name).any(|component| component == "..") {
            return Err(invalid(name, "contains `..`", "Move the file into the skill's folder"));
        }
        if components(name).any(is_clutter) {
            return Ok(None);
        }
        let mut path = String::with_capacity(name.len());
        for component in components(name) {
            path.extend([if path.is_empty() { "" } else { "/" }, component]);
        }
        Ok((!path.is_empty()).then_some(Self(path)))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// The folder, with its final `/` unless it is empty, and the file's name.
    pub(super) fn split(&self) -> (&str, &str) {
        split(&self.0)
    }
}

pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Refuses a path, relative to the skill's root, that could not be written back to a disk.
pub(super) fn check_storable(path: &str) -> Result<(), Error> {
    if is_absolute(path) {
        return Err(invalid(path, "starts with a drive letter", "Rename the file"));
    }
    if path.contains(char::is_control) {
        return Err(invalid(path, "contains a control character", "Rename the file"));
    }
    if path.len() > MAX_PATH_BYTES || components(path).any(|name| name.len() > MAX_COMPONENT_BYTES)
    {
        let fault = format!(
            "is too long: the limits are {MAX_PATH_BYTES} bytes, and {MAX_COMPONENT_BYTES} a name"
        );
        return Err(invalid(path, &fault, "Shorten it"));
    }
    Ok(())
}

/// Where a link leads, worked out from the text alone. `None` is outside the skill.
pub(super) fn link_destination(link: &str, target: &str) -> Option<String> {
    if is_absolute(target) {
        return None;
    }
    let mut destination: Vec<_> = components(split(link).0).collect();
    for component in components(target) {
        match component {
            ".." => _ = destination.pop()?,
            _ => destination.push(component),
        }
    }
    Some(destination.join("/"))
}

/// What operating systems and tools leave in a folder, and is never part of a skill.
pub fn is_clutter(name: &str) -> bool {
    name.starts_with("._")
        || name.eq_ignore_ascii_case("Thumbs.db")
        || matches!(name, "__MACOSX" | ".DS_Store" | "Icon\r" | ".git" | "__pycache__")
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|component| !matches!(*component, "" | "."))
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', ..])
}

pub(super) fn invalid(path: &str, fault: &str, remedy: &str) -> Error {
    Error::new(Code::PathInvalid, path, format!("the path {fault}"), remedy)
}
