//! Sessions: an agent's conversation, kept as a log of events.
//!
//! The log is the session. `state` is what follows from reading it, and `live` holds that in memory
//! behind one lock. Every change is a `batch` of events, made by a client (`input`) or by the
//! `runner` that takes a thread through the agent loop. `rules` adds what follows from a batch,
//! such as going idle. The batch is stored in one transaction, and only then streamed.
//!
//! A *thread* is one agent's conversation. The primary thread is the session's own, and the others
//! are those to which it has handed work (`delegation`). All share one `workplace`.
//!
//! That is on the one node that is `holding` the session. The others keep up by `hearing` of
//! changes.

mod batch;
mod checkouts;
mod compaction;
mod creation;
mod delegation;
mod disclosure;
mod following;
mod hearing;
mod holding;
mod input;
mod kind;
mod lifecycle;
mod live;
mod offers;
mod outputs;
mod prompt;
mod reply;
mod resources;
mod rules;
mod runner;
mod seat;
mod setup;
mod start;
mod state;
mod stream;
mod thread;
mod uploads;
mod workplace;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bottega_store::{Actor, Session};
use tokio::sync::Notify;

pub(crate) use disclosure::Disclosure;
pub(crate) use setup::show;
pub(crate) use state::Status;
pub(crate) use stream::{Previews, show_event};

use crate::cluster::{Notice, Preview, Term};

use crate::{Error, Server};
use live::Live;

/// The sessions that are in memory.
#[derive(Default)]
pub(crate) struct Sessions {
    all: Mutex<HashMap<String, Arc<Live>>>,
    /// Told when some session may be waiting for a node.
    pub orphaned: Notify,
}

#[derive(Default)]
pub(crate) struct Census {
    pub held: usize,
    pub streams: usize,
}

impl Sessions {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Arc<Live>>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn list(&self) -> Vec<Arc<Live>> {
        self.all().values().cloned().collect()
    }

    pub(crate) fn census(&self) -> Census {
        self.list().iter().fold(Census::default(), |Census { held, streams }, live| Census {
            held: held + usize::from(live.workplace.try_lock().map_or(true, |open| open.is_some())),
            streams: streams + live.followers.count(),
        })
    }

    /// Acts on another node's preview, or without one on its change.
    pub(crate) fn hear(&self, id: &str, preview: Option<Preview>) {
        let live = self.all().get(id).cloned();
        if let Some(live) = live {
            live.hear(preview);
        }
    }

    /// Makes up for any notices that were lost.
    pub(crate) fn recheck(&self) {
        self.list().iter().for_each(|live| live.hear(None));
        self.ask_for_previews();
        self.orphaned.notify_one();
    }

    pub(crate) fn ask_for_previews(&self) {
        for live in self.list().iter().filter(|live| live.followers.want_previews()) {
            live.server.cluster.notices.tell(Notice::Watching(live.id.clone()));
        }
    }

    /// Ends the sandboxes of a term that is over. What was under way goes on from the log.
    pub(crate) async fn abandon(&self) {
        let ended: Vec<_> = self
            .all()
            .extract_if(|_, live| live.closed.is_cancelled())
            .map(|(_, live)| live)
            .collect();
        futures_util::future::join_all(ended.iter().map(|live| live.close())).await;
    }
}

impl Server {
    /// The session, if the actor may see it.
    async fn live(self: &Arc<Self>, actor: &Actor, id: &str) -> Result<Arc<Live>, Error> {
        let term = self.live_term().await?;
        let is_usable =
            |live: &&Arc<Live>| actor.sees_work_of(&live.owner) && !live.closed.is_cancelled();
        let known = self.sessions.all().get(id).filter(is_usable).cloned();
        match known {
            Some(live) => Ok(live),
            None => Ok(self.enliven(&term, &self.store.session_get(actor, id).await?)),
        }
    }

    fn enliven(self: &Arc<Self>, term: &Arc<Term>, session: &Session) -> Arc<Live> {
        let mut all = self.sessions.all();
        let known = all.get(&session.id).filter(|live| !live.closed.is_cancelled()).cloned();
        known.unwrap_or_else(|| {
            let live = Live::new(self.clone(), term.clone(), session);
            all.insert(session.id.clone(), live.clone());
            live
        })
    }
}
