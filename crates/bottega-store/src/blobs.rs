//! Immutable bytes, and the rows that keep them alive.
//!
//! Each write gets a new identifier, so deleting a blob can never race with writing the same one.
//! Bytes are written before their row and deleted after it. A crash between the two leaves only
//! bytes that nothing names, which [`Store::blob_sweep`] removes.

use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use std::{fs, io};

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{GetResultPayload, ObjectStore, ObjectStoreExt};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use crate::database::{Row, Source, Transaction, query};
use crate::{Actor, Error, Store, new_id};

/// The least that S3 takes as a part. An upload holds at most three in memory.
const PART_BYTES: usize = 5 << 20;
const READ_BYTES: usize = 256 << 10;

/// The tables whose `blob_id` keeps a blob.
const HOLDERS: &[&str] = &["skill_versions", "skill_set_members", "files", "checkpoint_layers"];

pub type ByteStream = BoxStream<'static, io::Result<Bytes>>;

/// Names a blob. Having one is the right to read it, so only the store makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlobId(pub(crate) String);

impl BlobId {
    /// The last character is random, and spreads blobs over folders.
    pub(crate) fn path(&self) -> Path {
        let shard = self.0.chars().last().unwrap_or('0').to_ascii_lowercase();
        format!("{shard}/{}", self.0).into()
    }
}

#[derive(Clone)]
pub(crate) struct Blobs {
    pub(crate) objects: Arc<dyn ObjectStore>,
    /// None for a bucket.
    pub(crate) folder: Option<PathBuf>,
}

impl Blobs {
    pub(crate) fn local(folder: PathBuf) -> Result<Self, Error> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        Ok(Self {
            objects: Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)),
            folder: Some(folder),
        })
    }

    /// None for a bucket.
    fn file(&self, id: &BlobId) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(id.path().as_ref()))
    }

    pub(crate) async fn has(&self, id: &BlobId) -> Result<bool, Error> {
        match self.objects.head(&id.path()).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => Ok(found.map(|_| true)?),
        }
    }

    /// A failure is left to the sweep: the rows are gone, so the deletion has happened for its
    /// caller.
    pub(crate) async fn delete(&self, ids: Vec<BlobId>) {
        for id in ids {
            if let Err(error) = self.objects.delete(&id.path()).await {
                tracing::warn!(%error, "cannot delete a blob");
            }
        }
    }
}

/// A blob being written. Dropping it leaves nothing behind.
pub struct BlobWriter {
    /// None once it is finished.
    writer: Option<BufWriter>,
    id: BlobId,
    size: u64,
    blobs: Blobs,
}

impl BlobWriter {
    pub async fn write(&mut self, bytes: Bytes) -> Result<(), Error> {
        self.size += bytes.len() as u64;
        if let Some(writer) = &mut self.writer {
            writer.put(bytes).await?;
        }
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub async fn finish(mut self) -> Result<StagedBlob, Error> {
        if let Some(writer) = &mut self.writer {
            writer.shutdown().await?;
        }
        self.writer = None;
        Ok(StagedBlob { id: self.id.clone(), size: self.size, unclaimed: Some(self.blobs.clone()) })
    }
}

impl Drop for BlobWriter {
    /// A bucket keeps the parts of an upload until it is told that no more will come.
    fn drop(&mut self) {
        if let (Some(mut writer), Ok(runtime)) =
            (self.writer.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move { writer.abort().await });
        }
    }
}

/// Bytes on disk that no row names yet. Dropping it deletes them.
pub struct StagedBlob {
    pub(crate) id: BlobId,
    pub(crate) size: u64,
    unclaimed: Option<Blobs>,
}

impl StagedBlob {
    pub fn id(&self) -> &BlobId {
        &self.id
    }

    /// Comes before the commit: one that is cancelled or fails may still have gone through.
    pub(crate) fn keep(mut self) {
        self.unclaimed = None;
    }
}

impl Drop for StagedBlob {
    fn drop(&mut self) {
        if let (Some(blobs), Ok(runtime)) =
            (self.unclaimed.take(), tokio::runtime::Handle::try_current())
        {
            let id = self.id.clone();
            runtime.spawn(async move { blobs.delete(vec![id]).await });
        }
    }
}

impl Store {
    /// Whether the blobs are where other nodes can read them.
    pub fn has_bucket(&self) -> bool {
        self.blobs.folder.is_none()
    }

    pub fn blob_writer(&self) -> BlobWriter {
        self.blob_writer_at(BlobId(new_id("blob")))
    }

    pub(crate) fn blob_writer_at(&self, id: BlobId) -> BlobWriter {
        let writer = BufWriter::with_capacity(self.blobs.objects.clone(), id.path(), PART_BYTES)
            .with_max_concurrency(2);
        BlobWriter { writer: Some(writer), id, size: 0, blobs: self.blobs.clone() }
    }

    pub async fn blob_stage(&self, bytes: Bytes) -> Result<StagedBlob, Error> {
        let id = BlobId(new_id("blob"));
        // The library makes each folder, along with its first blob.
        let Some(path) = self.blobs.file(&id).filter(|path| path.with_file_name("").exists())
        else {
            let mut writer = self.blob_writer_at(id);
            writer.write(bytes).await?;
            return writer.finish().await;
        };
        let staged =
            StagedBlob { id, size: bytes.len() as u64, unclaimed: Some(self.blobs.clone()) };
        // No row names it yet, so it can do without the library's renaming, which costs a second
        // journal commit.
        let write = move || {
            let mut file = fs::File::create_new(&path)?;
            file.write_all(&bytes)?;
            file.sync_all()?;
            fs::File::open(path.with_file_name(""))?.sync_all().map(|()| staged)
        };
        Ok(tokio::task::spawn_blocking(write).await.map_err(io::Error::from)??)
    }

