//! File system steps that bundling and discovery share.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, Read};
use std::path::Path;

use crate::Error;

/// Reads a regular file, or gives `None` if it holds more than `limit` bytes.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Option<Vec<u8>>, Error> {
    let read = || {
        // Checked before opening, which would block on a FIFO.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_bounded(fs::File::open(path)?, metadata.len(), limit)
    };
    read().map_err(|cause| Error::unreadable(path, &cause))
}

/// Reads to the end, or gives `None` once the claimed or the real size is over `limit`.
pub(crate) fn read_bounded(
    reader: impl Read,
    claimed_size: u64,
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    let Some(size) = usize::try_from(claimed_size).ok().filter(|&size| size <= limit) else {
        return Ok(None);
    };
    let mut contents = Vec::with_capacity(size);
    reader.take(limit as u64 + 1).read_to_end(&mut contents)?;
    Ok(Some(contents).filter(|contents| contents.len() <= limit))
}

/// A folder's entries in name order, or `None` if there are more than `limit`.
pub(crate) fn list(
    folder: &Path,
    limit: usize,
) -> Result<Option<Vec<(OsString, FileType)>>, Error> {
    let list = || -> io::Result<Vec<_>> {
        fs::read_dir(folder)?
            .take(limit.saturating_add(1))
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
            .collect()
    };
    let mut entries = list().map_err(|cause| Error::unreadable(folder, &cause))?;
    entries.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    Ok(Some(entries).filter(|entries| entries.len() <= limit))
}

/// The name that a folder was reached by, or its real name if that was `.` or `..`.
pub(crate) fn folder_name(folder: &Path) -> Option<String> {
    let name = match folder.file_name() {
        Some(name) => name.to_owned(),
        None => folder.canonicalize().ok()?.file_name()?.to_owned(),
    };
    Some(name.to_string_lossy().into_owned())
}

/// The folder of the skill, if `path` names a manifest rather than a folder or a zip.
pub(crate) fn folder_of_manifest(path: &Path) -> Option<&Path> {
    if !crate::manifest::is_manifest_name(path.file_name()?.to_str()?) || path.is_dir() {
        return None;
    }
    path.parent().map(|parent| if parent.as_os_str().is_empty() { Path::new(".") } else { parent })
}
