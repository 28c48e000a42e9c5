//! A session as its log describes it. Nothing changes this but an event.

use std::collections::HashMap;
use std::sync::Arc;

use bottega_agent::conversation::text_of;
use bottega_agent::model::Usage;
use bottega_store::{Event, Time};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checkouts::Checkouts;
use super::kind;
use super::outputs::Output;
use super::setup::{Member, Setup};
use super::thread::{Call, Thread};
use crate::Error;
use crate::error::conflict;

/// The place of the session's own thread.
pub(super) const PRIMARY: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Idle,
    Running,
    Rescheduling,
    Terminated,
}

impl Status {
    pub(crate) const ALL: [Self; 4] =
        [Self::Idle, Self::Running, Self::Rescheduling, Self::Terminated];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Running => "running",
            Self::Rescheduling => "rescheduling",
            Self::Terminated => "terminated",
        }
    }

    /// How the type of the event that announces it ends.
    pub(super) fn ending(self) -> &'static str {
        if self == Self::Rescheduling { "rescheduled" } else { self.name() }
    }

    pub(super) fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Rescheduling)
    }

    pub(super) fn announced_by(event: &Event, prefix: &str) -> Option<Self> {
        let ending = event.kind.strip_prefix(prefix)?;
        Self::ALL.into_iter().find(|status| status.ending() == ending)
    }
}

/// What a session or a thread has used.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub usage: Usage,
    active_seconds: f64,
    active_since: Option<Time>,
}

impl Progress {
    pub(super) fn enter(&mut self, status: Status, time: Time) {
        self.active_seconds = self.active_seconds_at(time);
        self.active_since = status.is_active().then_some(time);
    }

    fn active_seconds_at(&self, time: Time) -> f64 {
        self.active_seconds + self.active_since.map_or(0.0, |since| time.since(since).as_secs_f64())
    }

    pub(super) fn show_stats(&self, start: Time, end: Time) -> Value {
        json!({
            "active_seconds": self.active_seconds_at(end),
            "duration_seconds": end.since(start).as_secs_f64(),
        })
    }

    pub(super) fn show_usage(&self) -> Value {
        let Usage {
            input_tokens,
            output_tokens,
            cache_creation_input_tokens,
            cache_read_input_tokens,
        } = self.usage;
        json!({
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cache_read_input_tokens": cache_read_input_tokens,
            "cache_creation": {
                "ephemeral_5m_input_tokens": cache_creation_input_tokens,
                "ephemeral_1h_input_tokens": 0,
            },
            "active_seconds": self.active_seconds_at(Time::now()),
        })
    }
}

pub(super) struct State {
    pub id: String,
    pub setup: Arc<Setup>,
    /// The number of events.
    pub length: u64,
    /// As last announced.
    pub status: Status,
    /// Whether that announcement asked the client for something.
    pub asked_for_action: bool,
    pub progress: Progress,
    pub threads: Vec<Thread>,
    /// None until the repositories have been cloned.
    pub checkouts: Option<Arc<Checkouts>>,
    pub has_reported_clone_faults: bool,
    /// By path within the outputs folder.
    pub outputs: HashMap<String, Output>,
}

/// A part of an event that the server itself wrote.
pub(super) fn noted<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}

impl State {
    pub(super) fn new(id: String, setup: Setup, created_at: Time) -> Self {
        Self {
            id,
            threads: vec![Thread::new(setup.primary_thread_id.clone(), None, created_at)],
            setup: Arc::new(setup),
            length: 0,
            status: Status::Idle,
            asked_for_action: false,
            progress: Progress::default(),
            checkouts: None,
            has_reported_clone_faults: false,
            outputs: HashMap::new(),
        }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        let notes = &event.notes;
        let time = event.processed_at.unwrap_or_else(Time::now);
        self.length = event.place + 1;
        self.progress.usage += noted(&notes["usage"]).unwrap_or_default();
        if let Some(status) = Status::announced_by(event, kind::STATUS) {
            self.status = status;
            self.asked_for_action = event.fields["stop_reason"]["type"] == "requires_action";
            self.progress.enter(status, time);
            self.threads[PRIMARY].enter(status, time);
        }
        match event.kind.as_str() {
            kind::THREAD_CREATED => self.threads.push(Thread::new(
                event.thread_id.clone(),
                noted(&notes["member"]),
                time,
            )),
            kind::CLONED => self.checkouts = noted(notes),
            kind::CLONE_FAULTS_REPORTED => self.has_reported_clone_faults = true,
            kind::OUTPUT_KEPT => self.outputs.extend(
                noted(&notes["output"]).map(|output| (text_of(&notes["path"]).to_owned(), output)),
            ),
            _ => {}
        }
        if let Some(place) = self.find_thread(&event.thread_id) {
            self.threads[place].apply(event, time);
        }
    }

    pub(super) fn find_thread(&self, id: &str) -> Option<usize> {
        self.threads.iter().position(|thread| thread.id == id)
    }

    pub(super) fn agent_of(&self, thread: usize) -> &Arc<Member> {
        self.setup.member(self.threads[thread].member)
    }

    /// The open call that the event `id` announced, and the place of its thread.
    pub(super) fn find_call(&self, id: &str) -> Option<(usize, &Call)> {
        let mut threads = self.threads.iter().enumerate();
        threads.find_map(|(place, thread)| {
            Some((place, thread.calls.iter().find(|call| call.event_id == id)?))
        })
    }

    /// A thread as the API shows it.
    pub(super) fn show_thread(&self, place: usize) -> Value {
        let thread = &self.threads[place];
        let end = thread.archived_at.unwrap_or_else(Time::now);
        json!({
            "id": thread.id,
            "type": "session_thread",
            "session_id": self.id,
            "parent_thread_id": (place != PRIMARY).then_some(&self.setup.primary_thread_id),
            "agent": self.agent_of(place).show(),
            "status": thread.status.name(),
            "stats": thread.progress.show_stats(thread.created_at, end),
            "usage": thread.progress.show_usage(),
            "created_at": thread.created_at,
            "updated_at": thread.updated_at,
            "archived_at": thread.archived_at,
        })
    }

    pub(super) fn require_open(&self) -> Result<(), Error> {
        if self.status == Status::Terminated {
            conflict(format!("session `{}` is archived", self.id))
        } else {
            Ok(())
        }
    }

    pub(super) fn require_at_rest(&self) -> Result<(), Error> {
        if self.status.is_active() {
            return conflict(format!(
                "session `{}` is running; send `user.interrupt`, and wait until it is idle",
                self.id
            ));
        }
        Ok(())
    }
}
