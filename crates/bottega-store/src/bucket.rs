//! Keeping blobs in an S3 bucket, and seeing that it is this database's.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};

use crate::database::{Row, Source, query};
use crate::{Error, Store, new_id};

const MARK: &str = "bottega-database";

/// Where blobs go, if not into the data folder.
#[derive(Clone)]
pub struct Bucket {
    /// `s3://BUCKET`, and perhaps a prefix.
    pub url: String,
    /// The `AWS_` variables that give the endpoint and the credentials.
    pub variables: Vec<(String, String)>,
}

impl Bucket {
    pub(crate) fn open(&self) -> Result<Arc<dyn ObjectStore>, Error> {
        let path = self.url.strip_prefix("s3://").unwrap_or_default();
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        if name.is_empty() || path.contains(['@', '?']) {
            return Err(Error::Invalid(
                "BOTTEGA_BLOB_URL must be s3://BUCKET or s3://BUCKET/PREFIX; the endpoint and the \
                 credentials go in AWS_ variables"
                    .into(),
            ));
        }
        let client = AmazonS3ConfigKey::Client;
        // By default a request is retried for minutes, and cut off after 30 seconds however large.
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(5),
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::new()
            .with_client_options(object_store::ClientOptions::new().with_timeout_disabled())
            .with_config(client(ClientConfigKey::ReadTimeout), "20s")
            .with_retry(retry);
        for (variable, value) in &self.variables {
            if let Ok(key) = variable.to_ascii_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
            if variable.starts_with("AWS_ENDPOINT") && value.starts_with("http://") {
                builder = builder.with_allow_http(true);
            }
        }
        Ok(Arc::new(PrefixStore::new(builder.with_bucket_name(name).build()?, prefix)))
    }
}

impl Store {
    /// Refuses a blob store that is not the database's. Blobs would seem lost, and the sweep would
    /// delete those of the database that it does belong to.
    pub(crate) async fn match_blobs(&self) -> Result<(), Error> {
        const MARKS: &str = "SELECT id FROM bucket_marks";
        let is_used = self.database.exists(query!("SELECT id FROM blobs LIMIT 1")).await?;
        let mut own = self.database.optional(query!(MARKS), Row::take::<String>).await?;
        let refuse = |message: &str| Err(Error::Invalid(message.into()));
        if !self.has_bucket() {
            return match own {
                Some(_) => {
                    refuse("this database keeps its files in a bucket; set BOTTEGA_BLOB_URL")
                }
                None => Ok(()),
            };
        }
        let (objects, path) = (&self.blobs.objects, MARK.into());
        let found = match objects.get(&path).await {
            Err(object_store::Error::NotFound { .. }) => None,
            mark => Some(mark?.bytes().await?),
        };
        if !is_used {
            // Nodes that start together agree on one mark here, before any of them writes it.
            let transaction = self.database.begin().await?;
            transaction.exclude_others().await?;
            own = transaction.optional(query!(MARKS), Row::take).await?;
            if own.is_none() && found.is_none() {
                let insert = "INSERT INTO bucket_marks (id) VALUES (?)";
                transaction.run(query!(insert, &*own.insert(new_id("mark")))).await?;
            }
            transaction.commit().await?;
        }
        match (own, found) {
            (Some(own), Some(found)) if own == found => Ok(()),
            (_, Some(_)) => refuse(
                "BOTTEGA_BLOB_URL holds the files of another database; choose another bucket or prefix",
            ),
            (Some(own), None) if !is_used => Ok(objects.put(&path, own.into()).await.map(drop)?),
            (Some(_), None) => refuse("this database's files are not at BOTTEGA_BLOB_URL"),
            (None, None) => refuse(
                "this database keeps its files in a data folder; to move them to a bucket, restore a \
                 backup into a new database",
            ),
        }
    }

    /// Whether the blobs are where other nodes can read them.
    pub fn has_bucket(&self) -> bool {
        self.blobs.folder.is_none()
    }

    /// Fails unless the blob store answers.
    pub async fn blob_probe(&self) -> Result<(), Error> {
        if self.has_bucket() {
            self.blobs.objects.head(&MARK.into()).await?;
        }
        Ok(())
    }
}
