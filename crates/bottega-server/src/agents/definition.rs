//! What one version of an agent consists of.

use std::collections::HashSet;

use bottega_agent::model::Request;
use bottega_agent::tools::toolset::Tool;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::roster::Roster;
use super::tools::Tools;
use crate::Error;
use crate::fields::{Fields, Metadata};
use crate::skills::SkillReference;

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
const CATALOG_BUDGET: &str = "bottega.catalog_characters";
const FAST_MODE_BETA: &str = "fast-mode-2026-02-01";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    #[serde(flatten)]
    pub persona: Persona,
    pub roster: Option<Roster>,
    pub metadata: Metadata,
}

/// The part of an agent that a thread works with.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Persona {
    pub name: String,
    pub description: Option<String>,
    pub system: Option<String>,
    pub model: ModelChoice,
    pub tools: Tools,
    pub skills: Vec<SkillReference>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModelChoice {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inference_geo: Option<String>,
}

impl Definition {
    /// What the agent's catalog may cost in characters, if it says. The API has no field for this.
    pub(crate) fn catalog_budget(&self) -> Result<Option<usize>, String> {
        let budget = self.metadata.get(CATALOG_BUDGET).map(|budget| budget.parse());
        budget.transpose().map_err(|_| format!("`{CATALOG_BUDGET}` needs a whole number"))
    }
}

impl Persona {
    /// Applies the fields of a request that creates or updates an agent.
    pub(super) fn update(&mut self, fields: &mut Fields) -> Result<(), Error> {
        fields.update_name(&mut self.name)?;
        fields.update_text("description", &mut self.description, 2048)?;
        fields.refuse_unless("execution_identity", "service_account", "execution identities")?;
        let leaves_tools_open = fields.peek("tools").is_none_or(Value::is_null);
        self.replace(fields)?;
        self.finish(fields, leaves_tools_open)
    }

    /// Applies a session's overrides.
    pub(crate) fn override_with(&mut self, fields: &mut Fields) -> Result<(), Error> {
        let leaves_tools_open = fields.peek("tools").is_none();
        self.replace(fields)?;
        self.finish(fields, leaves_tools_open)
    }

    fn replace(&mut self, fields: &mut Fields) -> Result<(), Error> {
        fields.refuse("mcp_servers", "MCP toolsets")?;
        fields.update_text("system", &mut self.system, 100_000)?;
        fields.update("skills", &mut self.skills)?;
        if fields.peek("model").is_some() || self.model.id.is_empty() {
            self.model = ModelChoice::read(fields)?;
        }
        if fields.peek("tools").is_some() {
            self.tools = Tools::read(fields)?;
        }
        Ok(())
    }

    fn finish(&mut self, fields: &Fields, leaves_tools_open: bool) -> Result<(), Error> {
        let mut seen = HashSet::new();
        self.skills.retain(|skill| seen.insert((skill.skill_id.clone(), skill.version.clone())));
        super::check_skill_count(self.skills.len())?;
        if !self.skills.is_empty() && self.tools.is_empty() && leaves_tools_open {
            self.tools = Tools::whole_toolset();
        }
        if !self.skills.is_empty()
            && !self.tools.offers(Tool::Read)
            && !self.tools.offers(Tool::Bash)
        {
            return fields.fault(
                "tools",
                "skills are opened with `read`; add {\"type\": \"agent_toolset_20260401\"} and \
                 leave it enabled",
            );
        }
        Ok(())
    }

    /// What every form of an agent in the API has.
    pub(crate) fn show(&self, id: &str, version: u64) -> Value {
        let mut shown = json!(self);
        shown["id"] = id.into();
        shown["type"] = "agent".into();
        shown["version"] = version.into();
        shown["mcp_servers"] = json!([]);
        shown["execution_identity"] = json!({"type": "service_account"});
        shown
    }
}

impl ModelChoice {
    fn read(agent: &mut Fields) -> Result<Self, Error> {
        let model = match agent.required("model")? {
            Value::String(id) => json!({"id": id}),
            model => model,
        };
        let mut fields = Fields::at(agent.path("model"), model)?;
        let id: String = fields.required("id")?;
        let effort = fields
            .optional::<Value>("effort")?
            .map(|effort| effort.get("type").cloned().unwrap_or(effort));
        let speed = fields.optional::<String>("speed")?;
        let inference_geo = fields.optional("inference_geo")?;
        if id.trim().is_empty() {
            return agent.fault("model", "expected a model's name");
        } else if effort.as_ref().is_some_and(|effort| !EFFORTS.iter().any(|known| effort == known))
        {
            return fields.fault("effort", format_args!("expected one of {}", EFFORTS.join(", ")));
        } else if !matches!(speed.as_deref(), None | Some("standard" | "fast")) {
            return fields.fault("speed", "expected `standard` or `fast`");
        }
        fields.finish()?;
        Ok(Self { id, effort: effort.map(|effort| json!({"type": effort})), speed, inference_geo })
    }

    /// Passes the choices on under the Messages API's names.
    pub(crate) fn apply(&self, request: &mut Request) {
        if let Some(effort) = &self.effort {
            request.parameters.insert("output_config".into(), json!({"effort": effort["type"]}));
        }
        if self.speed.as_deref() == Some("fast") {
            request.parameters.insert("speed".into(), "fast".into());
            request.betas.push(FAST_MODE_BETA.into());
        }
        if let Some(region) = &self.inference_geo {
            request.parameters.insert("inference_geo".into(), region.as_str().into());
        }
    }
}
