//! Who sees which skill: its scope, and each user's choice to turn it off.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::built_in::SHELF;
use crate::database::{Row, Source, query};
use crate::{Actor, Error, Role, Store};

/// In order of precedence, where two skills have one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Personal,
    #[default]
    Workspace,
    Organization,
    #[serde(skip_deserializing)]
    BuiltIn,
}

impl Scope {
    pub const ALL: [Self; 4] = [Self::Personal, Self::Workspace, Self::Organization, Self::BuiltIn];

    pub(crate) fn of_shelf(shelf: &str) -> Self {
        match shelf.split_once('_') {
            Some(("user", _)) => Self::Personal,
            Some(("org", _)) => Self::Organization,
            Some(_) => Self::Workspace,
            None => Self::BuiltIn,
        }
    }

    /// The shelf on which `actor` keeps a skill of this scope, if they may change those.
    pub(crate) fn shelf(self, actor: &Actor) -> Result<&str, Error> {
        match self {
            Self::Personal => actor.user_id().ok_or(Error::Invalid(
                "this key acts for a workspace, and only a person has personal skills".into(),
            )),
            Self::Workspace => actor.require(Role::Author).map(|()| actor.workspace_id()),
            Self::Organization => actor.require(Role::Admin).map(|()| actor.organization_id()),
            Self::BuiltIn => actor.require(Role::Admin).map(|()| SHELF),
        }
    }

    pub fn require_right(self, actor: &Actor) -> Result<(), Error> {
        self.shelf(actor).map(drop)
    }
}

impl Store {
    /// Moves a skill to another scope. It takes the right to change it in both.
    pub async fn skill_set_scope(
        &self,
        actor: &Actor,
        id: &str,
        scope: Scope,
    ) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let earlier = transaction.lock_skill(actor, id).await?.scope;
        let shelf = scope.shelf(actor)?;
        if scope == Scope::Personal && earlier != Scope::Personal {
            return Err(Error::Invalid(
                "a shared skill cannot become personal, since agents may use it; upload a copy"
                    .into(),
            ));
        }
        // One that is withdrawn from the organization goes back to the workspace that it came from.
        let update =
            "UPDATE skills SET shelf = CASE WHEN CAST(? AS BIGINT) = 1 THEN workspace_id ELSE ?
             END WHERE id = ?";
        transaction.run(query!(update, scope == Scope::Workspace, shelf, id)).await?;
        transaction
            .audit(actor, "skill_scope_changed", json!({"skill_id": id, "scope": scope}))
            .await?;
        transaction.touch_skill(id).await?;
        transaction.commit().await
    }

    /// Turns a skill on or off for the person who acts.
    pub async fn skill_set_enabled(
        &self,
        actor: &Actor,
        id: &str,
        is_enabled: bool,
    ) -> Result<(), Error> {
        self.skill_get(actor, id).await?;
        let user = actor.user_id().ok_or(Error::Invalid(
            "this key acts for a workspace, and only a person can turn a skill off".into(),
        ))?;
        let transaction = self.database.begin().await?;
        let (change, kind) = if is_enabled {
            ("DELETE FROM skills_off WHERE skill_id = ? AND user_id = ?", "claude_skill_enabled")
        } else {
            (
                "INSERT INTO skills_off (skill_id, user_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
                "claude_skill_disabled",
            )
        };
        transaction.run(query!(change, id, user)).await?;
        transaction.audit(actor, kind, json!({"skill_id": id})).await?;
        transaction.commit().await
    }

    /// The skills that the person who acts has turned off.
    pub async fn skill_list_off(&self, actor: &Actor) -> Result<HashSet<String>, Error> {
        let Some(user) = actor.user_id() else { return Ok(HashSet::new()) };
        Ok(self
            .database
            .all(query!("SELECT skill_id FROM skills_off WHERE user_id = ?", user), Row::take)
            .await?
            .into_iter()
            .collect())
    }
}
