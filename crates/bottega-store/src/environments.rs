//! Environments: the packages and the network that a session's sandbox gets.

use serde_json::{Value, json};

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{Actor, Error, Filter, Listed, Page, Role, Store, Time, new_id};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Environment {
    pub id: String,
    /// JSON, which only the server interprets.
    pub definition: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub archived_at: Option<Time>,
}

impl Store {
    pub async fn environment_create(
        &self,
        actor: &Actor,
        definition: &Value,
    ) -> Result<Environment, Error> {
        actor.require(Role::Author)?;
        let (id, now) = (new_id("env"), Time::now());
        let transaction = self.database.begin().await?;
        let insert = "INSERT INTO environments (id, workspace_id, owner_id, definition, created_at,
             updated_at)
             VALUES (?, ?, ?, ?, ?, ?)";
        transaction
            .run(query!(insert, id, actor.workspace_id, actor.id, definition, now, now))
            .await?;
        transaction.finish_environment(actor, &id, "platform_agent_environment_created").await
    }

    /// Replaces the definition of `base`, which must not have changed since it was read.
    pub async fn environment_update(
        &self,
        actor: &Actor,
        base: &Environment,
        definition: &Value,
    ) -> Result<Environment, Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        let update = "UPDATE environments SET definition = ?, updated_at = ?
             WHERE id = ? AND workspace_id = ? AND updated_at = ? AND archived_at IS NULL
             RETURNING id";
        let update = query!(
            update,
            definition,
            Time::after(base.updated_at),
            base.id,
            actor.workspace_id,
            base.updated_at
        );
        if !transaction.exists(update).await? {
            return Err(Error::Conflict(format!(
                "environment `{}` was changed meanwhile; try again",
                base.id
            )));
        }
        transaction.finish_environment(actor, &base.id, "platform_agent_environment_updated").await
    }

    pub async fn environment_archive(&self, actor: &Actor, id: &str) -> Result<Environment, Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        if transaction.archive(actor, "environments", id).await? {
            return transaction
                .finish_environment(actor, id, "platform_agent_environment_archived")
                .await;
        }
        get(&transaction, actor, id).await
    }

    pub async fn environment_delete(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        transaction.lock_environment(actor, id).await?;
        let user = query!("SELECT id FROM sessions WHERE environment_id = ? LIMIT 1", id);
        if let Some(session) = transaction.optional(user, Row::take::<String>).await? {
            return Err(Error::Conflict(format!(
                "session `{session}` uses this environment; delete its sessions, or archive it"
            )));
        }
        transaction.run(query!("DELETE FROM environments WHERE id = ?", id)).await?;
        transaction
            .audit(actor, "platform_agent_environment_deleted", json!({"environment_id": id}))
            .await?;
        transaction.commit().await
    }

    pub async fn environment_get(&self, actor: &Actor, id: &str) -> Result<Environment, Error> {
        get(&self.database, actor, id).await
    }

    pub async fn environment_list(
        &self,
        actor: &Actor,
        filter: &Filter,
        page: &Page,
    ) -> Result<Listed<Environment>, Error> {
        page.fetch(&self.database, filter.apply(select(actor), "e"), "id", read).await
    }
}

impl Transaction {
    pub(crate) async fn lock_environment(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let lock = "UPDATE environments SET owner_id = owner_id WHERE id = ? AND workspace_id = ?
             RETURNING id";
        let exists = self.exists(query!(lock, id, actor.workspace_id)).await?;
        exists.then_some(()).ok_or_else(|| Error::not_found("environment", id))
    }

    async fn finish_environment(
        self,
        actor: &Actor,
        id: &str,
        activity: &str,
    ) -> Result<Environment, Error> {
        let environment = get(&self, actor, id).await?;
        self.audit(actor, activity, json!({"environment_id": id})).await?;
        self.commit().await?;
        Ok(environment)
    }
}

async fn get(source: &impl Source, actor: &Actor, id: &str) -> Result<Environment, Error> {
    let environment = source.optional(select(actor).and("id = ?", Some(id)), read).await?;
    environment.ok_or_else(|| Error::not_found("environment", id))
}

fn select(actor: &Actor) -> Query {
    let select = "SELECT id, definition, created_at, updated_at, archived_at FROM environments e
         WHERE workspace_id = ?";
    query!(select, actor.workspace_id)
}

fn read(row: &mut Row) -> Result<Environment, Error> {
    Ok(Environment {
        id: row.take()?,
        definition: row.take()?,
        created_at: row.take()?,
        updated_at: row.take()?,
        archived_at: row.take()?,
    })
}
