//! Writes a bundle to disk.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::File;

pub(super) fn unpack(files: &[File], destination: &Path) -> io::Result<()> {
    fs::create_dir_all(destination)?;
    // Whatever was already there could be a link that leads elsewhere.
    if destination.is_symlink() || fs::read_dir(destination)?.next().is_some() {
        let message = format!("{} is not a new or empty folder", destination.display());
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
    }
    set_mode(destination, true)?;

    let mut created = HashSet::new();
    for file in files {
        // There, a colon would name a stream of another file.
        if cfg!(windows) && file.path().contains(':') {
            let message = format!("{} cannot be a file name on Windows", file.path());
            return Err(io::Error::new(io::ErrorKind::InvalidFilename, message));
        }
        for folder in file.folders().filter(|&folder| created.insert(folder)) {
            let path = destination.join(folder);
            fs::create_dir_all(&path)?;
            set_mode(&path, true)?;
        }
        let path = destination.join(file.path());
        fs::File::create_new(&path)?.write_all(file.contents())?;
        // Multipart uploads and zips made on Windows carry no modes.
        set_mode(&path, file.is_executable() || file.contents().starts_with(b"#!"))?;
    }
    Ok(())
}

/// Set after creation, because the umask would mask a mode given at creation.
#[cfg(unix)]
fn set_mode(path: &Path, executable: bool) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    fs::set_permissions(path, fs::Permissions::from_mode(super::file::mode(executable)))
}

#[cfg(not(unix))]
#[expect(clippy::unnecessary_wraps, reason = "it has the signature of the Unix version")]
fn set_mode(_: &Path, _: bool) -> io::Result<()> {
    Ok(())
}
