//! Keeping blobs in an S3 bucket.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};

use crate::Error;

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
