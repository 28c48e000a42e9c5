//! One agent's conversation within a session, as the log describes it.

use bottega_agent::conversation::{
    Conversation, ToolCall, ToolResult, items_of, joined_text, text_of,
};
use bottega_agent::model::Usage;
use bottega_store::{Event, Time};
use serde_json::{Value, json};

use super::kind;
use super::state::{Progress, Status, noted};

const MEDIA_WITHDRAWN: &str =
    "[An image or document was here, and the model's service refused it.]";

/// A call of the model's that has no result yet.
#[derive(Clone)]
pub(super) struct Call {
    /// What clients know it by.
    pub event_id: String,
    pub asked: ToolCall,
    pub is_custom: bool,
    pub need: Need,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Need {
    Confirmation,
    ClientsResult,
    Running,
    /// It has begun. If no runner has it, the server was stopped meanwhile.
    Finishing,
    /// The reply of the thread with this identifier.
    Reply(String),
}

/// What the turn under way has used.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub steps: u32,
    pub tokens: u64,
    pub has_asked: bool,
}

/// How much of the model's context the conversation fills.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub tokens: u64,
    /// What it filled right after it was last compacted.
    pub floor: u64,
    pub is_freshly_compacted: bool,
}

pub(super) struct Thread {
    pub id: String,
    /// Its agent's place in the roster. None for the primary thread.
    pub member: Option<usize>,
    pub status: Status,
    pub progress: Progress,
    pub created_at: Time,
    pub updated_at: Time,
    pub archived_at: Option<Time>,
    pub conversation: Conversation,
    /// The client's additions to the system prompt.
    pub instructions: Vec<String>,
    /// Messages that wait for the turn to end, each with its event's place.
    pub queue: Vec<(u64, Vec<Value>)>,
    /// The messages that began the last turn.
    pub task: Vec<Value>,
    /// Some while a turn is under way.
    pub turn: Option<Spent>,
    pub stop_reason: Value,
    /// What the model last said in this turn, or why the turn failed.
    pub last_words: String,
    pub calls: Vec<Call>,
    /// The event that began the model request under way.
    pub request: Option<String>,
    pub is_waiting_to_retry: bool,
    /// Whether the model has had any request, and with it the catalog.
    pub has_asked: bool,
    pub context: Context,
    /// The locations of the skills whose instructions the last compaction kept.
    pub kept_skills: Vec<String>,
    /// The folders whose nested skills the model has been told of.
    pub opened_shelves: Vec<String>,
}

impl Thread {
    pub(super) fn new(id: String, member: Option<usize>, created_at: Time) -> Self {
        Self {
            id,
            member,
            status: Status::Idle,
            progress: Progress::default(),
            created_at,
            updated_at: created_at,
            archived_at: None,
            conversation: Conversation::default(),
            instructions: Vec::new(),
            queue: Vec::new(),
            task: Vec::new(),
            turn: None,
            stop_reason: json!({"type": "end_turn"}),
            last_words: String::new(),
            calls: Vec::new(),
            request: None,
            is_waiting_to_retry: false,
            has_asked: false,
            context: Context::default(),
            kept_skills: Vec::new(),
            opened_shelves: Vec::new(),
        }
    }

    /// Whether the server can take it further without waiting for anyone.
    pub(super) fn is_runnable(&self) -> bool {
        let is_ours = |call: &Call| matches!(call.need, Need::Running | Need::Finishing);
        self.turn.is_some() && (self.calls.is_empty() || self.calls.iter().any(is_ours))
    }

    /// The events of the calls that wait for the client.
    pub(super) fn waits(&self) -> impl Iterator<Item = &str> {
        let is_clients =
            |call: &&Call| matches!(call.need, Need::Confirmation | Need::ClientsResult);
        self.calls.iter().filter(is_clients).map(|call| call.event_id.as_str())
    }

    pub(super) fn enter(&mut self, status: Status, time: Time) {
        (self.status, self.updated_at) = (status, time);
        self.archived_at = (status == Status::Terminated).then_some(time);
        self.progress.enter(status, time);
    }

