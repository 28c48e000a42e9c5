//! Clients for Anthropic-style and OpenAI-style model services.

mod anthropic;
mod client;
mod error;
mod openai;
mod request;
mod response;
mod routing;

pub use client::{Api, DEFAULT_SILENCE, Listener, Model, Service};
pub use error::ModelError;
pub use request::Request;
pub use response::{Accumulator, Response, Usage, block_events};
pub use routing::{DefaultService, Models, OnDemand, Route};

/// A fresh identifier in the look of Anthropic's, for a service that gave none.
pub fn random_id(prefix: &str) -> String {
    use rand::distr::{Alphanumeric, SampleString};
    format!("{prefix}_01{}", Alphanumeric.sample_string(&mut rand::rng(), 22))
}
