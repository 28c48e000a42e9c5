//! The events that a client sends.

use bottega_agent::conversation::{ToolResult, into_blocks, text_of};
use bottega_store::Actor;
use serde_json::{Value, json};

use super::batch::{Batch, Draft};
use super::kind;
use super::state::PRIMARY;
use super::stream::show_event;
use super::thread::{Call, Need};
use crate::error::invalid;
use crate::fields::Fields;
use crate::{Error, Server};

const INTERRUPTED: &str = "The user interrupted this.";

/// The types of block that some content may have.
struct Blocks {
    kinds: &'static [&'static str],
    may_be_blank: bool,
}

const OF_MESSAGE: Blocks = Blocks { kinds: &["text", "image", "document"], may_be_blank: false };
const OF_INSTRUCTIONS: Blocks = Blocks { kinds: &["text"], may_be_blank: false };
const OF_RESULT: Blocks =
    Blocks { kinds: &["text", "image", "document", "search_result"], may_be_blank: true };

/// An event that is well formed. Whether it fits the session is still to be seen.
pub(super) enum Input {
    Message(Content),
    Instructions(Content),
    Interrupt { thread_id: Option<String> },
    Confirmation { call: String, is_allowed: bool, deny_message: Option<String> },
    Result { call: String, content: Content, is_error: bool },
}

pub(super) struct Content {
    sent: Value,
    /// With the bytes of the files that it names, if it names any.
    for_model: Option<Value>,
}

impl Content {
    fn draft(self, kind: &str) -> Draft {
        let notes = self.for_model.map_or(json!({}), |content| json!({"content": content}));
        Draft::new(kind).field("content", self.sent).notes(notes)
    }
}

impl Server {
    pub(super) async fn read_inputs(
        &self,
        actor: &Actor,
        events: Vec<Fields>,
    ) -> Result<Vec<Input>, Error> {
        let (count, mut inputs) = (events.len(), Vec::new());
        for mut fields in events {
            let input = match fields.kind()?.as_str() {
                kind::USER_MESSAGE => {
                    Input::Message(self.read_content(actor, &mut fields, OF_MESSAGE).await?)
                }
                kind::SYSTEM_MESSAGE => {
                    if inputs.len() + 1 < count
                        || !matches!(inputs.last(), Some(Input::Message(_) | Input::Result { .. }))
                    {
                        return fields.fault(
                            "type",
                            "a `system.message` comes last, right after a message or a tool result",
                        );
                    }
                    Input::Instructions(
                        self.read_content(actor, &mut fields, OF_INSTRUCTIONS).await?,
                    )
                }
                kind::INTERRUPT => {
                    Input::Interrupt { thread_id: fields.optional("session_thread_id")? }
                }
                kind::CONFIRMATION => read_confirmation(&mut fields)?,
                kind::CUSTOM_TOOL_RESULT => Input::Result {
                    call: fields.required("custom_tool_use_id")?,
                    content: self.read_content(actor, &mut fields, OF_RESULT).await?,
                    is_error: fields.optional("is_error")?.unwrap_or(false),
                },
                "user.define_outcome" => return fields.lacks("type", "outcomes"),
                "user.tool_result" => {
                    return fields.lacks(
                        "type",
                        "self-hosted work queues, to which `user.tool_result` belongs",
                    );
                }
                other => {
                    return fields.unknown_kind(
                        other,
                        "`user.message`, `user.interrupt`, `user.tool_confirmation` or \
                         `user.custom_tool_result`",
                    );
                }
            };
            // An answer is routed by its call alone.
            if matches!(input, Input::Confirmation { .. } | Input::Result { .. }) {
                fields.take("session_thread_id");
            }
            fields.finish()?;
            inputs.push(input);
        }
        Ok(inputs)
    }

    async fn read_content(
        &self,
        actor: &Actor,
        fields: &mut Fields,
        Blocks { kinds, may_be_blank }: Blocks,
    ) -> Result<Content, Error> {
        let mut blocks = into_blocks(fields.take("content").unwrap_or_default());
        for (index, block) in blocks.iter().enumerate() {
            let is_whole = match text_of(&block["type"]) {
                kind if !kinds.contains(&kind) => false,
                "text" => block["text"].is_string(),
                "search_result" => block["content"].is_array(),
                _ => block["source"]["type"].is_string(),
            };
            if !is_whole {
                return fields.fault(
                    &format!("content[{index}]"),
                    format_args!("expected a whole block of type {}", kinds.join(", ")),
                );
            }
        }
        let sent = json!(blocks);
        // Models refuse blank text.
        blocks
            .retain(|block| block["type"] != "text" || !text_of(&block["text"]).trim().is_empty());
        if blocks.is_empty() && !may_be_blank {
            return fields.fault("content", "expected a list of blocks that is not blank");
        }
        self.inline_files(actor, &mut blocks).await?;
        Ok(Content {
            for_model: Some(Value::from(blocks)).filter(|content| *content != sent),
            sent,
        })
    }
}