    pub async fn blob_stream(&self, id: &BlobId) -> Result<ByteStream, Error> {
        self.unless_deleted(id, self.blob_fetch(id).await).await
    }

    /// For a blob that cannot be deleted meanwhile. Nothing is asked for until the future is
    /// polled.
    pub fn blob_fetch(
        &self,
        id: &BlobId,
    ) -> impl Future<Output = Result<ByteStream, Error>> + use<> {
        let (objects, path) = (self.blobs.objects.clone(), id.path());
        async move {
            Ok(match objects.get(&path).await?.payload {
                // The library's own stream goes to another thread for every 8 KiB.
                GetResultPayload::File(file, _) => {
                    ReaderStream::with_capacity(tokio::fs::File::from(file), READ_BYTES).boxed()
                }
                GetResultPayload::Stream(stream) => stream.map_err(io::Error::other).boxed(),
            })
        }
    }

    pub async fn blob_bytes(&self, id: &BlobId) -> Result<Bytes, Error> {
        let read = async { Ok(self.blobs.objects.get(&id.path()).await?.bytes().await?) };
        self.unless_deleted(id, read.await).await
    }

    /// Tells a reader that lost a race with a deletion from one that met a fault.
    async fn unless_deleted<T>(&self, id: &BlobId, read: Result<T, Error>) -> Result<T, Error> {
        let row = || query!("SELECT id FROM blobs WHERE id = ?", id.0);
        if read.is_err() && !self.database.exists(row()).await? {
            Err(Error::DeletedMeanwhile)
        } else {
            read
        }
    }

    /// In the order of `ids`. Files are read in one go, since the library goes to another thread
    /// twice for each.
    pub async fn blob_bytes_many(
        &self,
        ids: &[&BlobId],
    ) -> Result<Vec<Result<Bytes, Error>>, Error> {
        let Some(paths) = ids.iter().map(|id| self.blobs.file(id)).collect::<Option<Vec<_>>>()
        else {
            return Ok(join_all(ids.iter().map(|id| self.blob_bytes(id))).await);
        };
        let read = move || paths.iter().map(|path| Ok(fs::read(path)?.into())).collect();
        let contents: Vec<_> = tokio::task::spawn_blocking(read).await.map_err(io::Error::from)?;
        Ok(join_all(ids.iter().zip(contents).map(|(id, read)| self.unless_deleted(id, read))).await)
    }
}

impl Transaction {
    pub(crate) async fn insert_blob(
        &self,
        actor: &Actor,
        blob: &StagedBlob,
        quota: u64,
    ) -> Result<(), Error> {
        let size = i64::try_from(blob.size).unwrap_or(i64::MAX);
        if self.add_stored_bytes(&actor.organization_id, size).await? > quota {
            return Err(Error::QuotaExceeded(quota));
        }
        let insert = "INSERT INTO blobs (id, organization_id, size) VALUES (?, ?, ?)";
        self.run(query!(insert, blob.id.0, actor.organization_id, size)).await
    }

    /// Deletes the rows of those of `ids` that nothing holds, and returns them to have their bytes
    /// deleted.
    pub(crate) async fn release_blobs(
        &self,
        actor: &Actor,
        ids: Vec<BlobId>,
    ) -> Result<Vec<BlobId>, Error> {
        if ids.is_empty() {
            return Ok(ids);
        }
        // Of two holders that go at once, the second must see that the first has gone.
        self.lock_blobs(actor).await?;
        let mut released = Vec::new();
        for id in ids {
            let unheld = HOLDERS.iter().fold(
                query!("DELETE FROM blobs WHERE id = ?", id.0),
                |delete, table| {
                    delete.then(query!(
                        format!("AND NOT EXISTS (SELECT 1 FROM {table} WHERE blob_id = ?)"),
                        id.0
                    ))
                },
            );
            if let Some(size) =
                self.optional(unheld.then(query!("RETURNING size")), Row::take::<i64>).await?
            {
                self.add_stored_bytes(&actor.organization_id, -size).await?;
                released.push(id);
            }
        }
        Ok(released)
    }

    /// Keeps every blob that has a row until this transaction ends, so that it can add holders.
    pub(crate) async fn lock_blobs(&self, actor: &Actor) -> Result<(), Error> {
        self.add_stored_bytes(&actor.organization_id, 0).await.map(drop)
    }

    async fn add_stored_bytes(&self, organization_id: &str, change: i64) -> Result<u64, Error> {
        let update = "UPDATE organizations SET stored_bytes = stored_bytes + ? WHERE id = ?
             RETURNING stored_bytes";
        Ok(self.optional(query!(update, change, organization_id), Row::take).await?.unwrap_or(0))
    }
}

impl Store {
    /// Commits a transaction that has deleted holders of `ids`, and removes what is no longer
    /// needed.
    pub(crate) async fn commit_releasing(
        &self,
        transaction: Transaction,
        actor: &Actor,
        ids: Vec<BlobId>,
    ) -> Result<(), Error> {
        let mut released = transaction.release_blobs(actor, ids).await?;
        if !released.is_empty() && transaction.are_blobs_pinned().await? {
            // A backup may still need them. The sweep comes later.
            released.clear();
        }
        transaction.commit().await?;
        self.blobs.delete(released).await;
        Ok(())
    }
}
