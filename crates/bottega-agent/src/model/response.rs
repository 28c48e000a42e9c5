//! A model's reply, and its two-way conversion to the events of a stream.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ModelError;
use crate::conversation::{blocks, items_of, text_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub cache_read_input_tokens: u64,
}

impl Usage {
    /// The tokens that the model had to work through: all but those read from its cache.
    pub fn processed(&self) -> u64 {
        self.input_tokens + self.cache_creation_input_tokens + self.output_tokens
    }

    /// For one request, how much of the model's context the conversation now fills.
    pub fn context(&self) -> u64 {
        self.processed() + self.cache_read_input_tokens
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cache_creation_input_tokens += other.cache_creation_input_tokens;
        self.cache_read_input_tokens += other.cache_read_input_tokens;
    }
}

/// A whole assistant message.
#[derive(Clone, Debug, PartialEq)]
pub struct Response(pub Value);

impl Response {
    pub fn content(&self) -> &[Value] {
        blocks(&self.0)
    }

    pub fn stop_reason(&self) -> &str {
        text_of(&self.0["stop_reason"])
    }

    /// Whether the model stopped where it did not mean to, so that its last call may be incomplete.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.stop_reason(), "max_tokens" | "model_context_window_exceeded" | "refusal")
    }

    pub fn usage(&self) -> Usage {
        let count = |name| self.0["usage"][name].as_u64().unwrap_or(0);
        Usage {
            input_tokens: count("input_tokens"),
            output_tokens: count("output_tokens"),
            cache_creation_input_tokens: count("cache_creation_input_tokens"),
            cache_read_input_tokens: count("cache_read_input_tokens"),
        }
    }

    /// The stream that would have delivered this message.
    pub fn into_events(mut self) -> Vec<Value> {
        let content = std::mem::replace(&mut self.0["content"], json!([]));
        let delta = json!({
            "stop_reason": self.0["stop_reason"].take(),
            "stop_sequence": self.0["stop_sequence"].take(),
        });
        let closing = json!({"type": "message_delta", "delta": delta, "usage": self.0["usage"]});
        let mut events = vec![json!({"type": "message_start", "message": self.0})];
        for (index, block) in items_of(&content).iter().enumerate() {
            events.extend(block_events(index, block.clone()));
        }
        events.extend([closing, json!({"type": "message_stop"})]);
        events
    }
}

/// The events of one whole block. Clients show text and input only when they arrive as deltas.
pub fn block_events(index: usize, mut block: Value) -> Vec<Value> {
    let kind = text_of(&block["type"]).to_owned();
    let mut take = |field: &str, empty: Value| std::mem::replace(&mut block[field], empty);
    let deltas = match kind.as_str() {
        "text" => vec![json!({"type": "text_delta", "text": take("text", json!(""))})],
        "thinking" => vec![
            json!({"type": "thinking_delta", "thinking": take("thinking", json!(""))}),
            json!({"type": "signature_delta", "signature": text_of(&take("signature", json!("")))}),
        ],
        "tool_use" | "server_tool_use" => {
            vec![json!({
                "type": "input_json_delta",
                "partial_json": take("input", json!({})).to_string(),
            })]
        }
        _ => Vec::new(),
    };
    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": block})];
    events.extend(
        deltas
            .iter()
            .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
    );
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}

/// A tool's input from the text that the model wrote. Broken JSON is kept where the model can see
/// it, so that the call fails with a message and the turn goes on.
pub(super) fn parse_input(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(Value::Object(input)) => input.into(),
        _ if text.trim().is_empty() => json!({}),
        _ => json!({"invalid_json": text}),
    }
}

/// Builds a [`Response`] from the events of a stream.
#[derive(Default)]
pub struct Accumulator {
    message: Map<String, Value>,
    usage: Map<String, Value>,
    blocks: BTreeMap<u64, PartialBlock>,
    complete: bool,
}

#[derive(Default)]
struct PartialBlock {
    fields: Map<String, Value>,
    input_json: String,
}

