//! A session in memory: this node's copy of its state behind one lock, its runners and its
//! followers.
//!
//! Any node may change a session, under the database's lock and after reading what it has missed.
//! Only the node that holds the session runs its threads. The others note in the hold which threads
//! it has to run, and tell it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Instant;

use bottega_store::{Actor, Holder, News, Session, SessionChange, SessionLock, Time};
use serde_json::json;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::batch::{Batch, Wish};
use super::hearing::Heard;
use super::state::State;
use super::stream::Followers;
use super::workplace::Workplace;
use super::{kind, seat};
use crate::cluster::{BEAT, Notice, Term};
use crate::error::stored;
use crate::home::Home;
use crate::tasks::to_the_end;
use crate::{Error, Server};

pub(super) struct Live {
    pub server: Arc<Server>,
    pub term: Arc<Term>,
    /// Cancelled when the term ends or the session is deleted. Nothing can write through this copy
    /// then.
    pub closed: CancellationToken,
    pub id: String,
    pub owner: Actor,
    pub followers: Followers,
    pub heard: Heard,
    /// The attempts in a row at a step that an outage has undone.
    pub setbacks: AtomicU32,
    /// None until a turn needs it, and again once it has been idle.
    pub workplace: Mutex<Option<Arc<Workplace>>>,
    /// Likewise. It is locked while its folders are filled or read out, and after `workplace`.
    pub home: Mutex<Option<Arc<Home>>>,
    pub inner: Mutex<Inner>,
}

pub(super) struct Inner {
    /// None until it is read from the log, and again if a change to it could not be stored.
    pub state: Option<State>,
    /// The session's `updated_at` as of that state.
    version: Option<Time>,
    /// The number of events that followers have been offered.
    streamed: u64,
    /// What stops the runner of each thread that has one.
    pub runners: HashMap<usize, CancellationToken>,
    pub is_held: bool,
    /// Whether a failure may have left this copy, or its runners, behind the database.
    pub is_in_doubt: bool,
    pub used: Instant,
}

impl Live {
    pub(super) fn new(server: Arc<Server>, term: Arc<Term>, session: &Session) -> Arc<Self> {
        Arc::new(Self {
            server,
            closed: term.ended.child_token(),
            term,
            id: session.id.clone(),
            owner: session.owner.clone(),
            followers: Followers::default(),
            heard: Heard::default(),
            setbacks: AtomicU32::new(0),
            workplace: Mutex::default(),
            home: Mutex::default(),
            inner: Mutex::new(Inner {
                state: None,
                version: None,
                streamed: 0,
                runners: HashMap::new(),
                is_held: false,
                is_in_doubt: false,
                used: Instant::now(),
            }),
        })
    }

    /// Looks at this node's copy, which is enough for the node's own work.
    pub(super) async fn read<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T, Error> {
        let mut inner = self.inner.lock().await;
        Ok(look(self.load(&mut inner).await?))
    }

    /// Looks at the session with every change that any node has acknowledged.
    pub(super) async fn read_latest<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T, Error> {
        let mut inner = self.inner.lock().await;
        if self.server.store.is_shared() {
            self.refresh(&mut inner).await?;
        }
        Ok(look(self.load(&mut inner).await?))
    }

