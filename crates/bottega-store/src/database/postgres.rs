//! PostgreSQL, over a pool of connections.

use std::fmt::Write;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use deadpool_postgres::{Manager, Object, PoolError, Runtime};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Connection, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::query::{Cell, Query, Row};
use crate::Error;

/// The database's clock, in microseconds. Nodes' own clocks need not agree.
pub(crate) const NOW: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";

const CONNECTIONS: usize = 16;
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
/// How long a statement, or the wait for a free connection, may take.
const PATIENCE: Duration = Duration::from_secs(20);
/// A node that is paused in mid-transaction must not keep its locks.
const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'";

type Stream = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

pub(crate) struct Pool {
    connections: deadpool_postgres::Pool,
    config: Config,
    tls: MakeRustlsConnect,
}

impl Pool {
    pub(super) fn open(url: &str) -> Result<Self, Error> {
        let (tls, _) = MakeRustlsConnect::with_native_certs()
            .map_err(|_| Error::Database("the system has no root certificates".into()))?;
        let config: Config = url.parse().map_err(|error| {
            Error::Invalid(format!("BOTTEGA_DATABASE_URL: {}", with_cause(&error)))
        })?;
        let connections =
            deadpool_postgres::Pool::builder(Manager::new(config.clone(), tls.clone()))
                .max_size(CONNECTIONS)
                .runtime(Runtime::Tokio1)
                .create_timeout(Some(CONNECT_PATIENCE))
                .wait_timeout(Some(PATIENCE))
                .build()
                .map_err(|error| Error::Database(error.to_string()))?;
        Ok(Self { connections, config, tls })
    }

    /// A connection outside the pool.
    pub(crate) async fn connect(&self) -> Result<(Client, Connection<Socket, Stream>), Error> {
        within(CONNECT_PATIENCE, async { Ok(self.config.connect(self.tls.clone()).await?) }).await
    }

    pub(super) async fn read(&self, query: &Query) -> Result<Vec<Row>, Error> {
        let client = self.connections.get().await?;
        let rows = within(PATIENCE, rows(&client, query)).await;
        if matches!(rows, Err(Error::DatabaseAway(_))) {
            drop(Object::take(client));
        }
        rows
    }

    pub(super) async fn begin(&self) -> Result<Transaction, Error> {
        let client = Some(self.connections.get().await?);
        let transaction = Transaction { client, is_long: AtomicBool::new(false) };
        transaction.run_script(BEGIN).await?;
        Ok(transaction)
    }
}

/// Holds its connection until it has committed or been dropped.
pub(crate) struct Transaction {
    client: Option<Object>,
    is_long: AtomicBool,
}

impl Transaction {
    pub(super) async fn rows(&self, query: &Query) -> Result<Vec<Row>, Error> {
        within(self.patience(), rows(self.client(), query)).await
    }

    pub(super) async fn run_script(&self, script: &str) -> Result<(), Error> {
        within(self.patience(), async { Ok(self.client().batch_execute(script).await?) }).await
    }

    pub(super) async fn take_time(&self) -> Result<(), Error> {
        self.run_script("SET LOCAL idle_in_transaction_session_timeout = 0").await?;
        self.is_long.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub(super) async fn commit(mut self) -> Result<(), Error> {
        self.run_script("COMMIT").await?;
        self.client = None;
        Ok(())
    }

    fn patience(&self) -> Duration {
        if self.is_long.load(Ordering::Relaxed) { Duration::MAX } else { PATIENCE }
    }

    fn client(&self) -> &Object {
        self.client.as_ref().unwrap_or_else(|| unreachable!("committing consumes the transaction"))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let (Some(client), Ok(runtime)) =
            (self.client.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                let rollback = async { Ok(client.batch_execute("ROLLBACK").await?) };
                if within(CONNECT_PATIENCE, rollback).await.is_err() {
                    // Its state is unknown, so it must not go back to the pool.
                    drop(Object::take(client));
                }
            });
        }
    }
}

async fn within<T>(
    patience: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let silence = || Error::DatabaseAway(format!("no answer in {} s", patience.as_secs()));
    tokio::time::timeout(patience, work).await.map_err(|_| silence())?
}

async fn rows(client: &Object, query: &Query) -> Result<Vec<Row>, Error> {
    execute(client, &client.prepare_cached(&numbered(&query.sql)).await?, query).await
}

/// Runs a query on a connection that keeps no statements.
pub(crate) async fn once(client: &Client, query: &Query) -> Result<Vec<Row>, Error> {
    execute(client, &client.prepare(&numbered(&query.sql)).await?, query).await
}

async fn execute(
    client: &Client,
    statement: &tokio_postgres::Statement,
    query: &Query,
) -> Result<Vec<Row>, Error> {
    let parameters: Vec<_> =
        query.parameters.iter().zip(statement.params()).map(parameter).collect();
    let rows = client.query(statement, &parameters).await?;
    rows.iter()
        .map(|row| {
            Ok(Row((0..row.len())
                .map(|index| cell(row, index))
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()))
        })
        .collect()
}

fn parameter<'a>((cell, expected): (&'a Cell, &Type)) -> &'a (dyn ToSql + Sync) {
    match cell {
        Cell::Integer(number) => number,
        Cell::Text(text) => text,
        Cell::Null if *expected == Type::INT8 => &None::<i64>,
        Cell::Null => &None::<&str>,
    }
}

fn cell(row: &tokio_postgres::Row, index: usize) -> Result<Cell, tokio_postgres::Error> {
    Ok(match *row.columns()[index].type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map_or(Cell::Null, Cell::Integer),
        _ => row.try_get::<_, Option<String>>(index)?.map_or(Cell::Null, Cell::Text),
    })
}

/// Turns each `?` into `$1`, `$2` and so on.
fn numbered(sql: &str) -> String {
    let mut pieces = sql.split('?');
    let mut numbered = pieces.next().unwrap_or_default().to_owned();
    for (index, piece) in pieces.enumerate() {
        let _ = write!(numbered, "${}{piece}", index + 1);
    }
    numbered
}

fn with_cause(error: &tokio_postgres::Error) -> String {
    let cause = std::error::Error::source(error);
    cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

impl From<tokio_postgres::Error> for Error {
    /// The codes: <https://www.postgresql.org/docs/current/errcodes-appendix.html>
    fn from(error: tokio_postgres::Error) -> Self {
        const PASSING: [&str; 7] = ["08", "25006", "25P03", "40", "53", "57", "58"];
        let is_cut_off = error.is_closed()
            || std::error::Error::source(&error)
                .is_some_and(<dyn std::error::Error>::is::<io::Error>);
        match error.code().map(SqlState::code) {
            Some("53100") => io::Error::new(io::ErrorKind::StorageFull, with_cause(&error)).into(),
            Some(code) if PASSING.iter().any(|class| code.starts_with(class)) => {
                Self::DatabaseAway(with_cause(&error))
            }
            None if is_cut_off => Self::DatabaseAway(with_cause(&error)),
            _ => Self::Database(with_cause(&error)),
        }
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            other => Self::DatabaseAway(other.to_string()),
        }
    }
}
