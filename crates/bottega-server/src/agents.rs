//! Agents: a model, a prompt, tools, skills and perhaps a roster of other agents, in versions.

mod definition;
mod roster;
mod tools;

use bottega_store::{Actor, Agent, Role};
use serde_json::{Value, json};

pub(crate) use definition::{Definition, Persona};
pub(crate) use roster::Roster;
pub(crate) use tools::{LIST_AGENTS, Policy, SEND_TO_AGENT};

use crate::error::{conflict, invalid, stored};
use crate::fields::Fields;
use crate::{Error, Server};

/// The attached skills of one session, over all its agents.
pub(crate) const MAX_SKILLS: usize = 500;

pub(crate) fn check_skill_count(count: usize) -> Result<(), Error> {
    if count > MAX_SKILLS {
        return invalid(format!(
            "skills: a session may have {MAX_SKILLS} over all its agents, and this makes {count}"
        ));
    }
    Ok(())
}

/// An agent as the API shows it.
pub(crate) fn show(agent: &Agent) -> Result<Value, Error> {
    let Definition { persona, roster, metadata } = stored(&agent.definition)?;
    let mut shown = persona.show(&agent.id, agent.version);
    shown["multiagent"] = json!(roster.map(|roster| {
        let reference = |(id, version)| json!({"type": "agent", "id": id, "version": version});
        roster.show(roster.members(agent).map(reference).collect())
    }));
    shown["metadata"] = json!(metadata);
    shown["created_at"] = json!(agent.created_at);
    shown["updated_at"] = json!(agent.updated_at);
    shown["archived_at"] = json!(agent.archived_at);
    Ok(shown)
}

impl Server {
    pub(crate) async fn create_agent(&self, actor: &Actor, fields: Fields) -> Result<Agent, Error> {
        actor.require(Role::Author)?;
        let definition = self.revise(actor, None, Definition::default(), fields).await?;
        Ok(self.store.agent_create(actor, &json!(definition)).await?)
    }

    /// Makes a new version, unless nothing would change.
    pub(crate) async fn update_agent(
        &self,
        actor: &Actor,
        id: &str,
        mut fields: Fields,
    ) -> Result<Agent, Error> {
        let agent = self.store.agent_get(actor, id, None).await?;
        actor.require(Role::Author)?;
        if agent.archived_at.is_some() {
            return conflict(format!("agent `{id}` is archived"));
        } else if let Some(stale) =
            fields.optional::<u64>("version")?.filter(|version| *version != agent.version)
        {
            return conflict(format!(
                "agent `{id}` is at version {}, not {stale}; get it and try again",
                agent.version
            ));
        }
        let before: Definition = stored(&agent.definition)?;
        let definition = self.revise(actor, Some(id), before.clone(), fields).await?;
        if definition == before {
            return Ok(agent);
        }
        Ok(self.store.agent_update(actor, &agent, &json!(definition)).await?)
    }

    /// An agent that a request names for a new session or a roster.
    pub(crate) async fn usable_agent(
        &self,
        actor: &Actor,
        id: &str,
        version: Option<u64>,
    ) -> Result<(Agent, Definition), Error> {
        let agent = self.store.agent_get(actor, id, version).await?;
        if agent.archived_at.is_some() {
            return invalid(format!("agent `{id}` is archived"));
        }
        let definition = stored(&agent.definition)?;
        Ok((agent, definition))
    }

    async fn revise(
        &self,
        actor: &Actor,
        id: Option<&str>,
        mut definition: Definition,
        mut fields: Fields,
    ) -> Result<Definition, Error> {
        let sets_skills = fields.peek("skills").is_some();
        definition.persona.update(&mut fields)?;
        fields.update_metadata(&mut definition.metadata)?;
        if fields.peek("multiagent").is_some() {
            let before = definition.roster.take();
            if let Some(roster) = fields.object("multiagent")? {
                definition.roster = Some(self.read_roster(actor, id, before, roster).await?);
            }
        }
        definition.catalog_budget().or_else(|error| fields.fault("metadata", error))?;
        fields.finish()?;
        if sets_skills
            && let Err(error) =
                self.resolve_skills(&actor.impersonal(), &definition.persona.skills).await
        {
            self.resolve_skills(actor, &definition.persona.skills).await?;
            return invalid(format!(
                "{error}: it is personal, and an agent is shared. Move it to the workspace, or \
                 name it in a session's overrides"
            ));
        }
        Ok(definition)
    }
}
