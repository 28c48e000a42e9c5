//! The messages of a conversation, and the pairing of tool calls with their results.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::shorten;

const MAX_CALL_BYTES: usize = 4000;

/// A `tool_use` block.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
}

impl ToolCall {
    pub fn from_block(block: &Value) -> Option<Self> {
        (block["type"] == "tool_use").then(|| Self {
            id: text_of(&block["id"]).to_owned(),
            name: text_of(&block["name"]).to_owned(),
            input: block["input"].clone(),
        })
    }

    pub fn to_block(&self) -> Value {
        json!({"type": "tool_use", "id": self.id, "name": self.name, "input": self.input})
    }
}

/// What the model is told of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub content: Vec<Value>,
    pub is_error: bool,
}

impl ToolResult {
    pub fn text(text: &str) -> Self {
        // Models refuse an empty text block.
        let text = if text.trim().is_empty() { "(no output)" } else { text };
        Self { content: vec![text_block(text)], is_error: false }
    }

    pub fn error(message: &str) -> Self {
        Self { is_error: true, ..Self::text(message) }
    }

    fn into_block(self, call_id: &str) -> Value {
        let mut block = json!({"type": "tool_result", "tool_use_id": call_id});
        block["content"] = self.content.into();
        if self.is_error {
            block["is_error"] = true.into();
        }
        block
    }
}

/// Messages in the order that a model expects: each result follows its call's message at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// Shared, so that a copy of a long conversation costs next to nothing.
    messages: Vec<Arc<Value>>,
}

impl From<Vec<Value>> for Conversation {
    fn from(messages: Vec<Value>) -> Self {
        Self { messages: messages.into_iter().map(Arc::new).collect() }
    }
}

impl Conversation {
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.messages.iter().map(Arc::as_ref)
    }

    /// Adds a message as it is.
    pub fn push(&mut self, message: Value) {
        self.messages.push(Arc::new(message));
    }

    /// Adds what the user said, to the last message if that is the user's too.
    pub fn push_user(&mut self, content: Vec<Value>) {
        match self.messages.last_mut() {
            Some(last) if last["role"] == "user" => blocks_mut(Arc::make_mut(last)).extend(content),
            _ => self.push(message("user", content)),
        }
    }

    /// Adds what the model said, less the blank text that it would refuse to be sent back.
    pub fn push_assistant(&mut self, mut content: Vec<Value>) {
        content
            .retain(|block| block["type"] != "text" || !text_of(&block["text"]).trim().is_empty());
        if !content.is_empty() {
            self.push(message("assistant", content));
        }
    }

    /// Answers a call of the last assistant message. Results go before anything else the user said.
    pub fn add_result(&mut self, call_id: &str, result: ToolResult) {
        let reply = self.last_assistant().map_or(0, |index| index + 1);
        if self.messages.get(reply).is_none_or(|next| next["role"] != "user") {
            self.messages.insert(reply, Arc::new(message("user", Vec::new())));
        }
        let content = blocks_mut(Arc::make_mut(&mut self.messages[reply]));
        let position = content.iter().take_while(|block| block["type"] == "tool_result").count();
        content.insert(position, result.into_block(call_id));
    }

    /// The calls of the last assistant message that have no result yet.
    pub fn unanswered(&self) -> Vec<ToolCall> {
        let Some(index) = self.last_assistant() else { return Vec::new() };
        let replies = || self.messages[index + 1..].iter().flat_map(|message| blocks(message));
        blocks(&self.messages[index])
            .iter()
            .filter(|call| !replies().any(|reply| reply["tool_use_id"] == call["id"]))
            .filter_map(ToolCall::from_block)
            .collect()
    }

    /// Puts `note` in place of each image and document that the model has not yet accepted.
    pub fn withdraw_new_media(&mut self, note: &str) {
        let new = self.last_assistant().map_or(0, |index| index + 1);
        let mut holders: Vec<_> = self.messages[new..].iter_mut().map(Arc::make_mut).collect();
        while let Some(holder) = holders.pop() {
            if matches!(text_of(&holder["type"]), "image" | "document") {
                *holder = text_block(note);
            } else if let Some(Value::Array(blocks)) = holder.get_mut("content") {
                holders.extend(blocks);
            }
        }
    }

    /// What was said and done, as plain text, with long calls and results shortened.
    pub fn transcript(&self) -> String {
        let line = |role: &str, block: &Value| match text_of(&block["type"]) {
            "text" => Some(format!("{role}: {}", text_of(&block["text"]))),
            "tool_use" => Some(format!(
                "call to {}: {}",
                text_of(&block["name"]),
                shorten(&block["input"].to_string(), MAX_CALL_BYTES)
            )),
            "tool_result" => {
                Some(format!("result: {}", shorten(&joined_text(blocks(block)), MAX_CALL_BYTES)))
            }
            kind @ ("image" | "document") => Some(format!("{role}: [{kind}]")),
            _ => None,
        };
        let lines = self.messages().flat_map(|message| {
            blocks(message).iter().filter_map(move |block| line(text_of(&message["role"]), block))
        });
        lines.collect::<Vec<_>>().join("\n\n")
    }

    fn last_assistant(&self) -> Option<usize> {
        self.messages.iter().rposition(|message| message["role"] == "assistant")
    }
}

