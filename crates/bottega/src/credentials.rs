//! The generated key of each local server, saved so that this user's commands can reach it.
//!
//! They are kept with the user's settings, so that a copy of a data folder holds no key.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::folders;

#[derive(Serialize, Deserialize)]
pub(crate) struct Credentials {
    /// Where the server last listened. The key is sent nowhere else.
    pub url: String,
    pub key: String,
}

impl Credentials {
    pub(crate) fn of(organization_id: &str) -> Result<Option<Self>, Failure> {
        Ok(Self::read(&path(organization_id)?))
    }

    /// Those of every server of this user's, the last one started first.
    pub(crate) fn all() -> Result<Vec<Self>, Failure> {
        let mut files: Vec<_> = fs::read_dir(folder()?).into_iter().flatten().flatten().collect();
        files.sort_by_cached_key(|file| {
            std::cmp::Reverse(file.metadata().and_then(|file| file.modified()).ok())
        });
        Ok(files.iter().filter_map(|file| Self::read(&file.path())).collect())
    }

    pub(crate) fn save(&self, organization_id: &str) -> Result<(), Failure> {
        let folder = folder()?;
        let path = path(organization_id)?;
        let write = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().map_err(|error: std::io::Error| Failure::at(&path, error))
    }

    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}

fn folder() -> Result<PathBuf, Failure> {
    Ok(folders::config()?.join("servers"))
}

fn path(organization_id: &str) -> Result<PathBuf, Failure> {
    Ok(folder()?.join(format!("{organization_id}.json")))
}
