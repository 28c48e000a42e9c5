//! Turning the history that a client sends back into the conversation that the model had.
//!
//! A client sees our calls and their results inside one assistant message. The model saw ordinary
//! tool calls, each answered in a message of the user's.

use std::collections::BTreeMap;

use bottega_agent::conversation::{
    Conversation, ToolResult, blocks, blocks_mut, text_block, text_of,
};
use bottega_agent::tools::code_execution::{self, Outcome, upload_note};
use serde_json::Value;

use crate::Error;
use crate::error::{invalid, parse};

/// `uploads` gives each uploaded file's name in the container. Calls that are left open are to run.
pub(super) fn conversation(
    messages: Vec<Value>,
    uploads: &BTreeMap<String, String>,
) -> Result<Conversation, Error> {
    let mut conversation = Conversation::default();
    for (index, mut message) in messages.into_iter().enumerate() {
        if message["role"] == "assistant" {
            push_assistant(&mut conversation, &mut message, index)?;
            continue;
        }
        // A user who says something new has moved on from calls that never ran.
        if !blocks(&message).iter().any(|block| block["type"] == "tool_result") {
            close_unanswered(&mut conversation);
        }
        for block in
            blocks_mut(&mut message).iter_mut().filter(|block| block["type"] == "container_upload")
        {
            let name = uploads.get(text_of(&block["file_id"])).map_or("", String::as_str);
            *block = text_block(&upload_note(name));
        }
        if message["role"] == "user" {
            conversation.push_user(std::mem::take(blocks_mut(&mut message)));
        } else {
            conversation.push(message);
        }
    }
    match conversation.unanswered().iter().find(|call| !code_execution::handles(&call.name)) {
        Some(call) => invalid(format!(
            "messages: the tool_use `{}` has no tool_result in the next message",
            call.id
        )),
        None => Ok(conversation),
    }
}

/// Tells the model that those of our calls which are still open were not run.
pub(super) fn close_unanswered(conversation: &mut Conversation) {
    for call in conversation.unanswered().iter().filter(|call| code_execution::handles(&call.name))
    {
        conversation.add_result(&call.id, ToolResult::error("This call was not run."));
    }
}

fn push_assistant(
    conversation: &mut Conversation,
    message: &mut Value,
    index: usize,
) -> Result<(), Error> {
    let mut step = Vec::new();
    for (position, mut block) in std::mem::take(blocks_mut(message)).into_iter().enumerate() {
        let kind = text_of(&block["type"]);
        if kind.strip_suffix("_tool_result").is_some_and(code_execution::handles) {
            end_step(conversation, &mut step);
            let place = format!("messages[{index}].content[{position}]");
            let id = model_id(&block["tool_use_id"]);
            if !conversation.unanswered().iter().any(|call| call.id == id) {
                return invalid(format!(
                    "{place}: this result follows no server_tool_use with its tool_use_id"
                ));
            }
            let outcome: Outcome = parse(&format!("{place}.content"), &block["content"])?;
            conversation.add_result(id, outcome.for_model());
        } else if kind == "server_tool_use" && code_execution::handles(text_of(&block["name"])) {
            let id = model_id(&block["id"]).to_owned();
            step.push(serde_json::json!({
                "type": "tool_use",
                "id": id,
                "name": block["name"].take(),
                "input": block["input"].take(),
            }));
        } else {
            step.push(block);
        }
    }
    end_step(conversation, &mut step);
    Ok(())
}

fn end_step(conversation: &mut Conversation, step: &mut Vec<Value>) {
    if !step.is_empty() {
        close_unanswered(conversation);
        conversation.push_assistant(std::mem::take(step));
    }
}

/// The model's `toolu_…` went to the client as `srvtoolu_…`.
fn model_id(id: &Value) -> &str {
    text_of(id).strip_prefix("srv").unwrap_or(text_of(id))
}
