//! Sessions: an agent's conversation, kept as a log of events.
//!
//! The log is the session. `state` is what follows from reading it, and `live` holds that in memory
//! behind one lock. Every change is a `batch` of events, made by a client (`input`) or by the
//! `runner` that takes a thread through the agent loop. `rules` adds what follows from a batch, such
//! as going idle. The batch is stored in one transaction, and only then streamed.
//!
//! A *thread* is one agent's conversation. The primary thread is the session's own, and the others
//! are those to which it has handed work (`delegation`). All share one `workplace`.

mod batch;
mod checkouts;
mod compaction;
mod delegation;
mod disclosure;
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
mod setup;
mod state;
mod stream;
mod thread;
mod workplace;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bottega_store::{Actor, Session};

pub(crate) use disclosure::Disclosure;
pub(crate) use setup::show;
pub(crate) use state::Status;
pub(crate) use stream::{Previews, show_event};

use crate::containers::remove_sandbox_folder;
use crate::{Error, Server};
use live::Live;

/// The sessions that are in memory.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<String, Arc<Live>>>);

impl Sessions {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Arc<Live>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the sandboxes that have not been used for `idle`, and forgets sessions that nobody follows.
    pub(crate) fn release_idle(&self, idle: Duration) {
        self.all().retain(|_, live| !live.release_if_idle(idle) || Arc::strong_count(live) > 1);
    }

    /// Ends every sandbox. What was under way goes on from the log at the next start.
    pub(crate) async fn abandon(&self) {
        let all: Vec<_> = self.all().drain().map(|(_, live)| live).collect();
        futures_util::future::join_all(all.iter().map(|live| live.close())).await;
    }
}

impl Server {
    /// The session, if the actor may see it.
    async fn live(self: &Arc<Self>, actor: &Actor, id: &str) -> Result<Arc<Live>, Error> {
        let known =
            self.sessions.all().get(id).filter(|live| actor.sees_work_of(&live.owner)).cloned();
        match known {
            Some(live) => Ok(live),
            None => Ok(self.enliven(&self.store.session_get(actor, id).await?)),
        }
    }

    fn enliven(self: &Arc<Self>, session: &Session) -> Arc<Live> {
        self.sessions
            .all()
            .entry(session.id.clone())
            .or_insert_with(|| Live::new(self.clone(), session))
            .clone()
    }

    /// Carries on with the sessions that were running when the last process ended.
    pub(crate) async fn resume_sessions(self: &Arc<Self>) -> Result<(), Error> {
        for session in self
            .store
            .session_list_everywhere(&[Status::Running.name(), Status::Rescheduling.name()])
            .await?
        {
            let live = self.enliven(&session);
            tokio::spawn(async move {
                let resumed = live.change(|batch| {
                    batch.announce_restart();
                    Ok(())
                });
                if let Err(error) = resumed.await {
                    tracing::error!(session.id = live.id, %error, "cannot resume a session");
                }
            });
        }
        Ok(())
    }

    /// Removes what a crash left between deleting a session and deleting its folder.
    pub(crate) async fn remove_orphaned_session_folders(&self) -> Result<(), Error> {
        let Ok(mut folders) = tokio::fs::read_dir(self.folder.join(workplace::FOLDER)).await else {
            return Ok(());
        };
        while let Some(folder) = folders.next_entry().await? {
            if !self.store.session_exists(&folder.file_name().to_string_lossy()).await? {
                remove_sandbox_folder(folder.path()).await?;
            }
        }
        Ok(())
    }
}