fn read_confirmation(fields: &mut Fields) -> Result<Input, Error> {
    let call = fields.required("tool_use_id")?;
    let deny_message = fields.optional::<String>("deny_message")?;
    match fields.required::<String>("result")?.as_str() {
        "allow" if deny_message.is_some() => {
            fields.fault("deny_message", "it goes only with `deny`")
        }
        result @ ("allow" | "deny") => {
            Ok(Input::Confirmation { call, is_allowed: result == "allow", deny_message })
        }
        _ => fields.fault("result", "expected `allow` or `deny`"),
    }
}

impl Batch<'_> {
    /// Takes a client's events, all or none, and gives them as they are stored.
    pub(super) fn receive(&mut self, inputs: Vec<Input>) -> Result<Vec<Value>, Error> {
        self.state.require_open()?;
        self.is_from_client = true;
        let ids = inputs
            .into_iter()
            .map(|input| self.receive_one(input))
            .collect::<Result<Vec<_>, _>>()?;
        // So that a message which starts a turn is shown as processed.
        self.start_turn(PRIMARY);
        let mut ids = ids.iter().peekable();
        let events = self.change.events.iter().filter(|event| ids.next_if_eq(&&event.id).is_some());
        Ok(events.cloned().map(show_event).collect())
    }

    fn receive_one(&mut self, input: Input) -> Result<String, Error> {
        Ok(match input {
            Input::Message(content) => {
                self.emit(PRIMARY, content.draft(kind::USER_MESSAGE).queued())
            }
            Input::Instructions(content) => self.emit(PRIMARY, content.draft(kind::SYSTEM_MESSAGE)),
            Input::Interrupt { thread_id } => self.interrupt(thread_id)?,
            Input::Confirmation { call, is_allowed, deny_message } => {
                let (thread, call) =
                    self.waiting_call(&call, &Need::Confirmation, "a confirmation")?;
                let fields = json!({
                    "tool_use_id": call.event_id,
                    "result": if is_allowed { "allow" } else { "deny" },
                    "deny_message": deny_message,
                });
                let id =
                    self.emit_with_client(thread, Draft::new(kind::CONFIRMATION).fields(fields));
                if !is_allowed {
                    let denial =
                        format!("The user denied this call. {}", deny_message.unwrap_or_default());
                    self.answer(thread, &call, ToolResult::error(denial.trim_end()), json!({}));
                }
                id
            }
            Input::Result { call, content, is_error } => {
                let (thread, call) = self.waiting_call(&call, &Need::ClientsResult, "a result")?;
                let draft = content
                    .draft(kind::CUSTOM_TOOL_RESULT)
                    .field("custom_tool_use_id", call.event_id);
                self.emit_with_client(thread, draft.field("is_error", is_error))
            }
        })
    }

    /// Emits an event that concerns the client, who follows only the session's stream.
    pub(super) fn emit_with_client(&mut self, thread: usize, draft: Draft) -> String {
        if thread == PRIMARY {
            return self.emit(thread, draft);
        }
        self.emit(
            thread,
            draft.field("session_thread_id", &*self.state.threads[thread].id).for_session(),
        )
    }

    fn interrupt(&mut self, thread_id: Option<String>) -> Result<String, Error> {
        let threads = match thread_id.map(|id| self.state.find_thread(&id).ok_or(id)) {
            None => 0..self.state.threads.len(),
            Some(Ok(thread)) => thread..thread + 1,
            Some(Err(id)) => {
                return invalid(format!("session_thread_id: this session has no thread `{id}`"));
            }
        };
        let id = self.emit_with_client(threads.start, Draft::new(kind::INTERRUPT));
        for thread in threads {
            self.cut_turn_short(thread, "end_turn", INTERRUPTED, false);
            self.interrupted.push(thread);
        }
        Ok(id)
    }

    fn waiting_call(&self, id: &str, need: &Need, what: &str) -> Result<(usize, Call), Error> {
        match self.state.find_call(id).filter(|(_, call)| call.need == *need) {
            Some((thread, call)) => Ok((thread, call.clone())),
            None => invalid(format!("`{id}` is not a tool call that waits for {what}")),
        }
    }
}
