//! Reading and writing files for the host, with links resolved as the sandbox sees them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::sys::stat::Mode;
use nix::sys::statfs::{PROC_SUPER_MAGIC, fstatfs};

use crate::FileFault;
use crate::error::Context;
use crate::folder::Identity;
use crate::protocol::{MAX_LISTING_BYTES, Mounted};

/// Checks that each mount is where it should be. The host cleared the way, but another sandbox
/// on the same workspace may have put a link there since.
pub(super) fn verify_mounts(mounts: &[Mounted]) -> io::Result<()> {
    for mount in mounts {
        let how = OpenHow::new().flags(OFlag::O_PATH).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
        let found = openat2(AT_FDCWD, mount.guest.as_str(), how).map(File::from);
        let found = found.context(format_args!("find the mount at {}", mount.guest))?;
        if Identity::from(&found.metadata()?) != mount.identity {
            return Err(io::Error::other(format!("{} changed as it was mounted", mount.guest)));
        }
    }
    Ok(())
}

/// Opens a regular file. It never waits on a FIFO, and never reaches the supervisor's own
/// descriptors or memory through `/proc`.
pub(super) fn open(path: &Path, flags: OFlag) -> Result<File, FileFault> {
    let mode = if flags.contains(OFlag::O_CREAT) { 0o666 } else { 0 };
    let how = OpenHow::new()
        .flags(flags | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK | OFlag::O_NOCTTY)
        .mode(Mode::from_bits_truncate(mode))
        .resolve(ResolveFlag::RESOLVE_NO_MAGICLINKS);
    let file = File::from(openat2(AT_FDCWD, path, how).map_err(io::Error::from)?);
    let metadata = file.metadata()?;
    let is_proc = fstatfs(&file).map_err(io::Error::from)?.filesystem_type() == PROC_SUPER_MAGIC;
    if metadata.is_dir() {
        Err(FileFault::IsFolder)
    } else if !metadata.is_file() || is_proc {
        Err(FileFault::Other("is not a regular file".to_owned()))
    } else {
        Ok(file)
    }
}

pub(super) fn size(path: &str) -> u64 {
    std::fs::metadata(path).map_or(0, |file| file.len())
}

pub(super) fn read(path: &str, max_bytes: u64) -> Result<Vec<u8>, FileFault> {
    let file = open(path.as_ref(), OFlag::O_RDONLY)?;
    let size = file.metadata()?.len();
    if size > max_bytes {
        return Err(FileFault::TooLarge { size });
    }
    let mut contents = Vec::new();
    file.take(max_bytes).read_to_end(&mut contents)?;
    Ok(contents)
}

/// Tells whether the file existed.
pub(super) fn write(path: &str, contents: &[u8]) -> Result<bool, FileFault> {
    let path = Path::new(path);
    let (mut file, existed) = match open(path, OFlag::O_WRONLY) {
        Err(FileFault::NotFound) => {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            (open(path, OFlag::O_WRONLY | OFlag::O_CREAT)?, false)
        }
        opened => (opened?, true),
    };
    // Cut afterwards, since ext4 flushes to disk a file that was emptied and rewritten.
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)?;
    Ok(existed)
}

/// The sorted names in a folder, each followed by NUL.
pub(super) fn list(path: &str) -> Result<Vec<u8>, FileFault> {
    let mut names = Vec::new();
    let mut total = 0;
    for entry in std::fs::read_dir(path)? {
        let entry = entry?;
        let mut name = entry.file_name().into_vec();
        name.extend(if entry.path().is_dir() { &b"/\0"[..] } else { b"\0" });
        total += name.len();
        if total > MAX_LISTING_BYTES {
            return Err(FileFault::Other("has too many entries to list".to_owned()));
        }
        names.push(name);
    }
    names.sort();
    Ok(names.concat())
}
