//! A model's reply as events: previews while it arrives, and what is stored once it is whole.

use std::collections::HashSet;

use bottega_agent::conversation::{ToolCall, ToolResult, text_block, text_of};
use bottega_agent::model::{Response, random_id};
use bottega_agent::prompt::SEARCH_TOOL;
use bottega_agent::tools::toolset::Tool;
use serde_json::{Value, json};

use super::batch::{Batch, Draft, new_event_id};
use super::kind;
use super::live::Live;
use super::state::PRIMARY;
use crate::agents::{LIST_AGENTS, Policy, SEND_TO_AGENT};
use crate::cluster::{Notice, Preview};

/// The identifiers that previews have promised to the events of the reply under way.
#[derive(Default)]
pub(super) struct Previewed {
    /// The event that began the model request.
    request_id: String,
    message_id: Option<String>,
    thinking_id: Option<String>,
    /// The indices of the blocks that have had text.
    texts: Vec<u64>,
}

impl Previewed {
    pub(super) fn of_request(request_id: String) -> Self {
        Self { request_id, ..Self::default() }
    }

    pub(super) fn hear(&mut self, event: &Value, thread_id: &str, live: &Live) {
        let (notices, request_id) = (&live.server.cluster.notices, &self.request_id);
        let show = |kind: &str, frame: &dyn Fn() -> Value| {
            live.followers.preview(thread_id, kind, frame);
            if notices.is_watched(&live.id) {
                let (thread_id, request_id) = (thread_id.into(), request_id.clone());
                let preview = Preview { thread_id, request_id, kind: kind.into(), frame: frame() };
                notices.tell(Notice::Preview(live.id.clone(), preview));
            }
        };
        let start = |kind| {
            let id = new_event_id();
            show(kind, &|| json!({"type": "event_start", "event": {"type": kind, "id": id}}));
            id
        };
        if is_thinking(&event["content_block"]) {
            self.thinking_id.get_or_insert_with(|| start(kind::THINKING));
        }
        let text =
            event["delta"]["text"].as_str().unwrap_or(text_of(&event["content_block"]["text"]));
        if text.is_empty() {
            return;
        }
        let id = self.message_id.get_or_insert_with(|| start(kind::AGENT_MESSAGE));
        let block = event["index"].as_u64().unwrap_or(0);
        if self.texts.last() != Some(&block) {
            self.texts.push(block);
        }
        show(kind::AGENT_MESSAGE, &|| {
            let delta = json!({
                "type": "content_delta",
                "index": self.texts.len() - 1,
                "content": text_block(text),
            });
            json!({"type": "event_delta", "event_id": id, "delta": delta})
        });
    }
}

fn is_thinking(block: &Value) -> bool {
    matches!(text_of(&block["type"]), "thinking" | "redacted_thinking")
}

/// Drops the calls of a reply that broke off, and sees that each other call has an identifier of
/// its own.
pub(super) fn mend_calls(response: &mut Response) {
    let (is_cut_short, mut ids) = (response.is_cut_short(), HashSet::new());
    let Some(content) = response.0["content"].as_array_mut() else { return };
    content.retain(|block| !(is_cut_short && block["type"] == "tool_use"));
    for call in content.iter_mut().filter(|block| block["type"] == "tool_use") {
        if text_of(&call["id"]).is_empty() || !ids.insert(call["id"].to_string()) {
            call["id"] = random_id("toolu").into();
        }
    }
}

impl Batch<'_> {
    /// Stores a reply. One without calls ends the turn.
    pub(super) fn record_reply(
        &mut self,
        thread: usize,
        response: &Response,
        previewed: Previewed,
    ) {
        let content = response.content();
        if let Some(id) = previewed.thinking_id {
            self.emit(thread, Draft::new(kind::THINKING).id(id));
        }
        if let Some(id) = previewed.message_id {
            let texts =
                content.iter().map(|block| text_of(&block["text"])).filter(|text| !text.is_empty());
            self.emit(
                thread,
                Draft::new(kind::AGENT_MESSAGE)
                    .id(id)
                    .field("content", texts.map(text_block).collect::<Value>()),
            );
        }
        let start = &self.state.threads[thread].request;
        let usage = response.usage();
        let fields =
            json!({"model_request_start_id": start, "is_error": false, "model_usage": usage});
        self.emit(
            thread,
            Draft::new(kind::REQUEST_END)
                .fields(fields)
                .notes(json!({"content": content, "usage": usage})),
        );

        let calls: Vec<_> = content.iter().filter_map(ToolCall::from_block).collect();
        if calls.is_empty() {
            let reason = if response.stop_reason() == "refusal" { "refusal" } else { "end_turn" };
            if response.is_cut_short() && reason != "refusal" {
                let message =
                    format!("the model's reply was cut short: {}", response.stop_reason());
                self.emit(
                    thread,
                    Draft::error(
                        json!({"type": "model_request_failed_error", "message": message}),
                        "exhausted",
                    ),
                );
            }
            self.emit(
                thread,
                Draft::new(kind::TURN_ENDED).notes(json!({"stop_reason": {"type": reason}})),
            );
        }
        for call in calls {
            self.open_call(thread, call);
        }
    }

    fn open_call(&mut self, thread: usize, ToolCall { id, name, input }: ToolCall) {
        let tools = &self.state.agent_of(thread).persona.tools;
        let built_in = Tool::named(&name).and_then(|tool| tools.policy(tool));
        let custom = tools.custom_policy(&name);
        let delegates = thread == PRIMARY
            && !self.state.setup.members.is_empty()
            && matches!(&*name, LIST_AGENTS | SEND_TO_AGENT);
        let searches = (name == SEARCH_TOOL).then_some(Policy::AlwaysAllow);
        let policy = built_in.or(custom).or(searches);
        let permission = match policy {
            Some(Policy::AlwaysAllow) => "allow",
            Some(Policy::AlwaysAsk) => "ask",
            None => "deny",
        };
        let draft =
            Draft::new(if custom.is_some() { kind::CUSTOM_TOOL_USE } else { kind::TOOL_USE })
                .fields(
                    json!({"name": name, "evaluated_permission": permission, "evaluation": policy}),
                )
                .field("input", input)
                .notes(json!({"model_id": id}));
        let event_id = if custom.is_some() || policy == Some(Policy::AlwaysAsk) {
            self.emit_with_client(thread, draft)
        } else {
            self.emit(thread, draft.hidden_if(matches!(&*name, LIST_AGENTS | SEND_TO_AGENT)))
        };
        match self
            .state
            .find_call(&event_id)
            .filter(|_| policy.is_none())
            .map(|(_, call)| call.clone())
        {
            Some(call) if delegates => self.delegate(&call),
            Some(call) => self.answer(
                thread,
                &call,
                ToolResult::error(&format!("You have no tool named {name}.")),
                json!({}),
            ),
            None => {}
        }
    }
}
