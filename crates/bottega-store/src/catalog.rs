//! Every skill at its latest version, for a server that keeps them in memory.
//!
//! Each change raises a counter, whose row stays locked until the commit. So changes become visible
//! in the counter's order, and a reader that has seen one generation has seen all before it.

use bottega_scan::Verdict;

use crate::built_in::SHELF;
use crate::database::{Query, Row, Source, Transaction, query};
use crate::skill_versions::{self, COLUMNS};
use crate::{Actor, Error, Scope, SkillVersion, Store};

/// A reader that is further behind reads the whole catalog again.
const KEPT_CHANGES: i64 = 1000;

/// A skill at its latest version.
#[derive(Clone, Debug, PartialEq, Eq)]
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

/// What makes a copy of the catalog at least as new as `generations`.
#[derive(Debug)]
pub struct CatalogUpdate {
    pub generations: Generations,
    /// The skills to forget. None stands for all.
    pub changed: Option<Vec<String>>,
    /// Those of them that are there now.
    pub entries: Vec<CatalogEntry>,
}

impl Store {
    async fn generations(&self) -> Result<Generations, Error> {
        let read = |row: &mut Row| Ok(Generations { catalog: row.take()?, restore: row.take()? });
        Ok(self
            .database
            .optional(query!("SELECT catalog_generation, restored_at FROM organizations"), read)
            .await?
            .unwrap_or_default())
    }

    /// What has changed since `known`, if anything has.
    ///
    /// It covers all that anybody in the actor's workspace can see, so that one copy serves them
    /// all. Show an entry only to those for whom [`CatalogEntry::is_seen_by`] holds.
    pub async fn catalog_since(
        &self,
        actor: &Actor,
        known: Option<Generations>,
    ) -> Result<Option<CatalogUpdate>, Error> {
        let generations = self.generations().await?;
        if known == Some(generations) {
            return Ok(None);
        }
        if let Some(known) = known.filter(|known| known.restore == generations.restore) {
            let changes = || {
                let select =
                    "SELECT skill_id FROM catalog_changes WHERE generation > ? AND generation <= ?";
                query!(select, known.catalog, generations.catalog)
            };
            // Joining an empty text keeps SQLite from walking the workspace in place of looking
            // these up.
            let select = select(actor, "s.workspace_id || ''").then(query!("AND s.id IN ("));
            let entries = self.database.all(select.then(changes()).then(query!(")")), read).await?;
            // Counted last, so that none can have been dropped before the entries were read.
            let changed: Vec<String> = self.database.all(changes(), Row::take).await?;
            if i64::try_from(changed.len()) == Ok(generations.catalog - known.catalog) {
                return Ok(Some(CatalogUpdate { generations, changed: Some(changed), entries }));
            }
        }
        let entries = self.database.all(select(actor, "s.workspace_id"), read).await?;
        Ok(Some(CatalogUpdate { generations, changed: None, entries }))
    }
}

fn select(actor: &Actor, workspace: &str) -> Query {
    let select = format!(
        "SELECT {COLUMNS}, s.shelf, c.verdict, c.is_barred FROM skills s
         JOIN skill_versions v ON v.id = s.latest_version_id
         LEFT JOIN scans c ON c.digest = v.digest WHERE ({workspace} IN (?, ?) OR s.shelf = ?)"
    );
    query!(select, actor.workspace_id, SHELF, actor.organization_id)
}

fn read(row: &mut Row) -> Result<CatalogEntry, Error> {
    let version = skill_versions::read(row)?;
    let shelf = row.take::<String>()?;
    let verdict = serde_json::from_value(row.take::<Option<String>>()?.into()).unwrap_or_default();
    let is_barred = row.take::<Option<bool>>()? == Some(true);
    Ok(CatalogEntry { version, scope: Scope::of_shelf(&shelf), verdict, is_barred, shelf })
}

impl Transaction {
    /// Notes that any skill may have changed, and gives the new generation.
    pub(crate) async fn touch_catalog(&self) -> Result<i64, Error> {
        let raise = "UPDATE organizations SET catalog_generation = catalog_generation + 1
             RETURNING catalog_generation";
        Ok(self.optional(query!(raise), Row::take).await?.unwrap_or_default())
    }

    /// Notes that this skill alone has changed.
    pub(crate) async fn touch_skill(&self, id: &str) -> Result<(), Error> {
        let generation = self.touch_catalog().await?;
        if generation % (KEPT_CHANGES / 10) == 0 {
            let old = generation - KEPT_CHANGES;
            self.run(query!("DELETE FROM catalog_changes WHERE generation <= ?", old)).await?;
        }
        let insert = "INSERT INTO catalog_changes (generation, skill_id) VALUES (?, ?)";
        self.run(query!(insert, generation, id)).await
    }
}
