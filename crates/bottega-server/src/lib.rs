//! Bottega's services, and the HTTP API over them.
//!
//! Handlers in `api` parse and encode. Everything else is a service that knows nothing of HTTP, and
//! only the store queries the database.

mod agents;
mod api;
mod capacity;
mod catalog;
mod cluster;
mod config;
mod containers;
mod environments;
mod error;
mod fields;
mod files;
mod gate;
mod home;
mod housekeeping;
pub mod mcp;
mod messages;
mod metrics;
mod network;
mod rate_limits;
mod repositories;
mod secrets;
mod server;
mod sessions;
mod skills;
mod tasks;

pub use api::show_activity;
pub use config::{Config, Limits, Retention};
pub use error::Error;
pub use files::free_name;
pub use home::{checkpoint_homes, copy_homes, lock_homes, unpack_checkpoints};
pub use network::Network;
pub use repositories::GitHosts;
pub use server::{Server, lock_data_folder};
