//! Host folders that sandboxes write to.
//!
//! Everything in such a folder is hostile and may change at any moment. So each step goes from an
//! open folder to one name in it, and never through a link.

mod entry;
mod layers;
mod pack;
pub(crate) mod tree;

use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::AtFlags;
use nix::unistd::{Gid, Uid, UnlinkatFlags, fchownat, unlinkat};
use serde::{Deserialize, Serialize};

pub use self::layers::Layers;
use self::tree::{Step, Walk};
use crate::FileEntry;
use crate::error::Context;

/// The user and group that sandboxes run as when the host is root.
///
/// Not `nobody`, whose other processes could then enter the sandboxes, and low enough to exist in
/// a rootless container. Distributions assign nothing in this range.
const SANDBOX_ID: u32 = 65_100;

/// The identity to give files and processes, if it is not our own.
pub(crate) fn sandbox_owner() -> Option<u32> {
    Uid::effective().is_root().then_some(SANDBOX_ID)
}

/// What tells one file from another, whatever its path.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity(u64, u64);

impl From<&std::fs::Metadata> for Identity {
    fn from(metadata: &std::fs::Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

/// A host folder that sandboxes write to, and the safe way to touch it from the host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SharedFolder {
    /// The outermost shared folder, whose own name no sandbox can change.
    root: PathBuf,
    path: PathBuf,
}

impl SharedFolder {
    /// Creates the folder or reopens it. For one inside another, use [`Self::subfolder`].
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let root = DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
            .and_then(|()| path.canonicalize())
            .context(format_args!("create {}", path.display()))?;
        let folder = Self { path: root.clone(), root };
        entry::hand_over(&folder.restore()?)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates or reopens a folder inside this one, moving aside whatever else has its name.
    pub fn subfolder(&self, name: &str) -> io::Result<Self> {
        let mut folder = self.clone();
        folder.path.extend(names(name)?);
        folder.restore()?;
        Ok(folder)
    }

    /// Creates or replaces a file, with its parents.
    pub fn put(&self, relative: &str, from: &mut dyn Read) -> io::Result<()> {
        let (parent, name) = self.parent_of(relative, entry::make_folder)?;
        // Unlinked first, so that nothing is written through a link of either kind.
        match unlinkat(&parent, name, UnlinkatFlags::NoRemoveDir) {
            Ok(()) | Err(Errno::ENOENT) => {}
            Err(error) => return Err(error.into()),
        }
        io::copy(from, &mut entry::create_file(&parent, name)?).map(drop)
    }

    /// Every regular file, sorted by path, but for those whose path is not UTF-8 or too long to
    /// open.
    pub fn files(&self) -> io::Result<Vec<FileEntry>> {
        let mut files = Vec::new();
        Walk::reading().run(self.restore()?, |found| {
            if found.is_file()
                && let Some(path) = found.path()
            {
                files.push(FileEntry { path, size: found.size(), modified: found.modified() });
            }
            Ok(Step::Enter)
        })?;
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }

    /// Opens a regular file for reading.
    pub fn open(&self, relative: &str) -> io::Result<File> {
        let (parent, name) = self.parent_of(relative, entry::open_folder)?;
        entry::open_file(&parent, name)
    }

    /// Hands a tree that the host wrote here, such as a git clone, over to sandboxes.
    pub fn adopt(&self) -> io::Result<()> {
        let Some(owner) = sandbox_owner() else { return Ok(()) };
        let user = Some(Uid::from_raw(owner));
        let group = Some(Gid::from_raw(owner));
        let folder = self.restore()?;
        entry::hand_over(&folder)?;
        Walk::reading().run(folder, |found| {
            fchownat(found.parent, found.name, user, group, AtFlags::AT_SYMLINK_NOFOLLOW)?;
            Ok(Step::Enter)
        })
    }

    /// Deletes the folder with all that it holds. One that is gone already is no error.
    pub fn remove(self) -> io::Result<()> {
        let folder = match self.restore() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            other => other?,
        };
        tree::empty(folder)?;
        match self.path.parent().zip(self.path.file_name()) {
            Some((parent, name)) if self.path != self.root => {
                let parent = Self { root: self.root.clone(), path: parent.to_owned() };
                Ok(unlinkat(parent.restore()?, name, UnlinkatFlags::RemoveDir)?)
            }
            _ => std::fs::remove_dir(&self.root),
        }
    }

    /// Opens the folder, first undoing whatever a command did to its name or mode.
    pub(crate) fn restore(&self) -> io::Result<File> {
        let root = entry::open_folder(nix::fcntl::AT_FDCWD, self.root.as_os_str())?;
        let mut inside = self.path.iter().skip(self.root.iter().count());
        inside.try_fold(root, |parent, name| entry::make_folder(&parent, name))
    }

    pub(crate) fn make_mount_point(&self, relative: &str, is_folder: bool) -> io::Result<()> {
        let (parent, name) = self.parent_of(relative, entry::make_folder)?;
        if is_folder {
            entry::make_folder(&parent, name).map(drop)
        } else {
            entry::make_file(&parent, name)
        }
    }

    fn parent_of<'a>(
        &self,
        relative: &'a str,
        step: impl Fn(File, &OsStr) -> io::Result<File>,
    ) -> io::Result<(File, &'a OsStr)> {
        let mut names = names(relative)?;
        let name = names.pop().unwrap_or_default();
        Ok((names.into_iter().try_fold(self.restore()?, step)?, name))
    }
}

/// Splits a path that must lead to something inside a folder.
fn names(relative: &str) -> io::Result<Vec<&OsStr>> {
    let names: Vec<_> = relative.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if names.is_empty() || relative.starts_with('/') || names.contains(&"..") {
        let message = format!("{relative:?} is not a path inside the folder");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    Ok(names.into_iter().map(OsStr::new).collect())
}
