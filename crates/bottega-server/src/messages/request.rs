//! Reading a Messages request: what is ours to act on, and what passes to the model.

use bottega_agent::conversation::{blocks, items_of, text_of};
use bottega_agent::model::Request;
use bottega_agent::tools::code_execution::{self, SHELL};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Error;
use crate::containers::Wanted;
use crate::error::{invalid, parse, unsupported};
use crate::skills::SkillReference;

const MAX_SKILLS: usize = 20;
const TOOL_PREFIX: &str = "code_execution_";
/// The first version of the tool with a shell and an editor.
const OLDEST_TOOL: &str = "code_execution_20250825";
/// The betas that Bottega serves itself, which the model's service need not know.
const OWN_BETAS: [&str; 4] = ["skills-", "files-api-", "code-execution-", "managed-agents-"];

pub(crate) struct MessagesRequest {
    pub model: String,
    pub stream: bool,
    /// As the client sent them, so the request's own conversation is still empty.
    pub messages: Vec<Value>,
    pub request: Request,
    pub execution: Option<Execution>,
}

/// What goes with the code execution tool.
pub(crate) struct Execution {
    pub container: Wanted,
    /// The names of the request's other tools.
    pub client_tools: Vec<String>,
    pub cache_control: Option<Value>,
    /// Whether the client knows versions by their numbers.
    pub dated_skills: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ContainerParams {
    id: Option<String>,
    skills: Option<Vec<SkillReference>>,
}

impl MessagesRequest {
    pub(crate) fn parse(
        mut parameters: Map<String, Value>,
        version: Option<&str>,
        mut betas: Vec<String>,
    ) -> Result<Self, Error> {
        let mut take = |name| parameters.shift_remove(name).unwrap_or_default();
        let Value::String(model) = take("model") else {
            return invalid("model: expected a model's name");
        };
        let stream = parse::<Option<bool>>("stream", &take("stream"))?.unwrap_or(false);
        let messages = check_messages(take("messages"))?;
        let container = match take("container") {
            Value::Null => ContainerParams::default(),
            Value::String(id) => ContainerParams { id: Some(id), skills: None },
            container => parse("container", &container)?,
        };
        let uploads =
            messages.iter().flat_map(blocks).filter(|block| block["type"] == "container_upload");
        let uploads: Vec<_> = uploads.map(|block| text_of(&block["file_id"]).to_owned()).collect();
        let skill_count = container.skills.as_ref().map_or(0, Vec::len);
        if skill_count > MAX_SKILLS {
            return invalid(format!(
                "container.skills: a request may use {MAX_SKILLS} skills, and has {skill_count}"
            ));
        }

        let dated_skills = betas.iter().any(|beta| beta.starts_with("skills-"));
        betas.retain(|beta| !OWN_BETAS.iter().any(|own| beta.starts_with(own)));
        let mut request = Request {
            parameters,
            version: version.map(str::to_owned),
            betas,
            ..Request::default()
        };
        let execution = match take_code_execution(&mut request)? {
            Some(tool) => Some(Execution {
                container: Wanted { id: container.id, skills: container.skills, uploads },
                client_tools: items_of(request.parameter("tools"))
                    .iter()
                    .map(|tool| text_of(&tool["name"]).into())
                    .collect(),
                cache_control: tool.get("cache_control").filter(|mark| !mark.is_null()).cloned(),
                dated_skills,
            }),
            None if skill_count > 0 || container.id.is_some() || !uploads.is_empty() => {
                return invalid(format!(
                    "skills, containers and container_upload need the code execution tool: add \
                     {{\"type\": \"{OLDEST_TOOL}\", \"name\": \"code_execution\"}} to tools"
                ));
            }
            None => None,
        };
        Ok(Self { model, stream, messages, request, execution })
    }

    pub(crate) fn require_max_tokens(&self) -> Result<(), Error> {
        if self.request.parameter("max_tokens").is_u64() {
            Ok(())
        } else {
            invalid("max_tokens: expected a whole number")
        }
    }
}

fn check_messages(messages: Value) -> Result<Vec<Value>, Error> {
    let messages = match messages {
        Value::Array(messages) if !messages.is_empty() => messages,
        _ => return invalid("messages: expected a list of at least one message"),
    };
    for (index, message) in messages.iter().enumerate() {
        if !matches!(text_of(&message["role"]), "user" | "assistant" | "system") {
            return invalid(format!(
                "messages[{index}].role: expected `user`, `assistant` or `system`"
            ));
        }
        let has_blocks = message["content"].is_array()
            && blocks(message).iter().all(|block| block["type"].is_string());
        if !has_blocks && !message["content"].is_string() {
            return invalid(format!(
                "messages[{index}].content: expected text, or a list of blocks that each have a \
                 type"
            ));
        }
    }
    Ok(messages)
}

/// Takes the code execution tool out of the request, if it is there.
fn take_code_execution(request: &mut Request) -> Result<Option<Value>, Error> {
    let is_ours = |kind: &Value| text_of(kind).starts_with(TOOL_PREFIX);
    if !matches!(request.parameter("system"), Value::Null | Value::String(_) | Value::Array(_)) {
        return invalid("system: expected text or a list of text blocks");
    }
    let tools = match request.parameters.get_mut("tools") {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::Array(tools)) => tools,
        Some(_) => return invalid("tools: expected a list"),
    };
    if tools.iter().any(|tool| items_of(&tool["allowed_callers"]).iter().any(is_ours)) {
        return unsupported(
            "programmatic tool calling (`allowed_callers` with a code execution tool)",
        );
    }
    let mut ours: Vec<_> = tools.extract_if(.., |tool| is_ours(&tool["type"])).collect();
    let Some(tool) = ours.pop() else { return Ok(None) };
    if !ours.is_empty() {
        return invalid("tools: there may be only one code execution tool");
    } else if text_of(&tool["type"]) < OLDEST_TOOL {
        return unsupported(format!(
            "the Python-only tool {}; use \"{OLDEST_TOOL}\" or later",
            tool["type"]
        ));
    } else if tool["defer_loading"] == true {
        return unsupported("`defer_loading` on the code execution tool");
    } else if let Some(clash) =
        tools.iter().find(|tool| code_execution::handles(text_of(&tool["name"])))
    {
        return invalid(format!(
            "tools: the name {} belongs to the code execution tool",
            clash["name"]
        ));
    }
    if let Some(choice) = request
        .parameters
        .get_mut("tool_choice")
        .filter(|choice| choice["name"] == "code_execution")
    {
        choice["name"] = SHELL.into();
    }
    Ok(Some(tool))
}
