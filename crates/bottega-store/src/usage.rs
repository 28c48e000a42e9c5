//! Which digest of which skill was offered, read and run. These are entries of the audit log.

use bottega_skill::Digest;
use serde::Serialize;
use serde_json::Value;

use crate::database::{Row, Source, Transaction, query};
use crate::ids::id_at;
use crate::{Actor, Error, Role, SkillVersion, Store, Time};

/// Rows in one statement. A session may offer hundreds of skills at once.
const BATCH: usize = 50;
const DAY: i64 = 86_400_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Offered,
    Read,
    Run,
}

#[derive(Clone, Debug)]
pub struct SkillUse {
    pub kind: Use,
    /// A stored skill's identifier, or a repository skill's path.
    pub skill_id: String,
    pub digest: Digest,
}

impl SkillUse {
    pub fn of(kind: Use, version: &SkillVersion) -> Self {
        Self { kind, skill_id: version.skill_id.clone(), digest: version.digest }
    }
}

/// How often one version was used.
#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    pub skill_id: String,
    pub digest: Digest,
    /// Where the counts are by day, the day's first moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<Time>,
    pub offered: u64,
    pub read: u64,
    pub run: u64,
}

impl Store {
    /// `place` names the container or whatever else the skills were used in.
    pub async fn usage_record(
        &self,
        actor: &Actor,
        place: &Value,
        uses: &[SkillUse],
    ) -> Result<(), Error> {
        if uses.is_empty() {
            return Ok(());
        }
        let transaction = self.database.begin().await?;
        transaction.record_uses(actor, place, uses).await?;
        transaction.commit().await
    }

    /// The use of every version in the organization.
    pub async fn usage_list(&self, actor: &Actor) -> Result<Vec<Usage>, Error> {
        actor.require(Role::Admin)?;
        self.database
            .all(query!(totals("CAST(NULL AS BIGINT)", "skill_id IS NOT NULL", "")), read)
            .await
    }

    /// The use of one skill in the actor's workspace, by version and day.
    pub async fn usage_of_skill(&self, actor: &Actor, id: &str) -> Result<Vec<Usage>, Error> {
        self.skill_get(actor, id).await?;
        let select = totals(
            &format!("created_at / {DAY} * {DAY}"),
            "skill_id = ? AND workspace_id = ?",
            ", 3",
        );
        self.database.all(query!(select, id, actor.workspace_id), read).await
    }
}

impl Transaction {
    pub(crate) async fn record_uses(
        &self,
        actor: &Actor,
        place: &Value,
        uses: &[SkillUse],
    ) -> Result<(), Error> {
        self.check_fence(actor).await?;
        let mut rest = uses;
        while !rest.is_empty() {
            // Two sizes only, since each size is a statement to prepare and keep.
            let (batch, more) = rest.split_at(if rest.len() >= BATCH { BATCH } else { 1 });
            let mut insert = query!(
                "INSERT INTO activities (id, workspace_id, kind, actor_id, details, created_at,
                 skill_id, digest) VALUES"
            );
            for (index, SkillUse { kind, skill_id, digest }) in batch.iter().enumerate() {
                let now = Time::now();
                let row = format!("{}(?, ?, ?, ?, ?, ?, ?, ?)", if index == 0 { "" } else { "," });
                let kind = match kind {
                    Use::Offered => "skill_offered",
                    Use::Read => "skill_read",
                    Use::Run => "skill_run",
                };
                insert = insert.then(query!(
                    row,
                    id_at("activity", now),
                    actor.workspace_id,
                    kind,
                    actor.id,
                    place,
                    now,
                    skill_id,
                    digest
                ));
            }
            self.run(insert).await?;
            rest = more;
        }
        Ok(())
    }
}

fn totals(day: &str, condition: &str, grouping: &str) -> String {
    let [offered, read, run] = ["offered", "read", "run"]
        .map(|kind| format!("COUNT(CASE WHEN kind = 'skill_{kind}' THEN 1 END)"));
    format!(
        "SELECT skill_id, digest, {day}, {offered}, {read}, {run} FROM activities
         WHERE {condition} GROUP BY 1, 2{grouping} ORDER BY 1, 2{grouping}"
    )
}

fn read(row: &mut Row) -> Result<Usage, Error> {
    Ok(Usage {
        skill_id: row.take()?,
        digest: row.take()?,
        day: row.take()?,
        offered: row.take()?,
        read: row.take()?,
        run: row.take()?,
    })
}
