//! The temporary folders of a run.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bottega_sandbox::{SharedFolder, memory_folder};
use tempfile::TempDir;

/// More than this stays off memory, where a process that is killed would leave it.
const MAX_BYTES_IN_MEMORY: u64 = 4 << 20;

/// Does `work` in a folder that is removed afterwards.
pub(crate) async fn within<T>(work: impl AsyncFnOnce(&Path) -> T) -> io::Result<T> {
    let folder = create(&std::env::temp_dir())?;
    let done = work(folder.path()).await;
    // A command may have left modes and links that an ordinary removal fails on.
    SharedFolder::create(folder.keep())?.remove()?;
    Ok(done)
}

/// A quicker folder for `bytes` that sandboxes only read, unless the user has said where they go.
pub(crate) fn in_memory(bytes: u64) -> Option<TempDir> {
    let is_allowed = bytes <= MAX_BYTES_IN_MEMORY && std::env::var_os("TMPDIR").is_none();
    create(is_allowed.then(|| memory_folder(bytes))??).ok()
}

/// Closed to all but the user that sandboxes run as.
fn create(parent: &Path) -> io::Result<TempDir> {
    let closed = Permissions::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix("bottega-").permissions(closed).tempdir_in(parent)?;
    SharedFolder::create(folder.path())?;
    Ok(folder)
}
