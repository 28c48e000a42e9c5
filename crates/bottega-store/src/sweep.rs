//! Removing bytes that no row names.

use std::time::{Duration, SystemTime};

use futures_util::TryStreamExt;

use crate::database::{Source, query};
use crate::{BlobId, Error, Store};

impl Store {
    /// Removes what a crash left: blobs without a row, and half-written ones, untouched for `age`.
    pub async fn blob_sweep(&self, age: Duration) -> Result<(), Error> {
        let is_stray = async |id: &str, modified: SystemTime| {
            let named = query!("SELECT id FROM blobs WHERE id = ?", id);
            Ok::<_, Error>(
                id.starts_with("blob_")
                    && modified.elapsed().is_ok_and(|elapsed| elapsed >= age)
                    && !self.database.exists(named).await?,
            )
        };
        let Some(folder) = &self.blobs.folder else {
            let mut objects = self.blobs.objects.list(None);
            while let Some(object) = objects.try_next().await? {
                let id = BlobId(object.location.filename().unwrap_or_default().into());
                // Another installation's prefix may lie within this one's.
                if id.path() == object.location
                    && is_stray(&id.0, object.last_modified.into()).await?
                {
                    self.blobs.delete(vec![id]).await;
                }
            }
            return Ok(());
        };
        // The library's own listing hides half-written files.
        let mut shards = tokio::fs::read_dir(folder).await?;
        while let Some(shard) = shards.next_entry().await? {
            // The mark lies beside the shards.
            let Ok(mut entries) = tokio::fs::read_dir(shard.path()).await else { continue };
            while let Some(entry) = entries.next_entry().await? {
                if let Ok(modified) = entry.metadata().await.and_then(|found| found.modified())
                    && is_stray(&entry.file_name().to_string_lossy(), modified).await?
                {
                    // Whoever deleted its row may be removing it too.
                    let _ = tokio::fs::remove_file(entry.path()).await;
                }
            }
        }
        Ok(())
    }
}
