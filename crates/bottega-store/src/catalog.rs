//! Who sees which skill: its scope, and each user's choice to turn it off.

use std::collections::HashSet;

use bottega_scan::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::built_in::SHELF;
use crate::database::{Row, Source, Transaction, query};
use crate::skill_versions::{self, COLUMNS};
use crate::{Actor, Error, Role, SkillVersion, Store};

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

/// A skill at its latest version.
#[derive(Clone, Debug)]
pub struct CatalogEntry {
    pub version: SkillVersion,
    pub scope: Scope,
    pub verdict: Verdict,
    pub is_barred: bool,
    shelf: String,
}

impl CatalogEntry {
    pub fn is_seen_by(&self, actor: &Actor) -> bool {
        actor.skill_shelves().contains(&&*self.shelf)
    }
}

/// Counters by which a server knows that what it has in memory is stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generations {
    pub catalog: i64,
    pub restore: i64,
}

impl Store {
    pub async fn generations(&self) -> Result<Generations, Error> {
        let read = |row: &mut Row| Ok(Generations { catalog: row.take()?, restore: row.take()? });
        Ok(self
            .database
            .optional(query!("SELECT catalog_generation, restored_at FROM organizations"), read)
            .await?
            .unwrap_or_default())
    }

    /// All that anybody in the actor's workspace can see, so that one index serves them all.
    /// Show an entry only to those for whom [`CatalogEntry::is_seen_by`] holds.
    pub async fn catalog_list(&self, actor: &Actor) -> Result<Vec<CatalogEntry>, Error> {
        let select = format!(
            "SELECT {COLUMNS}, s.shelf, c.verdict, c.is_barred FROM skills s JOIN skill_versions v ON v.id = s.latest_version_id
             LEFT JOIN scans c ON c.digest = v.digest WHERE s.workspace_id IN (?, ?) OR s.shelf = ?"
        );
        let read = |row: &mut Row| {
            let (version, shelf) = (skill_versions::read(row)?, row.take::<String>()?);
            let verdict =
                serde_json::from_value(json!(row.take::<Option<String>>()?)).unwrap_or_default();
            Ok(CatalogEntry {
                version,
                scope: Scope::of_shelf(&shelf),
                verdict,
                is_barred: row.take::<Option<bool>>()? == Some(true),
                shelf,
            })
        };
        self.database
            .all(query!(select, actor.workspace_id, SHELF, actor.organization_id), read)
            .await
    }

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
        let update = "UPDATE skills SET shelf = CASE WHEN CAST(? AS BIGINT) = 1 THEN workspace_id ELSE ? END WHERE id = ?";
        transaction.run(query!(update, scope == Scope::Workspace, shelf, id)).await?;
        transaction
            .audit(actor, "skill_scope_changed", json!({"skill_id": id, "scope": scope}))
            .await?;
        transaction.touch_catalog().await?;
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

impl Transaction {
    pub(crate) async fn touch_catalog(&self) -> Result<(), Error> {
        self.run(query!("UPDATE organizations SET catalog_generation = catalog_generation + 1"))
            .await
    }
}
