//! The people of a workspace.

use serde::Serialize;
use serde_json::json;

use crate::database::{Row, Source, query};
use crate::workspaces::check_label;
use crate::{Actor, Error, Role, Store, Time, new_id};

const SELECT: &str = "SELECT u.id, u.workspace_id, u.name, u.role, u.created_at, u.disabled_at
    FROM users u JOIN workspaces w ON w.id = u.workspace_id WHERE w.organization_id = ?";

#[derive(Clone, Debug, Serialize)]
pub struct User {
    pub id: String,
    pub workspace_id: String,
    pub name: String,
    pub role: Role,
    pub created_at: Time,
    pub disabled_at: Option<Time>,
}

impl Store {
    pub async fn user_create(&self, actor: &Actor, name: &str, role: Role) -> Result<User, Error> {
        actor.require(Role::Admin)?;
        check_label("a user's name", name, 255)?;
        let user = User {
            id: new_id("user"),
            workspace_id: actor.workspace_id.clone(),
            name: name.into(),
            role,
            created_at: Time::now(),
            disabled_at: None,
        };
        let transaction = self.database.begin().await?;
        let insert =
            "INSERT INTO users (id, workspace_id, name, role, created_at) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO NOTHING RETURNING id";
        if !transaction
            .exists(query!(
                insert,
                user.id,
                user.workspace_id,
                name,
                role.to_string(),
                user.created_at
            ))
            .await?
        {
            return Err(Error::Conflict(format!(
                "this workspace has a user named `{name}` already"
            )));
        }
        transaction.audit(actor, "user_created", json!({"user_id": user.id, "role": role})).await?;
        transaction.commit().await?;
        Ok(user)
    }

    /// The user with this identifier, or the one of this name in the actor's workspace.
    pub async fn user_get(&self, actor: &Actor, user: &str) -> Result<User, Error> {
        actor.require(Role::Admin)?;
        let select = query!(
            format!("{SELECT} AND (u.id = ? OR (u.name = ? AND w.id = ?))"),
            actor.organization_id,
            user,
            user,
            actor.workspace_id
        );
        self.database.optional(select, read).await?.ok_or_else(|| Error::not_found("user", user))
    }

    /// The users of every workspace in the actor's organization.
    pub async fn user_list(&self, actor: &Actor) -> Result<Vec<User>, Error> {
        actor.require(Role::Admin)?;
        self.database
            .all(query!(format!("{SELECT} ORDER BY u.id"), actor.organization_id), read)
            .await
    }

    /// Changes a user's role, or whether any of their keys work.
    pub async fn user_update(&self, actor: &Actor, user: &User) -> Result<(), Error> {
        self.user_get(actor, &user.id).await?;
        let transaction = self.database.begin().await?;
        transaction
            .run(query!(
                "UPDATE users SET role = ?, disabled_at = ? WHERE id = ?",
                user.role.to_string(),
                user.disabled_at,
                user.id
            ))
            .await?;
        transaction
            .audit(
                actor,
                "user_updated",
                json!({
                    "user_id": user.id,
                    "role": user.role,
                    "disabled": user.disabled_at.is_some(),
                }),
            )
            .await?;
        transaction.commit().await
    }
}

fn read(row: &mut Row) -> Result<User, Error> {
    Ok(User {
        id: row.take()?,
        workspace_id: row.take()?,
        name: row.take()?,
        role: row.take::<String>()?.parse()?,
        created_at: row.take()?,
        disabled_at: row.take()?,
    })
}
