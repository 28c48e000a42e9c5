//! A coordinator handing work to the agents of its roster, each in a thread of its own.

use bottega_agent::conversation::{ToolResult, text_block};
use bottega_agent::tools::definition;
use bottega_store::new_id;
use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{Batch, Draft};
use super::kind;
use super::state::{PRIMARY, Status};
use super::thread::{Call, Need};
use crate::agents::{LIST_AGENTS, SEND_TO_AGENT};

const MAX_CHILDREN: usize = 25;

#[derive(Deserialize)]
struct Errand {
    agent: Option<String>,
    thread_id: Option<String>,
    message: String,
}

pub(super) fn definitions() -> Vec<Value> {
    let send = json!({
        "agent": {
            "type": "string",
            "description": "An agent's name or id, to start a new thread with it.",
        },
        "thread_id": {
            "type": "string",
            "description": "In place of agent: an earlier thread, to go on with it.",
        },
        "message": {
            "type": "string",
            "description": "All that it needs to know. It sees nothing of your conversation.",
        },
    });
    vec![
        definition(
            LIST_AGENTS,
            "Lists the agents that you can hand work to, and your threads with them.",
            &json!({}),
            &[],
        ),
        definition(
            SEND_TO_AGENT,
            "Hands work to another agent, which shares your sandbox, and gives its reply. \
             Several calls at once run side by side.",
            &send,
            &["message"],
        ),
    ]
}

impl Batch<'_> {
    /// Answers a call to one of the two tools, or leaves it waiting for a thread's reply.
    pub(super) fn delegate(&mut self, call: &Call) {
        if call.asked.name == LIST_AGENTS {
            let roster = ToolResult::text(&self.describe_roster().to_string());
            self.answer(PRIMARY, call, roster, json!({}));
        } else if let Err(fault) = self.send_errand(call) {
            self.answer(PRIMARY, call, ToolResult::error(&fault), json!({}));
        }
    }

    /// Once a child has nothing left to do, answers the calls that wait for it.
    pub(super) fn deliver_reply(&mut self, child: usize) {
        let thread = &self.state.threads[child];
        let need = Need::Reply(thread.id.clone());
        let waiting: Vec<_> = self.state.threads[PRIMARY]
            .calls
            .iter()
            .filter(|call| call.need == need)
            .cloned()
            .collect();
        if waiting.is_empty() || thread.turn.is_some() || self.activity(child) != Status::Idle {
            return;
        }
        let words = if thread.last_words.trim().is_empty() {
            "(no reply)".to_owned()
        } else {
            thread.last_words.clone()
        };
        let is_error = thread.stop_reason["type"] != "end_turn";
        let result = ToolResult {
            is_error,
            ..ToolResult::text(&format!("{words}\n\n[From thread {}]", thread.id))
        };
        self.pass_message(child, PRIMARY, &words, json!({}));
        for call in waiting {
            self.answer(PRIMARY, &call, result.clone(), json!({}));
        }
    }

    fn describe_roster(&self) -> Value {
        let agents = self.state.setup.members.iter().map(|member| {
            json!({
                "id": member.id,
                "name": member.persona.name,
                "description": member.persona.description,
            })
        });
        let threads = self.open_children().map(|child| {
            json!({
                "thread_id": self.state.threads[child].id,
                "agent": self.state.agent_of(child).persona.name,
            })
        });
        json!({"agents": agents.collect::<Value>(), "threads": threads.collect::<Value>()})
    }

    fn open_children(&self) -> impl Iterator<Item = usize> {
        (1..self.state.threads.len())
            .filter(|child| self.state.threads[*child].archived_at.is_none())
    }

    fn send_errand(&mut self, call: &Call) -> Result<(), String> {
        let Errand { agent, thread_id, message } = Errand::deserialize(&call.asked.input)
            .map_err(|error| format!("Invalid input: {error}."))?;
        let child = match (thread_id.filter(|id| !id.is_empty()), agent) {
            _ if message.trim().is_empty() => return Err("The message is empty.".into()),
            (Some(id), _) => {
                let known = self.open_children().find(|child| self.state.threads[*child].id == id);
                known
                    .ok_or_else(|| format!("There is no such thread. {}", self.describe_roster()))?
            }
            (None, Some(agent)) => self.start_thread(&agent)?,
            (None, None) => return Err("Invalid input: give `agent` or `thread_id`.".into()),
        };
        self.pass_message(PRIMARY, child, &message, json!({"call": call.event_id}));
        Ok(())
    }

    fn start_thread(&mut self, agent: &str) -> Result<usize, String> {
        let members = self.state.setup.members.iter().enumerate();
        let named: Vec<_> = members
            .filter(|(_, member)| member.id == agent || member.persona.name == agent)
            .collect();
        let [(member, found)] = named[..] else {
            return Err(format!(
                "That does not name exactly one agent; give an id. {}",
                self.describe_roster()
            ));
        };
        if self.open_children().count() >= MAX_CHILDREN {
            return Err(format!(
                "There are {MAX_CHILDREN} threads already. Go on with one of them."
            ));
        }
        let id = new_id("sthr");
        let fields = json!({"session_thread_id": id, "agent_name": found.persona.name});
        self.emit_for(
            id,
            Draft::new(kind::THREAD_CREATED)
                .fields(fields)
                .notes(json!({"member": member}))
                .for_session(),
        );
        Ok(self.state.threads.len() - 1)
    }

    fn pass_message(&mut self, from: usize, to: usize, message: &str, notes: Value) {
        let about = |side: &str, thread: usize| {
            json!({
                "content": [text_block(message)],
                format!("{side}_session_thread_id"): self.state.threads[thread].id,
                format!("{side}_agent_name"): self.state.agent_of(thread).persona.name,
            })
        };
        let (sent, received) = (about("to", to), about("from", from));
        self.emit(from, Draft::new(kind::MESSAGE_SENT).fields(sent).notes(notes));
        self.emit(to, Draft::new(kind::MESSAGE_RECEIVED).fields(received));
    }
}
