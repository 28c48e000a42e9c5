use crate::Role;

/// The first seven are the caller's to mend, and their text is meant for the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{kind} `{id}` was not found")]
    NotFound { kind: &'static str, id: String },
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
        "the storage quota of {0} bytes is used up; delete files or skills, or raise `limits.storage_bytes`"
    )]
    QuotaExceeded(u64),
    #[error(
        "the data was written by a later Bottega (schema {found}; this one knows {known}); upgrade to open it"
    )]
    LaterSchema { found: i64, known: i64 },
    #[error("the stored data is damaged: {0}")]
    Damaged(String),
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the blob store failed: {0}")]
    Blob(#[from] object_store::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn not_found(kind: &'static str, id: &str) -> Self {
        Self::NotFound { kind, id: id.to_owned() }
    }
}
