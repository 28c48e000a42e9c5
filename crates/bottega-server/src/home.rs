//! The folder in which a session or a container keeps its workspace and outputs.
//!
//! Without a bucket, that folder is the only copy, and it stays. With one, the checkpoint in the
//! bucket is what lasts, and the folder is a working copy that goes when the node lets go of it.

mod checkpoint;
mod moving;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bottega_sandbox::SharedFolder;
use bottega_store::{Actor, Node, Store, new_id};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

pub use moving::{checkpoint_homes, copy_homes, lock_homes, unpack_checkpoints};

use crate::tasks::blocking;
use crate::{Error, Server};
use checkpoint::{Checkpoint, Saving};

/// Within the data folder. Nothing in it outlives the process.
pub(crate) const SCRATCH: &str = "scratch";
/// The parts of a data folder in which sessions and containers have their homes.
const HOMES: [&str; 2] = ["sessions", "containers"];
/// A session's uploads are copies of stored files.
pub(crate) const UPLOADS: &str = "uploads";

pub(crate) struct Home {
    id: String,
    path: PathBuf,
    /// None if the folder is the only copy.
    checkpoint: Option<Mutex<Checkpoint>>,
}

/// Where the session or container `id` lives in the data folder of a server without a bucket.
pub(crate) fn lasting_path(data: &Path, id: &str) -> PathBuf {
    data.join(HOMES[usize::from(id.starts_with("container_"))]).join(id)
}

impl Server {
    /// The home of a session or container that this node holds, as it was last left anywhere.
    pub(crate) async fn open_home(&self, id: &str) -> Result<Home, Error> {
        if !self.store.has_bucket() {
            let path = lasting_path(&self.folder, id);
            return Ok(Home { id: id.into(), path, checkpoint: None });
        }
        let path = self.folder.join(SCRATCH).join(new_id(id));
        let mut home = Home { id: id.into(), path, checkpoint: Some(Mutex::default()) };
        home.checkpoint = Some(Checkpoint::unpack(&self.store, id, &home.path).await?.into());
        Ok(home)
    }

    /// Removes the folders whose rows a restore, or a deletion that was cut short, has taken.
    pub(crate) async fn remove_orphaned_homes(&self) -> Result<(), Error> {
        // Beside a bucket, such folders are those of an embedded installation that was here before.
        for kind in HOMES.iter().filter(|_| !self.store.has_bucket()) {
            let Ok(mut homes) = tokio::fs::read_dir(self.folder.join(kind)).await else { continue };
            while let Some(home) = homes.next_entry().await? {
                if !self
                    .store
                    .checkpoint_subject_exists(&home.file_name().to_string_lossy())
                    .await?
                {
                    remove_sandbox_folder(home.path()).await?;
                }
            }
        }
        Ok(())
    }

    /// Brings the checkpoint up to date, if there is to be one.
    pub(crate) async fn save_home(
        &self,
        home: &Home,
        node: &Node,
        actor: &Actor,
    ) -> Result<(), Error> {
        let Some(checkpoint) = &home.checkpoint else { return Ok(()) };
        // Holes and hard links take no room in a sandbox, and all of it in a checkpoint.
        let max_bytes = self.machine.limits.disk_mib.saturating_mul(2 << 20);
        let saving =
            Saving { store: &self.store, node: Some(node), actor, id: &home.id, max_bytes };
        let bytes = checkpoint.lock().await.update(saving, &home.path).await?;
        self.metrics.checkpoint_bytes.inc_by(bytes);
        Ok(())
    }
}

impl Home {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// One of its folders, made if it is missing.
    pub(crate) fn part(&self, name: &str) -> io::Result<SharedFolder> {
        std::fs::create_dir_all(&self.path)?;
        SharedFolder::create(self.path.join(name))
    }

    /// Whether no other node has changed the checkpoint.
    pub(crate) async fn is_current(&self, store: &Store) -> Result<bool, Error> {
        let Some(checkpoint) = &self.checkpoint else { return Ok(true) };
        Ok(store.checkpoint_layers(&self.id).await? == checkpoint.lock().await.blobs)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let (Some(_), Ok(runtime)) = (&self.checkpoint, Handle::try_current()) {
            let path = std::mem::take(&mut self.path);
            runtime.spawn(async move {
                // Its sandbox has been told to end, and may write for a moment longer.
                for _ in 0..10 {
                    if remove_sandbox_folder(path.clone()).await.is_ok() {
                        break;
                    }
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            });
        }
    }
}

/// Deletes a folder, whatever links and modes a sandbox has left within it.
pub(crate) async fn remove_sandbox_folder(folder: PathBuf) -> Result<(), Error> {
    if !folder.exists() {
        return Ok(());
    }
    blocking(move || SharedFolder::create(folder)?.remove()).await
}
