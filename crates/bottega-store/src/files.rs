//! Files that were uploaded, or made by a tool.

use std::time::Duration;

use serde_json::json;

use crate::database::{Query, Row, Source, Transaction, query};
use crate::workspaces::read_operator;
use crate::{Actor, BlobId, ByteStream, Error, Listed, Page, StagedBlob, Store, Time, new_id};

const COLUMNS: &str =
    "id, filename, mime_type, size, blob_id, downloadable, session_id, created_at, expires_at";
/// How long an expired file stays listed.
const GRACE: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub id: String,
    pub filename: String,
    pub mime_type: String,
    pub size: u64,
    blob: Option<BlobId>,
    pub downloadable: bool,
    pub session_id: Option<String>,
    pub created_at: Time,
    pub expires_at: Option<Time>,
}

impl File {
    /// The content, unless it has expired.
    pub fn content(&self) -> Result<&BlobId, Error> {
        let live = self.expires_at.is_none_or(|expiry| expiry > Time::now());
        self.blob.as_ref().filter(|_| live).ok_or_else(|| Error::FileExpired(self.id.clone()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct NewFile {
    pub filename: String,
    pub mime_type: String,
    /// True of what a tool made, and never of an upload.
    pub downloadable: bool,
    pub session_id: Option<String>,
    pub lifetime: Option<Duration>,
}

#[derive(Debug, Default)]
pub struct FileFilter {
    pub ids: Vec<String>,
    pub session_id: Option<String>,
}

impl Store {
    pub async fn file_create(
        &self,
        actor: &Actor,
        new: NewFile,
        content: StagedBlob,
    ) -> Result<File, Error> {
        let transaction = self.database.begin().await?;
        let file = transaction.create_file(actor, new_id("file"), new, content, self.quota).await?;
        transaction.commit().await?;
        Ok(file)
    }

    pub async fn file_get(&self, actor: &Actor, id: &str) -> Result<File, Error> {
        get(&self.database, actor, id).await
    }

    pub async fn file_list(
        &self,
        actor: &Actor,
        filter: &FileFilter,
        page: &Page,
    ) -> Result<Listed<File>, Error> {
        let select = select(actor)
            .and_among("id", &filter.ids)
            .and("session_id = ?", filter.session_id.as_ref());
        page.fetch(&self.database, select, "id", read).await
    }

    /// The file and its content, for a client. The download is recorded.
    pub async fn file_download(
        &self,
        actor: &Actor,
        id: &str,
    ) -> Result<(File, ByteStream), Error> {
        let file = self.file_get(actor, id).await?;
        let blob = file.content()?;
        if !file.downloadable {
            return Err(Error::FileNotDownloadable(file.id));
        }
        let content = self.blob_stream(blob).await?;
        self.activity_record(actor, "platform_file_content_downloaded", json!({"file_id": id}))
            .await?;
        Ok((file, content))
    }

    pub async fn file_delete(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let blobs = transaction
            .delete_file(actor, id)
            .await?
            .ok_or_else(|| Error::not_found("file", id))?;
        self.commit_releasing(transaction, actor, blobs).await
    }

    /// Removes the content of files that had expired by `now`, and later their rows.
    pub async fn file_sweep(&self, now: Time) -> Result<(), Error> {
        let due = query!(
            "SELECT f.workspace_id, w.organization_id, f.id, f.blob_id FROM files f
             JOIN workspaces w ON w.id = f.workspace_id
             WHERE f.expires_at <= ? AND f.blob_id IS NOT NULL",
            now,
        );
        let read = |row: &mut Row| Ok((read_operator(row)?, row.take::<String>()?, row.take()?));
        for (actor, id, blob) in self.database.all(due, read).await? {
            let transaction = self.database.begin().await?;
            // Another node may have come first.
            let empty =
                "UPDATE files SET blob_id = NULL WHERE id = ? AND blob_id IS NOT NULL RETURNING id";
            if !transaction.exists(query!(empty, id)).await? {
                continue;
            }
            transaction.audit(&actor, "platform_file_expired", json!({"file_id": id})).await?;
            self.commit_releasing(transaction, &actor, vec![blob]).await?;
        }
        let delete = "DELETE FROM files WHERE expires_at <= ? AND blob_id IS NULL";
        self.database.write(query!(delete, now.minus(GRACE))).await.map(drop)
    }
}

impl Transaction {
    pub(crate) async fn create_file(
        &self,
        actor: &Actor,
        id: String,
        new: NewFile,
        content: StagedBlob,
        quota: u64,
    ) -> Result<File, Error> {
        self.insert_blob(actor, &content, quota).await?;
        let file = self.insert_file(actor, id, new, &content.id, content.size).await?;
        content.keep();
        Ok(file)
    }

    /// Gives a session a file with the content of another, which outlives that one.
    pub(crate) async fn copy_file(
        &self,
        actor: &Actor,
        original: &str,
        copy: &str,
        session_id: &str,
    ) -> Result<(), Error> {
        self.lock_blobs(actor).await?;
        let file = get(self, actor, original).await?;
        let blob = file.content()?.clone();
        let File { filename, mime_type, size, .. } = file;
        let new = NewFile {
            filename,
            mime_type,
            session_id: Some(session_id.into()),
            ..NewFile::default()
        };
        self.insert_file(actor, copy.into(), new, &blob, size).await.map(drop)
    }

    async fn insert_file(
        &self,
        actor: &Actor,
        id: String,
        new: NewFile,
        blob: &BlobId,
        size: u64,
    ) -> Result<File, Error> {
        // A session's files are seen by those who see the session.
        let of_session = query!("SELECT shelf FROM sessions WHERE id = ?", new.session_id);
        let shelf = if new.session_id.is_some() {
            self.optional(of_session, Row::take::<String>).await?
        } else {
            None
        };
        let shelf = shelf.unwrap_or_else(|| actor.shelf().to_owned());
        let created_at = Time::now();
        let file = File {
            id,
            filename: new.filename,
            mime_type: new.mime_type,
            size,
            blob: Some(blob.clone()),
            downloadable: new.downloadable,
            session_id: new.session_id,
            created_at,
            expires_at: new.lifetime.map(|lifetime| created_at.plus(lifetime)),
        };
        self.run(query!(
            format!(
                "INSERT INTO files (shelf, workspace_id, owner_id, {COLUMNS})
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            ),
            shelf,
            actor.workspace_id,
            actor.id,
            file.id,
            file.filename,
            file.mime_type,
            size,
            blob.0,
            file.downloadable,
            file.session_id,
            created_at,
            file.expires_at,
        ))
        .await?;
        self.audit(
            actor,
            "platform_file_uploaded",
            json!({"file_id": file.id, "filename": file.filename}),
        )
        .await?;
        Ok(file)
    }

    /// Returns the blobs to release, or nothing if there is no such file.
    pub(crate) async fn delete_file(
        &self,
        actor: &Actor,
        id: &str,
    ) -> Result<Option<Vec<BlobId>>, Error> {
        let delete = query!("DELETE FROM files WHERE id = ?", id)
            .and_among("shelf", &actor.shelves())
            .then(query!("RETURNING blob_id"));
        let Some(blob) = self.optional(delete, Row::take::<Option<BlobId>>).await? else {
            return Ok(None);
        };
        self.audit(actor, "platform_file_deleted", json!({"file_id": id})).await?;
        Ok(Some(blob.into_iter().collect()))
    }
}

async fn get(source: &impl Source, actor: &Actor, id: &str) -> Result<File, Error> {
    let file = source.optional(select(actor).and("id = ?", Some(id)), read).await?;
    file.ok_or_else(|| Error::not_found("file", id))
}

fn select(actor: &Actor) -> Query {
    query!(format!("SELECT {COLUMNS} FROM files WHERE TRUE")).and_among("shelf", &actor.shelves())
}

fn read(row: &mut Row) -> Result<File, Error> {
    Ok(File {
        id: row.take()?,
        filename: row.take()?,
        mime_type: row.take()?,
        size: row.take()?,
        blob: row.take()?,
        downloadable: row.take()?,
        session_id: row.take()?,
        created_at: row.take()?,
        expires_at: row.take()?,
    })
}
