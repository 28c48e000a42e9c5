//! PostgreSQL, over a pool of connections.

use std::fmt::Write;
use std::time::Duration;

use deadpool_postgres::{Manager, Object, PoolError, Runtime};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::query::{Cell, Query, Row};
use crate::Error;

pub(crate) struct Pool(deadpool_postgres::Pool);

impl Pool {
    pub(super) fn open(url: &str) -> Result<Self, Error> {
        let (tls, _) = MakeRustlsConnect::with_native_certs()
            .map_err(|_| Error::Database("the system has no root certificates".into()))?;
        let patience = Some(Duration::from_secs(10));
        let pool = deadpool_postgres::Pool::builder(Manager::new(url.parse()?, tls))
            .max_size(16)
            .runtime(Runtime::Tokio1)
            .create_timeout(patience)
            .wait_timeout(patience)
            .build();
        pool.map(Self).map_err(|error| Error::Database(error.to_string()))
    }

    pub(super) async fn read(&self, query: &Query) -> Result<Vec<Row>, Error> {
        rows(&self.0.get().await?, query).await
    }

    pub(super) async fn begin(&self) -> Result<Transaction, Error> {
        let transaction = Transaction(Some(self.0.get().await?));
        transaction.run_script("BEGIN").await?;
        Ok(transaction)
    }
}

/// Holds its connection until it has committed or been dropped.
pub(crate) struct Transaction(Option<Object>);

impl Transaction {
    pub(super) async fn rows(&self, query: &Query) -> Result<Vec<Row>, Error> {
        rows(self.client(), query).await
    }

    pub(super) async fn run_script(&self, script: &str) -> Result<(), Error> {
        Ok(self.client().batch_execute(script).await?)
    }

    pub(super) async fn commit(mut self) -> Result<(), Error> {
        self.run_script("COMMIT").await?;
        self.0 = None;
        Ok(())
    }

    fn client(&self) -> &Object {
        self.0.as_ref().unwrap_or_else(|| unreachable!("committing consumes the transaction"))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let (Some(client), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                if client.batch_execute("ROLLBACK").await.is_err() {
                    // Its state is unknown, so it must not go back to the pool.
                    drop(Object::take(client));
                }
            });
        }
    }
}

async fn rows(client: &Object, query: &Query) -> Result<Vec<Row>, Error> {
    let statement = client.prepare_cached(&numbered(&query.sql)).await?;
    let parameters: Vec<_> =
        query.parameters.iter().zip(statement.params()).map(parameter).collect();
    let rows = client.query(&statement, &parameters).await?;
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

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = std::error::Error::source(&error);
        Self::Database(cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            other => Self::Database(other.to_string()),
        }
    }
}
