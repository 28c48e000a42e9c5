//! `bottega.lock`

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bottega_skill::{Digest, is_plain_name};
use serde::{Deserialize, Serialize};

use super::{Agent, Source};
use crate::failure::Failure;
use crate::save;

pub(super) const NAME: &str = "bottega.lock";
const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    version: u32,
    /// By the name of the folder that each is installed in.
    pub skills: BTreeMap<String, Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<Catalog>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub source: Source,
    /// Where it is within the source: a folder, or a skill's identifier.
    pub path: String,
    /// A commit, or a version's identifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    pub digest: Digest,
    /// A hash that leaves out modes and line ends, by which an installed copy is known as unedited.
    pub fingerprint: String,
    pub agents: BTreeSet<Agent>,
}

/// A source whose every skill is installed, now and as it changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalog {
    pub source: Source,
    pub agents: BTreeSet<Agent>,
    /// The skills that the user has removed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub except: BTreeSet<String>,
}

impl Lock {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let lock = save::read_json(path)?.unwrap_or(Self {
            version: VERSION,
            skills: BTreeMap::new(),
            follows: Vec::new(),
        });
        // A name becomes a path, and a lock file comes with a repository that anyone may have
        // written.
        if lock.version != VERSION {
            Err(Failure::at(
                path,
                format_args!("its version is {}, and this Bottega reads {VERSION}", lock.version),
            ))
        } else if let Some(name) = lock.skills.keys().find(|name| !is_plain_name(name)) {
            Err(Failure::at(path, format_args!("`{name}` is not a skill's name")))
        } else {
            Ok(lock)
        }
    }
}
