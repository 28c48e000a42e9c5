//! The folder in which a session or a container keeps its workspace and outputs.
//!
//! Without a bucket, that folder is the only copy, and it stays. With one, the checkpoint in the
//! bucket is what lasts, and the folder is a working copy that goes when the node lets go of it.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bottega_sandbox::{Layers, SharedFolder};
use bottega_store::{Actor, BlobId, BlobWriter, Node, Store, new_id};
use bytes::Bytes;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::error::blocking;
use crate::{Error, Server};

/// Within the data folder. Nothing in it outlives the process.
pub(crate) const SCRATCH: &str = "scratch";
/// The parts of a data folder in which sessions and containers have their homes.
const HOMES: [&str; 2] = ["sessions", "containers"];
/// A session's uploads are copies of stored files.
pub(crate) const UPLOADS: &str = "uploads";

/// Each has a thread and some buffers.
static TRANSFERS: Semaphore = Semaphore::const_new(16);

pub(crate) struct Home {
    id: String,
    path: PathBuf,
    /// None if the folder is the only copy.
    checkpoint: Option<Mutex<Checkpoint>>,
}

/// What the store has of a folder. The default has nothing in common with any folder.
#[derive(Default)]
struct Checkpoint {
    layers: Layers,
    blobs: Vec<BlobId>,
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

struct Saving<'a> {
    store: &'a Store,
    node: Option<&'a Node>,
    actor: &'a Actor,
    id: &'a str,
    max_bytes: u64,
}

impl Checkpoint {
    async fn unpack(store: &Store, id: &str, path: &Path) -> Result<Self, Error> {
        let blobs = store.checkpoint_layers(id).await?;
        if blobs.is_empty() {
            return Ok(Self::default());
        }
        let _transfer = TRANSFERS.acquire().await;
        let (folder, runtime) = (SharedFolder::create(path)?, Handle::current());
        // Each is asked for when its turn comes, so that none times out unread.
        let fetches: Vec<_> = blobs.iter().map(|blob| store.blob_stream(blob)).collect();
        let packs = fetches.into_iter().map(move |fetch| {
            let stream = runtime.block_on(fetch).map_err(io::Error::other)?;
            Ok(SyncIoBridge::new(StreamReader::new(stream)))
        });
        Ok(Self { layers: blocking(move || Layers::unpack(&folder, packs)).await?, blobs })
    }

    /// Gives the number of bytes that it stored.
    async fn update(&mut self, saving: Saving<'_>, path: &Path) -> Result<u64, Error> {
        let Saving { store, node, actor, id, max_bytes } = saving;
        let _transfer = TRANSFERS.acquire().await;
        let (folder, layers, mut blob) =
            (SharedFolder::create(path)?, self.layers.clone(), store.blob_writer());
        let packing = blocking(move || {
            let Some(mut next) = layers.next(&folder, &[UPLOADS])? else { return Ok(None) };
            if next.bytes() > max_bytes {
                return Err(Error::TooLarge(format!(
                    "a sandbox's files may add up to {} MiB, with holes and hard links counted in full",
                    max_bytes >> 20
                )));
            }
            next.pack_top(&folder, BufWriter::with_capacity(256 << 10, Upload(&mut blob)))?;
            Ok(Some((next, blob)))
        });
        let Some((layers, blob)) = packing.await? else { return Ok(0) };
        let (bytes, layer) = (blob.size(), blob.finish().await?);
        // A save that fails may have gone through, so the next one builds on nothing.
        let mut blobs = std::mem::take(self).blobs;
        blobs.truncate(layers.kept());
        blobs.push(layer.id().clone());
        store.checkpoint_save(node, actor, id, layers.kept(), Some(layer)).await?;
        *self = Self { layers, blobs };
        Ok(bytes)
    }
}

/// Writes a blob from a thread that may block.
struct Upload<'a>(&'a mut BlobWriter);

impl Write for Upload<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = Handle::current().block_on(self.0.write(Bytes::copy_from_slice(bytes)));
        written.map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Keeps the server of a data folder from beginning a new term, until the file is closed.
pub fn lock_homes(data: &Path) -> io::Result<File> {
    let folder = File::open(data)?;
    folder.lock().map(|()| folder)
}

/// Copies each home under one folder to another, in place of any that is there.
pub fn copy_homes(from: &Path, to: &Path) -> io::Result<()> {
    for kind in HOMES {
        for home in from.join(kind).read_dir().into_iter().flatten() {
            let name = home?.file_name();
            let (source, target) = (from.join(kind).join(&name), to.join(kind).join(&name));
            let (source, mut pack) = (SharedFolder::create(source)?, tempfile::tempfile_in(to)?);
            let mut layers = match Layers::default().next(&source, &[]) {
                Ok(Some(layers)) => layers,
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                // Its session was deleted meanwhile.
                _ => continue,
            };
            layers.pack_top(&source, &mut pack)?;
            pack.rewind()?;
            std::fs::create_dir_all(to.join(kind))?;
            SharedFolder::create(&target)?.remove()?;
            Layers::unpack(&SharedFolder::create(target)?, [Ok(pack)])?;
        }
    }
    Ok(())
}

/// Makes a checkpoint of each home under `data` whose session or container is in `store`.
pub async fn checkpoint_homes(store: &Store, actor: &Actor, data: &Path) -> Result<(), Error> {
    for id in store.checkpoint_list_subjects().await? {
        let path = lasting_path(data, &id);
        if path.is_dir() {
            let saving = Saving { store, node: None, actor, id: &id, max_bytes: u64::MAX };
            Checkpoint::default().update(saving, &path).await?;
        }
    }
    Ok(())
}

/// Turns each checkpoint in `store` into a home under `data`.
pub async fn unpack_checkpoints(store: &Store, actor: &Actor, data: &Path) -> Result<(), Error> {
    for id in store.checkpoint_list_subjects().await? {
        if !store.checkpoint_layers(&id).await?.is_empty() {
            let path = lasting_path(data, &id);
            remove_sandbox_folder(path.clone()).await?;
            Checkpoint::unpack(store, &id, &path).await?;
            store.checkpoint_save(None, actor, &id, 0, None).await?;
        }
    }
    Ok(())
}

/// Deletes a folder, whatever links and modes a sandbox has left within it.
pub(crate) async fn remove_sandbox_folder(folder: PathBuf) -> Result<(), Error> {
    if !folder.exists() {
        return Ok(());
    }
    blocking(move || SharedFolder::create(folder)?.remove()).await
}