    pub(super) fn apply(&mut self, event: &Event, time: Time) {
        let (fields, notes) = (&event.fields, &event.notes);
        // The model's version differs where it has a file's bytes in place of its name.
        let content = || items_of(notes.get("content").unwrap_or(&fields["content"])).to_vec();
        let usage: Usage = noted(&notes["usage"]).unwrap_or_default();
        self.progress.usage += usage;
        if let Some(status) = Status::announced_by(event, kind::THREAD_STATUS) {
            self.enter(status, time);
        }
        match event.kind.as_str() {
            kind::USER_MESSAGE => self.queue.push((event.place, content())),
            kind::MESSAGE_RECEIVED if self.member.is_some() => {
                self.queue.push((event.place, content()));
            }
            kind::SYSTEM_MESSAGE => self.instructions.push(joined_text(&content())),
            kind::TURN_STARTED => {
                self.task = self.queue.drain(..).flat_map(|(_, content)| content).collect();
                self.conversation.push_user(self.task.clone());
                (self.turn, self.last_words) = (Some(Spent::default()), String::new());
            }
            kind::SKILLS_OFFERED => {
                self.task.extend(content());
                self.conversation.push_user(content());
            }
            kind::TURN_ENDED => self.end_turn(notes),
            kind::REQUEST_START => {
                (self.request, self.is_waiting_to_retry) = (Some(event.id.clone()), false);
                self.has_asked = true;
                self.turn = self.turn.map(|spent| Spent { has_asked: true, ..spent });
            }
            kind::REQUEST_END => {
                (self.request, self.is_waiting_to_retry) = (None, notes["will_retry"] == true);
                if fields["is_error"] != true {
                    self.take_reply(content(), usage);
                }
            }
            kind::TOOL_USE | kind::CUSTOM_TOOL_USE => self.open_call(event),
            kind::CONFIRMATION => self.advance(&fields["tool_use_id"], |call| {
                if call.is_custom { Need::ClientsResult } else { Need::Running }
            }),
            kind::CALL_STARTED => self.advance(&notes["call"], |_| Need::Finishing),
            kind::MESSAGE_SENT => self.advance(&notes["call"], |_| {
                Need::Reply(text_of(&fields["to_session_thread_id"]).into())
            }),
            kind::TOOL_RESULT | kind::CUSTOM_TOOL_RESULT => {
                self.opened_shelves
                    .extend(noted::<Vec<String>>(&notes["shelves"]).unwrap_or_default());
                let id = fields.get("tool_use_id").unwrap_or(&fields["custom_tool_use_id"]);
                self.close_call(
                    id,
                    ToolResult { content: content(), is_error: fields["is_error"] == true },
                );
            }
            kind::COMPACTED => {
                self.conversation = Conversation::default();
                self.conversation
                    .push_user(content().into_iter().chain(self.task.clone()).collect());
                self.kept_skills = noted(&notes["skills"]).unwrap_or_default();
                self.context = Context { is_freshly_compacted: true, ..Context::default() };
            }
            _ => {}
        }
    }

    fn take_reply(&mut self, content: Vec<Value>, usage: Usage) {
        self.last_words = joined_text(&content);
        self.conversation.push_assistant(content);
        let floor =
            if self.context.is_freshly_compacted { usage.context() } else { self.context.floor };
        self.context = Context { tokens: usage.context(), floor, is_freshly_compacted: false };
        if let Some(spent) = &mut self.turn {
            spent.steps += 1;
            spent.tokens += usage.processed();
        }
    }

    fn end_turn(&mut self, notes: &Value) {
        (self.turn, self.is_waiting_to_retry) = (None, false);
        self.stop_reason = notes["stop_reason"].clone();
        self.context.is_freshly_compacted = false;
        if let Some(cause) = notes["cause"].as_str() {
            cause.clone_into(&mut self.last_words);
        }
        // Otherwise one bad image would fail every later turn too.
        if notes["was_refused"] == true {
            self.conversation.withdraw_new_media(MEDIA_WITHDRAWN);
        }
    }

    fn open_call(&mut self, Event { id, kind, fields, notes, .. }: &Event) {
        let is_custom = kind == kind::CUSTOM_TOOL_USE;
        let need = match (text_of(&fields["evaluated_permission"]), is_custom) {
            ("ask", _) => Need::Confirmation,
            (_, true) => Need::ClientsResult,
            (_, false) => Need::Running,
        };
        let call = ToolCall {
            id: text_of(&notes["model_id"]).into(),
            name: text_of(&fields["name"]).into(),
            input: fields["input"].clone(),
        };
        self.calls.push(Call { event_id: id.clone(), asked: call, is_custom, need });
    }

    fn advance(&mut self, event_id: &Value, next: impl Fn(&Call) -> Need) {
        if let Some(call) = self.calls.iter_mut().find(|call| *event_id == *call.event_id) {
            call.need = next(call);
        }
    }

    fn close_call(&mut self, event_id: &Value, mut result: ToolResult) {
        if let Some(place) = self.calls.iter().position(|call| *event_id == *call.event_id) {
            result.content.retain(|block| {
                block["type"] != "text" || !text_of(&block["text"]).trim().is_empty()
            });
            if result.content.is_empty() {
                result.content = ToolResult::text("").content;
            }
            self.conversation.add_result(&self.calls.remove(place).asked.id, result);
        }
    }
}
