//! Tests of the crate's public API.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a panic in a helper is how a test fails")]

mod catalog;
mod corpus;
mod discovery;
mod folders;
mod limits;
mod manifests;
mod properties;
mod support;
mod uploads;
mod zips;
