//! `claude-lock.json`: which object on which server each file became.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Kind;
use crate::failure::Failure;
use crate::git::Pin;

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
        let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let nearest = here
            .ancestors()
            .take(depth + 1)
            .map(|folder| folder.join(NAME))
            .find(|path| path.exists());
        let path = named
            .map(|path| path_clean::clean(here.join(path)))
            .or(nearest)
            .unwrap_or_else(|| here.join(NAME));
        let lock = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Self { version: VERSION, ..Self::default() })
            }
            bytes => bytes.map_err(Failure::input).and_then(|bytes| Self::parse(&bytes)),
        };
        let lock = lock.map_err(|failure| failure.about(path.display()))?;
        Ok(Self { root: path.parent().unwrap_or(&here).to_owned(), path: Some(path), ..lock })
    }

    fn parse(bytes: &[u8]) -> Result<Self, Failure> {
        let text =
            bottega_agent::decode_text(bytes).ok_or(Failure::input("this is not UTF-8 text"))?;
        let lock: Self = serde_json::from_str(&text).map_err(Failure::input)?;
        // An identifier becomes part of a URL.
        let is_plain = |entry: &Entry| {
            !entry.id.is_empty()
                && entry.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if lock.version != VERSION {
            Err(Failure::input(format_args!(
                "its version is {}, and this Bottega reads {VERSION}",
                lock.version
            )))
        } else if let Some((key, _)) = lock.resources.iter().find(|(_, entry)| !is_plain(entry)) {
            Err(Failure::input(format_args!("the id of {key} is not an identifier")))
        } else {
            Ok(lock)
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
                "{NAME} belongs to workspace {workspace} at {was_at}, and this key to {workspace_id} at {base_url}"
            );
            return Err(Failure::input(message).hint(
                "use that workspace's key, or keep this one's objects in another --lock-file",
            ));
        }
        self.origin = Origin { base_url, organization_id, workspace_id };
        Ok(())
    }

    pub(super) fn key_of(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.root).unwrap_or_else(|| path.to_owned());
        format!("{}{}", if relative.starts_with("..") { "" } else { "./" }, relative.display())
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
        let Some(path) = &self.path else { return Ok(()) };
        let write = || {
            let mut file = tempfile::Builder::new()
                .permissions(std::fs::Permissions::from_mode(0o666))
                .tempfile_in(&self.root)?;
            file.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
            Ok(file.persist(path).map(drop)?)
        };
        write().map_err(|error: std::io::Error| Failure::at(path, error))
    }
}
