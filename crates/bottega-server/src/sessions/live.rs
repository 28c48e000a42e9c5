//! A session in memory: its state behind one lock, its runners and its followers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bottega_store::{Actor, Session, SessionChange};
use serde_json::json;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::batch::Batch;
use super::runner;
use super::state::State;
use super::stream::Followers;
use super::workplace::Workplace;
use crate::error::stored;
use crate::{Error, Server};

pub(super) struct Live {
    pub server: Arc<Server>,
    pub id: String,
    pub owner: Actor,
    pub followers: Followers,
    /// None until a turn needs it, and again once it has been idle.
    pub workplace: Mutex<Option<Arc<Workplace>>>,
    /// Held while the session's folders are filled or read out.
    pub folders: Mutex<()>,
    inner: Mutex<Inner>,
}

struct Inner {
    /// None until it is read from the log, and again if a change to it could not be stored.
    state: Option<State>,
    /// What stops the runner of each thread that has one.
    runners: HashMap<usize, CancellationToken>,
    used: Instant,
    is_closed: bool,
}

impl Live {
    pub(super) fn new(server: Arc<Server>, session: &Session) -> Arc<Self> {
        Arc::new(Self {
            server,
            id: session.id.clone(),
            owner: session.owner.clone(),
            followers: Followers::default(),
            workplace: Mutex::default(),
            folders: Mutex::default(),
            inner: Mutex::new(Inner {
                state: None,
                runners: HashMap::new(),
                used: Instant::now(),
                is_closed: false,
            }),
        })
    }

    pub(super) async fn read<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T, Error> {
        Ok(look(self.load(&mut self.inner.lock().await.state).await?))
    }

    /// Makes a change that is the session's own work.
    pub(super) async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        edit: impl FnOnce(&mut Batch) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.change_as(&self.owner, edit).await
    }

    /// Stores the batch that `edit` makes, streams it, and starts whatever can now run.
    pub(super) async fn change_as<T: Send + 'static>(
        self: &Arc<Self>,
        actor: &Actor,
        edit: impl FnOnce(&mut Batch) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (live, actor) = (self.clone(), actor.clone());
        // A task of its own, since a caller that hangs up must not leave a change half made.
        let changing = tokio::spawn(async move { live.commit(&actor, edit).await });
        changing.await.map_err(std::io::Error::from)?
    }

    async fn commit<T>(
        self: &Arc<Self>,
        actor: &Actor,
        edit: impl FnOnce(&mut Batch) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut inner = self.inner.lock().await;
        if inner.is_closed {
            return Err(bottega_store::Error::not_found("session", &self.id).into());
        }
        inner.used = Instant::now();
        self.load(&mut inner.state).await?;
        // Taken out, so that after any failure it is read from the log again.
        let Some(mut state) = inner.state.take() else { unreachable!("the state was just loaded") };
        let busy = inner.runners.keys().copied().collect();
        let mut batch = Batch {
            state: &mut state,
            change: SessionChange::default(),
            busy,
            interrupted: Vec::new(),
            is_from_client: false,
        };
        let edited = edit(&mut batch);
        if edited.is_ok() {
            batch.conclude();
        }
        let Batch { mut change, busy, interrupted, .. } = batch;
        if !change.events.is_empty() || change.setup.is_some() {
            let Ok(_) = edited else { return edited };
            (change.status, change.progress) = (state.status.name(), json!(state.progress));
            self.server.store.session_change(actor, &self.id, &change).await?;
        }
        change.events.iter().for_each(|event| self.followers.send(event));
        inner.runners.retain(|thread, _| busy.contains(thread));
        interrupted
            .iter()
            .filter_map(|thread| inner.runners.get(thread))
            .for_each(CancellationToken::cancel);
        for (place, thread) in state.threads.iter().enumerate() {
            if thread.is_runnable() && !busy.contains(&place) {
                inner.runners.insert(place, runner::start(self.clone(), place));
            }
        }
        inner.state = Some(state);
        edited
    }

    async fn load<'a>(&self, slot: &'a mut Option<State>) -> Result<&'a mut State, Error> {
        if let Some(state) = slot {
            return Ok(state);
        }
        let session = self.server.store.session_get(&self.owner, &self.id).await?;
        let mut state = State::new(session.id, stored(&session.setup)?, session.created_at);
        self.server
            .store
            .event_log(&self.owner, &self.id)
            .await?
            .iter()
            .for_each(|event| state.apply(event));
        Ok(slot.insert(state))
    }

    /// Deletes the session from the store, unless it is running.
    pub(super) async fn delete(&self, actor: &Actor) -> Result<(), Error> {
        let mut inner = self.inner.lock().await;
        self.load(&mut inner.state).await?.require_at_rest()?;
        self.server.store.session_delete(actor, &self.id).await?;
        (inner.state, inner.is_closed) = (None, true);
        Ok(())
    }

    /// Takes no more changes, and ends the streams, the runners and the sandbox.
    pub(super) async fn close(&self) {
        let mut inner = self.inner.lock().await;
        inner.is_closed = true;
        inner.runners.values().for_each(CancellationToken::cancel);
        drop(inner);
        self.followers.dismiss();
        self.stop_sandbox().await;
    }

    pub(super) async fn stop_sandbox(&self) {
        let workplace = self.workplace.lock().await.take();
        if let Some(workplace) = workplace {
            workplace.workbench.stop().await;
        }
    }

    /// Frees the sandbox and the state if nothing has happened for `idle`, and tells whether it did.
    pub(super) fn release_if_idle(&self, idle: Duration) -> bool {
        let (Ok(mut inner), Ok(mut workplace)) = (self.inner.try_lock(), self.workplace.try_lock())
        else {
            return false;
        };
        let is_idle = inner.runners.is_empty() && inner.used.elapsed() >= idle;
        if is_idle {
            (inner.state, *workplace) = (None, None);
        }
        is_idle
    }
}