pub fn message(role: &str, content: Vec<Value>) -> Value {
    let mut message = json!({"role": role});
    message["content"] = content.into();
    message
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A block that carries a whole image or PDF.
pub fn media_block(media_type: &str, base64: &str) -> Value {
    let kind = if media_type.starts_with("image/") { "image" } else { "document" };
    json!({"type": kind, "source": {"type": "base64", "media_type": media_type, "data": base64}})
}

/// The string in `value`, or nothing.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items in `value`, or none.
pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The blocks of a message or tool result; none if its content is a plain string.
pub fn blocks(holder: &Value) -> &[Value] {
    items_of(&holder["content"])
}

/// The text blocks among `blocks`, a line each.
pub fn joined_text(blocks: &[Value]) -> String {
    let texts = blocks.iter().filter(|block| block["type"] == "text");
    texts.map(|block| text_of(&block["text"])).collect::<Vec<_>>().join("\n")
}

/// Content that may be written as a plain string, as blocks.
pub fn into_blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(text) if !text.is_empty() => vec![text_block(&text)],
        _ => Vec::new(),
    }
}

/// The blocks of a message, which must be an object, with a plain string turned into one.
pub fn blocks_mut(message: &mut Value) -> &mut Vec<Value> {
    let content = &mut message["content"];
    *content = into_blocks(content.take()).into();
    match content {
        Value::Array(blocks) => blocks,
        _ => unreachable!("the content was just made an array"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(id: &str) -> ToolCall {
        ToolCall { id: id.into(), name: "bash".into(), input: json!({}) }
    }

    #[test]
    fn a_late_result_goes_before_the_users_text() {
        let mut conversation = Conversation::default();
        conversation.push_assistant(vec![
            text_block(" "),
            call("a").to_block(),
            call("b").to_block(),
        ]);
        conversation.add_result("b", ToolResult::text("second"));
        conversation.push_user(vec![text_block("Go on.")]);
        assert_eq!(conversation.unanswered(), [call("a")]);

        conversation.add_result("a", ToolResult::error(""));
        assert_eq!(conversation.unanswered(), []);
        assert_eq!(blocks(&conversation.messages[0]).len(), 2);
        assert_eq!(
            conversation.messages[1]["content"],
            json!([
                {"type": "tool_result", "tool_use_id": "b", "content": [text_block("second")]},
                {"type": "tool_result", "tool_use_id": "a", "content": [text_block("(no output)")], "is_error": true},
                text_block("Go on."),
            ])
        );
    }

    #[test]
    fn a_reused_call_id_is_not_taken_as_answered() {
        let mut conversation = Conversation::default();
        conversation.push_assistant(vec![call("call_0").to_block()]);
        conversation.add_result("call_0", ToolResult::text("done"));
        conversation.push_assistant(vec![call("call_0").to_block()]);
        assert_eq!(conversation.unanswered(), [call("call_0")]);
    }
}
