//! One set of queries over SQLite and PostgreSQL.
//!
//! Queries keep to the SQL that both speak, and to three column types: `BIGINT`, `TEXT` and null.

pub(crate) mod postgres;
mod query;
mod sqlite;

use std::path::Path;

pub(crate) use query::{Cell, Parameter, Query, Row, query};

use crate::Error;

pub(crate) enum Database {
    Sqlite(sqlite::Pool),
    Postgres(Box<postgres::Pool>),
}

/// Something to read rows from: the database as committed, or an open transaction.
pub(crate) trait Source: Sync {
    fn is_shared(&self) -> bool;

    /// A clause that locks the rows of a `SELECT`, which SQLite's one writer has no need of.
    fn locking(&self, clause: &'static str) -> &'static str {
        if self.is_shared() { clause } else { "" }
    }

    /// An expression for the clock of leases. SQLite's stands still: its one node has no rival.
    fn now(&self) -> &'static str {
        if self.is_shared() { postgres::NOW } else { "0" }
    }

    fn rows(&self, query: Query) -> impl Future<Output = Result<Vec<Row>, Error>> + Send;

    fn all<T>(
        &self,
        query: Query,
        read: fn(&mut Row) -> Result<T, Error>,
    ) -> impl Future<Output = Result<Vec<T>, Error>> + Send {
        async move { self.rows(query).await?.iter_mut().map(read).collect() }
    }

    fn optional<T>(
        &self,
        query: Query,
        read: fn(&mut Row) -> Result<T, Error>,
    ) -> impl Future<Output = Result<Option<T>, Error>> + Send {
        async move { self.rows(query).await?.first_mut().map(read).transpose() }
    }

    fn exists(&self, query: Query) -> impl Future<Output = Result<bool, Error>> + Send {
        async move { Ok(!self.rows(query).await?.is_empty()) }
    }
}

impl Database {
    pub(crate) fn sqlite(path: &Path) -> Result<Self, Error> {
        sqlite::Pool::open(path).map(Self::Sqlite)
    }

    pub(crate) fn postgres(url: &str) -> Result<Self, Error> {
        postgres::Pool::open(url).map(|pool| Self::Postgres(Box::new(pool)))
    }

    /// Starts a transaction, which rolls back if it is dropped.
    ///
    /// SQLite has one writer at a time. PostgreSQL has many, so a transaction that checks before it
    /// writes first updates the row that the check is about, which locks it.
    pub(crate) async fn begin(&self) -> Result<Transaction, Error> {
        Ok(match self {
            Self::Sqlite(pool) => Transaction::Sqlite(pool.begin().await?),
            Self::Postgres(pool) => Transaction::Postgres(Box::new(Box::pin(pool.begin()).await?)),
        })
    }

    /// Runs one statement as a transaction of its own.
    pub(crate) async fn write(&self, query: Query) -> Result<Vec<Row>, Error> {
        let transaction = self.begin().await?;
        let rows = transaction.rows(query).await?;
        transaction.commit().await?;
        Ok(rows)
    }

    /// Starts a transaction that only reads, sees one moment throughout, and holds up no writer.
    pub(crate) async fn snapshot(&self) -> Result<Transaction, Error> {
        match self {
            Self::Sqlite(pool) => pool.snapshot().await.map(Transaction::Sqlite),
            Self::Postgres(_) => {
                let transaction = self.begin().await?;
                transaction
                    .run_script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                    .await?;
                transaction.take_time().await?;
                Ok(transaction)
            }
        }
    }

    /// Keeps blobs from being deleted until the result is dropped, where checkpoints replace them
    /// by the second.
    pub(crate) async fn pin_blobs(&self) -> Result<Option<Transaction>, Error> {
        if !self.is_shared() {
            return Ok(None);
        }
        let transaction = self.begin().await?;
        transaction.take_time().await?;
        transaction.run_script("SELECT pg_advisory_xact_lock(8471)").await?;
        Ok(Some(transaction))
    }

    /// Clears deleted text out of SQLite's log. PostgreSQL does the like when it vacuums.
    pub(crate) async fn scrub(&self) -> Result<(), Error> {
        if let Self::Sqlite(pool) = self { pool.scrub().await } else { Ok(()) }
    }
}

impl Source for Database {
    fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    async fn rows(&self, query: Query) -> Result<Vec<Row>, Error> {
        match self {
            Self::Sqlite(pool) => pool.read(&query),
            // Boxed, since connecting makes it large, and with it every future that reads.
            Self::Postgres(pool) => Box::pin(pool.read(&query)).await,
        }
    }
}

pub(crate) enum Transaction {
    Sqlite(sqlite::Transaction),
    Postgres(Box<postgres::Transaction>),
}

impl Transaction {
    pub(crate) async fn run(&self, query: Query) -> Result<(), Error> {
        self.rows(query).await.map(drop)
    }

    /// Runs statements that take no parameters.
    pub(crate) async fn run_script(&self, script: &str) -> Result<(), Error> {
        match self {
            Self::Sqlite(transaction) => transaction.run_script(script),
            Self::Postgres(transaction) => transaction.run_script(script).await,
        }
    }

    /// Waits for every other transaction that has called this, for work that has no row to lock.
    pub(crate) async fn exclude_others(&self) -> Result<(), Error> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(transaction) => {
                transaction.run_script("SELECT pg_advisory_xact_lock(8470)").await
            }
        }
    }

    pub(crate) async fn are_blobs_pinned(&self) -> Result<bool, Error> {
        let pinned = query!("SELECT '' WHERE NOT pg_try_advisory_xact_lock_shared(8471)");
        Ok(self.is_shared() && self.exists(pinned).await?)
    }

    /// Lifts the time limits, for work that grows with all that is stored.
    pub(crate) async fn take_time(&self) -> Result<(), Error> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(transaction) => transaction.take_time().await,
        }
    }

    /// Returns once the changes are on disk.
    pub(crate) async fn commit(self) -> Result<(), Error> {
        match self {
            Self::Sqlite(transaction) => transaction.commit().await,
            Self::Postgres(transaction) => transaction.commit().await,
        }
    }
}

impl Source for Transaction {
    fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    async fn rows(&self, query: Query) -> Result<Vec<Row>, Error> {
        match self {
            Self::Sqlite(transaction) => transaction.rows(&query),
            Self::Postgres(transaction) => transaction.rows(&query).await,
        }
    }
}
