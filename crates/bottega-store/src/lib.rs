//! The database, its migrations and the blob store.
//!
//! Every call on a workspace's objects takes an [`Actor`] and checks its rights. Another
//! workspace's object is "not found". A change and its audit row are one transaction, and a blob is
//! on disk before the row that names it.

mod activities;
mod actor;
mod agents;
mod backup;
mod blobs;
mod bucket;
mod built_in;
mod catalog;
mod checkpoints;
mod console;
mod containers;
mod database;
mod environments;
mod error;
mod files;
mod filter;
mod ids;
mod keys;
mod link;
mod migrations;
mod nodes;
mod page;
mod pairing;
mod retention;
mod scans;
mod scopes;
mod session_events;
mod session_lock;
mod sessions;
mod skill_sets;
mod skill_versions;
mod skills;
mod sweep;
mod time;
mod usage;
mod users;
mod workspaces;

use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

pub use activities::{Activity, ActivityFilter};
pub use actor::{Actor, Origin, Role};
pub use agents::Agent;
pub use blobs::{BlobId, BlobWriter, ByteStream, StagedBlob};
pub use bucket::Bucket;
pub use catalog::{CatalogEntry, CatalogUpdate, Generations};
pub use containers::{Container, ContainerContents};
pub use environments::Environment;
pub use error::{Error, Outage};
pub use files::{File, FileFilter, NewFile};
pub use filter::{Filter, Period};
pub use ids::new_id;
pub use keys::{ApiKey, Bearer, KeyTerms, Purpose, generate_key};
pub use link::{Inbox, Link};
pub use nodes::Node;
pub use page::{Cursor, Listed, Order, Page};
pub use scans::{Ruling, Scan};
pub use scopes::Scope;
pub use session_events::{Audience, Event, EventFilter, News};
pub use session_lock::{Holder, SessionLock};
pub use sessions::{NewSession, Session, SessionChange, SessionFilter};
pub use skill_versions::{Admitted, SkillVersion, VersionChoice};
pub use skills::{Rules, Skill, SkillSource};
pub use time::Time;
pub use usage::{SkillUse, Usage, Use};
pub use users::User;
pub use workspaces::Workspace;

use blobs::Blobs;
use database::Database;

/// Where a store keeps its data.
#[derive(Clone)]
pub struct Location {
    /// Holds the database and the blobs, unless they are elsewhere.
    pub folder: PathBuf,
    /// `postgres://…`
    pub database_url: Option<String>,
    pub bucket: Option<Bucket>,
}

impl Location {
    /// Everything in one folder.
    pub fn embedded(folder: PathBuf) -> Self {
        Self { folder, database_url: None, bucket: None }
    }
}

pub struct Store {
    database: Database,
    blobs: Blobs,
    quota: u64,
}

impl Store {
    /// The bytes of files and skills that an organization may hold, unless told otherwise.
    pub const DEFAULT_QUOTA: u64 = 1_000_000_000_000;

    /// Opens the store, creating it or bringing its schema up to date as needed.
    pub async fn open(location: &Location) -> Result<Self, Error> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&location.folder)?;
        let database = match &location.database_url {
            Some(url) => Database::postgres(url)?,
            None => Database::sqlite(&location.folder.join("bottega.db"))?,
        };
        migrations::apply(&database).await?;
        let blobs = match &location.bucket {
            Some(bucket) => Blobs { objects: bucket.open()?, folder: None },
            None => Blobs::local(location.folder.join("blobs"))?,
        };
        let store = Self { database, blobs, quota: Self::DEFAULT_QUOTA };
        store.pair_with_blobs().await?;
        store.workspace_create_default().await?;
        Ok(store)
    }

    pub fn with_quota(self, quota: u64) -> Self {
        Self { quota, ..self }
    }
}
