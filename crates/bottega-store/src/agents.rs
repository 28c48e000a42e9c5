//! Agents: a line of definitions, each of which never changes.

use serde_json::{Value, json};

use crate::database::{Query, Row, Source, Transaction, query};
use crate::ids::id_at;
use crate::{Actor, Error, Filter, Listed, Page, Role, Store, Time, new_id};

/// An agent at one of its versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub id: String,
    pub version: u64,
    /// The version's place in a list of versions.
    pub version_id: String,
    /// JSON, which only the server interprets.
    pub definition: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub archived_at: Option<Time>,
}

impl Store {
    pub async fn agent_create(&self, actor: &Actor, definition: &Value) -> Result<Agent, Error> {
        actor.require(Role::Author)?;
        let (id, now) = (new_id("agent"), Time::now());
        let transaction = self.database.begin().await?;
        let insert = "INSERT INTO agents (id, workspace_id, owner_id, version, created_at)
             VALUES (?, ?, ?, 1, ?)";
        transaction.run(query!(insert, id, actor.workspace_id, actor.id, now)).await?;
        transaction.insert_agent_version(&id, 1, definition, now).await?;
        transaction.finish_agent(actor, &id, "platform_agent_created").await
    }

    /// Adds the version after `base`, which must still be the latest.
    pub async fn agent_update(
        &self,
        actor: &Actor,
        base: &Agent,
        definition: &Value,
    ) -> Result<Agent, Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        let update = "UPDATE agents SET version = version + 1
             WHERE id = ? AND workspace_id = ? AND version = ? AND archived_at IS NULL
             RETURNING id";
        if !transaction.exists(query!(update, base.id, actor.workspace_id, base.version)).await? {
            return Err(Error::Conflict(format!(
                "agent `{}` was changed meanwhile; get it and try again",
                base.id
            )));
        }
        transaction
            .insert_agent_version(
                &base.id,
                base.version + 1,
                definition,
                Time::after(base.updated_at),
            )
            .await?;
        transaction.finish_agent(actor, &base.id, "platform_agent_updated").await
    }

    pub async fn agent_archive(&self, actor: &Actor, id: &str) -> Result<Agent, Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        if transaction.archive(actor, "agents", id).await? {
            return transaction.finish_agent(actor, id, "platform_agent_archived").await;
        }
        get(&transaction, actor, id, None).await
    }

    /// The agent at `version`, or at its latest.
    pub async fn agent_get(
        &self,
        actor: &Actor,
        id: &str,
        version: Option<u64>,
    ) -> Result<Agent, Error> {
        get(&self.database, actor, id, version).await
    }

    pub async fn agent_list(
        &self,
        actor: &Actor,
        filter: &Filter,
        page: &Page,
    ) -> Result<Listed<Agent>, Error> {
        let select = filter.apply(select(actor).then(query!("AND v.version = a.version")), "a");
        page.fetch(&self.database, select, "a.id", read).await
    }

    pub async fn agent_list_versions(
        &self,
        actor: &Actor,
        id: &str,
        page: &Page,
    ) -> Result<Listed<Agent>, Error> {
        self.agent_get(actor, id, None).await?;
        page.fetch(&self.database, select(actor).and("a.id = ?", Some(id)), "v.id", read).await
    }
}

impl Transaction {
    /// Archives a row of `table`, and tells whether there was one that was not archived yet.
    pub(crate) async fn archive(
        &self,
        actor: &Actor,
        table: &str,
        id: &str,
    ) -> Result<bool, Error> {
        let update = format!(
            "UPDATE {table} SET archived_at = ?
             WHERE id = ? AND workspace_id = ? AND archived_at IS NULL RETURNING id"
        );
        self.exists(query!(update, Time::now(), id, actor.workspace_id)).await
    }

    async fn insert_agent_version(
        &self,
        id: &str,
        version: u64,
        definition: &Value,
        time: Time,
    ) -> Result<(), Error> {
        let insert = "INSERT INTO agent_versions (id, agent_id, version, created_at, definition)
             VALUES (?, ?, ?, ?, ?)";
        self.run(query!(insert, id_at("agver", time), id, version, time, definition)).await
    }

    async fn finish_agent(self, actor: &Actor, id: &str, activity: &str) -> Result<Agent, Error> {
        let agent = get(&self, actor, id, None).await?;
        self.audit(actor, activity, json!({"agent_id": id, "version": agent.version})).await?;
        self.commit().await?;
        Ok(agent)
    }
}

async fn get(
    source: &impl Source,
    actor: &Actor,
    id: &str,
    version: Option<u64>,
) -> Result<Agent, Error> {
    let which = version.map_or(query!("AND v.version = a.version"), |version| {
        query!("AND v.version = ?", version)
    });
    source.optional(select(actor).and("a.id = ?", Some(id)).then(which), read).await?.ok_or_else(
        || match version {
            None => Error::not_found("agent", id),
            Some(version) => Error::not_found("agent version", &format!("{id}@{version}")),
        },
    )
}

fn select(actor: &Actor) -> Query {
    query!(
        "SELECT a.id, v.version, v.id, v.definition, a.created_at, v.created_at, a.archived_at
         FROM agents a JOIN agent_versions v ON v.agent_id = a.id WHERE a.workspace_id = ?",
        actor.workspace_id,
    )
}

fn read(row: &mut Row) -> Result<Agent, Error> {
    Ok(Agent {
        id: row.take()?,
        version: row.take()?,
        version_id: row.take()?,
        definition: row.take()?,
        created_at: row.take()?,
        updated_at: row.take()?,
        archived_at: row.take()?,
    })
}