impl Accumulator {
    pub fn apply(&mut self, event: &Value) {
        let index = event["index"].as_u64().unwrap_or(0);
        match text_of(&event["type"]) {
            "message_start" => {
                merge(&mut self.message, &event["message"]);
                self.add_usage(&event["message"]["usage"]);
            }
            "content_block_start" => {
                merge(&mut self.blocks.entry(index).or_default().fields, &event["content_block"]);
            }
            "content_block_delta" => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    block.apply(&event["delta"]);
                }
            }
            "message_delta" => {
                merge(&mut self.message, &event["delta"]);
                self.add_usage(&event["usage"]);
                let others = fields(event)
                    .filter(|(name, _)| !matches!(name.as_str(), "type" | "delta" | "usage"));
                self.message.extend(others.map(|(name, value)| (name.clone(), value.clone())));
            }
            "message_stop" => self.complete = true,
            _ => {}
        }
    }

    pub fn finish(mut self) -> Result<Response, ModelError> {
        if !self.complete {
            return Err(ModelError::BrokenOff("the stream ended before the message did".into()));
        }
        self.message.insert(
            "content".into(),
            self.blocks.into_values().map(PartialBlock::finish).collect(),
        );
        self.message.insert("usage".into(), self.usage.into());
        Ok(Response(self.message.into()))
    }

    /// Counts are running totals, and a null one leaves the earlier value standing.
    fn add_usage(&mut self, usage: &Value) {
        for (name, count) in fields(usage) {
            if !count.is_null() || !self.usage.contains_key(name) {
                self.usage.insert(name.clone(), count.clone());
            }
        }
    }
}

impl PartialBlock {
    fn apply(&mut self, delta: &Value) {
        match text_of(&delta["type"]) {
            "input_json_delta" => self.input_json.push_str(text_of(&delta["partial_json"])),
            "citations_delta" => match self.fields.entry("citations").or_insert(Value::Null) {
                Value::Array(citations) => citations.push(delta["citation"].clone()),
                other => *other = json!([delta["citation"]]),
            },
            // Text, thinking, signatures and kinds yet to come all extend the field that they name.
            _ => {
                for (name, piece) in fields(delta).filter(|(name, _)| *name != "type") {
                    match (self.fields.get_mut(name), piece) {
                        (Some(Value::String(text)), Value::String(piece)) => text.push_str(piece),
                        _ => drop(self.fields.insert(name.clone(), piece.clone())),
                    }
                }
            }
        }
    }

    fn finish(mut self) -> Value {
        if !self.input_json.is_empty() {
            self.fields.insert("input".into(), parse_input(&self.input_json));
        }
        self.fields.into()
    }
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn merge(target: &mut Map<String, Value>, source: &Value) {
    target.extend(fields(source).map(|(name, value)| (name.clone(), value.clone())));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn block() -> impl Strategy<Value = Value> {
        prop_oneof![
            ".*".prop_map(|text| json!({"type": "text", "text": text})),
            (".*", ".*").prop_map(|(text, signature)| json!({"type": "thinking", "thinking": text, "signature": signature})),
            ".*".prop_map(|text| json!({
                "type": "tool_use",
                "id": "a",
                "name": "b",
                "input": {"command": text},
            })),
            ".*".prop_map(|text| json!({"type": "yet_to_come", "data": text})),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_message_survives_being_streamed(content in prop::collection::vec(block(), 0..6)) {
            let response = Response(json!({
                "id": "msg_1",
                "content": content,
                "stop_reason": "end_turn",
                "stop_sequence": null,
                "usage": {"input_tokens": 3, "output_tokens": 5, "service_tier": null},
                "yet_to_come": [1],
            }));
            let mut accumulator = Accumulator::default();
            for event in response.clone().into_events() {
                accumulator.apply(&event);
            }
            prop_assert_eq!(accumulator.finish().unwrap(), response);
        }
    }
}
