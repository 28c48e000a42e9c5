//! An agent's `tools`: which of the toolset it has, its custom tools, and who may run each.

use std::collections::HashSet;

use bottega_agent::tools::Web;
use bottega_agent::tools::toolset::Tool;
use bottega_sandbox::Egress;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;
use crate::fields::Fields;

pub(crate) const LIST_AGENTS: &str = "list_agents";
pub(crate) const SEND_TO_AGENT: &str = "send_to_agent";
const TOOLSET: &str = "agent_toolset_20260401";
const MAX_TOOLS: usize = 256;
const MAX_DOMAINS: usize = 64;

/// With every default filled in, as the API shows them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tools(Vec<Entry>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Entry {
    #[serde(rename = "agent_toolset_20260401")]
    Toolset { default_config: Setting, configs: Vec<Config> },
    #[serde(rename = "custom")]
    Custom(Custom),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Setting {
    enabled: bool,
    permission_policy: Policy,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Policy {
    #[default]
    AlwaysAllow,
    AlwaysAsk,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Config {
    name: Tool,
    /// The name again.
    r#type: Tool,
    #[serde(flatten)]
    setting: Setting,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed_domains: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked_domains: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_content_tokens: Option<usize>,
}

/// A tool that the client runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Custom {
    name: String,
    description: String,
    input_schema: Value,
    permission_policy: Policy,
}

impl Tools {
    pub(super) fn whole_toolset() -> Self {
        Self(vec![Entry::Toolset { default_config: Setting::DEFAULT, configs: Vec::new() }])
    }

    pub(super) fn read(agent: &mut Fields) -> Result<Self, Error> {
        let tools =
            Self(agent.objects("tools")?.into_iter().map(Entry::read).collect::<Result<_, _>>()?);
        let mut names: HashSet<&str> = tools
            .built_in()
            .map(|tool| tool.name() as &str)
            .chain([LIST_AGENTS, SEND_TO_AGENT])
            .collect();
        if tools.0.len() > MAX_TOOLS {
            return agent.fault("tools", format_args!("an agent may have {MAX_TOOLS}"));
        } else if tools.0.len() - tools.custom().count() > 1 {
            return agent.fault("tools", format_args!("`{TOOLSET}` may be given once"));
        } else if let Some(Custom { name, .. }) =
            tools.custom().find(|tool| !names.insert(&tool.name))
        {
            return agent.fault("tools", format_args!("another tool has the name `{name}`"));
        }
        Ok(tools)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The enabled tools of the toolset.
    pub(crate) fn built_in(&self) -> impl Iterator<Item = Tool> {
        Tool::OFFERED.into_iter().filter(|tool| self.offers(*tool))
    }

    pub(crate) fn offers(&self, tool: Tool) -> bool {
        self.policy(tool).is_some()
    }

    /// None if the tool is not enabled.
    pub(crate) fn policy(&self, tool: Tool) -> Option<Policy> {
        let setting = self
            .config(tool)
            .map(|config| config.setting)
            .or(self.toolset().map(|(default, _)| default))?;
        setting.enabled.then_some(setting.permission_policy)
    }

    /// None if there is no custom tool of this name.
    pub(crate) fn custom_policy(&self, name: &str) -> Option<Policy> {
        self.custom().find(|tool| tool.name == name).map(|tool| tool.permission_policy)
    }

    pub(crate) fn custom_definitions(&self) -> Vec<Value> {
        let define = |tool: &Custom| {
            json!({
                "name": tool.name,
                "description": tool.description,
                "input_schema": tool.input_schema,
            })
        };
        self.custom().map(define).collect()
    }

    /// What `web_fetch` may reach, within what the environment allows.
    pub(crate) fn web(&self, egress: Egress) -> Web {
        let config = self.config(Tool::WebFetch);
        Web {
            egress,
            allowed_domains: config.and_then(|config| config.allowed_domains.clone()),
            blocked_domains: config
                .and_then(|config| config.blocked_domains.clone())
                .unwrap_or_default(),
            max_content_tokens: config.and_then(|config| config.max_content_tokens),
        }
    }

    fn toolset(&self) -> Option<(Setting, &[Config])> {
        self.0.iter().find_map(|entry| match entry {
            Entry::Toolset { default_config, configs } => Some((*default_config, &configs[..])),
            Entry::Custom(_) => None,
        })
    }

    fn config(&self, tool: Tool) -> Option<&Config> {
        self.toolset()?.1.iter().find(|config| config.name == tool)
    }

    fn custom(&self) -> impl Iterator<Item = &Custom> {
        self.0
            .iter()
            .filter_map(|entry| if let Entry::Custom(tool) = entry { Some(tool) } else { None })
    }
}

impl Entry {
    fn read(mut fields: Fields) -> Result<Self, Error> {
        let entry = match fields.kind()?.as_str() {
            TOOLSET => {
                let mut default_config = Setting::DEFAULT;
                if let Some(mut default) = fields.object("default_config")? {
                    default_config = default_config.read(&mut default)?;
                    default.finish()?;
                }
                let configs = fields
                    .objects("configs")?
                    .into_iter()
                    .map(|config| Config::read(default_config, config));
                let configs: Vec<_> = configs.collect::<Result<_, _>>()?;
                if configs.iter().map(|config| config.name.name()).collect::<HashSet<_>>().len()
                    < configs.len()
                {
                    return fields.fault("configs", "each tool may be configured once");
                }
                Self::Toolset { default_config, configs }
            }
            "custom" => Self::Custom(Custom::read(&mut fields)?),
            "mcp_toolset" => return fields.lacks("type", "MCP toolsets"),
            kind => return fields.unknown_kind(kind, &format!("`{TOOLSET}` or `custom`")),
        };
        fields.finish()?;
        Ok(entry)
    }
}

impl Setting {
    const DEFAULT: Self = Self { enabled: true, permission_policy: Policy::AlwaysAllow };

    fn read(self, fields: &mut Fields) -> Result<Self, Error> {
        Ok(Self {
            enabled: fields.optional("enabled")?.unwrap_or(self.enabled),
            permission_policy: Policy::read(fields)?.unwrap_or(self.permission_policy),
        })
    }
}

impl Policy {
    fn read(fields: &mut Fields) -> Result<Option<Self>, Error> {
        if fields.peek("permission_policy").is_some_and(|policy| policy["type"] == "auto") {
            return fields.lacks("permission_policy", "the `auto` permission policy");
        }
        fields.optional("permission_policy")
    }
}

impl Config {
    fn read(default: Setting, mut fields: Fields) -> Result<Self, Error> {
        let name = fields.required("name")?;
        if fields.optional::<Tool>("type")?.is_some_and(|kind| kind != name) {
            return fields.fault("type", "it must be the same as `name`");
        }
        let setting = default.read(&mut fields)?;
        let mut config = Self {
            name,
            r#type: name,
            setting,
            allowed_domains: None,
            blocked_domains: None,
            max_content_tokens: None,
        };
        if matches!(name, Tool::WebFetch | Tool::WebSearch) {
            config.allowed_domains = read_domains(&mut fields, "allowed_domains")?;
            config.blocked_domains = read_domains(&mut fields, "blocked_domains")?;
            config.max_content_tokens = fields.optional("max_content_tokens")?;
            fields.refuse("url_sources", "limits on where a URL came from")?;
            // It tunes web_search, which is never offered.
            fields.take("user_location");
        }
        if config.allowed_domains.is_some() && config.blocked_domains.is_some() {
            return fields.fault("blocked_domains", "give this or `allowed_domains`, not both");
        }
        fields.finish()?;
        Ok(config)
    }
}

fn read_domains(fields: &mut Fields, name: &str) -> Result<Option<Vec<String>>, Error> {
    let Some(domains) = fields.optional::<Vec<String>>(name)? else { return Ok(None) };
    // Spelt as a URL's host is, since a blocked domain that never matched would block nothing.
    let normalize = |domain: &String| {
        let url: reqwest::Url = format!("http://{}/", domain.trim()).parse().ok()?;
        Some(url.host_str()?.trim_end_matches('.').to_owned())
            .filter(|_| !domain.contains(['/', ':', '*', '@', '?', '#']))
    };
    match domains.iter().map(normalize).collect::<Option<Vec<_>>>() {
        Some(domains) if (1..=MAX_DOMAINS).contains(&domains.len()) => Ok(Some(domains)),
        _ => fields.fault(
            name,
            format_args!(
                "expected 1 to {MAX_DOMAINS} bare domains such as example.com; each covers its \
                 subdomains"
            ),
        ),
    }
}

impl Custom {
    fn read(fields: &mut Fields) -> Result<Self, Error> {
        let name: String = fields.required("name")?;
        if !(1..=128).contains(&name.len())
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        {
            return fields.fault("name", "expected 1 to 128 letters, digits, `_` and `-`");
        }
        let mut schema: serde_json::Map<String, Value> = fields.required("input_schema")?;
        if *schema.entry("type").or_insert("object".into()) != "object" {
            return fields.fault("input_schema", "its type must be `object`");
        }
        let description = fields.required("description")?;
        let permission_policy = Policy::read(fields)?.unwrap_or_default();
        Ok(Self { name, description, input_schema: schema.into(), permission_policy })
    }
}
