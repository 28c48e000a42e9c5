//! Skills: a label and a name over a line of versions.

use bottega_skill::Bundle;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::built_in::{SHELF, is_built_in};
use crate::database::{Row, Source, Transaction, query};
use crate::workspaces::check_label;
use crate::{Actor, Cursor, Error, Listed, Page, Role, StagedBlob, Store, Time, new_id};

const COLUMNS: &str =
    "id, name, label, latest_version_id, latest_version_at, created_at, updated_at";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    pub id: String,
    /// The name in every version's frontmatter.
    pub name: String,
    pub label: String,
    /// The newest version's identifier and time. Only the dated rules can leave a skill without.
    pub latest: Option<(String, Time)>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SkillSource {
    #[serde(rename = "custom")]
    Custom,
    /// Bottega's own, under the name that clients know built-in skills by.
    #[serde(rename = "anthropic")]
    BuiltIn,
}

impl SkillSource {
    pub fn of(skill_id: &str) -> Self {
        if is_built_in(skill_id) { Self::BuiltIn } else { Self::Custom }
    }
}

/// The two generations of the Skills API differ in what they refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// Labels are short and unique. A skill is emptied of versions before it is deleted.
    Dated,
    /// Labels may repeat. A skill always has a version, and is deleted with all of them.
    Current,
}

impl Store {
    /// Makes a skill with `bundle`, whose zip is `zip`, as its first version.
    pub async fn skill_create(
        &self,
        actor: &Actor,
        label: Option<&str>,
        bundle: &Bundle,
        zip: StagedBlob,
        rules: Rules,
    ) -> Result<Skill, Error> {
        actor.require(Role::Author)?;
        let transaction = self.database.begin().await?;
        match (label, rules) {
            (None, _) => {}
            (Some(label), Rules::Current) => check_label("`display_name`", label, 255)?,
            (Some(label), Rules::Dated) => {
                check_label("`display_title`", label, 64)?;
                transaction.exclude_others().await?;
                let taken = query!(
                    "SELECT id FROM skills WHERE workspace_id = ? AND label = ?",
                    actor.workspace_id,
                    label
                );
                if let Some(id) = transaction.optional(taken, Row::take::<String>).await? {
                    return Err(Error::Invalid(format!(
                        "skill `{id}` has the display_title `{label}` already; add a version to it, or choose another"
                    )));
                }
            }
        }
        let name = bundle.name();
        let mut skill =
            transaction.insert_skill(actor, new_id("skill"), name, label.unwrap_or(name)).await?;
        let version = transaction.insert_version(actor, &skill, bundle, zip, self.quota).await?;
        transaction.commit().await?;
        skill.updated_at = version.created_at;
        skill.latest = Some((version.id, version.created_at));
        Ok(skill)
    }

    pub async fn skill_get(&self, actor: &Actor, id: &str) -> Result<Skill, Error> {
        let select =
            format!("SELECT {COLUMNS} FROM skills WHERE id = ? AND workspace_id IN (?, ?)");
        let skill =
            self.database.optional(query!(select, id, actor.workspace_id, SHELF), read).await?;
        skill.ok_or_else(|| Error::not_found("skill", id))
    }

    /// The workspace's own skills, and after them the built-in ones. It pages forwards only.
    pub async fn skill_list(
        &self,
        actor: &Actor,
        source: Option<SkillSource>,
        page: &Page,
        rules: Rules,
    ) -> Result<Listed<Skill>, Error> {
        let emptied =
            if rules == Rules::Current { "AND latest_version_id IS NOT NULL" } else { "" };
        let select = |shelf| {
            query!(format!("SELECT {COLUMNS} FROM skills WHERE workspace_id = ? {emptied}"), shelf)
        };
        let past_own = matches!(&page.cursor, Some(Cursor::After(id)) if is_built_in(id));
        let mut own = Listed { items: Vec::new(), has_more: false };
        if !past_own && source != Some(SkillSource::BuiltIn) {
            own = page.fetch(&self.database, select(actor.workspace_id()), "id", read).await?;
        }
        if own.has_more || source == Some(SkillSource::Custom) {
            return Ok(own);
        }
        let cursor = page.cursor.clone().filter(|_| past_own);
        let rest = Page { limit: page.limit - own.items.len(), order: page.order, cursor };
        let built_in = rest.fetch(&self.database, select(SHELF), "id", read).await?;
        own.items.extend(built_in.items);
        Ok(Listed { items: own.items, has_more: built_in.has_more })
    }

    pub async fn skill_delete(&self, actor: &Actor, id: &str, rules: Rules) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        let skill = transaction.lock_skill(actor, id).await?;
        if rules == Rules::Dated && skill.latest.is_some() {
            return Err(Error::Invalid(format!(
                "skill `{id}` still has versions; delete them first"
            )));
        }
        let versions =
            query!("DELETE FROM skill_versions WHERE skill_id = ? RETURNING blob_id", id);
        let blobs = transaction.all(versions, Row::take).await?;
        transaction.run(query!("DELETE FROM skills WHERE id = ?", id)).await?;
        transaction
            .audit(actor, "claude_skill_deleted", json!({"skill_id": id, "skill_name": skill.name}))
            .await?;
        self.commit_releasing(transaction, actor, blobs).await
    }
}

impl Transaction {
    pub(crate) async fn insert_skill(
        &self,
        actor: &Actor,
        id: String,
        name: &str,
        label: &str,
    ) -> Result<Skill, Error> {
        let now = Time::now();
        let insert =
            "INSERT INTO skills (id, workspace_id, owner_id, name, label, created_at, updated_at)
                      VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.run(query!(insert, id, actor.workspace_id, actor.id, name, label, now, now)).await?;
        self.audit(actor, "claude_skill_created", json!({"skill_id": id, "skill_name": name}))
            .await?;
        Ok(Skill {
            id,
            name: name.into(),
            label: label.into(),
            latest: None,
            created_at: now,
            updated_at: now,
        })
    }

    /// Takes a skill for a change, which waits for any other change to it.
    pub(crate) async fn lock_skill(&self, actor: &Actor, id: &str) -> Result<Skill, Error> {
        let lock = format!(
            "UPDATE skills SET name = name WHERE id = ? AND workspace_id = ? RETURNING {COLUMNS}"
        );
        let skill = self.optional(query!(lock, id, actor.workspace_id), read).await?;
        if skill.is_none()
            && self
                .exists(query!(
                    "SELECT id FROM skills WHERE id = ? AND workspace_id = ?",
                    id,
                    SHELF
                ))
                .await?
        {
            return Err(Error::Invalid(format!("skill `{id}` is built in and cannot be changed")));
        }
        let skill = skill.ok_or_else(|| Error::not_found("skill", id))?;
        actor.require(Role::Author)?;
        Ok(skill)
    }
}

fn read(row: &mut Row) -> Result<Skill, Error> {
    Ok(Skill {
        id: row.take()?,
        name: row.take()?,
        label: row.take()?,
        latest: row.take::<Option<_>>()?.zip(row.take()?),
        created_at: row.take()?,
        updated_at: row.take()?,
    })
}
