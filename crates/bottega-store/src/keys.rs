//! API keys, and the other secrets by which someone gets in. Only their hashes are stored.

use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::database::{Row, Source, Transaction, query};
use crate::workspaces::check_label;
use crate::{Actor, Error, Origin, Role, Store, Time, new_id};

/// Each secret works for its own purpose alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Api,
    /// Part of an address that serves the catalog, read-only.
    Link,
    /// Part of an address that signs in to the console, once.
    SignIn,
    /// The console's cookie.
    Console,
}

impl Purpose {
    fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ApiKey {
    pub id: String,
    pub workspace_id: String,
    #[serde(flatten)]
    pub terms: KeyTerms,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KeyTerms {
    pub name: String,
    /// A user's key has the lesser of this and their own.
    pub role: Role,
    pub purpose: Purpose,
    /// Without one, it acts for the workspace.
    pub user_id: Option<String>,
    pub expires_at: Option<Time>,
    pub requests_per_minute: Option<u64>,
}

impl KeyTerms {
    pub const DEFAULT_REQUESTS_PER_MINUTE: u64 = 6000;

    pub fn new(name: &str, role: Role) -> Self {
        let requests_per_minute = Some(Self::DEFAULT_REQUESTS_PER_MINUTE);
        Self {
            name: name.to_owned(),
            role,
            purpose: Purpose::Api,
            user_id: None,
            expires_at: None,
            requests_per_minute,
        }
    }
}

/// Whom a live key stands for.
pub struct Bearer {
    pub actor: Actor,
    pub key_id: String,
    pub requests_per_minute: Option<u64>,
}

/// A new key of 238 random bits, which is why one fast hash is enough to store it.
pub fn generate_key() -> String {
    format!("sk-bottega-{}", Alphanumeric.sample_string(&mut rand::rng(), 40))
}

pub(crate) fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

impl Store {
    /// Who holds `key`, if it is a live one for this purpose.
    pub async fn authenticate(
        &self,
        key: &str,
        purpose: Purpose,
        origin: Origin,
    ) -> Result<Option<Bearer>, Error> {
        // A cookie stands for the key that it was traded for, which is its owner.
        let select = query!(
            "SELECT CASE WHEN k.purpose = 'console' THEN k.owner_id ELSE k.id END, k.user_id,
             k.workspace_id, w.organization_id, k.role, COALESCE(u.role, k.role),
             k.requests_per_minute
             FROM api_keys k JOIN workspaces w ON w.id = k.workspace_id
             LEFT JOIN users u ON u.id = k.user_id
             WHERE k.hash = ? AND k.purpose = ? AND k.revoked_at IS NULL
             AND u.disabled_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > ?)",
            hash(key),
            purpose.name(),
            Time::now(),
        );
        let read = |row: &mut Row| {
            let (key_id, user_id): (String, Option<String>) = (row.take()?, row.take()?);
            let workspace = Actor::operator(row.take()?, row.take()?);
            let role = Role::min(row.take::<String>()?.parse()?, row.take::<String>()?.parse()?);
            Ok(Bearer {
                actor: Actor { id: user_id.unwrap_or_else(|| key_id.clone()), role, ..workspace },
                key_id,
                requests_per_minute: row.take()?,
            })
        };
        Ok(self
            .database
            .optional(select, read)
            .await?
            .map(|bearer| Bearer { actor: Actor { origin, ..bearer.actor }, ..bearer }))
    }

    /// Lets `key` into the actor's workspace, or into that of its user.
    pub async fn key_create(
        &self,
        actor: &Actor,
        terms: KeyTerms,
        key: &str,
    ) -> Result<ApiKey, Error> {
        actor.require(Role::Admin)?;
        check_label("a key's name", &terms.name, 255)?;
        let workspace_id = match &terms.user_id {
            Some(user) => self.user_get(actor, user).await?.workspace_id,
            None => actor.workspace_id.clone(),
        };
        let transaction = self.database.begin().await?;
        let created = transaction
            .insert_key(&Actor { workspace_id, ..actor.clone() }, terms, key, false)
            .await?;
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
        transaction
            .insert_key(
                actor,
                KeyTerms { requests_per_minute: None, ..KeyTerms::new("bootstrap", Role::Admin) },
                key,
                true,
            )
            .await?;
        transaction.commit().await
    }

    /// The keys and links of every workspace in the actor's organization.
    pub async fn key_list(&self, actor: &Actor) -> Result<Vec<ApiKey>, Error> {
        actor.require(Role::Admin)?;
        let select = query!(
            "SELECT k.id, k.workspace_id, k.name, k.role, k.purpose, k.user_id, k.expires_at,
             k.requests_per_minute, k.created_at, k.revoked_at
             FROM api_keys k JOIN workspaces w ON w.id = k.workspace_id
             WHERE w.organization_id = ? AND k.purpose IN ('api', 'link') ORDER BY k.id",
            actor.organization_id,
        );
        let read = |row: &mut Row| {
            let id = row.take()?;
            let workspace_id = row.take()?;
            let name = row.take()?;
            let role = row.take::<String>()?.parse()?;
            let purpose = if row.take::<String>()? == Purpose::Link.name() {
                Purpose::Link
            } else {
                Purpose::Api
            };
            let terms = KeyTerms {
                name,
                role,
                purpose,
                user_id: row.take()?,
                expires_at: row.take()?,
                requests_per_minute: row.take()?,
            };
            Ok(ApiKey { id, workspace_id, terms, created_at: row.take()?, revoked_at: row.take()? })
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
        terms: KeyTerms,
        key: &str,
        is_bootstrap: bool,
    ) -> Result<ApiKey, Error> {
        let (id, created_at) = (new_id("apikey"), Time::now());
        self.run(query!(
            "INSERT INTO api_keys (id, workspace_id, owner_id, name, role, purpose, user_id,
             expires_at, requests_per_minute, hash, is_bootstrap, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            id,
            actor.workspace_id,
            actor.id,
            terms.name,
            terms.role.to_string(),
            terms.purpose.name(),
            terms.user_id,
            terms.expires_at,
            terms.requests_per_minute,
            hash(key),
            is_bootstrap,
            created_at,
        ))
        .await?;
        self.audit(
            actor,
            "platform_api_key_created",
            json!({"api_key_id": id, "role": terms.role, "purpose": terms.purpose}),
        )
        .await?;
        Ok(ApiKey {
            id,
            workspace_id: actor.workspace_id.clone(),
            terms,
            created_at,
            revoked_at: None,
        })
    }

    async fn revoke_key(&self, actor: &Actor, id: &str) -> Result<(), Error> {
        let update = query!(
            "UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL
             AND workspace_id IN (SELECT id FROM workspaces WHERE organization_id = ?)
             RETURNING id",
            Time::now(),
            id,
            actor.organization_id,
        );
        if !self.exists(update).await? {
            return Err(Error::not_found("live key", id));
        }
        self.run(query!("DELETE FROM api_keys WHERE purpose = 'console' AND owner_id = ?", id))
            .await?;
        self.audit(actor, "platform_api_key_revoked", json!({"api_key_id": id})).await
    }
}
