//! Chat completion chunks as the events of a Messages stream.

use serde_json::{Value, json};

use crate::conversation::{ToolCall, items_of, text_of};
use crate::model::response::parse_input;
use crate::model::{Usage, block_events, random_id};

#[derive(Default)]
pub(in crate::model) struct Translator {
    model: String,
    started: bool,
    done: bool,
    /// The index of the open block, or of the next one.
    index: usize,
    open_kind: Option<&'static str>,
    /// Held until the end, since services interleave the pieces of parallel calls.
    calls: Vec<PartialCall>,
    finish_reason: Option<String>,
    usage: Usage,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Translator {
    pub(in crate::model) fn new(model: &str) -> Self {
        Self { model: model.to_owned(), ..Self::default() }
    }

    /// Takes one chunk, or a whole completion.
    pub(in crate::model) fn translate(&mut self, chunk: &Value) -> Vec<Value> {
        let mut events = Vec::new();
        if !std::mem::replace(&mut self.started, true) {
            events.push(json!({"type": "message_start", "message": {
                "id": random_id("msg"), "type": "message", "role": "assistant", "model": self.model,
                "content": [], "stop_reason": null, "stop_sequence": null, "usage": self.usage,
            }}));
        }
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        let reasoning = delta["reasoning_content"].as_str().unwrap_or(text_of(&delta["reasoning"]));
        self.add_text("thinking", reasoning, &mut events);
        self.add_text("text", text_of(&delta["content"]), &mut events);
        self.add_text("text", text_of(&delta["refusal"]), &mut events);
        for piece in items_of(&delta["tool_calls"]) {
            self.add_to_call(piece);
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        if let Some(prompt) = chunk["usage"]["prompt_tokens"].as_u64() {
            let cached =
                chunk["usage"]["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            self.usage.input_tokens = prompt.saturating_sub(cached);
            self.usage.cache_read_input_tokens = cached;
            self.usage.output_tokens = chunk["usage"]["completion_tokens"].as_u64().unwrap_or(0);
        }
        events
    }

    /// The service has said that the reply is whole.
    pub(in crate::model) fn done(&mut self) {
        self.done = true;
    }

    /// The closing events; none if the reply broke off.
    pub(in crate::model) fn finish(mut self) -> Vec<Value> {
        let mut events = Vec::new();
        if !self.started || (!self.done && self.finish_reason.is_none()) {
            return events;
        }
        self.close_block(&mut events);
        let stop_reason = match self.finish_reason.as_deref() {
            Some("length") => "max_tokens",
            Some("content_filter") => "refusal",
            _ if self.calls.is_empty() => "end_turn",
            _ => "tool_use",
        };
        let mut seen = Vec::new();
        for (offset, call) in self.calls.into_iter().enumerate() {
            let id = if call.id.is_empty() || seen.contains(&call.id) {
                random_id("toolu")
            } else {
                call.id
            };
            seen.push(id.clone());
            let call = ToolCall { id, name: call.name, input: parse_input(&call.arguments) };
            events.extend(block_events(self.index + offset, call.to_block()));
        }
        let delta = json!({"stop_reason": stop_reason, "stop_sequence": null});
        events.push(json!({"type": "message_delta", "delta": delta, "usage": self.usage}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn add_text(&mut self, kind: &'static str, text: &str, events: &mut Vec<Value>) {
        if text.is_empty() {
            return;
        }
        if self.open_kind != Some(kind) {
            self.close_block(events);
            self.open_kind = Some(kind);
            let mut block = json!({"type": kind, kind: ""});
            if kind == "thinking" {
                block["signature"] = "".into();
            }
            events.push(
                json!({"type": "content_block_start", "index": self.index, "content_block": block}),
            );
        }
        let delta = json!({"type": format!("{kind}_delta"), kind: text});
        events.push(json!({"type": "content_block_delta", "index": self.index, "delta": delta}));
    }

    fn close_block(&mut self, events: &mut Vec<Value>) {
        if self.open_kind.take().is_some() {
            events.push(json!({"type": "content_block_stop", "index": self.index}));
            self.index += 1;
        }
    }

    /// Some services number every call 0, or none at all, so a new id also starts a new call.
    fn add_to_call(&mut self, piece: &Value) {
        let (index, id) = (piece["index"].as_u64(), text_of(&piece["id"]));
        let name = text_of(&piece["function"]["name"]);
        let continued = self.calls.iter().rposition(|call| {
            call.index == index
                && if id.is_empty() { index.is_some() || name.is_empty() } else { call.id == id }
        });
        let position = continued.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, id: id.to_owned(), ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        match &piece["function"]["arguments"] {
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            text => call.arguments.push_str(text_of(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Accumulator, ModelError, Response};

    fn assemble(deltas: &[Value], finish_reason: Option<&str>) -> Result<Response, ModelError> {
        let mut translator = Translator::new("m");
        let mut events = Vec::new();
        for delta in deltas {
            events.extend(translator.translate(&json!({"choices": [{"delta": delta}]})));
        }
        events
            .extend(translator.translate(&json!({"choices": [{"finish_reason": finish_reason}]})));
        events.extend(translator.finish());
        let mut accumulator = Accumulator::default();
        for event in &events {
            accumulator.apply(event);
        }
        accumulator.finish()
    }

    fn piece(index: u64, id: Option<&str>, arguments: &str) -> Value {
        json!({
            "tool_calls": [
                {
                    "index": index,
                    "id": id,
                    "function": {"name": id.map(|_| "f"), "arguments": arguments},
                },
            ],
        })
    }

    #[test]
    fn sorts_out_interleaved_renumbered_and_broken_calls() {
        let deltas = [
            json!({"reasoning_content": "Hm."}),
            json!({"content": "On it."}),
            piece(0, Some("a"), r#"{"x":"#),
            piece(1, Some("b"), ""),
            piece(0, None, "1}"),
            piece(0, Some("c"), "{oops"),
        ];
        let response = assemble(&deltas, Some("stop")).unwrap();
        assert_eq!(response.stop_reason(), "tool_use");
        assert_eq!(
            response.0["content"],
            json!([
                {"type": "thinking", "thinking": "Hm.", "signature": ""},
                {"type": "text", "text": "On it."},
                {"type": "tool_use", "id": "a", "name": "f", "input": {"x": 1}},
                {"type": "tool_use", "id": "b", "name": "f", "input": {}},
                {"type": "tool_use", "id": "c", "name": "f", "input": {"invalid_json": "{oops"}},
            ])
        );
    }

    #[test]
    fn a_stream_that_just_ends_is_not_a_reply() {
        assert!(matches!(
            assemble(&[json!({"content": "Half a"})], None),
            Err(ModelError::BrokenOff(_))
        ));
    }
}
