//! A workspace's catalog as an MCP library.

use std::sync::Arc;

use bottega_skill::Bundle;
use bottega_store::{Actor, SkillUse, Use, VersionChoice};
use serde_json::json;

use super::{Library, Shelved};
use crate::{Error, Server};

pub(crate) struct Stored {
    pub server: Arc<Server>,
    pub actor: Actor,
}

/// A key is a skill's identifier and its version's.
fn key(version: &bottega_store::SkillVersion) -> String {
    format!("{}@{}", version.skill_id, version.id)
}

fn parts(key: &str) -> (&str, &str) {
    key.split_once('@').unwrap_or_default()
}

impl Library for Stored {
    async fn skills(&self) -> Result<Vec<Shelved>, Error> {
        let view = self.server.catalog(&self.actor).await?;
        let versions = view.usable().map(|entry| &entry.version);
        Ok(versions
            .map(|version| Shelved {
                key: key(version),
                name: version.name.clone(),
                description: version.description.clone(),
            })
            .collect())
    }

    async fn open(&self, key: &str) -> Result<Arc<Bundle>, Error> {
        let (skill_id, version) = parts(key);
        self.server
            .bundle_of(
                &self
                    .server
                    .store
                    .version_get(&self.actor, skill_id, &VersionChoice::Id(version.into()))
                    .await?,
            )
            .await
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<String>, Error> {
        Ok(self
            .server
            .search_skills(&self.actor, query, limit)
            .await?
            .iter()
            .map(|(entry, _)| key(&entry.version))
            .collect())
    }

    async fn note_read(&self, key: &str, bundle: &Bundle) -> Result<(), Error> {
        let read =
            SkillUse { kind: Use::Read, skill_id: parts(key).0.into(), digest: bundle.digest() };
        Ok(self.server.store.usage_record(&self.actor, &json!({"via": "mcp"}), &[read]).await?)
    }
}
