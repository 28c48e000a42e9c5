use std::io;

use crate::Role;

/// Those down to `QuotaExceeded` are the caller's to mend, and their text is for the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{kind} `{id}` was not found")]
    NotFound { kind: &'static str, id: String },
    #[error("it was deleted while this request was being answered")]
    DeletedMeanwhile,
    #[error("file `{0}` has expired")]
    FileExpired(String),
    #[error("file `{0}` was uploaded, and only files that a tool made can be downloaded")]
    FileNotDownloadable(String),
    #[error("this needs the {needed} role, and the key has the {held} role")]
    Forbidden { needed: Role, held: Role },
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Conflict(String),
    #[error(
        "the storage quota of {0} bytes is used up; delete files or skills, or raise \
         `limits.storage_bytes`"
    )]
    QuotaExceeded(u64),
    #[error(
        "the data was written by a later Bottega (schema {found}; this one knows {known}); \
         upgrade to open it"
    )]
    LaterSchema { found: i64, known: i64 },
    #[error("the stored data is damaged: {0}")]
    Damaged(String),
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the database cannot be used for now: {0}")]
    DatabaseAway(String),
    #[error("this node's lease has ended")]
    LeaseLost,
    #[error("the blob store failed: {0}")]
    Blob(#[from] object_store::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub fn not_found(kind: &'static str, id: &str) -> Self {
        Self::NotFound { kind, id: id.to_owned() }
    }

    pub fn outage(&self) -> Option<Outage> {
        match self {
            Self::DatabaseAway(_) | Self::LeaseLost => Some(Outage::Database),
            Self::Blob(error) => Outage::behind(error),
            Self::Io(error) => Outage::behind(error),
            _ => None,
        }
    }
}

/// A failure that passes without a restart. Its text gives away nothing of the set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Outage {
    #[error("the server cannot use its database just now")]
    Database,
    #[error("the server cannot use its blob store just now")]
    BlobStore,
    #[error("the server's disk is full")]
    Disk,
}

impl Outage {
    /// The one that is among the causes of `error`, if any is.
    pub fn behind(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        let deeper = match error.downcast_ref::<io::Error>() {
            Some(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
                ) =>
            {
                return Some(Self::Disk);
            }
            // Its own `source` skips the error that it wraps.
            Some(error) => error.get_ref().and_then(|inner| Self::behind(inner)),
            None => error.source().and_then(Self::behind),
        };
        let is_blob_store = error
            .downcast_ref::<object_store::Error>()
            .is_some_and(|error| !matches!(error, object_store::Error::NotFound { .. }));
        deeper.or(is_blob_store.then_some(Self::BlobStore))
    }
}
