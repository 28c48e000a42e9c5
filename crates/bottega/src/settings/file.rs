//! `bottega.toml`. A project's folder is never searched: its author must not choose where keys go.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bottega_agent::Secret;
use bottega_agent::model::Api;
use serde::Deserialize;

use crate::failure::Failure;
use crate::{folders, save};

const NAME: &str = "bottega.toml";
const SYSTEM_FILE: &str = "/etc/bottega/bottega.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    pub model_url: Option<String>,
    pub model_key: Option<Secret>,
    pub model_api: Option<Api>,
    pub model: Option<String>,
    pub small_model: bool,
    pub local_model: Option<String>,
    pub route: Vec<Route>,

    pub listen: Option<String>,
    pub log_format: crate::logging::Format,
    pub data_dir: Option<PathBuf>,
    pub database_url: Option<String>,
    pub blob_url: Option<String>,
    pub bootstrap_key: Option<String>,

    pub secret_key: Option<String>,
    pub github_url: Option<String>,
    pub git_hosts: Vec<String>,
    pub url: Option<String>,
    pub api_key: Option<Secret>,
    pub network: bottega_server::Network,
    pub review_model: Option<String>,
    pub bubblewrap: Option<PathBuf>,
    pub retention: bottega_server::Retention,
    pub limits: bottega_server::Limits,
    pub sandbox: bottega_sandbox::Limits,

    /// Whether the system's file would have been read, were it not closed to this user.
    #[serde(skip)]
    was_denied: bool,
}

/// Sends the requests that name a model to a service of its own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    pub name: String,
    pub url: Option<String>,
    pub key: Option<Secret>,
    #[serde(default)]
    pub api: Api,
    pub model: Option<String>,
    #[serde(default)]
    pub small: bool,
}

impl File {
    /// Reads the file named, or else the first there is of the user's and the system's.
    pub(crate) fn load(named: Option<&Path>) -> Result<Self, Failure> {
        let named = named.filter(|path| !path.as_os_str().is_empty());
        let paths = match named {
            Some(path) => vec![path.to_owned()],
            None => vec![folders::config()?.join(NAME), SYSTEM_FILE.into()],
        };
        for path in paths {
            let error = match std::fs::read(&path) {
                Ok(bytes) => return Self::parse(&path, &bytes),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::NotFound if named.is_none() => {}
                // It holds a server's keys, and is not meant for this user.
                ErrorKind::PermissionDenied if named.is_none() && path == *SYSTEM_FILE => {
                    return Ok(Self { was_denied: true, ..Self::default() });
                }
                _ => return Err(Failure::at(&path, error)),
            }
        }
        Ok(Self::default())
    }

    /// For the commands whose user may well have meant the server's settings.
    pub(crate) fn warning(&self) -> Option<String> {
        self.was_denied.then(|| {
            format!("this user may not read {SYSTEM_FILE}, so its settings are not in use")
        })
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Failure> {
        let text = save::text(path, bytes)?;
        // The library's own message quotes the line, which may hold a key.
        let mut file: Self = toml::from_str(&text).map_err(|error| {
            let before =
                &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
            let line = before.split(|byte| *byte == b'\n').count();
            Failure::input(format_args!("{}, line {line}: {}", path.display(), error.message()))
        })?;
        file.data_dir =
            file.data_dir.map(|folder| match (folder.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => path.with_file_name("").join(folder),
            });
        Ok(file)
    }
}
