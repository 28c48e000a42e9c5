//! Sessions: how each was set up, and how far it has come.

use serde_json::{Value, json};

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{
    Actor, Agent, BlobId, Error, Event, Filter, Listed, NewFile, Page, Role, SkillVersion,
    StagedBlob, Store, Time,
};

#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    /// Whoever made it. Its own work, such as saving its outputs, is done in their name.
    pub owner: Actor,
    pub environment_id: String,
    pub(crate) skill_set_id: String,
    pub status: String,
    /// `progress` and `setup` are JSON, which only the server interprets.
    pub progress: Value,
    pub setup: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub archived_at: Option<Time>,
}

pub struct NewSession<'a> {
    pub id: &'a str,
    pub agent: &'a Agent,
    pub environment_id: &'a str,
    pub skills: &'a [SkillVersion],
}

/// Everything that changes in one step of a session. It is stored whole or not at all.
#[derive(Default)]
pub struct SessionChange {
    pub events: Vec<Event>,
    /// The places of earlier events that have now left the queue.
    pub processed: Vec<u64>,
    pub status: &'static str,
    pub progress: Value,
    pub setup: Option<String>,
    pub archives: bool,
    /// Files to give the session its own copy of: each one's identifier, and the copy's.
    pub copied_files: Vec<(String, String)>,
    /// Files that the session has made, each with its identifier.
    pub new_files: Vec<(String, NewFile, StagedBlob)>,
    pub deleted_files: Vec<String>,
    /// What the audit log calls it, if a client asked for it.
    pub activity: Option<&'static str>,
    pub uses: Vec<crate::SkillUse>,
}

#[derive(Clone, Debug, Default)]
pub struct SessionFilter {
    pub common: Filter,
    pub agent_id: Option<String>,
    pub agent_version: Option<u64>,
    pub statuses: Vec<String>,
}

impl Store {
    pub async fn session_create(
        &self,
        actor: &Actor,
        new: NewSession<'_>,
        first: SessionChange,
    ) -> Result<(), Error> {
        let NewSession { id, agent, environment_id, skills } = new;
        let transaction = self.database.begin().await?;
        transaction.lock_environment(actor, environment_id).await?;
        let skill_set_id = transaction.hold_skills(actor, skills).await?;
        let now = Time::now();
        let insert = "INSERT INTO sessions (id, workspace_id, owner_id, environment_id, agent_id,
             agent_version, skill_set_id, status, progress, created_at, updated_at, shelf)
             VALUES (?, ?, ?, ?, ?, ?, ?, '', '', ?, ?, ?)";
        let workspace = &actor.workspace_id;
        transaction
            .run(query!(
                insert,
                id,
                workspace,
                actor.id,
                environment_id,
                agent.id,
                agent.version,
                skill_set_id,
                now,
                now,
                actor.shelf()
            ))
            .await?;
        transaction.change_session(actor, id, first, now, self.quota).await?;
        transaction.commit().await
    }

    pub async fn session_get(&self, actor: &Actor, id: &str) -> Result<Session, Error> {
        get(&self.database, actor, id).await
    }

    pub async fn session_list(
        &self,
        actor: &Actor,
        filter: &SessionFilter,
        page: &Page,
    ) -> Result<Listed<Session>, Error> {
        let select = select()
            .and_among("s.shelf", &actor.shelves())
            .and("s.agent_id = ?", filter.agent_id.as_ref())
            .and("s.agent_version = ?", filter.agent_version)
            .and_among("s.status", &filter.statuses);
        page.fetch(&self.database, filter.common.apply(select, "s"), "s.id", read).await
    }
}

impl Transaction {
    /// Returns the blobs to release.
    pub(crate) async fn change_session(
        &self,
        actor: &Actor,
        id: &str,
        change: SessionChange,
        now: Time,
        quota: u64,
    ) -> Result<Vec<BlobId>, Error> {
        let update = "UPDATE sessions SET status = ?, progress = ?, updated_at = ? WHERE id = ?";
        self.run(query!(update, change.status, change.progress, now, id)).await?;
        if let Some(setup) = &change.setup {
            let upsert = "INSERT INTO session_setups (session_id, setup) VALUES (?, ?)
                          ON CONFLICT (session_id) DO UPDATE SET setup = excluded.setup";
            self.run(query!(upsert, id, setup)).await?;
        }
        if change.archives {
            self.archive(actor, "sessions", id).await?;
        }
        for event in &change.events {
            self.insert_event(id, event).await?;
        }
        for place in &change.processed {
            self.mark_processed(id, *place, now).await?;
        }

        let mut blobs = Vec::new();
        for file in &change.deleted_files {
            blobs.extend(self.delete_file(actor, file).await?.unwrap_or_default());
        }
        for (original, copy) in &change.copied_files {
            self.copy_file(actor, original, copy, id).await?;
        }
        for (file_id, new, content) in change.new_files {
            self.create_file(actor, file_id, new, content, quota).await?;
        }
        self.record_uses(actor, &json!({"session_id": id}), &change.uses).await?;
        if let Some(activity) = change.activity {
            self.audit(actor, activity, json!({"session_id": id})).await?;
        }
        Ok(blobs)
    }
}

pub(crate) async fn get(source: &impl Source, actor: &Actor, id: &str) -> Result<Session, Error> {
    let select = select().and_among("s.shelf", &actor.shelves()).and("s.id = ?", Some(id));
    source.optional(select, read).await?.ok_or_else(|| Error::not_found("session", id))
}

pub(crate) fn select() -> Query {
    query!(
        "SELECT s.id, s.owner_id, s.workspace_id, w.organization_id, s.environment_id,
         s.skill_set_id, s.status, s.progress, u.setup, s.created_at, s.updated_at, s.archived_at
         FROM sessions s JOIN session_setups u ON u.session_id = s.id
         JOIN workspaces w ON w.id = s.workspace_id WHERE TRUE"
    )
}

pub(crate) fn read(row: &mut Row) -> Result<Session, Error> {
    Ok(Session {
        id: row.take()?,
        owner: Actor {
            id: row.take()?,
            role: Role::User,
            ..Actor::operator(row.take()?, row.take()?)
        },
        environment_id: row.take()?,
        skill_set_id: row.take()?,
        status: row.take()?,
        progress: row.json()?,
        setup: row.take()?,
        created_at: row.take()?,
        updated_at: row.take()?,
        archived_at: row.take()?,
    })
}
