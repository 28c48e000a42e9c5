//! Opening and making one name in an open folder, without following links.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{FchmodatFlags, FileStat, Mode, SFlag, fchmodat, fstatat, mkdirat};
use nix::unistd::{UnlinkatFlags, unlinkat};

use super::sandbox_owner;

const CAUTIOUS: OFlag = OFlag::O_NOFOLLOW.union(OFlag::O_NONBLOCK).union(OFlag::O_CLOEXEC);

pub(super) fn inspect(parent: impl AsFd, name: &OsStr) -> nix::Result<FileStat> {
    fstatat(parent, name, AtFlags::AT_SYMLINK_NOFOLLOW)
}

pub(super) fn kind(status: &FileStat) -> SFlag {
    SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT
}

// Its width differs between systems.
#[allow(clippy::useless_conversion)]
pub(super) fn mode(status: &FileStat) -> u32 {
    status.st_mode.into()
}

/// Opens a folder or regular file, first giving its owner the `needed` permissions.
///
/// Returns the earlier mode too, if it had to be changed.
pub(super) fn open(
    parent: impl AsFd,
    name: &OsStr,
    expected: SFlag,
    needed: Mode,
) -> io::Result<(File, Option<Mode>)> {
    let mismatch = || match expected {
        SFlag::S_IFDIR => io::Error::from(Errno::ENOTDIR),
        _ => io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"),
    };
    let status = inspect(&parent, name)?;
    if kind(&status) != expected {
        return Err(mismatch());
    }
    let mode = Mode::from_bits_truncate(status.st_mode);
    let earlier = (!mode.contains(needed)).then_some(mode);
    if earlier.is_some() {
        fchmodat(&parent, name, mode | needed, FchmodatFlags::NoFollowSymlink)?;
    }
    let file = File::from(openat(&parent, name, CAUTIOUS, Mode::empty())?);
    // The name may have been given to something else in the meantime.
    if kind(&nix::sys::stat::fstat(&file)?) != expected {
        return Err(mismatch());
    }
    Ok((file, earlier))
}

pub(super) fn open_folder(parent: impl AsFd, name: &OsStr) -> io::Result<File> {
    Ok(open(parent, name, SFlag::S_IFDIR, Mode::S_IRWXU)?.0)
}

pub(super) fn open_file(parent: impl AsFd, name: &OsStr) -> io::Result<File> {
    Ok(open(parent, name, SFlag::S_IFREG, Mode::S_IRUSR)?.0)
}

pub(super) fn create_file(parent: impl AsFd, name: &OsStr) -> io::Result<File> {
    let flags = CAUTIOUS | OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL;
    let file = File::from(openat(parent, name, flags, Mode::from_bits_truncate(0o644))?);
    hand_over(&file)?;
    Ok(file)
}

pub(super) fn make_folder(parent: impl AsFd, name: &OsStr) -> io::Result<File> {
    if make_room(&parent, name, SFlag::S_IFDIR)? {
        match mkdirat(&parent, name, Mode::from_bits_truncate(0o755)) {
            Ok(()) | Err(Errno::EEXIST) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let folder = open_folder(parent, name)?;
    hand_over(&folder)?;
    Ok(folder)
}

pub(super) fn make_file(parent: impl AsFd, name: &OsStr) -> io::Result<()> {
    if make_room(&parent, name, SFlag::S_IFREG)? {
        create_file(parent, name)?;
    }
    Ok(())
}

pub(super) fn hand_over(file: &File) -> io::Result<()> {
    let owner = sandbox_owner();
    owner.map_or(Ok(()), |_| std::os::unix::fs::fchown(file, owner, owner))
}

/// Frees the name unless it already has the wanted kind, and tells whether it is free.
///
/// A file or folder may be somebody's work, so it is renamed and not deleted.
fn make_room(parent: impl AsFd, name: &OsStr, wanted: SFlag) -> io::Result<bool> {
    match inspect(&parent, name) {
        Err(Errno::ENOENT) => {}
        Err(error) => return Err(error.into()),
        Ok(status) if kind(&status) == wanted => return Ok(false),
        Ok(status) if matches!(kind(&status), SFlag::S_IFREG | SFlag::S_IFDIR) => {
            let stem: String = name.to_string_lossy().chars().take(48).collect();
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            renameat(&parent, name, &parent, format!("{stem}.moved-{now:x}").as_str())?;
        }
        Ok(_) => unlinkat(&parent, name, UnlinkatFlags::NoRemoveDir)?,
    }
    Ok(true)
}
