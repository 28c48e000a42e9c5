//! Sessions: how each was set up, and how far it has come.

use serde_json::{Value, json};

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{
    Actor, Agent, BlobId, Error, Event, Filter, Listed, Page, Role, SkillVersion, Store, Time,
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
#[derive(Debug, Default)]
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
        first: &SessionChange,
    ) -> Result<(), Error> {
        let NewSession { id, agent, environment_id, skills } = new;
        let transaction = self.database.begin().await?;
        transaction.lock_environment(actor, environment_id).await?;
        let (skill_set_id, now) = (transaction.hold_skills(skills).await?, Time::now());
        let insert = "INSERT INTO sessions (id, workspace_id, owner_id, environment_id, agent_id, agent_version, skill_set_id,
                      status, progress, created_at, updated_at, shelf)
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
        transaction.change_session(actor, id, first).await?;
        transaction.commit().await
    }

    pub async fn session_change(
        &self,
        actor: &Actor,
        id: &str,
        change: &SessionChange,
    ) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let blobs = transaction.change_session(actor, id, change).await?;
        self.commit_releasing(transaction, actor, blobs).await
    }

    pub async fn session_get(&self, actor: &Actor, id: &str) -> Result<Session, Error> {
        let select = select().and_among("s.shelf", &actor.shelves()).and("s.id = ?", Some(id));
        self.database.optional(select, read).await?.ok_or_else(|| Error::not_found("session", id))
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

    /// The sessions of every workspace that have one of these statuses, for the server's own work.
    pub async fn session_list_everywhere(&self, statuses: &[&str]) -> Result<Vec<Session>, Error> {
        self.database.all(select().and_among("s.status", statuses), read).await
    }

    /// Whether any workspace has this session, for the server's own work.
    pub async fn session_exists(&self, id: &str) -> Result<bool, Error> {
        self.database.exists(query!("SELECT id FROM sessions WHERE id = ?", id)).await
    }

    /// Deletes a session with its events and its files.
    pub async fn session_delete(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let lock = "UPDATE sessions SET status = status WHERE id = ? AND workspace_id = ? RETURNING skill_set_id";
        let set_id =
            transaction.optional(query!(lock, id, actor.workspace_id), Row::take::<String>).await?;
        let set_id = set_id.ok_or_else(|| Error::not_found("session", id))?;
        for table in ["session_events", "session_setups"] {
            transaction
                .run(query!(format!("DELETE FROM {table} WHERE session_id = ?"), id))
                .await?;
        }
        transaction.run(query!("DELETE FROM sessions WHERE id = ?", id)).await?;
        let files = query!("DELETE FROM files WHERE session_id = ? RETURNING blob_id", id);
        let mut blobs: Vec<_> = transaction
            .all(files, Row::take::<Option<BlobId>>)
            .await?
            .into_iter()
            .flatten()
            .collect();
        blobs.extend(transaction.release_skills(&set_id).await?);
        transaction
            .audit(actor, "platform_agent_session_deleted", json!({"session_id": id}))
            .await?;
        self.commit_releasing(transaction, actor, blobs).await?;
        self.database.scrub().await
    }
}

impl Transaction {
    /// Returns the blobs to release.
    async fn change_session(
        &self,
        actor: &Actor,
        id: &str,
        change: &SessionChange,
    ) -> Result<Vec<BlobId>, Error> {
        let now = Time::now();
        let update = "UPDATE sessions SET status = ?, progress = ?, updated_at = ? WHERE id = ? AND workspace_id = ? RETURNING id";
        if !self
            .exists(query!(update, change.status, change.progress, now, id, actor.workspace_id))
            .await?
        {
            return Err(Error::not_found("session", id));
        }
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
        for (original, copy) in &change.copied_files {
            self.copy_file(actor, original, copy, id).await?;
        }
        let mut blobs = Vec::new();
        for file in &change.deleted_files {
            blobs.extend(self.delete_file(actor, file).await?.unwrap_or_default());
        }
        self.record_session_uses(actor, id, &change.uses).await?;
        if let Some(activity) = change.activity {
            self.audit(actor, activity, json!({"session_id": id})).await?;
        }
        Ok(blobs)
    }
}

fn select() -> Query {
    query!(
        "SELECT s.id, s.owner_id, s.workspace_id, w.organization_id, s.environment_id, s.skill_set_id, s.status, s.progress,
         u.setup, s.created_at, s.updated_at, s.archived_at
         FROM sessions s JOIN session_setups u ON u.session_id = s.id JOIN workspaces w ON w.id = s.workspace_id WHERE TRUE"
    )
}

fn read(row: &mut Row) -> Result<Session, Error> {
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
