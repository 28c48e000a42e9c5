//! Changes to a folder as one stream: gzip over a line of JSON for each entry, and a file's bytes
//! after its line.
//!
//! Tar has no way to say that an entry was removed. This format is stored, so it may only grow.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use nix::errno::Errno;
use nix::sys::stat::{Mode, SFlag};
use nix::unistd::{UnlinkatFlags, symlinkat, unlinkat};
use serde::{Deserialize, Serialize};

use super::{SharedFolder, entry, tree};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Removed,
    Folder { mode: u32 },
    File { mode: u32, size: u64, modified: Duration },
    Link { target: OsString },
}

pub(super) struct Packer<'a, W: Write> {
    folder: &'a SharedFolder,
    into: BufWriter<GzEncoder<W>>,
}

impl<'a, W: Write> Packer<'a, W> {
    pub(super) fn new(folder: &'a SharedFolder, into: W) -> Self {
        let into =
            BufWriter::with_capacity(BUFFER_BYTES, GzEncoder::new(into, Compression::fast()));
        Self { folder, into }
    }

    /// Adds what is at `path` now, and tells whether anything is. A folder comes before its
    /// contents.
    pub(super) fn add(&mut self, path: &Path) -> io::Result<bool> {
        let (entry, file) = unless_absent(self.inspect(path))?.unwrap_or((Entry::Removed, None));
        serde_json::to_writer(&mut self.into, &(path.as_os_str(), &entry))?;
        self.into.write_all(b"\n")?;
        if let (Entry::File { size, .. }, Some(file)) = (&entry, file) {
            // A process in the background may shorten it meanwhile.
            io::copy(&mut file.chain(io::repeat(0)).take(*size), &mut self.into)?;
        }
        Ok(!matches!(entry, Entry::Removed))
    }

    fn inspect(&self, path: &Path) -> io::Result<(Entry, Option<File>)> {
        let (parent, name) = locate(self.folder, path, enter)?;
        let status = entry::inspect(&parent, name)?;
        let mode = entry::mode(&status) & 0o777;
        Ok(match entry::kind(&status) {
            SFlag::S_IFDIR => (Entry::Folder { mode }, None),
            SFlag::S_IFLNK => {
                (Entry::Link { target: nix::fcntl::readlinkat(&parent, name)? }, None)
            }
            _ => {
                let file = entry::open_file(&parent, name)?;
                let found = file.metadata()?;
                let modified = found.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
                (Entry::File { mode, size: found.len(), modified }, Some(file))
            }
        })
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.into.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.flush()
    }
}

pub(super) struct Unpacker<'a> {
    folder: &'a SharedFolder,
    /// Set last, since a folder may be read-only.
    folder_modes: BTreeMap<PathBuf, u32>,
}

impl<'a> Unpacker<'a> {
    pub(super) fn new(folder: &'a SharedFolder) -> Self {
        Self { folder, folder_modes: BTreeMap::new() }
    }

    /// Gives the paths that the pack names.
    pub(super) fn apply(&mut self, pack: impl Read) -> io::Result<Vec<PathBuf>> {
        let mut pack = BufReader::with_capacity(BUFFER_BYTES, GzDecoder::new(pack));
        let (mut paths, mut line) = (Vec::new(), Vec::new());
        while pack.read_until(b'\n', &mut line)? > 0 {
            let (path, entry): (OsString, Entry) =
                serde_json::from_slice(&std::mem::take(&mut line))?;
            let path = PathBuf::from(path);
            self.folder_modes.remove(&path);
            self.place(&path, entry, &mut pack)?;
            paths.push(path);
        }
        Ok(paths)
    }

    fn place(&mut self, path: &Path, entry: Entry, pack: impl Read) -> io::Result<()> {
        let located = match entry {
            Entry::Removed => unless_absent(locate(self.folder, path, entry::open_folder))?,
            _ => Some(locate(self.folder, path, entry::make_folder)?),
        };
        let Some((parent, name)) = located else { return Ok(()) };
        match (entry::inspect(&parent, name).map(|status| entry::kind(&status)), &entry) {
            (Err(Errno::ENOENT), _) | (Ok(SFlag::S_IFDIR), Entry::Folder { .. }) => {}
            (Ok(SFlag::S_IFDIR), _) => {
                tree::empty(entry::open_folder(&parent, name)?)?;
                unlinkat(&parent, name, UnlinkatFlags::RemoveDir)?;
            }
            _ => unlinkat(&parent, name, UnlinkatFlags::NoRemoveDir)?,
        }
        match entry {
            Entry::Removed => {}
            Entry::Folder { mode } => {
                entry::make_folder(&parent, name)?;
                self.folder_modes.insert(path.to_owned(), mode);
            }
            Entry::Link { target } => symlinkat(&*target, &parent, name)?,
            Entry::File { mode, size, modified } => {
                let mut file = entry::create_file(&parent, name)?;
                if io::copy(&mut pack.take(size), &mut file)? < size {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                file.set_modified(UNIX_EPOCH.checked_add(modified).unwrap_or(UNIX_EPOCH))?;
                file.set_permissions(Permissions::from_mode(mode & 0o777))?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.folder.adopt()?;
        for (path, mode) in self.folder_modes.iter().rev() {
            let folder =
                locate(self.folder, path, enter).and_then(|(parent, name)| enter(parent, name));
            if let Some(folder) = unless_absent(folder)? {
                folder.set_permissions(Permissions::from_mode(mode & 0o777))?;
            }
        }
        Ok(())
    }
}

/// Opens a folder without making it writable.
fn enter(parent: File, name: &OsStr) -> io::Result<File> {
    Ok(entry::open(parent, name, SFlag::S_IFDIR, Mode::S_IRUSR | Mode::S_IXUSR)?.0)
}

/// The open folder that holds `path`, and its last name.
fn locate<'a>(
    folder: &SharedFolder,
    path: &'a Path,
    step: impl Fn(File, &OsStr) -> io::Result<File>,
) -> io::Result<(File, &'a OsStr)> {
    let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
    let (above, name) =
        (path.parent().zip(path.file_name()).filter(|_| is_inside)).ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidData, "a pack leads out of its folder")
        })?;
    Ok((above.iter().try_fold(folder.restore()?, step)?, name))
}

/// A pipe or a socket counts as absent too.
fn unless_absent<T>(attempt: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{InvalidInput, NotADirectory, NotFound};
    match attempt {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidInput) => Ok(None),
        Err(error) if error.raw_os_error() == Some(Errno::ELOOP as i32) => Ok(None),
        other => other.map(Some),
    }
}
