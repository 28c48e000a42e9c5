//! What a client does with a session, from creating it to deleting it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bottega_store::{Actor, Agent, NewSession, Session, SessionChange, SkillVersion, new_id};
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};

use super::batch::Draft;
use super::input::Input;
use super::live::to_the_end;
use super::setup::{Member, Setup};
use super::state::{PRIMARY, Progress, State, Status};
use super::{Previews, kind, resources};
use crate::agents::{Definition, check_skill_count};
use crate::cluster::Notice;
use crate::error::{conflict, invalid, stored};
use crate::fields::{Fields, Metadata};
use crate::skills::SkillReference;
use crate::{Error, Server, environments};

const MAX_INITIAL_EVENTS: usize = 50;
const MAX_EVENTS: usize = 1000;
const MAX_TITLE_CHARACTERS: usize = 500;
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
        let (catalog_budget, Definition { persona, roster, .. }) =
            (definition.catalog_budget().ok().flatten(), definition);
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
        fields.update_text("title", &mut setup.title, MAX_TITLE_CHARACTERS)?;
        fields.update_metadata(&mut setup.metadata)?;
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
        let (mut all, off) = (BTreeMap::new(), self.store.skill_list_off(actor).await?);
        for Member { persona, .. } in members {
            let mut versions = self.resolve_skills(actor, &persona.skills).await?;
            versions.retain(|version| !off.contains(&version.skill_id));
            persona.skills = versions.iter().map(SkillReference::from).collect();
            all.extend(versions.into_iter().map(|version| (version.id.clone(), version)));
        }
        check_skill_count(all.len())?;
        Ok(all.into_values().collect())
    }

    pub(crate) async fn update_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        mut fields: Fields,
    ) -> Result<Session, Error> {
        let live = self.live(actor, id).await?;
        refuse_missing_features(&mut fields)?;
        let updating = live.change_as(actor, move |batch| {
            batch.state.require_open()?;
            let (before, mut changes) = (batch.state.setup.clone(), json!({}));
            let mut setup = Setup::clone(&before);
            fields.update_text("title", &mut setup.title, MAX_TITLE_CHARACTERS)?;
            fields.update_metadata(&mut setup.metadata)?;
            if let Some(mut agent) = fields.object("agent")? {
                batch.state.require_at_rest()?;
                if let Some(fixed) = ["model", "system", "skills"]
                    .into_iter()
                    .find(|name| agent.peek(name).is_some())
                {
                    return agent.fault(fixed, "this is fixed when the session is created");
                }
                Arc::make_mut(&mut setup.agent).persona.override_with(&mut agent)?;
                agent.finish()?;
            }
            fields.finish()?;
            for (name, is_changed, value) in [
                ("title", setup.title != before.title, json!(setup.title)),
                ("metadata", setup.metadata != before.metadata, json!(setup.metadata)),
                ("agent", setup.agent.persona != before.agent.persona, setup.show_agent()),
            ] {
                if is_changed {
                    changes[name] = value;
                }
            }
            if changes != json!({}) {
                batch.replace_setup(setup);
                batch.emit(PRIMARY, Draft::new(kind::UPDATED).fields(changes));
                batch.change.activity = Some("platform_agent_session_updated");
            }
            Ok(())
        });
        updating.await?;
        Ok(self.store.session_get(actor, id).await?)
    }

    pub(crate) async fn archive_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<Session, Error> {
        let live = self.live(actor, id).await?;
        let archiving = live.change_as(actor, |batch| {
            batch.state.require_at_rest()?;
            (1..batch.state.threads.len())
                .for_each(|child| batch.announce_thread(child, Status::Terminated));
            batch.announce(Status::Terminated);
            (batch.change.archives, batch.change.activity) =
                (true, Some("platform_agent_session_archived"));
            Ok(())
        });
        archiving.await?;
        live.release_or_warn().await;
        Ok(self.store.session_get(actor, id).await?)
    }

    pub(crate) async fn delete_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<(), Error> {
        let (live, actor) = (self.live(actor, id).await?, actor.clone());
        to_the_end(async move { live.delete(&actor).await }).await
    }

    pub(crate) async fn send_events(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        mut fields: Fields,
    ) -> Result<Vec<Value>, Error> {
        let (live, events) = (self.live(actor, id).await?, fields.objects("events")?);
        if !(1..=MAX_EVENTS).contains(&events.len()) {
            return fields.fault("events", format_args!("expected 1 to {MAX_EVENTS}"));
        }
        fields.finish()?;
        let inputs = self.read_inputs(actor, events).await?;
        self.admit_inputs(&inputs)?;
        live.change_as(actor, |batch| batch.receive(inputs)).await
    }

    /// A full node still takes interrupts, and the answers that let a turn finish.
    fn admit_inputs(&self, inputs: &[Input]) -> Result<(), Error> {
        let is_new_work = inputs.iter().any(|input| matches!(input, Input::Message(_)));
        if is_new_work { self.capacity.admit() } else { Ok(()) }
    }

    /// What happens from now on in a thread, or without one in the session.
    pub(crate) async fn follow(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: Option<&str>,
        previews: Previews,
    ) -> Result<impl Stream<Item = Value> + use<>, Error> {
        let live = self.live(actor, id).await?;
        let follow = |state: &State| {
            let thread = thread_id.map_or(Ok(PRIMARY), |id| place_of(state, id))?;
            Ok::<_, Error>(live.followers.add(
                state.threads[thread].id.clone(),
                thread == PRIMARY,
                previews,
            ))
        };
        let events = live.read_latest(follow).await??;

        if live.closed.is_cancelled() {
            // Nothing would ever be streamed from this copy.
            return Err(bottega_store::Error::LeaseLost.into());
        }
        if live.followers.want_previews() {
            self.cluster.notices.tell(Notice::Watching(id.into()));
        }
        let events = events.inspect(move |_| {
            // The stream keeps the session in memory, where its followers are.
            let _ = &live;
        });
        Ok(events.take_until(self.stopping.clone().cancelled_owned()))
    }

    pub(crate) async fn list_threads(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<Vec<Value>, Error> {
        self.live(actor, id)
            .await?
            .read_latest(|state| {
                (0..state.threads.len()).map(|thread| state.show_thread(thread)).collect()
            })
            .await
    }

    pub(crate) async fn find_thread(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: &str,
    ) -> Result<Value, Error> {
        self.live(actor, id)
            .await?
            .read_latest(|state| Ok(state.show_thread(place_of(state, thread_id)?)))
            .await?
    }

    pub(crate) async fn archive_thread(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        thread_id: String,
    ) -> Result<Value, Error> {
        let live = self.live(actor, id).await?;
        let archiving = live.change_as(actor, move |batch| {
            let thread = place_of(batch.state, &thread_id)?;
            if thread == PRIMARY {
                return invalid("this is the session's own thread; archive the session");
            } else if batch.state.threads[thread].turn.is_some()
                || batch.activity(thread) != Status::Idle
            {
                return conflict(format!(
                    "thread `{thread_id}` is at work; interrupt it, and wait until it is idle"
                ));
            }
            batch.announce_thread(thread, Status::Terminated);
            batch.change.activity = Some("platform_agent_session_thread_archived");
            Ok(batch.state.show_thread(thread))
        });
        archiving.await
    }
}

fn place_of(state: &State, thread_id: &str) -> Result<usize, Error> {
    state
        .find_thread(thread_id)
        .ok_or_else(|| bottega_store::Error::not_found("thread", thread_id).into())
}

fn refuse_missing_features(fields: &mut Fields) -> Result<(), Error> {
    fields.refuse("vault_ids", "vaults")?;
    fields.refuse("budget", "budgets")?;
    fields.refuse_unless("async_tools", "disabled", "asynchronous tools")
}
