//! What the scanner found in each digest, and what an admin has ruled.

use std::collections::HashSet;

use bottega_scan::{Report, Verdict};
use bottega_skill::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::database::{Row, Source, Transaction, query};
use crate::workspaces::check_label;
use crate::{Actor, BlobId, Error, Role, Store, Time};

const SELECT: &str = "SELECT digest, name, rules, report, ruling, reason, created_at FROM scans";
const SETTLE: &str = "UPDATE scans SET is_barred = CASE
    WHEN ruling = '\"revoked\"' OR (verdict = 'fail' AND ruling IS NULL) THEN 1 ELSE 0 END
    WHERE digest = ?";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Allowed,
    Revoked,
}

#[derive(Clone, Debug, Serialize)]
pub struct Scan {
    pub digest: Digest,
    pub name: String,
    /// Which rules made the report. One made by others is out of date.
    pub rules: String,
    #[serde(flatten)]
    pub report: Report,
    pub ruling: Option<Ruling>,
    pub reason: Option<String>,
    pub created_at: Time,
}

impl Scan {
    pub fn new(bundle: &bottega_skill::Bundle, rules: String, report: Report) -> Self {
        Self {
            digest: bundle.digest(),
            name: bundle.name().into(),
            rules,
            report,
            ruling: None,
            reason: None,
            created_at: Time::now(),
        }
    }

    pub fn is_barred(&self) -> bool {
        self.ruling.map_or(self.report.verdict == Verdict::Fail, |ruling| ruling == Ruling::Revoked)
    }
}

impl Store {
    /// Whoever knows a digest has had the skill.
    pub async fn scan_get(&self, digest: Digest) -> Result<Option<Scan>, Error> {
        self.database.optional(query!(format!("{SELECT} WHERE digest = ?"), digest), read).await
    }

    /// Stores a verdict that comes with no new version.
    pub async fn scan_save(&self, actor: &Actor, scan: &Scan) -> Result<(), Error> {
        let transaction = self.database.begin().await?;
        transaction.save_scan(actor, scan).await?;
        transaction.commit().await
    }

    /// What warns, fails or has been ruled on, newest first.
    pub async fn scan_list_notable(&self, actor: &Actor) -> Result<Vec<Scan>, Error> {
        actor.require(Role::Admin)?;
        let notable = "verdict <> 'pass' OR ruling IS NOT NULL";
        let select = format!("{SELECT} WHERE {notable} ORDER BY created_at DESC");
        self.database.all(query!(select), read).await
    }

    /// The digests that must not be used.
    pub async fn scan_list_barred(&self) -> Result<HashSet<Digest>, Error> {
        Ok(self
            .database
            .all(query!("SELECT digest FROM scans WHERE is_barred = 1"), Row::take)
            .await?
            .into_iter()
            .collect())
    }

    /// The stored skills whose scan's label does not begin with `rules`, for the server's own work.
    pub async fn scan_list_due(&self, rules: &str) -> Result<Vec<BlobId>, Error> {
        // This runs at each start. Every version has a scan, so only those of other rules are
        // looked at.
        let select = "SELECT MIN(blob_id) FROM (
                SELECT digest, blob_id FROM skill_versions WHERE digest IN (
                    SELECT digest FROM scans WHERE rules < ?
                    UNION ALL SELECT digest FROM scans WHERE rules > ?)
                UNION ALL SELECT digest, blob_id FROM skill_set_members m WHERE NOT EXISTS (
                    SELECT 1 FROM scans s WHERE s.digest = m.digest AND s.rules BETWEEN ? AND ?)
            ) due GROUP BY digest";
        let last = format!("{rules}{}", char::MAX);
        self.database.all(query!(select, rules, last, rules, last), Row::take).await
    }

    /// Allows or revokes a digest everywhere, whether or not it has been seen yet.
    pub async fn scan_rule(
        &self,
        actor: &Actor,
        digest: Digest,
        ruling: Ruling,
        reason: &str,
    ) -> Result<(), Error> {
        actor.require(Role::Admin)?;
        check_label("the reason", reason, 1000)?;
        let transaction = self.database.begin().await?;
        transaction.touch_catalog().await?;
        let upsert =
            "INSERT INTO scans (digest, name, rules, verdict, report, ruling, reason, is_barred,
             created_at) VALUES (?, '', '', 'pass', ?, ?, ?, 0, ?)
             ON CONFLICT (digest)
             DO UPDATE SET ruling = excluded.ruling, reason = excluded.reason";
        transaction
            .run(query!(
                upsert,
                digest,
                json!(Report::default()),
                json!(ruling),
                reason,
                Time::now()
            ))
            .await?;
        transaction.run(query!(SETTLE, digest)).await?;
        let kind = if ruling == Ruling::Allowed { "skill_allowed" } else { "skill_revoked" };
        transaction.audit(actor, kind, json!({"digest": digest, "reason": reason})).await?;
        transaction.commit().await
    }
}

impl Transaction {
    /// Comes before the row of a new version, so that only earlier copies count as changed.
    pub(crate) async fn save_scan(&self, actor: &Actor, scan: &Scan) -> Result<(), Error> {
        let Scan { digest, name, rules, report, created_at, .. } = scan;
        let upsert =
            "INSERT INTO scans (digest, name, rules, verdict, report, is_barred, created_at)
             VALUES (?, ?, ?, ?, ?, 0, ?)
             ON CONFLICT (digest)
             DO UPDATE SET name = excluded.name, rules = excluded.rules,
             verdict = excluded.verdict, report = excluded.report
             WHERE scans.rules <> excluded.rules OR scans.report <> excluded.report
             RETURNING digest";
        let verdict = report.verdict.to_string();
        let upsert = query!(upsert, digest, name, rules, verdict, json!(report), created_at);
        if self.exists(upsert).await? {
            self.run(query!(SETTLE, digest)).await?;
            let copies = query!("SELECT id FROM skill_versions WHERE digest = ? LIMIT 1", digest);
            if self.exists(copies).await? {
                self.touch_catalog().await?;
            }
        }
        let details = json!({
            "digest": digest,
            "skill_name": name,
            "verdict": report.verdict,
            "blocked": scan.is_barred(),
        });
        self.audit(actor, "skill_scanned", details).await
    }

    /// A report quotes its skill, so it goes with the last copy. A ruling stays.
    pub(crate) async fn forget_scans(&self, digests: &[Digest]) -> Result<(), Error> {
        let delete = "DELETE FROM scans WHERE digest = ? AND ruling IS NULL AND is_barred = 0
            AND NOT EXISTS (SELECT 1 FROM skill_versions WHERE digest = ?)";
        for digest in digests {
            self.run(query!(delete, digest, digest)).await?;
        }
        Ok(())
    }
}

fn read(row: &mut Row) -> Result<Scan, Error> {
    Ok(Scan {
        digest: row.take()?,
        name: row.take()?,
        rules: row.take()?,
        report: row.json::<Option<_>>()?.unwrap_or_default(),
        ruling: row.json()?,
        reason: row.take()?,
        created_at: row.take()?,
    })
}
