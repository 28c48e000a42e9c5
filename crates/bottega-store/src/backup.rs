//! A copy of every row and blob at one moment, in a folder, which either database can restore.
//!
//! `backup.json` has the schema's version and is written last. `rows/TABLE.jsonl` has an array for
//! each row, and `blobs/ID` the bytes of each blob.

mod restore;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{Actor, BlobId, Error, Role, Store, Time, migrations};

/// Each table after those that it refers to, with the columns of its key, which come first in it.
const TABLES: [(&str, &[&str]); 22] = [
    ("organizations", &["id"]),
    ("workspaces", &["id"]),
    ("users", &["id"]),
    ("api_keys", &["id"]),
    ("blobs", &["id"]),
    ("skills", &["id"]),
    ("skill_versions", &["id"]),
    ("skills_off", &["skill_id", "user_id"]),
    ("scans", &["digest"]),
    ("catalog_changes", &["generation"]),
    ("files", &["id"]),
    ("containers", &["id"]),
    ("activities", &["id"]),
    ("agents", &["id"]),
    ("agent_versions", &["id"]),
    ("environments", &["id"]),
    ("skill_sets", &["id"]),
    ("skill_set_members", &["set_id", "id"]),
    ("sessions", &["id"]),
    ("session_setups", &["session_id"]),
    ("session_events", &["session_id", "place"]),
    ("checkpoint_layers", &["subject_id", "place"]),
];
/// The tables that backups of earlier schemas lack, each with the first schema that has it.
const LATER_TABLES: [(&str, i64); 2] = [("checkpoint_layers", 4), ("catalog_changes", 5)];
const MANIFEST: &str = "backup.json";
const PAGE: usize = 200;
const ATTEMPTS: usize = 20;

#[derive(Serialize, Deserialize)]
struct Manifest {
    schema: i64,
    created_at: Time,
}

impl Store {
    /// Fills `folder`, which must be empty. The server may go on working meanwhile.
    pub async fn backup(&self, actor: &Actor, folder: &Path) -> Result<(), Error> {
        actor.require(Role::Admin)?;
        ["rows", "blobs"].iter().try_for_each(|part| fs::create_dir(folder.join(part)))?;
        let _pin = self.database.pin_blobs().await?;
        for _ in 0..ATTEMPTS {
            let snapshot = self.database.snapshot().await?;
            let blobs = snapshot.all(query!("SELECT id FROM blobs"), Row::take::<BlobId>).await?;
            // A blob that is deleted meanwhile spoils the snapshot. The next needs only what is
            // new.
            if self.copy_blobs(&blobs, &folder.join("blobs")).await? {
                for (table, key) in TABLES {
                    dump(&snapshot, table, key, &folder.join(format!("rows/{table}.jsonl")))
                        .await?;
                }
                let mut manifest = File::create(folder.join(MANIFEST))?;
                manifest.write_all(
                    json!(Manifest { schema: migrations::LATEST, created_at: Time::now() })
                        .to_string()
                        .as_bytes(),
                )?;
                manifest.sync_all()?;
                return self.activity_record(actor, "backup_created", json!({})).await;
            }
        }
        Err(Error::Conflict(
            "files are deleted faster than they can be copied; try again at a quieter time".into(),
        ))
    }

    /// Whether all were still there.
    async fn copy_blobs(&self, blobs: &[BlobId], folder: &Path) -> Result<bool, Error> {
        let mut is_whole = true;
        // Newest first, since those are the likeliest to go.
        for blob in blobs.iter().rev().filter(|blob| !folder.join(&blob.0).exists()) {
            let mut chunks = match self.blob_stream(blob).await {
                Err(Error::DeletedMeanwhile) => {
                    is_whole = false;
                    continue;
                }
                chunks => chunks?,
            };
            let mut copy = File::create(folder.join(&blob.0))?;
            while let Some(chunk) = chunks.try_next().await? {
                copy.write_all(&chunk)?;
            }
            copy.sync_all()?;
        }
        let wanted: HashSet<_> = blobs.iter().map(|blob| blob.0.as_str()).collect();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !wanted.contains(&*entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(is_whole)
    }
}

async fn dump(snapshot: &Transaction, table: &str, key: &[&str], path: &Path) -> Result<(), Error> {
    let mut file = BufWriter::new(File::create(path)?);
    let columns = key.join(", ");
    let mut last = Vec::new();
    loop {
        let after = if last.is_empty() {
            String::new()
        } else {
            format!("WHERE ({columns}) > ({})", vec!["?"; key.len()].join(", "))
        };
        let page = snapshot
            .rows(Query {
                sql: format!("SELECT * FROM {table} {after} ORDER BY {columns} LIMIT {PAGE}"),
                parameters: std::mem::take(&mut last),
            })
            .await?;
        if page.is_empty() {
            return Ok(file.into_inner().map_err(io::Error::from)?.sync_all()?);
        }
        for row in page {
            last = row.into_cells();
            writeln!(file, "{}", json!(last))?;
            last.truncate(key.len());
        }
    }
}
