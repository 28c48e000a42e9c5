//! The database, its migrations and the blob store.
//!
//! Every call on a workspace's objects takes an [`Actor`] and checks its rights. Another workspace's
//! object is "not found". A change and its audit row are one transaction, and a blob is on disk
//! before the row that names it.

mod activities;
mod actor;
mod agents;
mod backup;
mod blobs;
mod built_in;
mod catalog;
mod console;
mod containers;
mod database;
mod environments;
mod error;
mod files;
mod filter;
mod ids;
mod keys;
mod migrations;
mod page;
mod retention;
mod scans;
mod session_events;
mod sessions;
mod skill_sets;
mod skill_versions;
mod skills;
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
pub use catalog::{CatalogEntry, Generations, Scope};
pub use containers::{Container, ContainerContents};
pub use environments::Environment;
pub use error::Error;
pub use files::{File, FileFilter, NewFile};
pub use filter::{Filter, Period};
pub use ids::new_id;
pub use keys::{ApiKey, Bearer, KeyTerms, Purpose, generate_key};
pub use page::{Cursor, Listed, Order, Page};
pub use scans::{Ruling, Scan};
pub use session_events::{Audience, Event, EventFilter};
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
    /// Holds the blobs, and the database unless there is a URL for one.
    pub folder: PathBuf,
    /// `postgres://…`
    pub database_url: Option<String>,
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
        let store = Self {
            database,
            blobs: Blobs::local(location.folder.join("blobs"))?,
            quota: Self::DEFAULT_QUOTA,
        };
        store.workspace_create_default().await?;
        Ok(store)
    }

    pub fn with_quota(self, quota: u64) -> Self {
        Self { quota, ..self }
    }
}
