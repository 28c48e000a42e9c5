//! The body of a request to an Anthropic-style service.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Request;
use crate::conversation::{blocks, blocks_mut, items_of};

/// The API refuses a request with more cache breakpoints than this.
const MAX_BREAKPOINTS: usize = 4;

/// Borrows the history, which would otherwise be copied at every step.
#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    #[serde(flatten)]
    parameters: Cow<'a, Map<String, Value>>,
    messages: Vec<Cow<'a, Value>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
}

pub(super) fn body<'a>(model: &'a str, request: &'a Request, stream: bool) -> Body<'a> {
    let mut body = Body {
        model,
        parameters: Cow::Borrowed(&request.parameters),
        messages: request.messages().map(Cow::Borrowed).collect(),
        stream,
    };
    // A top-level `cache_control` asks the provider to place the breakpoint itself.
    if request.cached && request.parameter("cache_control").is_null() {
        let placed = breakpoints(request);
        // The caller's own may last longer, and a longer one must not follow a shorter.
        if placed == 0
            && let Some(Value::Array(system)) = body.parameters.to_mut().get_mut("system")
        {
            mark_last(system);
        }
        if placed < MAX_BREAKPOINTS
            && let Some(last) = body.messages.last_mut()
        {
            mark_last(blocks_mut(last.to_mut()));
        }
    }
    body
}

fn breakpoints(request: &Request) -> usize {
    let prefix = ["tools", "system"].into_iter().flat_map(|name| items_of(request.parameter(name)));
    let history = request.messages().flat_map(blocks);
    let nested = request.messages().flat_map(blocks).flat_map(blocks);
    prefix.chain(history).chain(nested).filter(|block| !block["cache_control"].is_null()).count()
}

fn mark_last(blocks: &mut [Value]) {
    if let Some(Value::Object(last)) = blocks.last_mut()
        && matches!(
            last.get("type").and_then(Value::as_str),
            Some("text" | "image" | "document" | "tool_result")
        )
    {
        last.entry("cache_control").or_insert_with(|| json!({"type": "ephemeral"}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(system: &[Value]) -> Vec<bool> {
        let mut request = Request { cached: true, ..Request::default() };
        request.parameters.insert("system".into(), system.into());
        request.add_system("The catalog");
        request.conversation.push_user(vec![json!({"type": "text", "text": "Hello"})]);
        let body = json!(body("m", &request, true));
        let all = items_of(&body["system"]).iter().chain(blocks(&body["messages"][0]));
        all.map(|block| block.get("cache_control").is_some()).collect()
    }

    #[test]
    fn adds_breakpoints_only_where_the_callers_leave_room() {
        let own = json!({
            "type": "text",
            "text": "Mine",
            "cache_control": {"type": "ephemeral", "ttl": "1h"},
        });
        assert_eq!(marks(&[]), [true, true]);
        assert_eq!(marks(std::slice::from_ref(&own)), [true, false, true]);
        assert_eq!(marks(&vec![own; 4]), [true, true, true, true, false, false]);
    }
}
