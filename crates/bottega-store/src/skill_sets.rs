//! The skill versions that sessions hold on to, whatever then becomes of the skills.

use sha2::{Digest, Sha256};

use crate::database::{Row, Source, Transaction, query};
use crate::skill_versions::{self, COLUMNS};
use crate::{Actor, BlobId, Error, Session, SkillVersion, Store};

impl Store {
    /// The versions that `session` started with, in the order of their identifiers.
    pub async fn session_skills(&self, session: &Session) -> Result<Vec<SkillVersion>, Error> {
        let select =
            format!("SELECT {COLUMNS} FROM skill_set_members v WHERE v.set_id = ? ORDER BY v.id");
        self.database.all(query!(select, session.skill_set_id), skill_versions::read).await
    }
}

impl Transaction {
    /// Gives the identifier of the set of these versions, which the actor has read.
    pub(crate) async fn hold_skills(
        &self,
        actor: &Actor,
        versions: &[SkillVersion],
    ) -> Result<String, Error> {
        let mut ids: Vec<_> = versions.iter().map(|version| version.id.as_str()).collect();
        ids.sort_unstable();
        ids.dedup();
        let set_id = hex::encode(Sha256::digest(ids.join(" ")));
        // The update locks a set that exists, so that its last session cannot take it away
        // meanwhile.
        self.run(query!(
            "INSERT INTO skill_sets (id) VALUES (?) ON CONFLICT (id)
             DO UPDATE SET id = excluded.id",
            set_id
        ))
        .await?;
        if ids.is_empty()
            || self
                .exists(query!("SELECT id FROM skill_set_members WHERE set_id = ? LIMIT 1", set_id))
                .await?
        {
            return Ok(set_id);
        }
        self.lock_blobs(actor).await?;
        let copy = format!(
            "INSERT INTO skill_set_members (set_id, id, skill_id, name, description, digest,
             blob_id, created_at)
             SELECT CAST(? AS TEXT), {COLUMNS} FROM skill_versions v WHERE TRUE"
        );
        let copied = self
            .rows(query!(copy, set_id).and_among("v.id", &ids).then(query!("RETURNING id")))
            .await?;
        if copied.len() == ids.len() {
            Ok(set_id)
        } else {
            Err(Error::Conflict("one of the skills was deleted meanwhile".into()))
        }
    }

    /// Deletes a set that no session has any more, and returns the blobs to release.
    pub(crate) async fn release_skills(&self, set_id: &str) -> Result<Vec<BlobId>, Error> {
        self.run(query!("UPDATE skill_sets SET id = id WHERE id = ?", set_id)).await?;
        if self
            .exists(query!("SELECT id FROM sessions WHERE skill_set_id = ? LIMIT 1", set_id))
            .await?
        {
            return Ok(Vec::new());
        }
        let blobs = self
            .all(
                query!("DELETE FROM skill_set_members WHERE set_id = ? RETURNING blob_id", set_id),
                Row::take,
            )
            .await?;
        self.run(query!("DELETE FROM skill_sets WHERE id = ?", set_id)).await?;
        Ok(blobs)
    }
}
