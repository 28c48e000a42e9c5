//! The containers of the Messages API. Their files are on a node's disk, or in a checkpoint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::database::{Row, Source, query};
use crate::workspaces::read_operator;
use crate::{Actor, Error, SkillUse, Store, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub id: String,
    pub contents: ContainerContents,
    pub expires_at: Time,
}

impl Container {
    /// What the audit log says of it.
    fn details(&self) -> Value {
        json!({"container_id": self.id, "skills": self.contents.skills})
    }
}

/// What a later request needs to know of what earlier ones put in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContainerContents {
    /// Each skill's identifier and its version's.
    pub skills: Vec<(String, String)>,
    /// The name in the working folder of each uploaded file, by its identifier.
    pub uploads: BTreeMap<String, String>,
}

impl Store {
    /// Stores a new container, with the first uses of its skills.
    pub async fn container_create(
        &self,
        actor: &Actor,
        container: &Container,
        uses: &[SkillUse],
    ) -> Result<(), Error> {
        let Container { id, contents, expires_at } = container;
        let transaction = self.database.begin().await?;
        let insert = query!(
            "INSERT INTO containers (id, workspace_id, owner_id, contents, created_at,
             expires_at, shelf)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            id,
            actor.workspace_id,
            actor.id,
            json!(contents),
            Time::now(),
            expires_at,
            actor.shelf()
        );
        transaction.run(insert).await?;
        transaction.audit(actor, "platform_container_created", container.details()).await?;
        transaction.record_uses(actor, &json!({"container_id": id}), uses).await?;
        transaction.commit().await
    }

    pub async fn container_update(
        &self,
        actor: &Actor,
        container: &Container,
    ) -> Result<(), Error> {
        let Container { id, contents, .. } = container;
        let transaction = self.database.begin().await?;
        let update =
            "UPDATE containers SET contents = ? WHERE id = ? AND workspace_id = ? RETURNING id";
        if !transaction.exists(query!(update, json!(contents), id, actor.workspace_id)).await? {
            return Err(Error::not_found("container", id));
        }
        transaction.audit(actor, "platform_container_updated", container.details()).await?;
        transaction.commit().await
    }

    pub async fn container_record_uses(
        &self,
        actor: &Actor,
        id: &str,
        uses: &[SkillUse],
    ) -> Result<(), Error> {
        self.usage_record(actor, &json!({"container_id": id}), uses).await
    }

    pub async fn container_get(&self, actor: &Actor, id: &str) -> Result<Container, Error> {
        let select =
            "SELECT id, contents, expires_at FROM containers WHERE id = ? AND expires_at > ?";
        let read = |row: &mut Row| {
            Ok(Container { id: row.take()?, contents: row.json()?, expires_at: row.take()? })
        };
        let container = self
            .database
            .optional(query!(select, id, Time::now()).and_among("shelf", &actor.shelves()), read)
            .await?;
        container.ok_or_else(|| Error::not_found("unexpired container", id))
    }

    /// The containers that had expired by `now` and are not in use, each with an actor that may
    /// delete it.
    pub async fn container_list_expired(&self, now: Time) -> Result<Vec<(Actor, String)>, Error> {
        let select = "SELECT c.workspace_id, w.organization_id, c.id
            FROM containers c JOIN workspaces w ON w.id = c.workspace_id
            WHERE c.expires_at <= ? AND NOT EXISTS (SELECT 1 FROM holds h WHERE h.id = c.id)";
        self.database.all(query!(select, now), |row| Ok((read_operator(row)?, row.take()?))).await
    }

    pub async fn container_delete(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let delete = query!(
            "DELETE FROM containers WHERE id = ? AND workspace_id = ? RETURNING id",
            id,
            actor.workspace_id
        );
        if !transaction.exists(delete).await? {
            return Err(Error::not_found("container", id));
        }
        let blobs = transaction.forget_subject(id).await?;
        transaction.audit(actor, "platform_container_deleted", json!({"container_id": id})).await?;
        self.commit_releasing(transaction, actor, blobs).await
    }
}
