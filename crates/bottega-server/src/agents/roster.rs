//! The agents that a coordinator may hand work to, in the two forms of `multiagent`.

use bottega_store::{Actor, Agent};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::invalid;
use crate::fields::Fields;
use crate::{Error, Server};

const MAX_MEMBERS: usize = 20;
const SUBAGENTS: &str = "multiagent_20261001";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Roster {
    form: Form,
    members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Coordinator,
    Subagents,
    SubagentsDisabled,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Member {
    /// The coordinator, at whichever version has this roster.
    Itself,
    Other {
        id: String,
        version: u64,
    },
}

impl Roster {
    /// Each member's identifier and version, where `coordinator` is the agent that has this roster.
    pub(crate) fn members<'a>(
        &'a self,
        coordinator: &'a Agent,
    ) -> impl Iterator<Item = (&'a str, u64)> {
        self.members.iter().map(|member| match member {
            Member::Itself => (coordinator.id.as_str(), coordinator.version),
            Member::Other { id, version } => (id.as_str(), *version),
        })
    }

    /// The `multiagent` of a response, around members that are shown already.
    pub(crate) fn show(&self, members: Value) -> Value {
        let disabled = json!({"type": "disabled"});
        let (mut subagents, list) = match self.form {
            Form::Coordinator => (json!({"type": "coordinator"}), "agents"),
            Form::Subagents | Form::SubagentsDisabled => {
                (json!({"type": "enabled", "inline_agents": disabled}), "predefined_agents")
            }
        };
        subagents[list] = members;
        match self.form {
            Form::Coordinator => return subagents,
            Form::Subagents => {}
            Form::SubagentsDisabled => subagents = disabled.clone(),
        }
        json!({
            "type": SUBAGENTS,
            "subagents": subagents,
            "workflows": disabled,
            "advisor": disabled,
        })
    }
}

impl Server {
    /// Reads `multiagent` for the agent `own_id`, and freezes its members' versions.
    pub(super) async fn read_roster(
        &self,
        actor: &Actor,
        own_id: Option<&str>,
        before: Option<Roster>,
        mut fields: Fields,
    ) -> Result<Roster, Error> {
        let roster = match fields.kind()?.as_str() {
            "coordinator" => match self.read_members(actor, own_id, &mut fields, "agents").await? {
                members if members.is_empty() => {
                    return fields.fault("agents", "a coordinator needs at least one");
                }
                members => Roster { form: Form::Coordinator, members },
            },
            SUBAGENTS => {
                fields.refuse_unless("workflows", "disabled", "workflows")?;
                fields.refuse_unless("advisor", "disabled", "advisors")?;
                let kept = before.filter(|before| {
                    before.form != Form::Coordinator
                        && !fields.peek("subagents").is_some_and(Value::is_null)
                });
                let mut roster =
                    kept.unwrap_or(Roster { form: Form::Subagents, members: Vec::new() });
                if let Some(mut subagents) = fields.object("subagents")? {
                    match subagents.kind()?.as_str() {
                        "enabled" => roster.form = Form::Subagents,
                        "disabled" => {
                            roster = Roster { form: Form::SubagentsDisabled, members: Vec::new() }
                        }
                        kind => return subagents.unknown_kind(kind, "`enabled` or `disabled`"),
                    }
                    subagents.refuse_unless("inline_agents", "disabled", "inline agents")?;
                    if roster.form == Form::Subagents
                        && subagents.peek("predefined_agents").is_some()
                    {
                        roster.members = self
                            .read_members(actor, own_id, &mut subagents, "predefined_agents")
                            .await?;
                    }
                    subagents.finish()?;
                }
                roster
            }
            kind => return fields.unknown_kind(kind, &format!("`coordinator` or `{SUBAGENTS}`")),
        };
        fields.finish()?;
        Ok(roster)
    }

    async fn read_members(
        &self,
        actor: &Actor,
        own_id: Option<&str>,
        fields: &mut Fields,
        name: &str,
    ) -> Result<Vec<Member>, Error> {
        let items = fields.items(name)?;
        let mut members = Vec::new();
        let mut ids = Vec::new();
        if items.len() > MAX_MEMBERS {
            return fields.fault(name, format_args!("a roster may have {MAX_MEMBERS} agents"));
        }
        for (place, item) in items {
            let item = if item.is_string() { json!({"type": "agent", "id": item}) } else { item };
            let mut entry = Fields::at(place.clone(), item)?;
            let (id, version) = match entry.kind()?.as_str() {
                "self" => (None, None),
                "agent" => (Some(entry.required::<String>("id")?), entry.optional("version")?),
                "advisor" => return entry.lacks("type", "advisors"),
                kind => return entry.unknown_kind(kind, "`agent` or `self`"),
            };
            entry.finish()?;
            let id = id.filter(|id| Some(id.as_str()) != own_id);
            if ids.contains(&id) {
                return invalid(format!("{place}: this agent is in the roster already"));
            }
            ids.push(id.clone());
            let Some(id) = id else {
                members.push(Member::Itself);
                continue;
            };
            match self.usable_agent(actor, &id, version).await {
                Ok((agent, definition)) if definition.roster.is_none() => {
                    members.push(Member::Other { id, version: agent.version });
                }
                Ok(_) => {
                    return invalid(format!(
                        "{place}: agent `{id}` has a `multiagent` of its own, and rosters do not \
                         nest"
                    ));
                }
                Err(
                    error @ (Error::Invalid(_)
                    | Error::Store(bottega_store::Error::NotFound { .. })),
                ) => {
                    return invalid(format!("{place}: {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(members)
    }
}
