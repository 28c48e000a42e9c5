//! API keys. Only their hashes are stored.

use rand::distr::{Alphanumeric, SampleString};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::database::{Row, Source, Transaction, query};
use crate::workspaces::check_label;
use crate::{Actor, Error, Origin, Role, Store, Time, new_id};

#[derive(Clone, Debug, Serialize)]
pub struct ApiKey {
    pub id: String,
    pub workspace_id: String,
    pub name: String,
    pub role: Role,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

/// A new key of 238 random bits, which is why one fast hash is enough to store it.
pub fn generate_key() -> String {
    format!("sk-bottega-{}", Alphanumeric.sample_string(&mut rand::rng(), 40))
}

fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

impl Store {
    /// Who holds `key`, if it is a live one.
    pub async fn authenticate(&self, key: &str, origin: Origin) -> Result<Option<Actor>, Error> {
        let select = query!(
            "SELECT k.id, k.workspace_id, w.organization_id, k.role
             FROM api_keys k JOIN workspaces w ON w.id = k.workspace_id WHERE k.hash = ? AND k.revoked_at IS NULL",
            hash(key),
        );
        Ok(self.database.optional(select, read_actor).await?.map(|actor| Actor { origin, ..actor }))
    }

    /// Lets `key` into the actor's workspace.
    pub async fn key_create(
        &self,
        actor: &Actor,
        name: &str,
        role: Role,
        key: &str,
    ) -> Result<ApiKey, Error> {
        actor.require(Role::Admin)?;
        check_label("a key's name", name, 255)?;
        let transaction = self.database.begin().await?;
        let created = transaction.insert_key(actor, name, role, key, false).await?;
        transaction.commit().await?;
        Ok(created)
    }

    /// Whether a bootstrap key was ever set. One that was revoked is not replaced unasked.
    pub async fn key_has_bootstrap(&self, actor: &Actor) -> Result<bool, Error> {
        actor.require(Role::Admin)?;
        self.database.exists(query!("SELECT id FROM api_keys WHERE is_bootstrap = 1")).await
    }

    /// Makes `key` the bootstrap key and revokes the one before. A known key is left as it is, so
    /// that a restart never brings a revoked one back.
    pub async fn key_set_bootstrap(&self, actor: &Actor, key: &str) -> Result<(), Error> {
        actor.require(Role::Admin)?;
        let transaction = self.database.begin().await?;
        transaction.exclude_others().await?;
        let known = query!("SELECT revoked_at FROM api_keys WHERE hash = ?", hash(key));
        match transaction.optional(known, Row::take::<Option<Time>>).await? {
            Some(None) => return Ok(()),
            Some(Some(_)) => {
                return Err(Error::Invalid(
                    "that bootstrap key was revoked or replaced; set a new one".into(),
                ));
            }
            None => {}
        }
        let live = query!("SELECT id FROM api_keys WHERE is_bootstrap = 1 AND revoked_at IS NULL");
        for id in transaction.all(live, Row::take::<String>).await? {
            transaction.revoke_key(actor, &id).await?;
        }
        transaction.insert_key(actor, "bootstrap", Role::Admin, key, true).await?;
        transaction.commit().await
    }

    /// The keys of every workspace in the actor's organization.
    pub async fn key_list(&self, actor: &Actor) -> Result<Vec<ApiKey>, Error> {
        actor.require(Role::Admin)?;
        let select = query!(
            "SELECT k.id, k.workspace_id, k.name, k.role, k.created_at, k.revoked_at
             FROM api_keys k JOIN workspaces w ON w.id = k.workspace_id WHERE w.organization_id = ? ORDER BY k.id",
            actor.organization_id,
        );
        let read = |row: &mut Row| {
            Ok(ApiKey {
                id: row.take()?,
                workspace_id: row.take()?,
                name: row.take()?,
                role: row.take::<String>()?.parse()?,
                created_at: row.take()?,
                revoked_at: row.take()?,
            })
        };
        self.database.all(select, read).await
    }

    pub async fn key_revoke(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        actor.require(Role::Admin)?;
        let transaction = self.database.begin().await?;
        transaction.revoke_key(actor, id).await?;
        transaction.commit().await
    }
}

impl Transaction {
    async fn insert_key(
        &self,
        actor: &Actor,
        name: &str,
        role: Role,
        key: &str,
        is_bootstrap: bool,
    ) -> Result<ApiKey, Error> {
        let (id, created_at) = (new_id("apikey"), Time::now());
        self.run(query!(
            "INSERT INTO api_keys (id, workspace_id, owner_id, name, role, hash, is_bootstrap, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            id,
            actor.workspace_id,
            actor.id,
            name,
            role.to_string(),
            hash(key),
            is_bootstrap,
            created_at,
        ))
        .await?;
        self.audit(actor, "platform_api_key_created", json!({"api_key_id": id, "role": role}))
            .await?;
        let workspace_id = actor.workspace_id.clone();
        Ok(ApiKey { id, workspace_id, name: name.to_owned(), role, created_at, revoked_at: None })
    }

    async fn revoke_key(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let update = query!(
            "UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL
             AND workspace_id IN (SELECT id FROM workspaces WHERE organization_id = ?) RETURNING id",
            Time::now(),
            id,
            actor.organization_id,
        );
        if !self.exists(update).await? {
            return Err(Error::not_found("live key", id));
        }
        self.audit(actor, "platform_api_key_revoked", json!({"api_key_id": id})).await
    }
}

/// Reads an identifier, a workspace, its organization and a role.
fn read_actor(row: &mut Row) -> Result<Actor, Error> {
    Ok(Actor {
        id: row.take()?,
        workspace_id: row.take()?,
        organization_id: row.take()?,
        role: row.take::<String>()?.parse()?,
        origin: Origin::default(),
    })
}
