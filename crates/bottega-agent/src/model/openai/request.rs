//! A Messages request as a chat completions request.

use reqwest::Url;
use serde_json::{Map, Value, json};

use crate::conversation::{blocks, into_blocks, items_of, joined_text, text_block, text_of};
use crate::model::{ModelError, Request};

/// Hints to Anthropic's platform, which a strict service would refuse.
const PLATFORM_HINTS: [&str; 5] =
    ["cache_control", "inference_geo", "service_tier", "speed", "thinking"];

pub(in crate::model) fn body(
    url: &Url,
    model: &str,
    request: &Request,
    stream: bool,
) -> Result<Value, ModelError> {
    let mut body = json!({"model": model});
    for (name, value) in request.parameters.iter().filter(|(_, value)| !value.is_null()) {
        match name.as_str() {
            // OpenAI's own newer models refuse the name that every other service expects.
            "max_tokens" if url.host_str() == Some("api.openai.com") => {
                body["max_completion_tokens"] = value.clone();
            }
            "stop_sequences" => body["stop"] = value.clone(),
            "tools" if !items_of(value).is_empty() => {
                body["tools"] = items_of(value).iter().map(function).collect::<Result<_, _>>()?;
            }
            "tool_choice" => set_tool_choice(&mut body, value),
            "output_config" => set_output(&mut body, value),
            "metadata" if value["user_id"].is_string() => body["user"] = value["user_id"].clone(),
            "system" | "tools" | "metadata" => {}
            hint if PLATFORM_HINTS.contains(&hint) => {}
            _ => body[name] = value.clone(),
        }
    }
    let mut messages = Vec::new();
    let system = joined_text(&into_blocks(request.parameter("system").clone()));
    if !system.is_empty() {
        messages.push(json!({"role": "system", "content": system}));
    }
    for message in request.messages() {
        match &message["content"] {
            Value::String(text) => messages.push(json!({"role": message["role"], "content": text})),
            _ if message["role"] == "assistant" => {
                messages.push(assistant_message(blocks(message)));
            }
            _ => push_user_messages(&mut messages, message)?,
        }
    }
    body["messages"] = messages.into();
    if stream {
        body["stream"] = true.into();
        body["stream_options"] = json!({"include_usage": true});
    }
    Ok(body)
}

fn function(tool: &Value) -> Result<Value, ModelError> {
    if tool["input_schema"].is_null() {
        return Err(ModelError::Unsupported(format!("a tool of type {}", tool["type"])));
    }
    let mut function = json!({"name": tool["name"], "parameters": tool["input_schema"]});
    for field in ["description", "strict"].into_iter().filter(|field| !tool[field].is_null()) {
        function[field] = tool[field].clone();
    }
    Ok(json!({"type": "function", "function": function}))
}

fn set_tool_choice(body: &mut Value, choice: &Value) {
    body["tool_choice"] = match text_of(&choice["type"]) {
        "any" => json!("required"),
        "tool" => json!({"type": "function", "function": {"name": choice["name"]}}),
        same => json!(same),
    };
    if choice["disable_parallel_tool_use"] == true {
        body["parallel_tool_calls"] = false.into();
    }
}

fn set_output(body: &mut Value, config: &Value) {
    if config["effort"].is_string() {
        body["reasoning_effort"] = config["effort"].clone();
    }
    if config["format"].is_object() {
        let schema = json!({"name": "output", "schema": config["format"]["schema"]});
        body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
    }
}

