//! Skills, environments and agents declared in files, as Anthropic's `ant apply` reads them.
//!
//! The `loader` reads files and all that they refer to. A `plan` sets those beside the `lock` file
//! and the server, and `execute` carries it out.

mod diff;
mod document;
mod execute;
mod hash;
mod loader;
mod lock;
mod plan;
mod skill;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use execute::execute;
pub(crate) use loader::Loader;
pub(crate) use lock::{Entry, Lock};
pub(crate) use plan::{Action, Change, Leave, plan};

use crate::git::Pin;

/// In the order in which they are made: each may refer to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Skill,
    Environment,
    Agent,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Environment => "environment",
            Self::Agent => "agent",
        }
    }

    fn route(self) -> String {
        format!("/v1/{}s", self.name())
    }

    /// The version in a response, for the kinds that have versions.
    fn version_of(self, remote: &Value) -> Option<String> {
        match self {
            Self::Skill => remote["latest_version_id"].as_str().map(str::to_owned),
            Self::Agent => remote["version"].as_u64().map(|version| version.to_string()),
            Self::Environment => None,
        }
    }

    /// How an agent refers to one. Without a version it means the latest.
    fn reference(self, id: &str, version: Option<&str>) -> Value {
        let mut reference = if self == Self::Skill {
            json!({"type": "custom", "skill_id": id})
        } else {
            json!({"type": "agent", "id": id})
        };
        if let Some(version) = version {
            reference["version"] = version
                .parse::<u64>()
                .ok()
                .filter(|_| self == Self::Agent)
                .map_or(version.into(), Value::from);
        }
        reference
    }
}

/// One thing that files declare.
pub(crate) struct Declaration {
    /// Its path from the lock file's folder, or its URL.
    pub key: String,
    pub kind: Kind,
    /// The request that creates it, with null in the place of each link.
    body: Value,
    links: Vec<Link>,
    pub skill: Option<skill::Upload>,
    pin: Option<Pin>,
}

/// A reference to another declaration, whose identifier may not exist yet.
struct Link {
    /// A JSON pointer into the body.
    place: String,
    key: String,
    kind: Kind,
    is_pinned: bool,
}

impl Declaration {
    /// The request, with each link filled in from `known`. The flag tells whether all were known.
    fn request<'a>(
        &self,
        known: impl Fn(&str) -> Option<(&'a str, Option<&'a str>)>,
    ) -> (Value, bool) {
        let (mut body, mut is_whole) = (self.body.clone(), true);
        for link in &self.links {
            let target =
                known(&link.key).filter(|(_, version)| version.is_some() || !link.is_pinned);
            is_whole &= target.is_some();
            if let Some(slot) = body.pointer_mut(&link.place) {
                *slot = match target {
                    Some((id, version)) if link.is_pinned => link.kind.reference(id, version),
                    Some((id, _)) => {
                        link.kind.reference(id, (link.kind == Kind::Skill).then_some("latest"))
                    }
                    None => link.key.as_str().into(),
                };
            }
        }
        (body, is_whole)
    }

    fn hash(&self, request: &Value) -> String {
        self.skill.as_ref().map_or_else(|| hash::of_json(request), hash::of_skill)
    }
}
