//! The saved folders of sessions and containers: for each subject, a short stack of blobs.

use crate::database::{Row, Source, Transaction, query};
use crate::{Actor, BlobId, Error, Node, StagedBlob, Store};

impl Store {
    /// Oldest first.
    pub async fn checkpoint_layers(&self, subject_id: &str) -> Result<Vec<BlobId>, Error> {
        let select = "SELECT blob_id FROM checkpoint_layers WHERE subject_id = ? ORDER BY place";
        self.database.all(query!(select, subject_id), Row::take).await
    }

    /// Every session and container, for an admin's command.
    pub async fn checkpoint_list_subjects(&self) -> Result<Vec<String>, Error> {
        let select = "SELECT id FROM sessions UNION ALL SELECT id FROM containers";
        self.database.all(query!(select), Row::take).await
    }

    /// Whether any workspace has this session or container, for the server's own work.
    pub async fn checkpoint_subject_exists(&self, id: &str) -> Result<bool, Error> {
        let select =
            "SELECT id FROM sessions WHERE id = ? UNION ALL SELECT id FROM containers WHERE id = ?";
        self.database.exists(query!(select, id, id)).await
    }

    /// Replaces all but the first `kept` layers with `layer`, if any.
    ///
    /// It is refused unless `node` holds the subject. Only an admin's command goes without a node.
    pub async fn checkpoint_save(
        &self,
        node: Option<&Node>,
        actor: &Actor,
        subject_id: &str,
        kept: usize,
        layer: Option<StagedBlob>,
    ) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let place = kept as u64;
        if let Some(node) = node {
            self.require_hold(&transaction, node, subject_id).await?;
        }
        let replaced = transaction.drop_layers(subject_id, place).await?;
        if let Some(layer) = layer {
            // A full quota must not put work that is under way at risk.
            transaction.insert_blob(actor, &layer, u64::MAX).await?;
            let insert =
                "INSERT INTO checkpoint_layers (subject_id, place, blob_id) VALUES (?, ?, ?)";
            transaction.run(query!(insert, subject_id, place, layer.id.0)).await?;
            layer.keep();
        }
        self.commit_releasing(transaction, actor, replaced).await
    }
}

impl Transaction {
    /// Drops a subject's hold, which fences its holder off, and its checkpoint. Returns the blobs
    /// to release.
    pub(crate) async fn forget_subject(&self, id: &str) -> Result<Vec<BlobId>, Error> {
        self.run(query!("DELETE FROM holds WHERE id = ?", id)).await?;
        self.drop_layers(id, 0).await
    }

    async fn drop_layers(&self, subject_id: &str, from: u64) -> Result<Vec<BlobId>, Error> {
        let delete =
            "DELETE FROM checkpoint_layers WHERE subject_id = ? AND place >= ? RETURNING blob_id";
        self.all(query!(delete, subject_id, from), Row::take).await
    }
}
