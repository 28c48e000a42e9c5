//! The events of one change to a session, which are stored together or not at all.

use std::collections::BTreeSet;
use std::sync::Arc;

use bottega_agent::conversation::ToolResult;
use bottega_agent::model::Usage;
use bottega_store::{Audience, Event, SessionChange, Time, new_id};
use serde_json::{Value, json};

use super::kind;
use super::setup::Setup;
use super::state::{PRIMARY, State};
use super::thread::Call;
use crate::agents::{LIST_AGENTS, SEND_TO_AGENT};

/// An event that has no place in a log yet.
pub(super) struct Draft(Event);

impl Draft {
    pub(super) fn new(kind: impl Into<String>) -> Self {
        let kind = kind.into();
        Self(Event {
            place: 0,
            id: new_event_id(),
            thread_id: String::new(),
            audience: if kind.starts_with("internal.") {
                Audience::Nobody
            } else {
                Audience::Thread
            },
            kind,
            processed_at: Some(Time::now()),
            fields: json!({}),
            notes: json!({}),
        })
    }

    /// A `session.error`. `retry` is `retrying` if the session goes on, and `exhausted` if the turn
    /// ends.
    pub(super) fn error(mut error: Value, retry: &str) -> Self {
        error["retry_status"] = json!({"type": retry});
        Self::new(kind::ERROR).field("error", error).for_session()
    }

    pub(super) fn id(self, id: String) -> Self {
        Self(Event { id, ..self.0 })
    }

    pub(super) fn fields(self, fields: Value) -> Self {
        Self(Event { fields, ..self.0 })
    }

    pub(super) fn field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.fields[name] = value.into();
        self
    }

    pub(super) fn notes(self, notes: Value) -> Self {
        Self(Event { notes, ..self.0 })
    }

    /// Shows a child thread's event to those who follow the session too.
    pub(super) fn for_session(self) -> Self {
        Self(Event { audience: Audience::Session, ..self.0 })
    }

    pub(super) fn hidden_if(self, is_hidden: bool) -> Self {
        if is_hidden { Self(Event { audience: Audience::Nobody, ..self.0 }) } else { self }
    }

    /// For an event about a log that is gone.
    pub(super) fn unstored(self) -> Event {
        self.0
    }

    pub(super) fn queued(self) -> Self {
        Self(Event { processed_at: None, ..self.0 })
    }
}

pub(super) fn new_event_id() -> String {
    new_id("sevt")
}

pub(super) struct Batch<'a> {
    /// With every event of this batch applied.
    pub state: &'a mut State,
    pub change: SessionChange,
    /// The threads that have a runner.
    pub busy: BTreeSet<usize>,
    /// The threads whose runners are to stop.
    pub interrupted: Vec<usize>,
    pub is_from_client: bool,
    pub wish: Wish,
}

/// What this node wants of the hold on the session. It takes that anyway to run a thread.
#[derive(Clone, Copy)]
pub(super) enum Wish {
    Nothing,
    Hold,
    Release,
}

impl<'a> Batch<'a> {
    pub(super) fn new(state: &'a mut State, busy: BTreeSet<usize>) -> Self {
        Self {
            state,
            change: SessionChange::default(),
            busy,
            interrupted: Vec::new(),
            is_from_client: false,
            wish: Wish::Nothing,
        }
    }

    /// Adds an event to a thread, and gives its identifier.
    pub(super) fn emit(&mut self, thread: usize, draft: Draft) -> String {
        let is_promoted = thread == PRIMARY && draft.0.audience == Audience::Thread;
        self.emit_for(
            self.state.threads[thread].id.clone(),
            if is_promoted { draft.for_session() } else { draft },
        )
    }

    pub(super) fn emit_for(&mut self, thread_id: String, Draft(event): Draft) -> String {
        let event = Event { place: self.state.length, thread_id, ..event };
        let id = event.id.clone();
        self.state.apply(&event);
        self.change.events.push(event);
        id
    }

    /// Closes a call with a result that the server made.
    pub(super) fn answer(&mut self, thread: usize, call: &Call, result: ToolResult, notes: Value) {
        let is_hidden =
            call.is_custom || matches!(call.asked.name.as_str(), LIST_AGENTS | SEND_TO_AGENT);
        let draft = Draft::new(kind::TOOL_RESULT)
            .field("tool_use_id", &*call.event_id)
            .field("content", result.content);
        self.emit(
            thread,
            draft.field("is_error", result.is_error).notes(notes).hidden_if(is_hidden),
        );
    }

    /// Closes the model request under way, if any, as one that gave no reply.
    pub(super) fn abandon_request(&mut self, thread: usize, will_retry: bool) {
        if let Some(start) = self.state.threads[thread].request.clone() {
            let fields = json!({
                "model_request_start_id": start,
                "is_error": true,
                "model_usage": Usage::default(),
            });
            self.emit(
                thread,
                Draft::new(kind::REQUEST_END)
                    .fields(fields)
                    .notes(json!({"will_retry": will_retry})),
            );
        }
    }

    /// Ends a turn before the model has, for a `cause` that open calls and a waiting coordinator
    /// are told.
    pub(super) fn cut_turn_short(
        &mut self,
        thread: usize,
        stop_reason: &str,
        cause: &str,
        was_refused: bool,
    ) {
        if self.state.threads[thread].turn.is_none() {
            return;
        }
        self.abandon_request(thread, false);
        for call in self.state.threads[thread].calls.clone() {
            self.answer(thread, &call, ToolResult::error(cause), json!({}));
        }
        let notes = json!({
            "stop_reason": {"type": stop_reason},
            "cause": cause,
            "was_refused": was_refused,
        });
        self.emit(thread, Draft::new(kind::TURN_ENDED).notes(notes));
    }

    pub(super) fn replace_setup(&mut self, setup: Setup) {
        self.change.setup = Some(json!(setup).to_string());
        self.state.setup = Arc::new(setup);
    }
}