fn assistant_message(blocks: &[Value]) -> Value {
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let mut message = json!({"role": "assistant", "content": joined_text(blocks)});
    let reasoning: String = of_type("thinking").map(|block| text_of(&block["thinking"])).collect();
    if !reasoning.is_empty() {
        message["reasoning_content"] = reasoning.into();
    }
    let calls: Vec<Value> = of_type("tool_use")
        .map(|call| {
            let function = json!({"name": call["name"], "arguments": call["input"].to_string()});
            json!({"id": call["id"], "type": "function", "function": function})
        })
        .collect();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

/// A tool message holds only text, so the images of results follow in a message of the user's.
fn push_user_messages(messages: &mut Vec<Value>, message: &Value) -> Result<(), ModelError> {
    let mut parts = Vec::new();
    for block in blocks(message) {
        if block["type"] != "tool_result" {
            parts.push(part(block)?);
            continue;
        }
        let mut lines = Vec::new();
        for inner in into_blocks(block["content"].clone()) {
            let part = part(&inner)?;
            lines.push(match text_of(&part["type"]) {
                "text" => text_of(&part["text"]).to_owned(),
                // Few services take a PDF, and a refusal would end the turn.
                "file" => {
                    "This model cannot view a PDF. Extract its text or render its pages.".to_owned()
                }
                "image_url" => {
                    parts.push(part);
                    "The image follows in the next message.".to_owned()
                }
                _ => inner.to_string(),
            });
        }
        let prefix = if block["is_error"] == true { "Error: " } else { "" };
        let content = format!("{prefix}{}", lines.join("\n"));
        messages.push(
            json!({"role": "tool", "tool_call_id": block["tool_use_id"], "content": content}),
        );
    }
    if !parts.is_empty() {
        // Some chat templates take nothing but a string.
        let only_text = parts.iter().all(|part| part["type"] == "text");
        let content: Value = if only_text { joined_text(&parts).into() } else { parts.into() };
        messages.push(json!({"role": message["role"], "content": content}));
    }
    Ok(())
}

fn part(block: &Value) -> Result<Value, ModelError> {
    let source = &block["source"];
    let data_url =
        || format!("data:{};base64,{}", text_of(&source["media_type"]), text_of(&source["data"]));
    Ok(match (text_of(&block["type"]), text_of(&source["type"])) {
        ("text", _) => text_block(text_of(&block["text"])),
        ("image", "base64") => json!({"type": "image_url", "image_url": {"url": data_url()}}),
        ("image", "url") => json!({"type": "image_url", "image_url": {"url": source["url"]}}),
        ("document", "text") => text_block(text_of(&source["data"])),
        ("document", "content") => {
            text_block(&joined_text(&into_blocks(source["content"].clone())))
        }
        ("document", "base64") => {
            json!({"type": "file", "file": {"filename": "document.pdf", "file_data": data_url()}})
        }
        ("document", other) => {
            return Err(ModelError::Unsupported(format!("a document with a `{other}` source")));
        }
        _ => {
            let fields = block
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| *name != "cache_control");
            fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>().into()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::media_block;

    #[test]
    fn translates_a_turn_with_thinking_calls_and_an_image() {
        let mut request = Request::with_max_tokens(9);
        request.parameters.insert("tool_choice".into(), json!({"type": "any"}));
        request.parameters.insert("seed".into(), json!(7));
        request.add_system("Be brief.");
        request.add_tools(vec![json!({"name": "view", "input_schema": {"type": "object"}})]);
        request.conversation = vec![
            json!({"role": "user", "content": "Look."}),
            json!({"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": ""},
                {"type": "tool_use", "id": "c", "name": "view", "input": {"path": "a.png"}},
            ]}),
            json!({
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "c",
                        "content": [media_block("image/png", "AAAA")],
                    },
                ],
            }),
        ]
        .into();
        let call = json!({
            "id": "c",
            "type": "function",
            "function": {"name": "view", "arguments": r#"{"path":"a.png"}"#},
        });
        assert_eq!(
            body(&"http://localhost".parse().unwrap(), "m", &request, false).unwrap(),
            json!({
                "model": "m",
                "max_tokens": 9,
                "tool_choice": "required",
                "seed": 7,
                "tools": [
                    {
                        "type": "function",
                        "function": {"name": "view", "parameters": {"type": "object"}},
                    },
                ],
                "messages": [
                    {"role": "system", "content": "Be brief."},
                    {"role": "user", "content": "Look."},
                    {
                        "role": "assistant",
                        "content": "",
                        "reasoning_content": "Hm.",
                        "tool_calls": [call],
                    },
                    {
                        "role": "tool",
                        "tool_call_id": "c",
                        "content": "The image follows in the next message.",
                    },
                    {
                        "role": "user",
                        "content": [
                            {
                                "type": "image_url",
                                "image_url": {"url": "data:image/png;base64,AAAA"},
                            },
                        ],
                    },
                ],
            })
        );
    }
}
