//! What a folder, a zip and an upload have in common: a list of entries that can be read.

use super::path::RelativePath;
use crate::{Diagnostic, Error};

/// Everything in a source, before the skill's root is known and before anything is read.
pub(super) struct Listing<H> {
    /// How messages refer to the source as a whole.
    pub(super) label: String,
    /// The name of the folder that the paths are relative to, if it has one.
    pub(super) folder_name: Option<String>,
    pub(super) entries: Vec<Entry<H>>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl<H> Listing<H> {
    pub(super) fn new(label: &str) -> Self {
        let label = label.to_owned();
        Self { label, folder_name: None, entries: Vec::new(), diagnostics: Vec::new() }
    }

    /// Adds an entry under its raw name, unless it is clutter.
    pub(super) fn add(
        &mut self,
        name: &str,
        kind: Kind,
        size: u64,
        handle: H,
    ) -> Result<(), Error> {
        if let Some(path) = RelativePath::parse(name)? {
            self.entries.push(Entry { path, kind, size, handle });
        }
        Ok(())
    }
}

pub(super) struct Entry<H> {
    pub(super) path: RelativePath,
    pub(super) kind: Kind,
    /// The size that the source claims. It allows an early refusal, and is never relied on.
    pub(super) size: u64,
    /// What the source needs to read the entry.
    pub(super) handle: H,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Kind {
    File,
    Executable,
    /// A symbolic link, whose contents are its target.
    Link,
}

impl Kind {
    pub(super) fn of_file_mode(mode: u32) -> Self {
        if mode & 0o111 == 0 { Self::File } else { Self::Executable }
    }
}
