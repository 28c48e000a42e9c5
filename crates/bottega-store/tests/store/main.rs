//! Each test runs on SQLite with files, and on a real PostgreSQL with a real S3 server.

#![expect(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

mod catalog;
mod console;
mod nodes;
mod postgres;
mod registry;
mod s3;
mod sessions;
mod support;

/// Makes two tests of each `async fn(Fixture)`.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        $(mod $test {
            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test(crate::support::Fixture::new(None).await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn postgres() {
                let url = crate::postgres::new_database().await;
                super::$test(crate::support::Fixture::new(Some(url)).await).await;
            }
        })*
    };
}
use on_both_databases;
