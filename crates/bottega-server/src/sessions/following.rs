//! A session's threads as a client follows, lists and archives them.

use std::sync::Arc;

use bottega_store::Actor;
use futures_util::{Stream, StreamExt};
use serde_json::Value;

use super::Previews;
use super::state::{PRIMARY, State, Status};
use crate::cluster::Notice;
use crate::error::{conflict, invalid};
use crate::{Error, Server};

impl Server {
    /// What happens from now on in a thread, or without one in the session.
    pub(crate) async fn follow(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: Option<&str>,
        previews: Previews,
    ) -> Result<impl Stream<Item = Value> + use<>, Error> {
        let live = self.live(actor, id).await?;
        let follow = |state: &State| {
            let thread = thread_id.map_or(Ok(PRIMARY), |id| place_of(state, id))?;
            Ok::<_, Error>(live.followers.add(
                state.threads[thread].id.clone(),
                thread == PRIMARY,
                previews,
            ))
        };
        let events = live.read_latest(follow).await??;

        if live.closed.is_cancelled() {
            // Nothing would ever be streamed from this copy.
            return Err(bottega_store::Error::LeaseLost.into());
        }
        if live.followers.want_previews() {
            self.cluster.notices.tell(Notice::Watching(id.into()));
        }
        let events = events.inspect(move |_| {
            // The stream keeps the session in memory, where its followers are.
            let _ = &live;
        });
        Ok(events.take_until(self.stopping.clone().cancelled_owned()))
    }

    pub(crate) async fn list_threads(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<Vec<Value>, Error> {
        self.live(actor, id)
            .await?
            .read_latest(|state| {
                (0..state.threads.len()).map(|thread| state.show_thread(thread)).collect()
            })
            .await
    }

    pub(crate) async fn find_thread(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: &str,
    ) -> Result<Value, Error> {
        self.live(actor, id)
            .await?
            .read_latest(|state| Ok(state.show_thread(place_of(state, thread_id)?)))
            .await?
    }

    pub(crate) async fn archive_thread(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: String,
    ) -> Result<Value, Error> {
        let live = self.live(actor, id).await?;
        let archiving = live.change_as(actor, move |batch| {
            let thread = place_of(batch.state, &thread_id)?;
            if thread == PRIMARY {
                return invalid("this is the session's own thread; archive the session");
            } else if batch.state.threads[thread].turn.is_some()
                || batch.activity(thread) != Status::Idle
            {
                return conflict(format!(
                    "thread `{thread_id}` is at work; interrupt it, and wait until it is idle"
                ));
            }
            batch.announce_thread(thread, Status::Terminated);
            batch.change.activity = Some("platform_agent_session_thread_archived");
            Ok(batch.state.show_thread(thread))
        });
        archiving.await
    }
}

fn place_of(state: &State, thread_id: &str) -> Result<usize, Error> {
    state
        .find_thread(thread_id)
        .ok_or_else(|| bottega_store::Error::not_found("thread", thread_id).into())
}
