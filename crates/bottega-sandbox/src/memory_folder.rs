//! A place for short-lived files that sandboxes read.

use std::path::Path;

/// A folder in memory, if there is one with room for `bytes` whose files a sandbox could run.
///
/// Files are made and removed there several times faster than on a disk.
#[cfg(target_os = "linux")]
pub fn memory_folder(bytes: u64) -> Option<&'static Path> {
    use nix::sys::statvfs::{FsFlags, statvfs};

    /// It belongs to every program on the machine, so only a small part of it is taken.
    const SHARE: u64 = 100;
    let folder = Path::new("/dev/shm");
    let system = statvfs(folder).ok()?;
    let has_room =
        bytes <= system.blocks_available().saturating_mul(system.fragment_size()) / SHARE;
    (has_room && !system.flags().intersects(FsFlags::ST_NOEXEC | FsFlags::ST_RDONLY))
        .then_some(folder)
}

#[cfg(not(target_os = "linux"))]
pub fn memory_folder(_: u64) -> Option<&'static Path> {
    None
}
