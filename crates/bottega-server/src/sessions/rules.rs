//! What follows from a session's state, whoever changed it.

use bottega_store::Time;
use serde_json::{Value, json};

use super::batch::{Batch, Draft};
use super::kind;
use super::state::{PRIMARY, Status};
use super::thread::Thread;

impl Batch<'_> {
    /// Adds the events that the batch so far calls for.
    pub(super) fn conclude(&mut self) {
        if self.state.status == Status::Terminated {
            return;
        }
        let threads = 0..self.state.threads.len();
        for thread in threads.clone() {
            if !self.busy.contains(&thread) {
                self.abandon_request(thread, false);
            }
            self.start_turn(thread);
        }
        if threads.clone().any(|thread| self.activity(thread) == Status::Running) {
            self.announce(Status::Running);
        }
        for child in threads.clone().skip(1) {
            self.announce_thread(child, self.activity(child));
            self.deliver_reply(child);
        }
        self.report_clone_faults();
        let activities: Vec<_> = threads.map(|thread| self.activity(thread)).collect();
        let foremost = [Status::Running, Status::Rescheduling]
            .into_iter()
            .find(|status| activities.contains(status));
        self.announce(foremost.unwrap_or(Status::Idle));
    }

    pub(super) fn announce_restart(&mut self) {
        if self.busy.is_empty() && self.state.status.is_active() {
            self.announce(Status::Rescheduling);
        }
    }

    /// Emits a status that differs from the last one announced.
    pub(super) fn announce(&mut self, status: Status) {
        let waits: Vec<_> = self.state.threads.iter().flat_map(Thread::waits).collect();
        // A client that has answered only some calls, or none, hears what is still wanted.
        let is_reminder = self.is_from_client && (self.state.asked_for_action || !waits.is_empty());
        if self.state.status == status && !(status == Status::Idle && is_reminder) {
            return;
        }
        let mut fields = json!({});
        if status == Status::Idle {
            fields["stop_reason"] = self.stop_reason(PRIMARY, &waits);
            self.emit(
                PRIMARY,
                Draft::new(kind::USAGE).field("usage", self.state.progress.show_usage()),
            );
        }
        self.emit(
            PRIMARY,
            Draft::new(format!("{}{}", kind::STATUS, status.ending())).fields(fields),
        );
    }

    pub(super) fn announce_thread(&mut self, child: usize, status: Status) {
        let thread = &self.state.threads[child];
        if thread.status == status || thread.status == Status::Terminated {
            return;
        }
        let mut fields = json!({
            "session_thread_id": thread.id,
            "agent_name": self.state.agent_of(child).persona.name,
        });
        if status == Status::Idle {
            fields["stop_reason"] = self.stop_reason(child, &thread.waits().collect::<Vec<_>>());
        }
        self.emit(
            child,
            Draft::new(format!("{}{}", kind::THREAD_STATUS, status.ending()))
                .fields(fields)
                .for_session(),
        );
    }

    /// A thread with a runner counts as running, so that an idle one has nothing executing.
    pub(super) fn activity(&self, place: usize) -> Status {
        let thread = &self.state.threads[place];
        match (self.busy.contains(&place), thread.is_waiting_to_retry) {
            (true, true) => Status::Rescheduling,
            (true, false) => Status::Running,
            (false, _) if thread.is_runnable() => Status::Running,
            (false, _) => Status::Idle,
        }
    }

    fn stop_reason(&self, thread: usize, waits: &[&str]) -> Value {
        match waits {
            [] => self.state.threads[thread].stop_reason.clone(),
            waits => json!({"type": "requires_action", "event_ids": waits}),
        }
    }

    pub(super) fn start_turn(&mut self, place: usize) {
        let thread = &self.state.threads[place];
        if thread.turn.is_some() || thread.queue.is_empty() || self.busy.contains(&place) {
            return;
        }
        for (queued, _) in &thread.queue {
            match self.change.events.iter_mut().find(|event| event.place == *queued) {
                Some(event) => event.processed_at = event.processed_at.or(Some(Time::now())),
                None => self.change.processed.push(*queued),
            }
        }
        self.emit(place, Draft::new(kind::TURN_STARTED));
    }

    /// They wait for the first turn, since nobody can be listening while the session is created.
    fn report_clone_faults(&mut self) {
        let is_due =
            !self.state.has_reported_clone_faults && self.state.threads[PRIMARY].turn.is_some();
        if let Some(checkouts) =
            self.state.checkouts.clone().filter(|checkouts| is_due && !checkouts.faults.is_empty())
        {
            for fault in &checkouts.faults {
                self.emit(PRIMARY, Draft::error(fault.clone(), "retrying"));
            }
            self.emit(PRIMARY, Draft::new(kind::CLONE_FAULTS_REPORTED));
        }
    }
}
