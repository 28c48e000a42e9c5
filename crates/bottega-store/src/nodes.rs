//! The servers that share this store, and which of them works on what.
//!
//! A node's row is its lease. Holds refer to it, so deleting the row of a node whose lease has
//! passed frees all that it held. A node that comes back has a new identifier, which makes the
//! identifier a fencing token: each write of a session's or a container's work checks it in its own
//! transaction.

use std::time::Duration;

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{Actor, Error, Store, new_id};

/// One lease of one server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub(crate) id: String,
    lease: Duration,
}

impl Node {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Gives a row if the lease had not passed.
    pub(crate) fn renewal(&self, now: &str) -> Query {
        let update = format!(
            "UPDATE nodes SET expires_at = {now} + ? WHERE id = ? AND expires_at > {now}
             RETURNING id"
        );
        query!(update, self.lease, self.id)
    }
}

impl Store {
    /// Whether other nodes can use the same database.
    pub fn is_shared(&self) -> bool {
        self.database.is_shared()
    }

    /// Takes a lease in place of the `predecessor`, which is known to have stopped working.
    ///
    /// Also gives the `proof` with which each other live node joined.
    pub async fn node_join(
        &self,
        lease: Duration,
        proof: &str,
        predecessor: &str,
    ) -> Result<(Node, Vec<String>), Error> {
        let node = Node { id: new_id("node"), lease };
        let now = self.database.now();
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        let gone = query!("DELETE FROM nodes WHERE TRUE");
        transaction.run(gone.and("id = ?", self.is_shared().then_some(predecessor))).await?;
        let others = query!(format!("SELECT proof FROM nodes WHERE expires_at > {now}"));
        let proofs = transaction.all(others, Row::take).await?;
        let insert = format!("INSERT INTO nodes (id, proof, expires_at) VALUES (?, ?, {now} + ?)");
        transaction.run(query!(insert, node.id, proof, lease)).await?;
        transaction.commit().await?;
        Ok((node, proofs))
    }

    /// Fails with [`Error::LeaseLost`] once the lease has passed, or a restore has ended it.
    pub async fn node_confirm(&self, node: &Node) -> Result<(), Error> {
        require_lease(&self.database, node, "").await
    }

    pub async fn node_leave(&self, node: &Node) -> Result<(), Error> {
        self.database.write(query!("DELETE FROM nodes WHERE id = ?", node.id)).await.map(drop)
    }

    /// Frees what is held by nodes whose lease has passed, and gives their identifiers.
    pub async fn node_evict_expired(&self) -> Result<Vec<String>, Error> {
        let expired = format!("SELECT id FROM nodes WHERE expires_at <= {}", self.database.now());
        if !self.database.exists(query!(&*expired)).await? {
            return Ok(Vec::new());
        }
        let skip = self.database.locking("FOR UPDATE SKIP LOCKED");
        let delete = format!("DELETE FROM nodes WHERE id IN ({expired} {skip}) RETURNING id");
        self.database.write(query!(delete)).await?.iter_mut().map(Row::take).collect()
    }

    /// Whether `node` now holds the subject, which it does not if another node has it.
    pub async fn hold_take(&self, node: &Node, subject_id: &str) -> Result<bool, Error> {
        let transaction = self.database.begin().await?;
        let is_taken = self.take_hold(&transaction, node, subject_id).await?;
        transaction.commit().await?;
        Ok(is_taken)
    }

    pub async fn hold_release(&self, node: &Node, subject_id: &str) -> Result<(), Error> {
        let delete = query!("DELETE FROM holds WHERE id = ? AND node_id = ?", subject_id, node.id);
        self.database.write(delete).await.map(drop)
    }

    pub(crate) async fn take_hold(
        &self,
        transaction: &Transaction,
        node: &Node,
        subject_id: &str,
    ) -> Result<bool, Error> {
        // The lock keeps the node from being evicted between the check and the insertion.
        require_lease(transaction, node, "FOR KEY SHARE").await?;
        let insert = "INSERT INTO holds (id, node_id, busy) VALUES (?, ?, '[]')
            ON CONFLICT (id) DO UPDATE SET busy = holds.busy RETURNING node_id";
        let insert = query!(insert, subject_id, node.id);
        let holder = transaction.optional(insert, Row::take::<String>).await?;
        Ok(holder.is_some_and(|holder| holder == node.id))
    }

    /// Fails unless `node` holds the subject, and keeps it so until the transaction ends.
    pub(crate) async fn require_hold(
        &self,
        transaction: &Transaction,
        node: &Node,
        subject_id: &str,
    ) -> Result<(), Error> {
        require_lease(transaction, node, "").await?;
        let lock = self.database.locking("FOR UPDATE");
        let select = format!("SELECT id FROM holds WHERE id = ? AND node_id = ? {lock}");
        let is_held = transaction.exists(query!(select, subject_id, node.id)).await?;
        if is_held { Ok(()) } else { Err(Error::LeaseLost) }
    }
}

impl Transaction {
    /// Comes with each audit row, and so with each change.
    pub(crate) async fn check_fence(&self, actor: &Actor) -> Result<(), Error> {
        match &actor.fence {
            Some(node) => require_lease(self, node, "").await,
            None => Ok(()),
        }
    }
}

async fn require_lease(source: &impl Source, node: &Node, lock: &'static str) -> Result<(), Error> {
    let (now, lock) = (source.now(), source.locking(lock));
    let select = format!("SELECT id FROM nodes WHERE id = ? AND expires_at > {now} {lock}");
    if source.exists(query!(select, node.id)).await? { Ok(()) } else { Err(Error::LeaseLost) }
}
