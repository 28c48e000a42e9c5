//! A workspace's catalog as an MCP library.

use std::collections::HashSet;
use std::sync::Arc;

use bottega_skill::Bundle;
use bottega_store::{Actor, CatalogEntry, Error as StoreError, SkillUse, Use, VersionChoice};
use serde_json::json;

use super::{Library, Shelved};
use crate::error::invalid;
use crate::{Error, Server};

pub(crate) struct Stored {
    pub server: Arc<Server>,
    pub actor: Actor,
}

/// A key is a skill's identifier and its version's.
fn shelve(CatalogEntry { version, .. }: &CatalogEntry) -> Shelved {
    Shelved {
        key: format!("{}@{}", version.skill_id, version.id),
        name: version.name.clone(),
        description: version.description.clone(),
    }
}

fn parts(key: &str) -> (&str, &str) {
    key.split_once('@').unwrap_or_default()
}

impl Library for Stored {
    async fn skills(&self, limit: usize) -> Result<(Vec<Shelved>, usize), Error> {
        let view = self.server.catalog(&self.actor).await?;
        Ok((view.usable().take(limit).map(shelve).collect(), view.usable().count()))
    }

    async fn skills_from(&self, name: &str, count: usize) -> Result<Vec<Shelved>, Error> {
        let view = self.server.catalog(&self.actor).await?;
        let mut names = HashSet::new();
        let mut is_wanted = |name| {
            names.insert(name);
            names.len() <= count
        };
        Ok(view
            .usable_from(name)
            .take_while(|entry| is_wanted(&entry.version.name))
            .map(shelve)
            .collect())
    }

    async fn open(&self, key: &str) -> Result<Arc<Bundle>, Error> {
        let (skill_id, version) = parts(key);
        let opening = async {
            let choice = VersionChoice::Id(version.into());
            let version = self.server.store.version_get(&self.actor, skill_id, &choice).await?;
            self.server.bundle_of(&version).await
        };
        match opening.await {
            Err(Error::Store(StoreError::NotFound { .. } | StoreError::DeletedMeanwhile)) => {
                invalid("this skill has just been deleted")
            }
            opened => opened,
        }
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Shelved>, Error> {
        let found = self.server.search_skills(&self.actor, query, limit).await?;
        Ok(found.iter().map(|(entry, _)| shelve(entry)).collect())
    }

    async fn note_read(&self, key: &str, bundle: &Bundle) -> Result<(), Error> {
        let read =
            SkillUse { kind: Use::Read, skill_id: parts(key).0.into(), digest: bundle.digest() };
        Ok(self.server.store.usage_record(&self.actor, &json!({"via": "mcp"}), &[read]).await?)
    }
}
