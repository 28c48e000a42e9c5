//! Bottega's services, and the HTTP API over them.
//!
//! Handlers in `api` parse and encode. Everything else is a service that knows nothing of HTTP, and
//! only the store queries the database.

mod api;
mod config;
mod containers;
mod error;
mod files;
mod messages;
mod server;
mod skills;

pub use config::{Config, Limits};
pub use error::Error;
pub use files::free_name;
pub use server::Server;
