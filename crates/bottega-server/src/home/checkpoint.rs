//! Moving a folder's layers to and from the store.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use bottega_sandbox::{Layers, SharedFolder};
use bottega_store::{Actor, BlobId, BlobWriter, Node, Store};
use bytes::Bytes;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::UPLOADS;
use crate::Error;
use crate::tasks::blocking;

/// Each has a thread and some buffers.
static TRANSFERS: Semaphore = Semaphore::const_new(16);

/// What the store has of a folder. The default has nothing in common with any folder.
#[derive(Default)]
pub(super) struct Checkpoint {
    layers: Layers,
    pub blobs: Vec<BlobId>,
}

pub(super) struct Saving<'a> {
    pub store: &'a Store,
    pub node: Option<&'a Node>,
    pub actor: &'a Actor,
    pub id: &'a str,
    pub max_bytes: u64,
}

impl Checkpoint {
    pub(super) async fn unpack(store: &Store, id: &str, path: &Path) -> Result<Self, Error> {
        let blobs = store.checkpoint_layers(id).await?;
        if blobs.is_empty() {
            return Ok(Self::default());
        }
        let _transfer = TRANSFERS.acquire().await;
        let folder = SharedFolder::create(path)?;
        let runtime = Handle::current();
        // Each is asked for when its turn comes, so that none times out unread.
        let fetches: Vec<_> = blobs.iter().map(|blob| store.blob_fetch(blob)).collect();
        let packs = fetches.into_iter().map(move |fetch| {
            let stream = runtime.block_on(fetch).map_err(io::Error::other)?;
            Ok(SyncIoBridge::new(StreamReader::new(stream)))
        });
        Ok(Self { layers: blocking(move || Layers::unpack(&folder, packs)).await?, blobs })
    }

    /// Gives the number of bytes that it stored.
    pub(super) async fn update(&mut self, saving: Saving<'_>, path: &Path) -> Result<u64, Error> {
        let Saving { store, node, actor, id, max_bytes } = saving;
        let _transfer = TRANSFERS.acquire().await;
        let folder = SharedFolder::create(path)?;
        let layers = self.layers.clone();
        let mut blob = store.blob_writer();
        let packing = blocking(move || {
            let Some(mut next) = layers.next(&folder, &[UPLOADS])? else { return Ok(None) };
            if next.bytes() > max_bytes {
                return Err(Error::TooLarge(format!(
                    "a sandbox's files may add up to {} MiB, with holes and hard links counted \
                     in full",
                    max_bytes >> 20
                )));
            }
            next.pack_top(&folder, BufWriter::with_capacity(256 << 10, Upload(&mut blob)))?;
            Ok(Some((next, blob)))
        });
        let Some((layers, blob)) = packing.await? else { return Ok(0) };
        let bytes = blob.size();
        let layer = blob.finish().await?;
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
