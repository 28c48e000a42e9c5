//! Putting a backup in place of everything that is stored.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use futures_util::TryStreamExt;
use serde_json::json;
use tokio_util::io::ReaderStream;

use super::{LATER_TABLES, MANIFEST, Manifest, TABLES};
use crate::database::{Cell, Query, Row, Source, query};
use crate::{Actor, BlobId, Error, Role, Store, Time, migrations};

impl Store {
    /// Whether anybody has stored anything.
    pub async fn is_in_use(&self) -> Result<bool, Error> {
        let any = "SELECT id FROM skills WHERE shelf <> 'built-in' UNION ALL SELECT id FROM files
             UNION ALL SELECT id FROM agents
             UNION ALL SELECT id FROM environments UNION ALL SELECT id FROM users LIMIT 1";
        self.database.exists(query!(any)).await
    }

    /// Replaces everything with the backup in `folder`, all at once or not at all.
    pub async fn restore(&self, actor: &Actor, folder: &Path) -> Result<(), Error> {
        actor.require(Role::Admin)?;
        let manifest = fs::read(folder.join(MANIFEST))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Manifest { schema, .. } = manifest.ok_or_else(|| {
            Error::Invalid(format!("{} is not a finished backup", folder.display()))
        })?;
        if schema > migrations::LATEST {
            return Err(Error::LaterSchema { found: schema, known: migrations::LATEST });
        }
        self.restore_blobs(folder, false).await?;
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        transaction.take_time().await?;
        // What any node has in memory is about to be wrong. Each starts afresh when its lease ends.
        transaction.run(query!("DELETE FROM nodes")).await?;
        let earlier = transaction.all(query!("SELECT id FROM blobs"), Row::take::<BlobId>).await?;
        for (table, _) in TABLES.iter().rev() {
            transaction.run(query!(format!("DELETE FROM {table}"))).await?;
        }
        for (table, _) in TABLES {
            if LATER_TABLES.iter().any(|(later, since)| *later == table && schema < *since) {
                continue;
            }
            for row in rows(folder, table)? {
                let parameters = row?;
                transaction
                    .run(Query {
                        sql: format!(
                            "INSERT INTO {table} VALUES ({})",
                            vec!["?"; parameters.len()].join(", ")
                        ),
                        parameters,
                    })
                    .await?;
            }
        }
        transaction.run(query!("UPDATE organizations SET restored_at = ?", Time::now())).await?;
        let kept: HashSet<_> = transaction
            .all(query!("SELECT id FROM blobs"), Row::take::<String>)
            .await?
            .into_iter()
            .collect();
        transaction.commit().await?;
        // A node may have deleted one of them before its lease ended.
        self.restore_blobs(folder, true).await?;
        self.blobs
            .delete(earlier.into_iter().filter(|blob| !kept.contains(&blob.0)).collect())
            .await;
        self.activity_record(
            &self.operator(crate::Workspace::DEFAULT).await?,
            "backup_restored",
            json!({}),
        )
        .await
    }

    async fn restore_blobs(&self, folder: &Path, only_missing: bool) -> Result<(), Error> {
        for row in rows(folder, "blobs")? {
            let [Cell::Text(id), _, Cell::Integer(size)] = &row?[..] else {
                return Err(Error::Damaged("a blob's row".into()));
            };
            let blob = BlobId(id.clone());
            if !(only_missing && self.blobs.has(&blob).await?) {
                self.restore_blob(&blob, *size, &folder.join("blobs").join(id)).await?;
            }
        }
        Ok(())
    }

    async fn restore_blob(&self, id: &BlobId, size: i64, path: &Path) -> Result<(), Error> {
        let is_plain = id.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_plain
            || path.metadata().ok().and_then(|found| i64::try_from(found.len()).ok()) != Some(size)
        {
            return Err(Error::Damaged(format!(
                "{} is missing or has the wrong size",
                path.display()
            )));
        }

        let mut writer = self.blob_writer_at(id.clone());
        let mut chunks = ReaderStream::with_capacity(tokio::fs::File::open(path).await?, 1 << 20);
        while let Some(chunk) = chunks.try_next().await? {
            writer.write(chunk).await?;
        }
        writer.finish().await?.keep();
        Ok(())
    }
}

fn rows(
    folder: &Path,
    table: &str,
) -> Result<impl Iterator<Item = Result<Vec<Cell>, Error>>, Error> {
    let lines = BufReader::new(File::open(folder.join(format!("rows/{table}.jsonl")))?).lines();
    Ok(lines.map(|line| {
        serde_json::from_str(&line?).map_err(|error| Error::Damaged(error.to_string()))
    }))
}
