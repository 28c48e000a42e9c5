//! Git repositories that sessions mount: where they may come from, cloning, and their skills.

mod clone;
mod skills;

use reqwest::Url;
use serde::{Deserialize, Serialize};

pub(crate) use clone::{CloneFailure, Cloning};
pub(crate) use skills::Shelf;

use crate::Error;
use crate::fields::Fields;

const GITHUB: &str = "https://github.com";

/// The hosts that the server clones from.
#[derive(Clone, Debug, Default)]
pub struct GitHosts {
    /// Where `https://github.com` is fetched from, if not from there.
    pub github: Option<Url>,
    /// The base URLs of other hosts.
    pub others: Vec<Url>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Checkout {
    Branch { name: String },
    Commit { sha: String },
}

impl GitHosts {
    /// Reads a repository's `url`, and gives it without `.git` or a last slash.
    pub(crate) fn read_url(&self, fields: &mut Fields) -> Result<String, Error> {
        let url: String = fields.required("url")?;
        let url = url.trim().trim_end_matches('/');
        let url = url.strip_suffix(".git").unwrap_or(url);
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-~".contains(&byte))
        };
        let names_under = |base: &str| {
            let path = url.strip_prefix(base.trim_end_matches('/'))?.strip_prefix('/')?;
            path.split('/').all(is_name).then(|| path.split('/').count())
        };
        if names_under(GITHUB) == Some(2)
            || self.others.iter().any(|base| names_under(base.as_str()).is_some())
        {
            return Ok(url.to_owned());
        }
        // The URL is not repeated, since people put tokens in them.
        fields.fault(
            "url",
            format_args!(
                "expected {GITHUB}/OWNER/REPOSITORY, or a host in `git_hosts` of the server's \
                 bottega.toml"
            ),
        )
    }

    /// The address that `url` is really fetched from.
    pub fn source(&self, url: &str) -> String {
        match (&self.github, url.strip_prefix(GITHUB).filter(|path| path.starts_with('/'))) {
            (Some(mirror), Some(path)) => bottega_agent::http::join(mirror, path),
            _ => url.to_owned(),
        }
    }
}

impl Checkout {
    pub(crate) fn read(fields: &mut Fields) -> Result<Option<Self>, Error> {
        let is_forbidden =
            |character: char| character.is_control() || " ~^:?*[\\".contains(character);
        match fields.optional("checkout")? {
            Some(Self::Branch { name })
                if name.is_empty() || name.starts_with('-') || name.contains(is_forbidden) =>
            {
                fields.fault("checkout.name", "this is not a branch's name")
            }
            Some(Self::Commit { sha })
                if !(4..=64).contains(&sha.len())
                    || !sha.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
            {
                fields.fault("checkout.sha", "expected a commit's hexadecimal digits")
            }
            checkout => Ok(checkout),
        }
    }
}
