//! Seeing that a blob store is the database's own. Both carry the same mark.
//!
//! With any other, blobs would seem lost, and the sweep would delete those of the database that it
//! does belong to.

use object_store::ObjectStoreExt;

use crate::database::{Row, Source, query};
use crate::{BlobId, Error, Store, new_id};

const MARK: &str = "bottega-database";
const SELECT: &str = "SELECT id FROM blob_marks";

impl Store {
    pub(crate) async fn pair_with_blobs(&self) -> Result<(), Error> {
        // The mark is read last, since a node that starts beside this one writes it first.
        let oldest = query!("SELECT id FROM blobs ORDER BY id LIMIT 1");
        let sample = self.database.optional(oldest, Row::take::<BlobId>).await?;
        let is_occupied = self.blobs.folder.as_ref().is_some_and(|folder| {
            folder.read_dir().into_iter().flatten().flatten().any(|entry| entry.path().is_dir())
        });
        let found = match self.blobs.objects.get(&MARK.into()).await {
            Err(object_store::Error::NotFound { .. }) => None,
            mark => Some(mark?.bytes().await?),
        };
        let own = self.database.optional(query!(SELECT), Row::take::<String>).await?;
        let (place, remedy) = if self.has_bucket() {
            ("BOTTEGA_BLOB_URL", "choose another bucket or prefix")
        } else {
            ("the data folder", "choose another --data-dir, or see `bottega admin move`")
        };
        let objection = match (found, sample) {
            (Some(found), _) if own.is_some_and(|own| own == found) => return Ok(()),
            (None, Some(sample)) if self.blobs.has(&sample).await? => return self.mark().await,
            (None, None) if !is_occupied => return self.mark().await,
            (None, Some(_)) => format!(
                "this database's files are not in {place}; set BOTTEGA_BLOB_URL and --data-dir \
                 as they were"
            ),
            _ => format!(
                "{place} holds the files of another database; check BOTTEGA_DATABASE_URL, or \
                 {remedy}"
            ),
        };
        Err(Error::Invalid(objection))
    }

    /// Nodes that start together agree on one mark before any of them writes it.
    async fn mark(&self) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        let own = transaction.optional(query!(SELECT), Row::take::<String>).await?;
        let mark = own.unwrap_or_else(|| new_id("mark"));
        let insert = "INSERT INTO blob_marks (id) VALUES (?) ON CONFLICT DO NOTHING";
        transaction.run(query!(insert, mark)).await?;
        transaction.commit().await?;
        Ok(self.blobs.objects.put(&MARK.into(), mark.into()).await.map(drop)?)
    }

    /// Fails unless the blob store answers.
    pub async fn blob_probe(&self) -> Result<(), Error> {
        Ok(self.blobs.objects.head(&MARK.into()).await.map(drop)?)
    }
}
