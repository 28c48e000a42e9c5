//! `claude-lock.json`: which object on which server each file became.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Kind;
use crate::failure::Failure;
use crate::git::Pin;
use crate::{folders, save};

pub(super) const NAME: &str = "claude-lock.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lock {
    /// None for one that is kept only in memory.
    #[serde(skip)]
    path: Option<PathBuf>,
    /// The folder that keys start from.
    #[serde(skip)]
    root: PathBuf,
    version: u32,
    origin: Origin,
    pub resources: BTreeMap<String, Entry>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Origin {
    base_url: String,
    organization_id: String,
    workspace_id: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub kind: Kind,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subpath: Option<String>,
    /// What another tool wrote. It is kept until the entry changes.
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl Entry {
    pub(super) fn route(&self) -> String {
        format!("{}/{}", self.kind.route(), self.id)
    }
}

pub(super) fn is_url(key: &str) -> bool {
    key.starts_with("https://") || key.starts_with("http://")
}

impl Lock {
    pub(crate) fn in_memory() -> Result<Self, Failure> {
        Ok(Self { root: std::env::current_dir()?, ..Self::default() })
    }

    /// The one named, or the nearest up to the repository's root, or a new one in this folder.
    pub(crate) fn open(named: Option<&Path>) -> Result<Self, Failure> {
        let here = std::env::current_dir()?;
        let nearest = folders::nearest(NAME)?;
        let path = named
            .map(|path| path_clean::clean(here.join(path)))
            .or(nearest)
            .unwrap_or_else(|| here.join(NAME));
        let lock = save::read_json(&path)?.unwrap_or(Self { version: VERSION, ..Self::default() });
        let lock = lock.checked().map_err(|failure| failure.about(path.display()))?;
        Ok(Self { root: path.parent().unwrap_or(&here).to_owned(), path: Some(path), ..lock })
    }

    fn checked(self) -> Result<Self, Failure> {
        // An identifier becomes part of a URL.
        let is_plain = |entry: &Entry| {
            !entry.id.is_empty()
                && entry.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if self.version != VERSION {
            Err(Failure::input(format_args!(
                "its version is {}, and this Bottega reads {VERSION}",
                self.version
            )))
        } else if let Some((key, _)) = self.resources.iter().find(|(_, entry)| !is_plain(entry)) {
            Err(Failure::input(format_args!("the id of {key} is not an identifier")))
        } else {
            Ok(self)
        }
    }

    /// Ties the lock to a server, unless what it records is in another workspace.
    pub(crate) fn bind(
        &mut self,
        base_url: String,
        [organization_id, workspace_id]: [String; 2],
    ) -> Result<(), Failure> {
        let differs = |recorded: &str, found: &str| !recorded.is_empty() && recorded != found;
        let Origin { base_url: was_at, organization_id: organization, workspace_id: workspace } =
            &self.origin;
        if !self.resources.is_empty()
            && (differs(organization, &organization_id) || differs(workspace, &workspace_id))
        {
            let message = format!(
                "{NAME} belongs to workspace {workspace} at {was_at}, and this key to \
                 {workspace_id} at {base_url}"
            );
            return Err(Failure::input(message).hint(
                "use that workspace's key, or keep this one's objects in another --lock-file",
            ));
        }
        self.origin = Origin { base_url, organization_id, workspace_id };
        Ok(())
    }

    pub(super) fn key_of(&self, path: &Path) -> String {
        save::portable_path(path, &self.root)
    }

    /// The path of a key that is still on disk.
    pub(crate) fn path_of(&self, key: &str) -> Option<PathBuf> {
        Some(self.root.join(key)).filter(|path| !is_url(key) && path.exists())
    }

    pub(super) fn pin(&self, url: &str) -> Option<Pin> {
        let entry = self.resources.get(url)?;
        Some(Pin {
            revision: entry.revision.clone()?,
            subpath: entry.subpath.clone().unwrap_or_default(),
        })
    }

    pub(super) fn save(&self) -> Result<(), Failure> {
        self.path.as_ref().map_or(Ok(()), |path| save::json(path, self))
    }
}
