//! What an operator decides.

use std::sync::Arc;

use bottega_agent::model::Models;
use bottega_agent::turn::TurnLimits;
use bottega_agent::{Machine, Secret};
use bottega_skill::Bundle;
use bottega_store::{Location, Store};
use serde::Deserialize;

use crate::{GitHosts, Network};

pub struct Config {
    pub location: Location,
    pub machine: Arc<Machine>,
    pub models: Models,
    pub limits: Limits,
    pub retention: Retention,
    /// The model that reviews each skill after the rules have scanned it.
    pub review_model: Option<String>,
    pub network: Network,
    pub git_hosts: GitHosts,
    /// Encrypts stored tokens. Without one, the data folder gets its own.
    pub secret_key: Option<Secret>,
    /// The read-only skills that every workspace has.
    pub built_in: Vec<Bundle>,
}

/// The `[limits]` table of `bottega.toml`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Model requests in one turn of `bottega run` or of a session.
    pub turn_steps: u32,
    /// Tokens in one turn, not counting those read from the provider's cache.
    pub turn_tokens: u64,
    /// The size at which a session's conversation is compacted, if the model has not refused it
    /// yet.
    pub context_tokens: u64,
    /// What a catalog of skills may cost. Without it, one that was attached or mounted has no
    /// bound.
    pub catalog_characters: Option<usize>,
    /// Model requests in one Messages request, after which it stops with `pause_turn`.
    pub message_steps: u32,
    /// How long after its creation a container can be reused.
    pub container_seconds: u64,
    /// How long an unused sandbox keeps its processes. Its files stay.
    pub idle_seconds: u64,
    /// The bytes of all files and skills.
    pub storage_bytes: u64,
    /// The turns that one node runs at once, and the unused sandboxes of sessions that it keeps.
    pub turns: usize,
    /// The turns that may wait for those, before more are refused.
    pub queued_turns: usize,
    /// How long a Messages request waits in that line.
    pub queue_seconds: u64,
    /// How long a node that is told to stop lets the steps and requests under way go on.
    pub drain_seconds: u64,
    /// How long a model service may send nothing.
    pub model_silence_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            turn_steps: 200,
            turn_tokens: 5_000_000,
            context_tokens: 160_000,
            catalog_characters: None,
            message_steps: 10,
            container_seconds: 30 * 24 * 3600,
            idle_seconds: 300,
            storage_bytes: Store::DEFAULT_QUOTA,
            turns: 1024,
            queued_turns: 1024,
            queue_seconds: 30,
            drain_seconds: 25,
            model_silence_seconds: bottega_agent::model::DEFAULT_SILENCE.as_secs(),
        }
    }
}

impl Limits {
    /// The budget of a catalog that nobody chose skill by skill.
    pub fn discovered_catalog(&self) -> usize {
        self.catalog_characters.unwrap_or(bottega_skill::catalog::DEFAULT_BUDGET)
    }

    pub fn turn(&self) -> TurnLimits {
        TurnLimits { steps: self.turn_steps.max(1), tokens: self.turn_tokens.max(1) }
    }
}

/// The `[retention]` table of `bottega.toml`. Without a lifetime, a thing stays until it is
/// deleted.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// From a file's creation.
    pub file_seconds: Option<u64>,
    /// From a session's last event.
    pub session_seconds: Option<u64>,
    pub audit_seconds: Option<u64>,
}
