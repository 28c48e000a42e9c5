//! Skills: a label and a name over a line of versions.

use bottega_skill::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::built_in::{SHELF, is_built_in};
use crate::database::{Row, Source, Transaction, query};
use crate::workspaces::check_label;
use crate::{Actor, Admitted, Cursor, Error, Listed, Page, Scope, Store, Time, new_id};

const COLUMNS: &str =
    "id, name, label, latest_version_id, latest_version_at, created_at, updated_at, shelf";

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
    pub scope: Scope,
}

impl Skill {
    /// Refuses an actor who may see the skill and not change it.
    pub fn require_right(&self, actor: &Actor) -> Result<(), Error> {
        if self.scope == Scope::BuiltIn && actor.workspace_id != SHELF {
            return Err(Error::Invalid(format!(
                "skill `{}` is built in and cannot be changed",
                self.id
            )));
        }
        self.scope.require_right(actor)
    }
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
    /// Makes a skill and its first version.
    pub async fn skill_create(
        &self,
        actor: &Actor,
        label: Option<&str>,
        first: Admitted<'_>,
        scope: Scope,
        rules: Rules,
    ) -> Result<Skill, Error> {
        let shelf = scope.shelf(actor)?;
        let transaction = self.database.begin().await?;
        match (label, rules) {
            (None, _) => {}
            (Some(label), Rules::Current) => check_label("`display_name`", label, 255)?,
            (Some(label), Rules::Dated) => {
                check_label("`display_title`", label, 64)?;
                transaction.exclude_others().await?;
                let taken = query!(
                    "SELECT id FROM skills WHERE workspace_id = ? AND label = ? AND shelf = ?",
                    actor.workspace_id,
                    label,
                    shelf
                );
                if let Some(id) = transaction.optional(taken, Row::take::<String>).await? {
                    return Err(Error::Invalid(format!(
                        "skill `{id}` has the display_title `{label}` already; add a version to \
                         it, or choose another"
                    )));
                }
            }
        }
        let name = first.bundle.name();
        let mut skill = transaction
            .insert_skill(actor, new_id("skill"), name, label.unwrap_or(name), scope)
            .await?;
        let version = transaction.insert_version(actor, &skill, first, self.quota).await?;
        transaction.commit().await?;
        skill.updated_at = version.created_at;
        skill.latest = Some((version.id, version.created_at));
        Ok(skill)
    }

    pub async fn skill_get(&self, actor: &Actor, id: &str) -> Result<Skill, Error> {
        let select = query!(format!("SELECT {COLUMNS} FROM skills WHERE id = ?"), id)
            .and_among("shelf", &actor.skill_shelves());
        let skill = self.database.optional(select, read).await?;
        skill.ok_or_else(|| Error::not_found("skill", id))
    }

    /// The skills that people have uploaded, and after them the built-in ones. It pages forwards
    /// only.
    pub async fn skill_list(
        &self,
        actor: &Actor,
        source: Option<SkillSource>,
        page: &Page,
        rules: Rules,
    ) -> Result<Listed<Skill>, Error> {
        let emptied =
            if rules == Rules::Current { "AND latest_version_id IS NOT NULL" } else { "" };
        let select = |shelves: &[&str]| {
            query!(format!("SELECT {COLUMNS} FROM skills WHERE TRUE {emptied}"))
                .and_among("shelf", shelves)
        };
        let past_own = matches!(&page.cursor, Some(Cursor::After(id)) if is_built_in(id));
        let mut own = Listed { items: Vec::new(), has_more: false };
        if !past_own && source != Some(SkillSource::BuiltIn) {
            own =
                page.fetch(&self.database, select(&actor.skill_shelves()[..3]), "id", read).await?;
        }
        if own.has_more || source == Some(SkillSource::Custom) {
            return Ok(own);
        }
        let cursor = page.cursor.clone().filter(|_| past_own);
        let rest = Page { limit: page.limit - own.items.len(), order: page.order, cursor };
        let built_in = rest.fetch(&self.database, select(&[SHELF]), "id", read).await?;
        own.items.extend(built_in.items);
        Ok(Listed { items: own.items, has_more: built_in.has_more })
    }

    /// Gives the digests that its versions had.
    pub async fn skill_delete(
        &self,
        actor: &Actor,
        id: &str,
        rules: Rules,
    ) -> Result<Vec<Digest>, Error> {
        let transaction = self.database.begin().await?;
        let skill = transaction.lock_skill(actor, id).await?;
        if rules == Rules::Dated && skill.latest.is_some() {
            return Err(Error::Invalid(format!(
                "skill `{id}` still has versions; delete them first"
            )));
        }
        let versions =
            query!("DELETE FROM skill_versions WHERE skill_id = ? RETURNING blob_id, digest", id);
        let versions = transaction
            .all(versions, |row| Ok((row.take::<crate::BlobId>()?, row.take::<Digest>()?)))
            .await?;
        let (blobs, digests): (_, Vec<_>) = versions.into_iter().unzip();
        transaction.touch_skill(id).await?;
        transaction.forget_scans(&digests).await?;
        transaction.run(query!("DELETE FROM skills_off WHERE skill_id = ?", id)).await?;
        transaction.run(query!("DELETE FROM skills WHERE id = ?", id)).await?;
        transaction
            .audit(actor, "claude_skill_deleted", json!({"skill_id": id, "skill_name": skill.name}))
            .await?;
        self.commit_releasing(transaction, actor, blobs).await?;
        self.database.scrub().await.map(|()| digests)
    }
}

impl Transaction {
    pub(crate) async fn insert_skill(
        &self,
        actor: &Actor,
        id: String,
        name: &str,
        label: &str,
        scope: Scope,
    ) -> Result<Skill, Error> {
        let now = Time::now();
        let insert = "INSERT INTO skills (id, workspace_id, owner_id, name, label, created_at,
             updated_at, shelf)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(query!(
            insert,
            id,
            actor.workspace_id,
            actor.id,
            name,
            label,
            now,
            now,
            scope.shelf(actor)?
        ))
        .await?;
        self.audit(actor, "claude_skill_created", json!({"skill_id": id, "skill_name": name}))
            .await?;
        Ok(Skill {
            id,
            name: name.into(),
            label: label.into(),
            latest: None,
            created_at: now,
            updated_at: now,
            scope,
        })
    }

    /// Takes a skill for a change, which waits for any other change to it.
    pub(crate) async fn lock_skill(&self, actor: &Actor, id: &str) -> Result<Skill, Error> {
        let lock = query!("UPDATE skills SET name = name WHERE id = ?", id)
            .and_among("shelf", &actor.skill_shelves());
        let skill = self
            .optional(lock.then(query!(format!("RETURNING {COLUMNS}"))), read)
            .await?
            .ok_or_else(|| Error::not_found("skill", id))?;
        skill.require_right(actor)?;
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
        scope: Scope::of_shelf(&row.take::<String>()?),
    })
}
