//! Taking turns at a container, and keeping its sandbox between them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bottega_agent::tools::code_execution;
use bottega_skill::Digest;
use tokio::sync::OwnedMutexGuard;

use crate::cluster::{BEAT, Term};
use crate::home::Home;
use crate::{Error, Server};

/// Most containers are used once, so only this many of the most recent keep their processes.
const MAX_IDLE: usize = 128;

/// How often a request asks whether another node has finished with its container.
const POLL: Duration = Duration::from_millis(25);

/// A container that this node has used. Another may have used it since.
pub(super) struct Open {
    pub container: Option<Arc<code_execution::Container>>,
    pub home: Arc<Home>,
    pub skills: Vec<Digest>,
}

type Slot = Arc<tokio::sync::Mutex<Option<Open>>>;

/// The containers in use or recently used. A request holds its container's slot, so requests queue.
#[derive(Default)]
pub(crate) struct Containers(Mutex<HashMap<String, (Slot, Instant)>>);

impl Containers {
    fn slots(&self) -> MutexGuard<'_, HashMap<String, (Slot, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn slot(&self, id: &str) -> Slot {
        let mut slots = self.slots();
        let slot = slots.entry(id.to_owned()).or_insert_with(|| (Slot::default(), Instant::now()));
        slot.1 = Instant::now();
        let slot = slot.0.clone();
        let idle = || slots.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1);
        if idle().count() > MAX_IDLE
            && let Some(oldest) =
                idle().min_by_key(|(_, (_, used))| *used).map(|(id, _)| id.clone())
        {
            slots.remove(&oldest);
        }
        slot
    }

    /// Ends the idle sandboxes that have any of these skills mounted.
    pub(crate) fn release_holders(&self, digests: &[Digest]) {
        let holds = |slot: &Slot| {
            slot.try_lock().is_ok_and(|open| {
                open.as_ref()
                    .is_some_and(|open| open.skills.iter().any(|digest| digests.contains(digest)))
            })
        };
        self.slots().retain(|_, (slot, _)| Arc::strong_count(slot) > 1 || !holds(slot));
    }

    /// Ends the sandboxes that have not been used for `idle`.
    pub(crate) fn release_idle(&self, idle: Duration) {
        self.slots().retain(|_, (slot, used)| {
            if Arc::strong_count(slot) > 1 {
                *used = Instant::now();
            }
            Arc::strong_count(slot) > 1 || used.elapsed() < idle
        });
    }
}

/// A request's turn at a container: on this node by its slot, and among nodes by a hold.
pub(super) struct Turn {
    server: Arc<Server>,
    pub term: Arc<Term>,
    id: String,
    /// None once it has been given up.
    slot: Option<OwnedMutexGuard<Option<Open>>>,
}

impl Turn {
    pub(super) async fn wait(server: &Arc<Server>, id: &str) -> Result<Self, Error> {
        let slot = server.containers.slot(id).lock_owned().await;
        let term = server.live_term().await?;
        let turn = Self { server: server.clone(), term, id: id.into(), slot: Some(slot) };
        while server.store.has_bucket() && !server.store.hold_take(&turn.term.node, id).await? {
            tokio::time::sleep(POLL).await;
        }
        Ok(turn)
    }

    pub(super) fn open(&self) -> Option<&Open> {
        self.slot.as_deref()?.as_ref()
    }

    pub(super) fn keep(&mut self, open: Option<Open>) {
        if let Some(slot) = &mut self.slot {
            **slot = open;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let server = self.server.clone();
        let term = self.term.clone();
        let id = std::mem::take(&mut self.id);
        let Some(mut slot) = self.slot.take() else { return };
        if term.ended.is_cancelled() {
            // Another node may have the container by now.
            *slot = None;
        } else if server.store.has_bucket() {
            tokio::spawn(async move {
                while !term.ended.is_cancelled()
                    && server.store.hold_release(&term.node, &id).await.is_err()
                {
                    tokio::time::sleep(BEAT).await;
                }
                // Only now, or this would release the hold of the node's next request.
                drop(slot);
            });
        }
    }
}
