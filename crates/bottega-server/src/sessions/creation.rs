//! Making a session from an agent, an environment and resources.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bottega_store::{Actor, Agent, NewSession, Session, SessionChange, SkillVersion, new_id};
use serde_json::{Value, json};

use super::input::Input;
use super::resources;
use super::setup::{Member, Setup};
use super::state::{Progress, Status};
use crate::agents::{Definition, check_skill_count};
use crate::error::{invalid, stored};
use crate::fields::{Fields, Metadata};
use crate::skills::SkillReference;
use crate::{Error, Server, environments};

const MAX_INITIAL_EVENTS: usize = 50;
/// How long creating a session waits for its repositories. After that its first turn does.
const CLONE_PATIENCE: Duration = Duration::from_mins(1);

impl Server {
    pub(crate) async fn create_session(
        self: &Arc<Self>,
        actor: &Actor,
        mut fields: Fields,
    ) -> Result<Session, Error> {
        refuse_missing_features(&mut fields)?;
        let environment = self
            .store
            .environment_get(actor, &fields.required::<String>("environment_id")?)
            .await?;
        if environment.archived_at.is_some() {
            return invalid(format!("environment `{}` is archived", environment.id));
        }
        let config = environments::Definition::of(&environment)?.config;
        self.egress(&config)?;

        let (agent, definition) = self.read_agent(actor, &mut fields).await?;
        let catalog_budget = definition.catalog_budget().ok().flatten();
        let Definition { persona, roster, .. } = definition;
        let mut members = vec![Member { id: agent.id.clone(), version: agent.version, persona }];
        for (id, version) in roster.iter().flat_map(|roster| roster.members(&agent)) {
            let persona = if id == agent.id {
                members[0].persona.clone()
            } else {
                stored::<Definition>(
                    &self.store.agent_get(actor, id, Some(version)).await?.definition,
                )?
                .persona
            };
            members.push(Member { id: id.to_owned(), version, persona });
        }
        let skills = self.pin_skills(actor, &mut members).await?;
        let mut members: Vec<_> = members.into_iter().map(Arc::new).collect();
        let mut setup = Setup {
            primary_thread_id: new_id("sthr"),
            agent: members.remove(0),
            roster,
            members,
            environment: config,
            catalog_budget,
            title: None,
            metadata: Metadata::new(),
            resources: Vec::new(),
        };
        setup.update_labels(&mut fields)?;
        let mut copied_files = Vec::new();
        for resource in fields.objects("resources")? {
            let (resource, copy) = self.read_resource(actor, resource).await?;
            resources::add(&mut setup.resources, resource)?;
            copied_files.extend(copy);
        }
        let inputs = self.read_inputs(actor, fields.objects("initial_events")?).await?;
        if inputs.len() > MAX_INITIAL_EVENTS
            || !inputs.iter().all(|input| matches!(input, Input::Message(_)))
        {
            return fields.fault(
                "initial_events",
                format_args!("expected up to {MAX_INITIAL_EVENTS} of type `user.message`"),
            );
        }
        fields.finish()?;
        self.admit_inputs(&inputs)?;

        let id = new_id("sesn");
        let first = SessionChange {
            status: Status::Idle.name(),
            progress: json!(Progress::default()),
            setup: Some(json!(setup).to_string()),
            copied_files,
            activity: Some("platform_agent_session_created"),
            ..SessionChange::default()
        };
        self.store
            .session_create(
                actor,
                NewSession {
                    id: &id,
                    agent: &agent,
                    environment_id: &environment.id,
                    skills: &skills,
                },
                first,
            )
            .await?;
        let live = self.live(actor, &id).await?;
        tokio::time::timeout(CLONE_PATIENCE, live.clone_repositories()).await.unwrap_or(Ok(()))?;
        if !inputs.is_empty() {
            live.change_as(actor, |batch| batch.receive(inputs)).await?;
        }
        Ok(self.store.session_get(actor, &id).await?)
    }

    /// The agent that a new session names, with the session's overrides.
    async fn read_agent(
        &self,
        actor: &Actor,
        session: &mut Fields,
    ) -> Result<(Agent, Definition), Error> {
        let named = match session.required("agent")? {
            Value::String(id) => json!({"type": "agent", "id": id}),
            named => named,
        };
        let mut fields = Fields::at(session.path("agent"), named)?;
        let kind = fields.kind()?;
        let (agent, mut definition) = self
            .usable_agent(actor, &fields.required::<String>("id")?, fields.optional("version")?)
            .await?;
        match kind.as_str() {
            "agent" => {}
            "agent_with_overrides" => definition.persona.override_with(&mut fields)?,
            kind => return fields.unknown_kind(kind, "`agent` or `agent_with_overrides`"),
        }
        fields.finish()?;
        Ok((agent, definition))
    }

    /// Fixes each member's skills at the versions that they mean now, and gives those versions.
    async fn pin_skills(
        &self,
        actor: &Actor,
        members: &mut [Member],
    ) -> Result<Vec<SkillVersion>, Error> {
        let mut all = BTreeMap::new();
        let off = self.store.skill_list_off(actor).await?;
        for Member { persona, .. } in members {
            let mut versions = self.resolve_skills(actor, &persona.skills).await?;
            versions.retain(|version| !off.contains(&version.skill_id));
            persona.skills = versions.iter().map(SkillReference::from).collect();
            all.extend(versions.into_iter().map(|version| (version.id.clone(), version)));
        }
        check_skill_count(all.len())?;
        Ok(all.into_values().collect())
    }
}

pub(super) fn refuse_missing_features(fields: &mut Fields) -> Result<(), Error> {
    fields.refuse("vault_ids", "vaults")?;
    fields.refuse("budget", "budgets")?;
    fields.refuse_unless("async_tools", "disabled", "asynchronous tools")
}