    /// Makes a change that is the session's own work. It waits for a database that is away.
    pub(super) async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        edit: impl FnOnce(&mut Batch) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (live, mut edit) = (self.clone(), Some(edit));
        to_the_end(async move {
            loop {
                match live.commit(&live.owner, &mut edit).await {
                    Err(error) if edit.is_some() && live.can_outwait(&error) => {}
                    changed => return changed,
                }
                tokio::time::sleep(BEAT).await;
            }
        })
        .await
    }

    /// Stores the batch that `edit` makes, streams it, and starts whatever can now run.
    pub(super) async fn change_as<T: Send + 'static>(
        self: &Arc<Self>,
        actor: &Actor,
        edit: impl FnOnce(&mut Batch) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (live, actor) = (self.clone(), actor.clone());
        to_the_end(async move { live.commit(&actor, &mut Some(edit)).await }).await
    }

    /// Whether trying again later can get past `error`.
    pub(super) fn can_outwait(&self, error: &Error) -> bool {
        error.outage().is_some() && !self.closed.is_cancelled()
    }

    /// Leaves `edit` where it is after a failure that came before its use.
    async fn commit<T>(
        self: &Arc<Self>,
        actor: &Actor,
        edit: &mut Option<impl FnOnce(&mut Batch) -> Result<T, Error>>,
    ) -> Result<T, Error> {
        let mut inner = self.inner.lock().await;
        let lock = self.lock(&mut inner, actor).await?;
        // Taken out, so that after any failure it is read from the log again.
        let (Some(mut state), Some(edit)) = (inner.state.take(), edit.take()) else {
            unreachable!("the state was just loaded, and an edit is used once")
        };
        let busy = match &lock.holder {
            Some(Holder { is_own: false, busy }) => busy.iter().copied().collect(),
            _ => inner.runners.keys().copied().collect(),
        };
        let mut batch = Batch::new(&mut state, busy);
        let edited = edit(&mut batch);
        if edited.is_ok() {
            batch.conclude();
        }
        let Batch { change, busy, interrupted, wish, .. } = batch;
        let is_change = !change.events.is_empty() || change.setup.is_some();
        if edited.is_err() {
            inner.state = (!is_change).then_some(state);
            return edited;
        }
        let holder = self.choose_holder(lock.holder.as_ref(), &state, &busy, wish);
        let (events, status) = (change.events.clone(), state.status);
        let change = is_change.then(|| SessionChange {
            status: status.name(),
            progress: json!(state.progress),
            ..change
        });

        inner.is_in_doubt = true;
        let stored = lock.commit(change, holder.as_ref()).await;
        if is_change {
            self.server.cluster.notices.tell(Notice::SessionChanged(self.id.clone()));
            inner.used = Instant::now();
        }
        if holder.is_none() && status.is_active() {
            self.server.cluster.notices.tell(Notice::SessionOrphaned);
        }
        (inner.version, inner.is_in_doubt) = (Some(stored?), false);

        for event in &events {
            self.followers.send(event);
        }
        (inner.streamed, inner.state) = (state.length, Some(state));
        inner.runners.retain(|thread, _| busy.contains(thread));
        for runner in interrupted.iter().filter_map(|thread| inner.runners.get(thread)) {
            runner.cancel();
        }
        let own = holder.filter(|holder| holder.is_own);
        inner.is_held = own.is_some();
        for thread in own.into_iter().flat_map(|holder| holder.busy) {
            inner.runners.entry(thread).or_insert_with(|| seat::start(self.clone(), thread));
        }
        edited
    }

    /// Who holds the session after a change, and the threads that it then runs.
    fn choose_holder(
        &self,
        earlier: Option<&Holder>,
        state: &State,
        busy: &BTreeSet<usize>,
        wish: Wish,
    ) -> Option<Holder> {
        let is_own = earlier.is_none_or(|holder| holder.is_own);
        let takes_work = !(is_own && self.server.draining.is_cancelled());
        let threads = state.threads.iter().enumerate();
        let busy: Vec<_> = threads
            .filter(|(place, thread)| busy.contains(place) || (takes_work && thread.is_runnable()))
            .map(|(place, _)| place)
            .collect();
        let stays = match wish {
            Wish::Hold => earlier.is_some() || takes_work,
            Wish::Release => !is_own,
            Wish::Nothing => earlier.is_some(),
        };
        (stays || !busy.is_empty()).then_some(Holder { is_own, busy })
    }

    /// Takes the database's lock on the session, with the state up to date under it.
    pub(super) async fn lock<'a>(
        &'a self,
        inner: &mut Inner,
        actor: &'a Actor,
    ) -> Result<SessionLock<'a>, Error> {
        if self.term.ended.is_cancelled() {
            return Err(bottega_store::Error::LeaseLost.into());
        }
        // A long log is read first, since SQLite's lock holds up every other writer.
        let length = self.load(inner).await?.length;
        let lock = self.server.store.session_lock(&self.term.node, actor, &self.id).await?;
        if inner.version != Some(lock.updated_at) {
            self.absorb(inner, &lock.news(length).await?)?;
        }
        Ok(lock)
    }

    pub(super) async fn load<'a>(&self, inner: &'a mut Inner) -> Result<&'a State, Error> {
        if inner.state.is_none() {
            self.refresh(inner).await?;
        }
        Ok(inner.state.as_ref().unwrap_or_else(|| unreachable!("the state was just read")))
    }

    pub(super) async fn refresh(&self, inner: &mut Inner) -> Result<(), Error> {
        let from = inner.state.as_ref().map_or(0, |state| state.length);
        self.absorb(inner, &self.server.store.session_news(&self.owner, &self.id, from).await?)
    }

    fn absorb(&self, inner: &mut Inner, News { session, events }: &News) -> Result<(), Error> {
        let setup = stored(&session.setup)?;
        if !events.is_empty() {
            inner.used = Instant::now();
        }
        let state = match &mut inner.state {
            Some(state) => {
                state.setup = Arc::new(setup);
                state
            }
            none => none.insert(State::new(self.id.clone(), setup, session.created_at)),
        };
        for event in events {
            state.apply(event);
            if event.place >= inner.streamed {
                self.followers.send(event);
                // A turn that ended elsewhere was interrupted there.
                let ended =
                    state.find_thread(&event.thread_id).filter(|_| event.kind == kind::TURN_ENDED);
                if let Some(runner) = ended.and_then(|thread| inner.runners.get(&thread)) {
                    runner.cancel();
                }
            }
        }
        (inner.streamed, inner.version) = (state.length, Some(session.updated_at));
        Ok(())
    }
}
