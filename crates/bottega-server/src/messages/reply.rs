//! One assistant message, put together from the model's replies and our tools' results.

use std::collections::{HashMap, HashSet};

use bottega_agent::conversation::{ToolCall, text_of};
use bottega_agent::model::{Response, Usage, block_events, random_id};
use bottega_agent::tools::code_execution;
use serde_json::{Value, json};

use super::Events;

pub(super) struct Reply {
    /// The message so far. Its fields are those of the model's last reply.
    message: Value,
    content: Vec<Value>,
    usage: Usage,
    executions: u64,
    client_tools: Vec<String>,
    ids: CallIds,
    stream: Option<Stream>,
}

struct Stream {
    events: Events,
    started: bool,
    /// Where each block of the reply under way stands in the whole message.
    indexes: HashMap<u64, usize>,
}

/// The identifier that the client gets for each of our calls.
#[derive(Default)]
struct CallIds {
    by_model_id: HashMap<String, String>,
    given: HashSet<String>,
}

impl CallIds {
    /// Derived from the model's where that is unique, so that a replay restores it.
    fn give(&mut self, model_id: &str) {
        let is_usable = model_id.starts_with("toolu_") && self.given.insert(model_id.to_owned());
        let id = if is_usable { format!("srv{model_id}") } else { random_id("srvtoolu") };
        self.by_model_id.insert(model_id.to_owned(), id);
    }

    /// A call that was given none came in the client's replay.
    fn get(&self, model_id: &str) -> String {
        self.by_model_id.get(model_id).cloned().unwrap_or_else(|| format!("srv{model_id}"))
    }
}

impl Reply {
    pub(super) fn new(model: &str, client_tools: Vec<String>, events: Option<Events>) -> Self {
        let message = json!({
            "id": random_id("msg"), "type": "message", "role": "assistant", "model": model,
            "content": [], "stop_reason": null, "stop_sequence": null, "usage": Usage::default(),
        });
        let stream =
            events.map(|events| Stream { events, started: false, indexes: HashMap::new() });
        Self {
            message,
            content: Vec::new(),
            usage: Usage::default(),
            executions: 0,
            client_tools,
            ids: CallIds::default(),
            stream,
        }
    }

    pub(super) fn is_clients(&self, tool: &str) -> bool {
        self.client_tools.iter().any(|name| name == tool)
    }

    /// Whether the client has seen nothing of the model's reply that is under way.
    pub(super) fn can_forget_attempt(&self) -> bool {
        self.stream.as_ref().is_none_or(|stream| stream.indexes.is_empty())
    }

    /// Hears one event of the model's reply.
    pub(super) async fn hear(&mut self, event: &Value) {
        let kind = text_of(&event["type"]);
        let model_index = event["index"].as_u64().unwrap_or(0);
        let block = &event["content_block"];
        if block["type"] == "tool_use" && code_execution::handles(text_of(&block["name"])) {
            self.ids.give(text_of(&block["id"]));
        }
        let opened = (kind == "content_block_start").then(|| self.for_client(block)).flatten();
        let Some(stream) = &mut self.stream else { return };
        if opened.is_some() {
            stream.indexes.insert(model_index, self.content.len() + stream.indexes.len());
        }
        if let Some(index) =
            stream.indexes.get(&model_index).filter(|_| kind.starts_with("content_block_"))
        {
            let mut event = event.clone();
            event["index"] = (*index).into();
            if let Some(block) = opened {
                event["content_block"] = block;
            }
            self.send(event).await;
        }
    }

    /// Takes in a whole reply of the model's, whose events have been heard.
    pub(super) fn record(&mut self, response: &Response) {
        let blocks: Vec<_> =
            response.content().iter().filter_map(|block| self.for_client(block)).collect();
        self.content.extend(blocks);
        self.usage += response.usage();
        for (name, value) in response.0.as_object().into_iter().flatten() {
            if !matches!(name.as_str(), "id" | "content") {
                self.message[name] = value.clone();
            }
        }
        if let Some(stream) = &mut self.stream {
            stream.indexes.clear();
        }
    }

    pub(super) async fn add_result(&mut self, call: &ToolCall, content: Value) {
        self.executions += 1;
        let kind = format!("{}_tool_result", call.name);
        let block =
            json!({"type": kind, "tool_use_id": self.ids.get(&call.id), "content": content});
        if self.stream.is_some() {
            for event in block_events(self.content.len(), block.clone()) {
                self.send(event).await;
            }
        }
        self.content.push(block);
    }

    /// Ends the message, for `stop_reason` or else for the model's own.
    pub(super) async fn finish(mut self, stop_reason: Option<&str>, container: Value) -> Value {
        let own_searches =
            |name| self.message["usage"]["server_tool_use"][name].as_u64().unwrap_or(0);
        let mut usage = json!(self.usage);
        usage["server_tool_use"] = json!({
            "code_execution_requests": self.executions,
            "web_fetch_requests": own_searches("web_fetch_requests"),
            "web_search_requests": own_searches("web_search_requests"),
        });
        let stop_reason =
            stop_reason.map_or_else(|| self.message["stop_reason"].clone(), Value::from);
        let mut delta = json!({
            "stop_reason": stop_reason,
            "stop_sequence": self.message["stop_sequence"],
            "container": container,
        });
        if let Some(details) = self.message.get("stop_details") {
            delta["stop_details"] = details.clone();
        }
        self.send(json!({"type": "message_delta", "delta": delta, "usage": usage})).await;
        self.send(json!({"type": "message_stop"})).await;
        self.message["stop_reason"] = stop_reason;
        self.message["container"] = container;
        self.message["usage"] = usage;
        self.message["content"] = self.content.into();
        self.message
    }

    /// The block as the client gets it. A call to a tool that nobody has stays between us and the
    /// model.
    fn for_client(&self, block: &Value) -> Option<Value> {
        let mut block = block.clone();
        if block["type"] == "tool_use" && !self.is_clients(text_of(&block["name"])) {
            code_execution::handles(text_of(&block["name"])).then_some(())?;
            block["type"] = "server_tool_use".into();
            block["id"] = self.ids.get(text_of(&block["id"])).into();
        }
        Some(block)
    }

    /// The message opens with its first event, so that until then a failure can have its own
    /// status.
    async fn send(&mut self, event: Value) {
        let Some(stream) = &mut self.stream else { return };
        if !std::mem::replace(&mut stream.started, true) {
            let mut message = self.message.clone();
            message["stop_reason"] = Value::Null;
            let _ =
                stream.events.send(Ok(json!({"type": "message_start", "message": message}))).await;
        }
        let _ = stream.events.send(Ok(event)).await;
    }
}
