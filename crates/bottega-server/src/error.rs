use std::io;
use std::path::PathBuf;

use bottega_agent::model::ModelError;
use bottega_store::Outage;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    /// A documented feature of the hosted API.
    #[error("Bottega does not support {0}; see docs/compatibility.md")]
    Unsupported(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("this key may make {limit} requests a minute")]
    RateLimited { limit: u64, wait: std::time::Duration },
    #[error("{0}; try again")]
    Overloaded(&'static str),
    #[error("{0}")]
    NotReady(&'static str),
    #[error("another server is using {}; stop it, or choose another --data-dir", .0.display())]
    DataInUse(PathBuf),
    #[error(transparent)]
    Skill(#[from] bottega_skill::Error),
    #[error(transparent)]
    Store(#[from] bottega_store::Error),
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Sending the request again would run its commands again.
    #[error("{0} (tools had already run)")]
    AfterTools(Box<Error>),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn outage(&self) -> Option<Outage> {
        match self {
            Self::Store(error) => error.outage(),
            Self::Io(error) => Outage::behind(error),
            Self::Skill(error) => Outage::behind(error),
            _ => None,
        }
    }
}

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(message.into()))
}

pub(crate) fn unsupported<T>(feature: impl Into<String>) -> Result<T, Error> {
    Err(Error::Unsupported(feature.into()))
}

pub(crate) fn conflict<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(bottega_store::Error::Conflict(message.into()).into())
}

/// Reads JSON that the server itself stored.
pub(crate) fn stored<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json)
        .map_err(|error| bottega_store::Error::Damaged(error.to_string()).into())
}

/// Reads the part of a request called `name`. A fault is reported with its whole path.
pub(crate) fn parse<T: DeserializeOwned>(name: &str, value: &Value) -> Result<T, Error> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = format!("{name}.{}", error.path()).replace(".[", "[");
        match path.trim_matches('.') {
            "" => Error::Invalid(error.inner().to_string()),
            path => Error::Invalid(format!("{path}: {}", error.inner())),
        }
    })
}
