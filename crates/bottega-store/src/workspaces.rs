//! The organization and its workspaces.

use serde::Serialize;
use serde_json::json;

use crate::built_in::SHELF;
use crate::database::{Row, Source, Transaction, query};
use crate::{Actor, Error, Role, Store, Time, new_id};

#[derive(Clone, Debug, Serialize)]
pub struct Workspace {
    pub id: String,
    pub name: String,
    pub created_at: Time,
}

impl Workspace {
    /// The name of the workspace that every installation starts with.
    pub const DEFAULT: &str = "default";
}

impl Store {
    /// Acts in the workspace of this name or identifier, for someone who has the data itself.
    pub async fn operator(&self, workspace: &str) -> Result<Actor, Error> {
        let select =
            "SELECT id, organization_id FROM workspaces WHERE (id = ? OR name = ?) AND id <> ?";
        let select = query!(select, workspace, workspace, SHELF);
        let actor = self.database.optional(select, read_operator).await?;
        actor.ok_or_else(|| Error::not_found("workspace", workspace))
    }

    /// The admin's own self, in another workspace.
    pub async fn actor_in(&self, admin: &Actor, workspace: &str) -> Result<Actor, Error> {
        admin.require(Role::Admin)?;
        Ok(Actor { workspace_id: self.operator(workspace).await?.workspace_id, ..admin.clone() })
    }

    pub async fn workspace_create(&self, actor: &Actor, name: &str) -> Result<Workspace, Error> {
        actor.require(Role::Admin)?;
        check_label("a workspace's name", name, 255)?;
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        if name == SHELF
            || transaction.exists(query!("SELECT id FROM workspaces WHERE name = ?", name)).await?
        {
            return Err(Error::Conflict(format!("there is a workspace named `{name}` already")));
        }
        let workspace =
            transaction.insert_workspace(&actor.organization_id, new_id("wrkspc"), name).await?;
        transaction
            .audit(actor, "platform_workspace_created", json!({"workspace_id": workspace.id}))
            .await?;
        transaction.commit().await?;
        Ok(workspace)
    }

    pub async fn workspace_list(&self, actor: &Actor) -> Result<Vec<Workspace>, Error> {
        actor.require(Role::Admin)?;
        let select =
            "SELECT id, name, created_at FROM workspaces WHERE organization_id = ? AND id <> ?
             ORDER BY id";
        let read = |row: &mut Row| {
            Ok(Workspace { id: row.take()?, name: row.take()?, created_at: row.take()? })
        };
        self.database.all(query!(select, actor.organization_id, SHELF), read).await
    }

    pub(crate) async fn workspace_create_default(&self) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        if transaction.exists(query!("SELECT id FROM organizations")).await? {
            return Ok(());
        }
        let id = new_id("org");
        let insert = "INSERT INTO organizations (id, stored_bytes, created_at) VALUES (?, 0, ?)";
        transaction.run(query!(insert, id, Time::now())).await?;
        transaction.insert_workspace(&id, new_id("wrkspc"), Workspace::DEFAULT).await?;
        transaction.commit().await
    }
}

impl Transaction {
    pub(crate) async fn insert_workspace(
        &self,
        organization_id: &str,
        id: String,
        name: &str,
    ) -> Result<Workspace, Error> {
        let workspace = Workspace { id, name: name.to_owned(), created_at: Time::now() };
        let insert =
            "INSERT INTO workspaces (id, organization_id, name, created_at) VALUES (?, ?, ?, ?)";
        self.run(query!(insert, workspace.id, organization_id, name, workspace.created_at)).await?;
        Ok(workspace)
    }
}

/// Reads a workspace's identifier and its organization's.
pub(crate) fn read_operator(row: &mut Row) -> Result<Actor, Error> {
    Ok(Actor::operator(row.take()?, row.take()?))
}

/// A label is one line of 1 to `limit` characters.
pub(crate) fn check_label(what: &str, label: &str, limit: usize) -> Result<(), Error> {
    if label.trim().is_empty() || label.chars().count() > limit || label.contains(char::is_control)
    {
        return Err(Error::Invalid(format!("{what} must be one line of 1 to {limit} characters")));
    }
    Ok(())
}
