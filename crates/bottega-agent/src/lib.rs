//! Model clients, the tools that work in a sandbox, and the one agent loop.
//!
//! A *step* is one model request and the tool calls that it asks for. A *turn* is the steps from a
//! user's message until the model stops, a limit is met, or a call has to wait for someone else.
//! Requests, content blocks and stream events are JSON in Anthropic's shapes throughout, so that
//! whatever this crate does not interpret reaches the model, and comes back, unchanged.

pub mod conversation;
pub mod http;
mod machine;
pub mod model;
mod paths;
pub mod prompt;
mod review;
mod secret;
mod skill_cache;
mod text;
pub mod tools;
pub mod turn;
mod watch;

pub use machine::{DOCUMENT_TOOL, Machine, Workbench};
pub use paths::resolve_path;
pub use review::review;
pub use secret::Secret;
pub use skill_cache::{MountedSkill, SkillCache, SkillFolder};
pub use text::{decode_text, shorten};
pub use watch::{Touch, Watch};
