//! Changing a session. Any node may, but one at a time, and only on top of all that went before.

use serde_json::json;

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{Actor, BlobId, Error, News, Node, Session, SessionChange, Store, Time, sessions};

/// The node that runs a session's threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Whether it is the node that has locked the session.
    pub is_own: bool,
    /// The places of the threads that it runs or is about to, in order.
    pub busy: Vec<usize>,
}

/// The sole right to change a session, until it is committed or dropped.
pub struct SessionLock<'a> {
    store: &'a Store,
    transaction: Transaction,
    node: &'a Node,
    actor: &'a Actor,
    id: &'a str,
    /// It differs after each change.
    pub updated_at: Time,
    pub holder: Option<Holder>,
}

impl Store {
    /// Fails with [`Error::LeaseLost`] for a node whose lease has passed.
    pub async fn session_lock<'a>(
        &'a self,
        node: &'a Node,
        actor: &'a Actor,
        id: &'a str,
    ) -> Result<SessionLock<'a>, Error> {
        let transaction = self.database.begin().await?;
        let lock = self.database.locking("FOR NO KEY UPDATE");
        let select =
            format!("SELECT updated_at FROM sessions WHERE id = ? AND workspace_id = ? {lock}");
        let updated_at = transaction.optional(query!(select, id, actor.workspace_id), Row::take);
        let updated_at = updated_at.await?;
        // A statement of its own, which sees what the last holder of the lock committed.
        let select = format!(
            "SELECT h.node_id, h.busy FROM nodes n LEFT JOIN holds h ON h.id = ?
             WHERE n.id = ? AND n.expires_at > {}",
            self.database.now()
        );
        let read = |row: &mut Row| Ok((row.take::<Option<String>>()?, row.json::<Option<_>>()?));
        let hold = transaction.optional(query!(select, id, node.id), read).await?;
        let (holder, busy) = hold.ok_or(Error::LeaseLost)?;
        Ok(SessionLock {
            store: self,
            transaction,
            node,
            actor,
            id,
            updated_at: updated_at.ok_or_else(|| Error::not_found("session", id))?,
            holder: holder
                .zip(busy)
                .map(|(holder, busy)| Holder { is_own: holder == node.id, busy }),
        })
    }

    /// Gives `node` up to `limit` sessions that have one of these statuses and no holder.
    ///
    /// One that it was given before and has not begun to run counts too.
    pub async fn session_adopt(
        &self,
        node: &Node,
        statuses: &[&str],
        limit: usize,
    ) -> Result<Vec<Session>, Error> {
        let orphans = |select: Query| {
            select.and_among("s.status", statuses).then(query!(
                "AND NOT EXISTS (SELECT 1 FROM holds h WHERE h.id = s.id
                 AND (h.node_id <> ? OR h.busy <> '[]'))
                 ORDER BY s.updated_at LIMIT ?",
                node.id,
                limit as u64
            ))
        };
        if !self.database.exists(orphans(query!("SELECT s.id FROM sessions s WHERE TRUE"))).await? {
            return Ok(Vec::new());
        }
        let transaction = self.database.begin().await?;
        let lock = query!(self.database.locking("FOR NO KEY UPDATE OF s SKIP LOCKED"));
        let mut adopted = Vec::new();
        for session in
            transaction.all(orphans(sessions::select()).then(lock), sessions::read).await?
        {
            if self.take_hold(&transaction, node, &session.id).await? {
                adopted.push(session);
            }
        }
        transaction.commit().await?;
        Ok(adopted)
    }
}

impl SessionLock<'_> {
    pub async fn news(&self, from: u64) -> Result<News, Error> {
        News::read(&self.transaction, self.actor, self.id, from).await
    }

    /// Stores a change and who holds the session after it, and gives the new `updated_at`.
    ///
    /// A holder can be named only if there was none, and dropped only by itself.
    pub async fn commit(
        self,
        change: Option<SessionChange>,
        holder: Option<&Holder>,
    ) -> Result<Time, Error> {
        let Self { store, transaction, node, actor, id, mut updated_at, holder: earlier } = self;
        if change.is_none() && holder == earlier.as_ref() {
            return Ok(updated_at);
        }
        if earlier.is_none() && holder.is_some() && !store.take_hold(&transaction, node, id).await?
        {
            return Err(Error::LeaseLost);
        }
        match holder {
            _ if holder == earlier.as_ref() => {}
            Some(Holder { busy, .. }) => {
                let update = query!("UPDATE holds SET busy = ? WHERE id = ?", json!(busy), id);
                transaction.run(update).await?;
            }
            None => {
                let delete = query!("DELETE FROM holds WHERE id = ? AND node_id = ?", id, node.id);
                transaction.run(delete).await?;
            }
        }
        let mut blobs = Vec::new();
        if let Some(change) = change {
            updated_at = Time::after(updated_at);
            blobs = transaction.change_session(actor, id, change, updated_at, store.quota).await?;
        }
        store.commit_releasing(transaction, actor, blobs).await?;
        Ok(updated_at)
    }

    /// Deletes the session with its events, its checkpoint and its files.
    pub async fn delete(self) -> Result<(), Error> {
        let Self { store, transaction, actor, id, .. } = self;
        let mut blobs = transaction.forget_subject(id).await?;
        for table in ["session_events", "session_setups"] {
            let delete = format!("DELETE FROM {table} WHERE session_id = ?");
            transaction.run(query!(delete, id)).await?;
        }
        let files = query!("DELETE FROM files WHERE session_id = ? RETURNING blob_id", id);
        blobs.extend(
            transaction.all(files, Row::take::<Option<BlobId>>).await?.into_iter().flatten(),
        );
        let delete = query!("DELETE FROM sessions WHERE id = ? RETURNING skill_set_id", id);
        for set_id in transaction.all(delete, Row::take::<String>).await? {
            blobs.extend(transaction.release_skills(&set_id).await?);
        }
        let details = json!({"session_id": id});
        transaction.audit(actor, "platform_agent_session_deleted", details).await?;
        store.commit_releasing(transaction, actor, blobs).await?;
        store.database.scrub().await
    }
}
