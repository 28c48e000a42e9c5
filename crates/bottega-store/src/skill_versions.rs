//! The versions of a skill. Each is a whole bundle, and never changes.

use std::collections::HashMap;

use bottega_skill::{Bundle, Digest};
use serde_json::{Value, json};

use crate::built_in::is_built_in;
use crate::database::{Query, Row, Source, Transaction, query};
use crate::ids::id_at;
use crate::{
    Actor, BlobId, ByteStream, Error, Listed, Page, Rules, Scan, Skill, StagedBlob, Store, Time,
};

pub(crate) const COLUMNS: &str =
    "v.id, v.skill_id, v.name, v.description, v.digest, v.blob_id, v.created_at";
const DATES: std::ops::Range<i64> = 20_000_101..30_000_101;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkillVersion {
    pub id: String,
    pub skill_id: String,
    pub name: String,
    pub description: String,
    pub digest: Digest,
    /// The bundle as a zip.
    pub blob: BlobId,
    pub created_at: Time,
}

/// A bundle that has passed the scan, and its zip.
pub struct Admitted<'a> {
    pub bundle: &'a Bundle,
    pub zip: StagedBlob,
    pub scan: Scan,
}

impl SkillVersion {
    /// What the dated API calls the version: its time, which no other version of the skill has.
    pub fn number(&self) -> String {
        self.created_at.microseconds().to_string()
    }

    fn for_audit(&self) -> Value {
        json!({"skill_id": self.skill_id, "version": self.id, "digest": self.digest})
    }
}

/// A version as clients of any generation name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VersionChoice {
    Latest,
    Id(String),
    Number(i64),
}

impl From<&str> for VersionChoice {
    fn from(text: &str) -> Self {
        match (text, text.parse()) {
            ("latest", _) => Self::Latest,
            (_, Ok(number)) => Self::Number(number),
            _ => Self::Id(
                text.strip_prefix("skill_version_")
                    .map_or(text.to_owned(), |tail| format!("skver_{tail}")),
            ),
        }
    }
}

impl std::fmt::Display for VersionChoice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Latest => formatter.write_str("latest"),
            Self::Id(id) => formatter.write_str(id),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

impl Store {
    pub async fn version_create(
        &self,
        actor: &Actor,
        skill_id: &str,
        new: Admitted<'_>,
    ) -> Result<SkillVersion, Error> {
        let bundle = new.bundle;
        let transaction = self.database.begin().await?;
        let skill = transaction.lock_skill(actor, skill_id).await?;
        if bundle.name() != skill.name {
            return Err(Error::Invalid(format!(
                "SKILL.md has the name `{}`, but every version of this skill must be named `{}`; \
                 restore the name, or upload it as a new skill",
                bundle.name(),
                skill.name
            )));
        }
        let version = transaction.insert_version(actor, &skill, new, self.quota).await?;
        transaction.commit().await?;
        Ok(version)
    }

    pub async fn version_get(
        &self,
        actor: &Actor,
        skill_id: &str,
        choice: &VersionChoice,
    ) -> Result<SkillVersion, Error> {
        if let Some(version) =
            self.database.optional(select_one(actor, skill_id, choice), read).await?
        {
            return Ok(version);
        }
        self.skill_get(actor, skill_id).await?;
        Err(missing(skill_id, choice))
    }

    /// Like [`Self::version_get`] for each of `wanted`, in two queries for the usual choices.
    pub async fn version_get_many(
        &self,
        actor: &Actor,
        wanted: &[(&str, VersionChoice)],
    ) -> Result<Vec<SkillVersion>, Error> {
        let (mut floating, mut pinned) = (Vec::new(), Vec::new());
        for (skill_id, choice) in wanted {
            match choice {
                VersionChoice::Latest => floating.push(*skill_id),
                VersionChoice::Id(id) => pinned.push(id.as_str()),
                VersionChoice::Number(_) => {}
            }
        }
        let mut found = HashMap::new();
        let latest = "skills s JOIN skill_versions v ON v.id = s.latest_version_id";
        for (tables, column, ids) in [
            (latest, "s.id", floating),
            ("skill_versions v JOIN skills s ON s.id = v.skill_id", "v.id", pinned),
        ] {
            if !ids.is_empty() {
                let select = format!("SELECT {column}, {COLUMNS} FROM {tables} WHERE TRUE");
                // Joining an empty text keeps SQLite from walking the whole shelf in place of
                // looking these up.
                let select = query!(select)
                    .and_among("s.shelf || ''", &actor.skill_shelves())
                    .and_among(column, &ids);
                found.extend(
                    self.database
                        .all(select, |row| Ok((row.take::<String>()?, read(row)?)))
                        .await?,
                );
            }
        }
        let mut versions = Vec::with_capacity(wanted.len());
        for (skill_id, choice) in wanted {
            let known = match choice {
                VersionChoice::Latest => found.remove(*skill_id),
                VersionChoice::Id(id) => found.remove(id).filter(|version| version.id == *id),
                VersionChoice::Number(_) => None,
            };
            versions.push(match known.filter(|version| version.skill_id == *skill_id) {
                Some(version) => version,
                None => self.version_get(actor, skill_id, choice).await?,
            });
        }
        Ok(versions)
    }

