//! Walking a hostile tree of any depth, with bounded stack and descriptors.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::dir::Dir;
use nix::fcntl::OFlag;
use nix::sys::stat::{FileStat, Mode, SFlag, fchmod};
use nix::unistd::{UnlinkatFlags, unlinkat};

use super::{Identity, entry};

/// Folders above this depth stay open. Deeper ones are found again through `..`.
const OPEN_DEPTH: usize = 32;
const MAX_PATH_BYTES: usize = 4096;

/// What to do with a folder that was just visited.
pub(crate) enum Step {
    Enter,
    Skip,
}

pub(crate) struct Found<'a> {
    pub parent: &'a File,
    pub name: &'a OsStr,
    pub status: FileStat,
    above: &'a [Level],
}

impl Found<'_> {
    pub(crate) fn is_file(&self) -> bool {
        entry::kind(&self.status) == SFlag::S_IFREG
    }

    pub(crate) fn is_folder(&self) -> bool {
        entry::kind(&self.status) == SFlag::S_IFDIR
    }

    pub(super) fn is_link(&self) -> bool {
        entry::kind(&self.status) == SFlag::S_IFLNK
    }

    pub(super) fn mode(&self) -> u32 {
        entry::mode(&self.status)
    }

    // The widths and signs of these fields differ between systems.
    #[allow(clippy::unnecessary_cast, clippy::cast_sign_loss)]
    pub(crate) fn identity(&self) -> Identity {
        Identity(self.status.st_dev as u64, self.status.st_ino as u64)
    }

    pub(super) fn size(&self) -> u64 {
        self.status.st_size.try_into().unwrap_or(0)
    }

    pub(super) fn modified(&self) -> SystemTime {
        time_at(self.status.st_mtime, self.status.st_mtime_nsec)
    }

    /// When its contents, mode or name last changed.
    pub(super) fn changed(&self) -> SystemTime {
        time_at(self.status.st_ctime, self.status.st_ctime_nsec)
    }

    /// The path from the root, if it is UTF-8 and of a length that programs accept.
    pub(super) fn path(&self) -> Option<String> {
        self.raw_path()?.into_string().ok()
    }

    pub(super) fn raw_path(&self) -> Option<OsString> {
        let mut path = OsString::new();
        for name in self.above.iter().skip(1).map(|level| &*level.name).chain([self.name]) {
            if !path.is_empty() {
                path.push("/");
            }
            path.push(name);
            if path.len() >= MAX_PATH_BYTES {
                return None;
            }
        }
        Some(path)
    }
}

fn time_at(seconds: i64, nanoseconds: i64) -> SystemTime {
    let since = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds.try_into().unwrap_or(0));
    UNIX_EPOCH.checked_add(since).unwrap_or(UNIX_EPOCH)
}

struct Level {
    name: OsString,
    identity: Identity,
    unvisited: Vec<OsString>,
    earlier_mode: Option<Mode>,
    /// Holds the folder while the walk is below it, unless it is too deep.
    parked: Option<File>,
}

impl Level {
    fn read(folder: &File, name: OsString, earlier_mode: Option<Mode>) -> io::Result<Self> {
        let mut unvisited = Vec::new();
        for entry in Dir::openat(folder, ".", OFlag::O_CLOEXEC, Mode::empty())? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => unvisited.push(OsStr::from_bytes(name).to_owned()),
            }
        }
        let identity = Identity::from(&folder.metadata()?);
        Ok(Self { name, identity, unvisited, earlier_mode, parked: None })
    }

    fn reopen(&mut self, child: &File) -> io::Result<File> {
        if let Some(folder) = self.parked.take() {
            return Ok(folder);
        }
        let (folder, _) = entry::open(child, "..".as_ref(), SFlag::S_IFDIR, Mode::empty())?;
        if Identity::from(&folder.metadata()?) != self.identity {
            return Err(io::Error::other("a folder was moved while it was being read"));
        }
        Ok(folder)
    }
}

pub(crate) struct Walk {
    removes_folders: bool,
}

impl Walk {
    /// A walk that opens unreadable folders, and closes them again behind it.
    pub(crate) fn reading() -> Self {
        Self { removes_folders: false }
    }

    /// Visits everything under `root`, a folder before its contents.
    pub(crate) fn run(
        &self,
        root: File,
        mut visit: impl FnMut(&Found<'_>) -> io::Result<Step>,
    ) -> io::Result<()> {
        let needed =
            if self.removes_folders { Mode::S_IRWXU } else { Mode::S_IRUSR | Mode::S_IXUSR };
        let mut levels = vec![Level::read(&root, OsString::new(), None)?];
        let mut folder = root;
        while let Some(level) = levels.last_mut() {
            let Some(name) = level.unvisited.pop() else {
                let (Some(done), Some(above)) = (levels.pop(), levels.last_mut()) else { break };
                let parent = above.reopen(&folder)?;
                if self.removes_folders {
                    unless_vanished(|| {
                        Ok(Some(unlinkat(&parent, &*done.name, UnlinkatFlags::RemoveDir)?))
                    })?;
                } else if let Some(mode) = done.earlier_mode {
                    fchmod(&folder, mode)?;
                }
                folder = parent;
                continue;
            };
            let descend = || -> io::Result<_> {
                let status = entry::inspect(&folder, &name)?;
                let found = Found { parent: &folder, name: &name, status, above: &levels };
                if matches!(visit(&found)?, Step::Skip) || !found.is_folder() {
                    return Ok(None);
                }
                let (child, earlier_mode) = entry::open(&folder, &name, SFlag::S_IFDIR, needed)?;
                Ok(Some((Level::read(&child, name, earlier_mode)?, child)))
            };
            if let Some((level, child)) = unless_vanished(descend)? {
                let parent = std::mem::replace(&mut folder, child);
                if let Some(above) = levels.iter_mut().take(OPEN_DEPTH).last()
                    && above.parked.is_none()
                {
                    above.parked = Some(parent);
                }
                levels.push(level);
            }
        }
        Ok(())
    }
}

/// A running command may delete or replace a name between its listing and its visit.
fn unless_vanished<T>(attempt: impl FnOnce() -> io::Result<Option<T>>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match attempt() {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other,
    }
}

/// Deletes everything under `root`.
pub(crate) fn empty(root: File) -> io::Result<()> {
    Walk { removes_folders: true }.run(root, |found| {
        if !found.is_folder() {
            unlinkat(found.parent, found.name, UnlinkatFlags::NoRemoveDir)?;
        }
        Ok(Step::Enter)
    })
}

/// Opens a folder whose path is trusted, whatever mode a command gave it.
pub(crate) fn open_root(path: &str) -> io::Result<File> {
    entry::open_folder(nix::fcntl::AT_FDCWD, path.as_ref())
}
