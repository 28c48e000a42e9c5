//! Removing bytes that no row names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use futures_util::{StreamExt, TryStreamExt};

use crate::database::{Row, Source, query};
use crate::{BlobId, Error, Store};

/// Blobs that are looked up in one query.
const BATCH: usize = 500;

impl Store {
    /// Removes what a crash left: blobs without a row, and half-written ones, untouched for `age`.
    pub async fn blob_sweep(&self, age: Duration) -> Result<(), Error> {
        let is_old = |modified: SystemTime| modified.elapsed().is_ok_and(|elapsed| elapsed >= age);
        let Some(folder) = &self.blobs.folder else {
            let mut batches = self.blobs.objects.list(None).try_chunks(BATCH).boxed();
            while let Some(objects) = batches.try_next().await.map_err(|failed| failed.1)? {
                let old = objects.into_iter().filter_map(|object| {
                    let id = BlobId(object.location.filename()?.into());
                    // Another installation's prefix may lie within this one's.
                    let is_ours = id.path() == object.location;
                    (is_ours && is_old(object.last_modified.into())).then_some(id.0)
                });
                let strays = self.strays_among(&old.collect::<Vec<_>>()).await?;
                self.blobs.delete(strays.into_iter().map(BlobId).collect()).await;
            }
            return Ok(());
        };
        // The library's own listing hides half-written files.
        for shard in names_in(folder).await?.into_iter().map(|name| folder.join(name)) {
            // The mark lies beside the shards, and on a volume of its own so does `lost+found`.
            let Ok(names) = names_in(&shard).await else { continue };
            for names in names.chunks(BATCH) {
                for name in self.strays_among(names).await? {
                    let path = shard.join(name);
                    let modified = tokio::fs::metadata(&path).await.and_then(|it| it.modified());
                    if modified.is_ok_and(is_old) {
                        // Whoever deleted its row may be removing it too.
                        let _ = tokio::fs::remove_file(path).await;
                    }
                }
            }
        }
        Ok(())
    }

    /// Those of `names` that look like a blob's and have no row.
    async fn strays_among(&self, names: &[String]) -> Result<Vec<String>, Error> {
        let names: Vec<_> = names.iter().filter(|name| name.starts_with("blob_")).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let select = query!("SELECT id FROM blobs WHERE TRUE").and_among("id", &names);
        let named: HashSet<String> =
            HashSet::from_iter(self.database.all(select, Row::take).await?);
        let strays: Vec<_> =
            names.into_iter().filter(|name| !named.contains(*name)).cloned().collect();
        // A backup may still need those whose rows have gone since it began.
        let is_held_back =
            !strays.is_empty() && self.database.begin().await?.are_blobs_pinned().await?;
        Ok(if is_held_back { Vec::new() } else { strays })
    }
}

async fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let folder = PathBuf::from(folder);
    let list = move || {
        let entries = fs::read_dir(folder)?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    tokio::task::spawn_blocking(list).await?
}
