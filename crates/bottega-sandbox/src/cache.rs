//! Making a cache folder once, however many processes want it at the same time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::SharedFolder;
use crate::error::Context;

const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A folder name that stands for these inputs.
pub(crate) fn key(inputs: &[impl AsRef<[u8]>]) -> String {
    let mut digest = Sha256::new();
    for input in inputs {
        digest.update((input.as_ref().len() as u64).to_le_bytes());
        digest.update(input);
    }
    hex::encode(&digest.finalize()[..16])
}

/// The sole right to make one cache folder, which appears whole or not at all.
pub(crate) struct Draft {
    /// Where to build. It does not exist yet.
    pub path: PathBuf,
    target: PathBuf,
    _lock: File,
}

impl Draft {
    /// Waits for its turn. `None` means that the folder is there, and nothing is left to do.
    pub(crate) async fn begin(target: &Path, on_wait: impl FnOnce()) -> io::Result<Option<Self>> {
        if target.is_dir() {
            return Ok(None);
        }
        let lock = target.parent().map(std::fs::create_dir_all).transpose();
        let lock = lock.and_then(|_| File::create(target.with_extension("lock")));
        let lock = lock.context(format_args!("lock {}", target.display()))?;
        let mut on_wait = Some(on_wait);
        // Polled, so that a caller who gives up leaves no thread waiting.
        while let Err(refusal) = lock.try_lock() {
            if let TryLockError::Error(error) = refusal {
                return Err(error);
            }
            if let Some(on_wait) = on_wait.take() {
                on_wait();
            }
            tokio::time::sleep(LOCK_RETRY_INTERVAL).await;
        }
        if target.is_dir() {
            return Ok(None);
        }
        let path = target.with_extension("draft");
        // A build that was killed leaves its draft.
        remove(path.clone()).await?;
        Ok(Some(Self { path, target: target.to_owned(), _lock: lock }))
    }

    /// Puts the draft in place if it was built, and deletes it otherwise.
    pub(crate) async fn finish<E: From<io::Error>>(self, built: Result<(), E>) -> Result<(), E> {
        if built.is_err() {
            let _ = remove(self.path).await;
            return built;
        }
        // Without this, a power cut could leave a folder of empty files that passes for complete.
        #[cfg(target_os = "linux")]
        {
            let folder = File::open(&self.path)?;
            blocking(move || Ok(nix::unistd::syncfs(folder)?)).await?;
        }
        Ok(std::fs::rename(&self.path, &self.target)?)
    }
}

async fn remove(path: PathBuf) -> io::Result<()> {
    blocking(move || SharedFolder::create(path)?.remove()).await
}

pub(crate) async fn blocking(
    work: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<()> {
    tokio::task::spawn_blocking(work).await?
}
