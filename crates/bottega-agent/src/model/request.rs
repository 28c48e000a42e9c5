use serde_json::{Map, Value};

use crate::conversation::{Conversation, into_blocks, text_block};

/// A Messages request, less the model's name and `stream`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `max_tokens`, `system`, `tools` and whatever else the caller set.
    pub parameters: Map<String, Value>,
    /// Messages shown before the conversation that are no part of it: a small model's examples.
    pub examples: Vec<Value>,
    pub conversation: Conversation,
    /// Whether to mark the prompt for the provider's cache, as suits a request that will grow.
    pub cached: bool,
    /// The `anthropic-version` to send, if not the first one.
    pub version: Option<String>,
    /// The `anthropic-beta` values to send.
    pub betas: Vec<String>,
}

impl Request {
    pub(super) fn with_max_tokens(max_tokens: u32) -> Self {
        let parameters = Map::from_iter([("max_tokens".to_owned(), max_tokens.into())]);
        Self { parameters, ..Self::default() }
    }

    /// Adds `text` to the end of the system prompt.
    pub fn add_system(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.extend("system", [text_block(text)]);
        }
    }

    pub fn add_tools(&mut self, definitions: Vec<Value>) {
        if !definitions.is_empty() {
            self.extend("tools", definitions);
        }
    }

    pub fn parameter(&self, name: &str) -> &Value {
        self.parameters.get(name).unwrap_or(&Value::Null)
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = &Value> {
        self.examples.iter().chain(self.conversation.messages())
    }

    fn extend(&mut self, name: &str, more: impl IntoIterator<Item = Value>) {
        let slot = self.parameters.entry(name).or_insert(Value::Null);
        *slot = into_blocks(slot.take()).into_iter().chain(more).collect();
    }
}
