//! Installing skills for agents on this machine.
//!
//! A command fetches `Offer`s from a `source`, and has the `Installer` decide what each means for
//! the folders and for the `lock` file. Nothing is touched until the whole `transaction` is staged.

mod agents;
mod diff;
mod fingerprint;
mod installer;
mod lock;
mod source;
mod transaction;
mod web;

pub(crate) use agents::Agent;
pub(crate) use installer::{Edits, Installer};
pub(crate) use lock::{Catalog, Entry};
pub(crate) use source::{Fetcher, Offer, Source, Wanted};
