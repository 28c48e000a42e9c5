//! What the console keeps: who is signed in, and the agent and environment of its chats.

use std::time::Duration;

use serde_json::json;

use crate::database::{Row, Source, query};
use crate::keys::hash;
use crate::{Actor, Error, KeyTerms, Origin, Purpose, Role, Store, Time, User, generate_key};

/// The person whom a link that names nobody signs in.
const FIRST_USER: &str = "admin";

fn generate_token() -> String {
    generate_key().replace("sk-bottega-", "")
}

impl Store {
    pub const SIGN_IN_LINK_LIFETIME: Duration = Duration::from_mins(15);
    pub const CONSOLE_LIFETIME: Duration = Duration::from_hours(12);

    /// The part of a one-time link that follows the server's address.
    pub async fn console_link(&self, actor: &Actor, user: Option<&str>) -> Result<String, Error> {
        let user_id = match user {
            Some(user) => Some(self.user_get(actor, user).await?.id),
            None => None,
        };
        let terms = KeyTerms {
            purpose: Purpose::SignIn,
            user_id,
            expires_at: Some(Time::now().plus(Self::SIGN_IN_LINK_LIFETIME)),
            ..KeyTerms::new("sign-in link", Role::Admin)
        };
        let token = generate_token();
        self.key_create(actor, terms, &token).await?;
        // A fragment is never sent, so neither a log nor a link's preview can use it up.
        Ok(format!("/#/sign-in/{token}"))
    }

    /// Trades a live key or link for a cookie, which can do no more and last no longer than a key.
    pub async fn console_sign_in(
        &self,
        secret: &str,
        purpose: Purpose,
        origin: Origin,
    ) -> Result<Option<String>, Error> {
        let Some(bearer) = self.authenticate(secret, purpose, origin).await? else {
            return Ok(None);
        };
        let mut actor = bearer.actor;
        if purpose == Purpose::SignIn && actor.user_id().is_none() {
            let user = self.first_user(&actor).await?;
            if user.disabled_at.is_some() {
                return Ok(None);
            }
            actor.id = user.id;
        }
        let transaction = self.database.begin().await?;
        let claim = if purpose == Purpose::SignIn {
            "DELETE FROM api_keys WHERE id = ? RETURNING CAST(NULL AS BIGINT)"
        } else {
            "UPDATE api_keys SET name = name WHERE id = ? AND revoked_at IS NULL
             RETURNING expires_at"
        };
        let claimed = transaction.optional(query!(claim, bearer.key_id), Row::take::<Option<Time>>);
        let Some(key_end) = claimed.await? else { return Ok(None) };
        let sweep =
            "DELETE FROM api_keys WHERE purpose IN ('console', 'sign_in') AND expires_at < ?";
        transaction.run(query!(sweep, Time::now())).await?;

        let cookie = generate_token();
        let end = Time::now().plus(Self::CONSOLE_LIFETIME);
        transaction
            .run(query!(
                "INSERT INTO api_keys (id, workspace_id, owner_id, name, role, purpose, user_id,
                 expires_at, requests_per_minute, hash, is_bootstrap, created_at)
                 VALUES (?, ?, ?, 'console', ?, 'console', ?, ?, ?, ?, 0, ?)",
                crate::new_id("apikey"),
                actor.workspace_id,
                bearer.key_id,
                actor.role.to_string(),
                actor.user_id().map(str::to_owned),
                key_end.map_or(end, |key_end| key_end.min(end)),
                bearer.requests_per_minute,
                hash(&cookie),
                Time::now(),
            ))
            .await?;
        transaction
            .audit(&actor, "console_signed_in", json!({"api_key_id": bearer.key_id}))
            .await?;
        transaction.commit().await?;
        Ok(Some(cookie))
    }

    pub async fn console_sign_out(&self, actor: &Actor, cookie: &str) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let delete = "DELETE FROM api_keys WHERE hash = ? AND purpose = 'console'";
        transaction.run(query!(delete, hash(cookie))).await?;
        transaction.audit(actor, "console_signed_out", json!({})).await?;
        transaction.commit().await
    }

    /// The name of the actor's person or key, and that of their workspace.
    pub async fn console_names(&self, actor: &Actor) -> Result<(String, String), Error> {
        let select = query!(
            "SELECT COALESCE((SELECT name FROM users WHERE id = ?),
             (SELECT name FROM api_keys WHERE id = ?), ''), name
             FROM workspaces WHERE id = ?",
            actor.id,
            actor.id,
            actor.workspace_id
        );
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        Ok(self.database.optional(select, read).await?.unwrap_or_default())
    }

    /// The agent and the environment that the server itself has made in the actor's workspace.
    pub async fn console_chat_parts(&self, actor: &Actor) -> Result<[Option<String>; 2], Error> {
        let find = |table: &str| {
            let select = format!(
                "SELECT id FROM {table}
                 WHERE workspace_id = ? AND owner_id = ? AND archived_at IS NULL
                 ORDER BY id LIMIT 1"
            );
            self.database.optional(query!(select, actor.workspace_id, Actor::OPERATOR), Row::take)
        };
        Ok([find("agents").await?, find("environments").await?])
    }

    async fn first_user(&self, actor: &Actor) -> Result<User, Error> {
        match self.user_get(actor, FIRST_USER).await {
            Err(Error::NotFound { .. }) => self.user_create(actor, FIRST_USER, Role::Admin).await,
            found => found,
        }
    }
}
