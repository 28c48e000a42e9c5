//! Bringing a database's schema up to date. A released migration never changes.

use crate::Error;
use crate::database::{Database, Row, Source, query};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_registry.sql"),
    include_str!("../migrations/0002_sessions.sql"),
    include_str!("../migrations/0003_trust.sql"),
    include_str!("../migrations/0004_nodes.sql"),
    include_str!("../migrations/0005_catalog_changes.sql"),
];
#[expect(clippy::cast_possible_wrap, reason = "there are few")]
pub(crate) const LATEST: i64 = MIGRATIONS.len() as i64;

/// Applies what is missing, all of it or none.
pub(crate) async fn apply(database: &Database) -> Result<(), Error> {
    let transaction = database.begin().await?;
    transaction.exclude_others().await?;
    transaction
        .run_script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")
        .await?;
    let newest = query!("SELECT version FROM migrations ORDER BY version DESC LIMIT 1");
    let found = transaction.optional(newest, Row::take::<i64>).await?.unwrap_or(0);
    let mut known = 0;
    for script in MIGRATIONS {
        known += 1;
        if known > found {
            transaction.take_time().await?;
            match database {
                Database::Sqlite(_) => transaction.run_script(script).await?,
                // Identifiers must sort by their bytes, whatever the database's locale.
                Database::Postgres(_) => {
                    transaction.run_script(&script.replace(" TEXT", " TEXT COLLATE \"C\"")).await?;
                }
            }
            transaction.run(query!("INSERT INTO migrations (version) VALUES (?)", known)).await?;
        }
    }
    if found > known {
        return Err(Error::LaterSchema { found, known });
    }
    transaction.commit().await
}
