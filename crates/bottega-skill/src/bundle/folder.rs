//! A local folder as the source of a bundle.

use std::collections::VecDeque;
use std::fs::{self, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::assemble::assemble;
use super::links::{leads_nowhere, leads_outside};
use super::path::{invalid, is_clutter};
use super::source::{Kind, Listing};
use crate::limits::{MAX_ENTRIES, too_many_files};
use crate::manifest::is_manifest_name;
use crate::{Bundle, Code, Diagnostic, Error, MAX_FILES, Policy, disk};

enum Handle {
    File(PathBuf),
    Link { target: String },
}

/// What a caller adds to the usual rules for bundling a folder.
#[derive(Clone, Copy, Default)]
pub struct FolderRules<'a> {
    /// A canonical path beyond which nothing is read, not even a linked `SKILL.md`.
    pub boundary: Option<&'a Path>,
    /// Gives the reason to leave out an entry of this name and type, if there is one.
    pub leaves_out: Option<&'a Exclusion<'a>>,
}

type Exclusion<'a> = dyn Fn(&str, FileType) -> Option<&'static str> + 'a;

pub(super) fn load(folder: &Path, rules: FolderRules, policy: Policy) -> Result<Bundle, Error> {
    let real = folder.canonicalize().map_err(|cause| Error::unreadable(folder, &cause))?;
    let mut walk =
        Walk { listing: Listing::new(&folder.to_string_lossy()), real, boundary: rules.boundary };
    walk.listing.folder_name = disk::folder_name(folder);

    let mut room = MAX_ENTRIES;
    let mut is_root = false;
    let mut pending = VecDeque::from([String::new()]);
    while let Some(prefix) = pending.pop_front() {
        let entries = disk::list(&folder.join(&prefix), room)?
            .ok_or_else(|| too_many_files(&walk.listing.label))?;
        room -= entries.len();
        for (name, file_type) in entries {
            let Some(name) = name.to_str() else {
                return Err(invalid(
                    &format!("{prefix}{}", name.display()),
                    "is not UTF-8",
                    "Rename it",
                ));
            };
            let relative = format!("{prefix}{name}");
            if is_clutter(name) {
                continue;
            }
            let path = folder.join(&relative);
            let reason = reason_to_leave_out(name, file_type, &path);
            if let Some(reason) = reason.or_else(|| rules.leaves_out?(name, file_type)) {
                let message = format!("left out: {reason}");
                let remedy = "If the skill needs it, make it a regular file under another name";
                let warning = Diagnostic::new(Code::LeftOut, &relative, message, remedy);
                walk.listing.diagnostics.push(warning);
            } else if file_type.is_dir() {
                pending.push_back(relative + "/");
            } else if file_type.is_symlink() {
                walk.add_link(&relative, &path)?;
            } else {
                is_root |= is_manifest_name(&relative);
                walk.add_file(&relative, &path)?;
            }
            // With the manifest at the top every file counts, so the walk can stop early.
            if is_root && walk.listing.entries.len() > MAX_FILES {
                return Err(too_many_files(&walk.listing.label));
            }
        }
    }

    assemble(walk.listing, policy, |entry, limit| match entry.handle {
        Handle::File(path) => disk::read(&path, limit),
        Handle::Link { target } => {
            Ok(Some(target.into_bytes()).filter(|bytes| bytes.len() <= limit))
        }
    })
}

struct Walk<'a> {
    listing: Listing<Handle>,
    /// The folder being walked, with every link in its own path resolved.
    real: PathBuf,
    /// The folder beyond which nothing is read or named, with every link in its path resolved.
    boundary: Option<&'a Path>,
}

impl Walk<'_> {
    fn add_file(&mut self, relative: &str, path: &Path) -> Result<(), Error> {
        let metadata = fs::metadata(path).map_err(|cause| Error::unreadable(path, &cause))?;
        let kind = Kind::of_file_mode(mode(&metadata));
        self.listing.add(relative, kind, metadata.len(), Handle::File(path.to_owned()))
    }

    fn add_link(&mut self, relative: &str, path: &Path) -> Result<(), Error> {
        let target =
            self.target_of(relative, path).map_err(|cause| Error::unreadable(path, &cause))?;
        // Within a boundary, whether something exists beyond it is not told.
        if is_manifest_name(relative) && self.boundary.is_none() && !path.exists() {
            leads_nowhere(relative)?;
        }
        // Dotfile managers link the manifest alone into place, and discovery follows such a link.
        if is_manifest_name(relative)
            && target.is_absolute()
            && self.may_reach(&target)
            && target.is_file()
        {
            let fault = leads_outside(relative, &target.to_string_lossy());
            self.listing.diagnostics.push(Diagnostic { code: Code::ManifestLinksOutside, ..fault });
            return self.add_file(relative, path);
        }
        let target = target.to_string_lossy().into_owned();
        self.listing.add(relative, Kind::Link, 0, Handle::Link { target })
    }

    fn may_reach(&self, path: &Path) -> bool {
        self.boundary
            .is_none_or(|boundary| path.canonicalize().is_ok_and(|real| real.starts_with(boundary)))
    }

    /// Where a link ends: relative to the link if that is within the walk, else absolute.
    fn target_of(&self, relative: &str, path: &Path) -> io::Result<PathBuf> {
        let Some(end) = path.canonicalize().ok().filter(|end| self.may_reach(end)) else {
            return path.read_link();
        };
        let parent = self.real.join(super::path::split(relative).0);
        let climb = parent.ancestors().take_while(|ancestor| ancestor.starts_with(&self.real));
        let within = climb.enumerate().find_map(|(levels, ancestor)| {
            Some(Path::new(&"../".repeat(levels)).join(end.strip_prefix(ancestor).ok()?))
        });
        Ok(within.unwrap_or(end))
    }
}

fn reason_to_leave_out(name: &str, file_type: FileType, path: &Path) -> Option<&'static str> {
    let may_be_folder = file_type.is_dir() || file_type.is_symlink();
    if name.starts_with(".env") {
        Some("`.env` files often hold secrets")
    } else if name == "node_modules" {
        Some("installed packages are not part of a skill")
    } else if may_be_folder && (matches!(name, ".venv" | "venv") || is_environment(path)) {
        Some("a virtual environment is not part of a skill")
    } else if !may_be_folder && !file_type.is_file() {
        Some("it is not a regular file")
    } else {
        None
    }
}

fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|marker| folder.join(marker).exists())
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata)
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> u32 {
    0
}