    pub async fn version_list(
        &self,
        actor: &Actor,
        skill_id: &str,
        page: &Page,
    ) -> Result<Listed<SkillVersion>, Error> {
        self.skill_get(actor, skill_id).await?;
        page.fetch(&self.database, select(actor, skill_id), "v.id", read).await
    }

    /// The version and its zip. The download is recorded.
    pub async fn version_download(
        &self,
        actor: &Actor,
        skill_id: &str,
        choice: &VersionChoice,
    ) -> Result<(SkillVersion, ByteStream), Error> {
        let version = self.version_get(actor, skill_id, choice).await?;
        if self.scan_get(version.digest).await?.is_some_and(|scan| scan.is_barred())
            && actor.role < crate::Role::Admin
        {
            return Err(Error::Invalid(format!(
                "version `{}` is revoked or fails the scan, so only an admin can download it",
                version.id
            )));
        }
        let zip = self.blob_stream(&version.blob).await?;
        self.activity_record(
            actor,
            "platform_skill_version_content_downloaded",
            version.for_audit(),
        )
        .await?;
        Ok((version, zip))
    }

    pub async fn version_delete(
        &self,
        actor: &Actor,
        skill_id: &str,
        choice: &VersionChoice,
        rules: Rules,
    ) -> Result<SkillVersion, Error> {
        let transaction = self.database.begin().await?;
        transaction.lock_skill(actor, skill_id).await?;
        let version = transaction.optional(select_one(actor, skill_id, choice), read).await?;
        let version = version.ok_or_else(|| missing(skill_id, choice))?;
        transaction.run(query!("DELETE FROM skill_versions WHERE id = ?", version.id)).await?;
        let latest =
            transaction.optional(select_one(actor, skill_id, &VersionChoice::Latest), read).await?;
        if latest.is_none() && rules == Rules::Current {
            return Err(Error::Invalid(format!(
                "this is the only version of skill `{skill_id}`; delete the skill instead"
            )));
        }
        transaction.touch_skill(skill_id).await?;
        transaction.forget_scans(&[version.digest]).await?;
        transaction.set_latest(skill_id, latest.as_ref(), Time::now()).await?;
        transaction.audit(actor, "platform_skill_version_deleted", version.for_audit()).await?;
        self.commit_releasing(transaction, actor, vec![version.blob.clone()]).await?;
        self.database.scrub().await?;
        Ok(version)
    }
}

impl Transaction {
    /// Adds a version to a skill that this transaction has made or locked. Commit next.
    pub(crate) async fn insert_version(
        &self,
        actor: &Actor,
        skill: &Skill,
        Admitted { bundle, zip, scan }: Admitted<'_>,
        quota: u64,
    ) -> Result<SkillVersion, Error> {
        let created_at = Time::after(skill.updated_at);
        let version = SkillVersion {
            id: id_at("skver", created_at),
            skill_id: skill.id.clone(),
            name: skill.name.clone(),
            description: bundle.description().to_owned(),
            digest: bundle.digest(),
            blob: zip.id.clone(),
            created_at,
        };
        self.insert_blob(actor, &zip, quota).await?;
        self.save_scan(actor, &scan).await?;
        self.run(query!(
            "INSERT INTO skill_versions (id, skill_id, workspace_id, owner_id, name,
             description, digest, blob_id, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            version.id,
            skill.id,
            actor.workspace_id,
            actor.id,
            version.name,
            version.description,
            version.digest,
            version.blob.0,
            created_at,
        ))
        .await?;
        self.touch_skill(&skill.id).await?;
        self.set_latest(&skill.id, Some(&version), created_at).await?;
        self.audit(actor, "platform_skill_version_created", version.for_audit()).await?;
        zip.keep();
        Ok(version)
    }

    async fn set_latest(
        &self,
        skill_id: &str,
        latest: Option<&SkillVersion>,
        now: Time,
    ) -> Result<(), Error> {
        let (id, time) = latest.map(|latest| (&latest.id, latest.created_at)).unzip();
        let update =
            "UPDATE skills SET latest_version_id = ?, latest_version_at = ?, updated_at = ?
             WHERE id = ?";
        self.run(query!(update, id, time, now, skill_id)).await
    }
}

fn select(actor: &Actor, skill_id: &str) -> Query {
    let select = format!(
        "SELECT {COLUMNS} FROM skills s JOIN skill_versions v ON v.skill_id = s.id WHERE s.id = ?"
    );
    query!(select, skill_id).and_among("s.shelf", &actor.skill_shelves())
}

fn select_one(actor: &Actor, skill_id: &str, choice: &VersionChoice) -> Query {
    select(actor, skill_id).then(match choice {
        VersionChoice::Id(id) => query!("AND v.id = ?", id),
        // Programs pin the hosted skills to dates such as 20251013. Each date means this release's.
        VersionChoice::Number(number) if !(is_built_in(skill_id) && DATES.contains(number)) => {
            query!("AND v.created_at = ?", number)
        }
        _ => query!("ORDER BY v.id DESC LIMIT 1"),
    })
}

fn missing(skill_id: &str, choice: &VersionChoice) -> Error {
    Error::not_found("skill version", &format!("{skill_id}@{choice}"))
}

pub(crate) fn read(row: &mut Row) -> Result<SkillVersion, Error> {
    Ok(SkillVersion {
        id: row.take()?,
        skill_id: row.take()?,
        name: row.take()?,
        description: row.take()?,
        digest: row.take()?,
        blob: row.take()?,
        created_at: row.take()?,
    })
}
