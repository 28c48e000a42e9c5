//! Those who follow a session as it happens.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bottega_store::{Audience, Event};
use futures_util::{Stream, StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::kind;
use crate::Error;
use crate::error::invalid;

/// A reader that is this many bytes behind is dropped, and holds up nobody. It can list what it
/// missed.
const BACKLOG: u32 = 40 << 20;
/// About what an event takes in memory beyond its text.
const OVERHEAD: u32 = 2 << 10;

/// The types of event whose beginnings a reader wants before they are stored.
#[derive(Default)]
pub(crate) struct Previews(Vec<&'static str>);

impl Previews {
    pub(crate) fn parse<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self, Error> {
        let known =
            |name| [kind::AGENT_MESSAGE, kind::THINKING].into_iter().find(|known| *known == name);
        let kinds = names.map(known).collect::<Option<_>>();
        kinds.map_or_else(
            || invalid("event_deltas: expected `agent.message` or `agent.thinking`"),
            |kinds| Ok(Self(kinds)),
        )
    }
}

struct Follower {
    thread_id: String,
    /// Whether that is the primary thread, whose stream is the session's.
    follows_session: bool,
    previews: Previews,
    events: mpsc::UnboundedSender<(Value, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl Follower {
    /// Whether there was room, and the reader is still there.
    fn offer(&self, event: Value) -> bool {
        let bytes = u32::try_from(event.to_string().len()).unwrap_or(BACKLOG);
        let room =
            self.room.clone().try_acquire_many_owned(bytes.saturating_add(OVERHEAD).min(BACKLOG));
        room.is_ok_and(|room| self.events.send((event, room)).is_ok())
    }
}

#[derive(Default)]
pub(super) struct Followers(Mutex<Vec<Follower>>);

impl Followers {
    fn all(&self) -> MutexGuard<'_, Vec<Follower>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(
        &self,
        thread_id: String,
        follows_session: bool,
        previews: Previews,
    ) -> impl Stream<Item = Value> + use<> {
        let (events, mut received) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(BACKLOG as usize));
        let mut all = self.all();
        all.retain(|follower| !follower.events.is_closed());
        all.push(Follower { thread_id, follows_session, previews, events, room });
        stream::poll_fn(move |context| received.poll_recv(context)).map(|(event, _)| event)
    }

    pub(super) fn send(&self, event: &Event) {
        self.all().retain(|follower| {
            let is_shown = match event.audience {
                Audience::Nobody => false,
                Audience::Thread => follower.thread_id == event.thread_id,
                Audience::Session => {
                    follower.follows_session
                        || follower.thread_id == event.thread_id
                        || event.kind == kind::DELETED
                }
            };
            !is_shown || follower.offer(show_event(event.clone()))
        });
    }

    /// Previews are best effort: they never take the room of stored events.
    pub(super) fn preview(&self, thread_id: &str, kind: &str, frame: impl Fn() -> Value) {
        for follower in self.all().iter() {
            if follower.thread_id == thread_id
                && follower.previews.0.contains(&kind)
                && follower.room.available_permits() > BACKLOG as usize / 2
            {
                follower.offer(frame());
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.all().iter().filter(|follower| !follower.events.is_closed()).count()
    }

    pub(super) fn want_previews(&self) -> bool {
        self.all()
            .iter()
            .any(|follower| !follower.previews.0.is_empty() && !follower.events.is_closed())
    }

    pub(super) fn dismiss(&self) {
        self.all().clear();
    }
}

/// An event as the API shows it.
pub(crate) fn show_event(Event { id, kind, processed_at, fields: mut shown, .. }: Event) -> Value {
    shown["id"] = id.into();
    shown["type"] = kind.into();
    shown["processed_at"] = json!(processed_at);
    shown
}
