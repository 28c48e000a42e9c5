//! Translation to and from chat completions.

mod reply;
mod request;

pub(super) use reply::Translator;
pub(super) use request::body;
