//! Those who follow a session as it happens.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bottega_store::{Audience, Event};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::kind;
use crate::Error;
use crate::error::invalid;

/// A reader that is this far behind is dropped, and holds up nobody. It can list what it missed.
const BACKLOG: usize = 8192;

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
    events: mpsc::Sender<Value>,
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
    ) -> mpsc::Receiver<Value> {
        let (events, received) = mpsc::channel(BACKLOG);
        let mut all = self.all();
        all.retain(|follower| !follower.events.is_closed());
        all.push(Follower { thread_id, follows_session, previews, events });
        received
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
            !is_shown || follower.events.try_send(show_event(event.clone())).is_ok()
        });
    }

    /// Previews are best effort: they never take the room of stored events.
    pub(super) fn preview(&self, thread_id: &str, kind: &str, frame: impl Fn() -> Value) {
        for follower in self.all().iter() {
            if follower.thread_id == thread_id
                && follower.previews.0.contains(&kind)
                && follower.events.capacity() > BACKLOG / 2
            {
                let _ = follower.events.try_send(frame());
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
