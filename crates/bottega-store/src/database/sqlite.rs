//! SQLite in WAL mode: one writer, and readers that never wait for it.
//!
//! Statements run on the calling thread. They are indexed and take microseconds, which is less than
//! handing them to another thread would. Only a commit waits for the disk, and that is handed over.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};
use tokio::sync::OwnedMutexGuard;

use super::query::{Cell, Query, Row};
use crate::Error;

const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Pool {
    path: PathBuf,
    writer: Arc<tokio::sync::Mutex<Connection>>,
    /// At most one for each thread, since none is held across an `await`.
    readers: Mutex<Vec<Connection>>,
}

impl Pool {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let writer = connect(path)?;
        // FULL syncs the log at each commit, so an acknowledged write survives a power cut too.
        writer.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; \
             PRAGMA secure_delete = ON",
        )?;
        Ok(Self {
            path: path.to_owned(),
            writer: Arc::new(writer.into()),
            readers: Mutex::default(),
        })
    }

    pub(super) fn read(&self, query: &Query) -> Result<Vec<Row>, Error> {
        let readers = || self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = readers().pop();
        let reader = idle.map_or_else(|| connect(&self.path), Ok)?;
        let rows = rows(&reader, query);
        readers().push(reader);
        rows
    }

    pub(super) async fn snapshot(&self) -> Result<Transaction, Error> {
        let reader = connect(&self.path)?;
        reader.execute_batch("BEGIN")?;
        Ok(Transaction(Mutex::new(Arc::new(tokio::sync::Mutex::new(reader)).lock_owned().await)))
    }

    pub(super) async fn scrub(&self) -> Result<(), Error> {
        let writer = self.writer.clone().lock_owned().await;
        let scrubbing = tokio::task::spawn_blocking(move || {
            // A backup may be reading for minutes. The next deletion then finishes the job.
            writer.busy_timeout(Duration::from_millis(20))?;
            let scrubbed = writer.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            writer.busy_timeout(PATIENCE).and(scrubbed)
        });
        Ok(scrubbing.await.map_err(std::io::Error::from)??)
    }

    pub(super) async fn begin(&self) -> Result<Transaction, Error> {
        let writer = self.writer.clone().lock_owned().await;
        writer.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        Ok(Transaction(Mutex::new(writer)))
    }
}

/// The inner lock is never contended. It lets a future hold `&Transaction` across threads.
pub(crate) struct Transaction(Mutex<OwnedMutexGuard<Connection>>);

impl Transaction {
    pub(super) fn rows(&self, query: &Query) -> Result<Vec<Row>, Error> {
        rows(&self.0.lock().unwrap_or_else(PoisonError::into_inner), query)
    }

    pub(super) fn run_script(&self, script: &str) -> Result<(), Error> {
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).execute_batch(script)?)
    }

    pub(super) async fn commit(self) -> Result<(), Error> {
        tokio::task::spawn_blocking(move || self.run_script("COMMIT"))
            .await
            .map_err(std::io::Error::from)?
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let writer = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !writer.is_autocommit()
            && let Err(error) = writer.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "cannot roll back");
        }
    }
}

fn connect(path: &Path) -> Result<Connection, Error> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(128);
    Ok(connection)
}

fn rows(connection: &Connection, query: &Query) -> Result<Vec<Row>, Error> {
    let mut statement = connection.prepare_cached(&query.sql)?;
    let width = statement.column_count();
    let rows = statement.query_map(params_from_iter(&query.parameters), |row| {
        let mut cells = Vec::with_capacity(width);
        for index in 0..width {
            cells.push(match row.get_ref(index)? {
                ValueRef::Null => Cell::Null,
                ValueRef::Integer(number) => Cell::Integer(number),
                _ => Cell::Text(row.get(index)?),
            });
        }
        Ok(Row(cells.into_iter()))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

impl ToSql for Cell {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(assign),
            Self::Integer(number) => number.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => {
                std::io::Error::new(std::io::ErrorKind::StorageFull, error.to_string()).into()
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => {
                Self::DatabaseAway(error.to_string())
            }
            _ => Self::Database(error.to_string()),
        }
    }
}
