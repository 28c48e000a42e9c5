//! This node among the others that share its database. On SQLite it is the only one.
//!
//! A node works under a lease, and one stretch of that is a [`Term`]. When it cannot renew the
//! lease in time, it ends its sandboxes and forgets its sessions before any other node may take
//! them over. It then joins again as a new node. A restore ends every term in the same way.

mod notices;

use std::convert::Infallible;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bottega_agent::Secret;
use bottega_store::{Error as StoreError, Node, Store};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

pub(crate) use notices::{Notice, Notices, Preview};

use crate::error::{invalid, stored};
use crate::home::lock_homes;
use crate::secrets::Secrets;
use crate::tasks::blocking;
use crate::{Error, Server};

/// Short enough that a session goes on within 15 seconds even if the node that takes it over dies
/// too.
const LEASE: Duration = Duration::from_secs(6);
/// A node trusts a renewal for less long than the database does, which leaves it time to stop.
const TRUSTED: Duration = Duration::from_secs(5);
/// Between attempts at anything that an outage holds up. Leases are looked after twice as often.
pub(crate) const BEAT: Duration = Duration::from_secs(1);
const PROOF: &str = "node";

pub(crate) struct Term {
    pub node: Node,
    pub ended: CancellationToken,
    began: Instant,
}

pub(crate) struct Cluster {
    term: Mutex<Arc<Term>>,
    /// Locked while the process lives, since a data folder has one keeper. It names the last node.
    lock_file: tokio::sync::Mutex<File>,
    pub notices: Notices,
}

impl Cluster {
    pub(crate) async fn join(store: &Store, secrets: &Secrets, lock: File) -> Result<Self, Error> {
        // Whoever had the data folder before is gone, so its sessions need not wait for its lease.
        let predecessor = std::io::read_to_string(&lock).unwrap_or_default();
        Ok(Self {
            term: Mutex::new(Term::begin(store, secrets, &lock, &predecessor).await?),
            lock_file: lock.into(),
            notices: Notices::new(store.is_shared()),
        })
    }

    pub(crate) fn term(&self) -> Arc<Term> {
        self.term.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Term {
    async fn begin(
        store: &Store,
        secrets: &Secrets,
        lock_file: &File,
        predecessor: &str,
    ) -> Result<Arc<Self>, Error> {
        let proof = secrets.seal(&Secret::from(String::new()), PROOF)?;
        let began = Instant::now();
        let (node, others) = store.node_join(LEASE, &json!(proof).to_string(), predecessor).await?;
        let has_own_key = |proof: &String| {
            stored(proof).is_ok_and(|proof| secrets.unseal(&proof, PROOF).is_some())
        };
        let objection = if !others.is_empty() && !store.has_bucket() {
            "another node is using this database, and several need BOTTEGA_BLOB_URL to share files"
        } else if !others.iter().all(has_own_key) {
            "another node is using this database with another secret key; give each the same \
             BOTTEGA_SECRET_KEY"
        } else {
            lock_file.write_all_at(node.id().as_bytes(), 0)?;
            tracing::info!(node.id = node.id(), "joined");
            return Ok(Arc::new(Self { node, ended: CancellationToken::new(), began }));
        };
        store.node_leave(&node).await?;
        invalid(objection)
    }
}

impl Server {
    /// A term that was live a moment ago.
    pub(crate) async fn live_term(&self) -> Result<Arc<Term>, Error> {
        let term = self.cluster.term();
        match self.store.node_confirm(&term.node).await {
            Ok(()) if !term.ended.is_cancelled() => Ok(term),
            Ok(()) | Err(StoreError::LeaseLost) => self.rejoin(&term).await,
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) async fn keep_lease(self: &Arc<Self>) -> Infallible {
        loop {
            let term = self.cluster.term();
            term.ended.run_until_cancelled(self.uphold(&term)).await;
            while let Err(error) = self.rejoin(&term).await {
                tracing::error!(%error, "cannot join the other nodes");
                sleep(BEAT).await;
            }
        }
    }

    /// Takes over from nodes that have gone, whatever the cause.
    pub(crate) async fn succeed_others(self: &Arc<Self>) -> Infallible {
        loop {
            let succeeded = async {
                for id in self.store.node_evict_expired().await? {
                    tracing::warn!(node.id = id, "a node's lease has passed");
                    self.recheck_everywhere();
                }
                self.adopt_sessions().await
            };
            if let Err(error) = succeeded.await {
                tracing::warn!(%error, "cannot look for sessions to take over");
            }
            let _ = tokio::time::timeout(BEAT / 2, self.sessions.orphaned.notified()).await;
        }
    }

    /// Ends the term, so that the others need not wait for its lease.
    pub(crate) async fn leave_cluster(&self) {
        let term = self.cluster.term();
        self.end_term(&term).await;
        let leaving = async {
            self.store.node_leave(&term.node).await?;
            // This node's last notices may not have gone out.
            match self.store.link().await? {
                Some((link, _)) => link.say(&json!([Notice::Recheck]).to_string()).await,
                None => Ok(()),
            }
        };
        let _ = tokio::time::timeout(2 * BEAT, leaving).await;
    }

    async fn rejoin(&self, ended: &Arc<Term>) -> Result<Arc<Term>, Error> {
        if !ended.ended.is_cancelled() {
            tracing::warn!(node.id = ended.node.id(), "this node's lease has ended");
            self.metrics.leases_lost.inc();
            self.end_term(ended).await;
        }
        let lock_file = self.cluster.lock_file.lock().await;
        if Arc::ptr_eq(&self.cluster.term(), ended) {
            // A restore ends the term when it has replaced the rows, and the folders come after.
            let folder = self.folder.clone();
            let _restored = blocking(move || lock_homes(&folder)).await?;
            let term = Term::begin(&self.store, &self.secrets, &lock_file, ended.node.id()).await?;
            *self.cluster.term.lock().unwrap_or_else(PoisonError::into_inner) = term;
            self.sessions.orphaned.notify_one();
        }
        Ok(self.cluster.term())
    }

    async fn end_term(&self, term: &Term) {
        term.ended.cancel();
        self.containers.release_idle(Duration::ZERO);
        self.sessions.abandon().await;
    }

    /// Returns when the lease can no longer be trusted.
    async fn uphold(self: &Arc<Self>, term: &Term) {
        let trusted_until = watch::Sender::new(term.began + TRUSTED);
        let lapse = async {
            let until = || *trusted_until.borrow();
            while until() > Instant::now() {
                sleep_until(until()).await;
            }
        };
        let renewals = async {
            loop {
                match self.renew(term, &trusted_until).await {
                    Err(StoreError::LeaseLost) => return,
                    Err(error) => tracing::warn!(%error, "cannot renew this node's lease"),
                    Ok(()) => {}
                }
                sleep(BEAT / 2).await;
            }
        };
        tokio::select! {
            () = lapse, if self.store.is_shared() => {}
            () = renewals => {}
        }
    }

    /// Renews the lease and passes notices, for as long as one connection lasts.
    async fn renew(
        self: &Arc<Self>,
        term: &Term,
        trusted_until: &watch::Sender<Instant>,
    ) -> Result<(), StoreError> {
        let Some((link, inbox)) = self.store.link().await? else {
            return self.store.node_confirm(&term.node).await;
        };
        let renewals = async {
            loop {
                let asked = Instant::now();
                link.renew(&term.node).await?;
                trusted_until.send_replace(asked + TRUSTED);
                sleep_until(asked + BEAT / 2).await;
            }
        };
        tokio::select! {
            failed = renewals => failed,
            ended = self.pass_notices(&link, inbox) => ended,
        }
    }
}
