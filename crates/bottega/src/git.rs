//! Fetching a folder of a repository with the user's own git and its credentials.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bottega_server::GitHosts;
use tempfile::TempDir;

use crate::failure::Failure;

/// A folder at one commit.
#[derive(Clone)]
pub(crate) struct Pin {
    pub revision: String,
    pub subpath: String,
}

pub(crate) struct Checkout {
    pub pin: Pin,
    pub root: PathBuf,
    _folder: TempDir,
}

/// A repository, and which part of it is meant.
pub(crate) struct Address {
    repository: String,
    /// What follows `#`, or `/tree/` in a page's address: a branch, tag or commit, and perhaps a
    /// folder.
    place: Option<String>,
}

impl Address {
    pub(crate) fn parse(url: &str) -> Self {
        let url = url.trim_start_matches("git+").trim_end_matches('/');
        let page = || {
            ["/-/tree/", "/tree/", "/blob/"]
                .into_iter()
                .find_map(|mark| url.split_once(mark))
                .filter(|_| url.starts_with("http"))
        };
        let (repository, place) = url
            .split_once('#')
            .or_else(page)
            .map_or((url, None), |(repository, place)| (repository, Some(place)));
        Self {
            repository: repository.to_owned(),
            place: place.map(|place| place.trim_end_matches("/SKILL.md").to_owned()),
        }
    }

    /// Checks out the latest of what is meant, or the commit that it was pinned to.
    pub(crate) fn checkout(
        &self,
        pinned: Option<Pin>,
        hosts: &GitHosts,
    ) -> Result<Checkout, Failure> {
        let source = hosts.source(&self.repository);
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?;
        git(&root, &["init", "--quiet", "--template="])?;
        let Pin { revision, subpath } = match (pinned, &self.place) {
            (Some(pin), _) => pin,
            (None, Some(place)) => resolve(&root, &source, place)?,
            (None, None) => Pin { revision: "HEAD".into(), subpath: String::new() },
        };
        if revision != "HEAD" && !is_commit(&revision) {
            return Err(Failure::input(format_args!(
                "`{revision}` is neither a branch, a tag nor a whole commit"
            )));
        }
        git(&root, &["fetch", "--quiet", "--depth=1", "--", &source, &revision])?;
        // The bytes must be the same on every machine, whatever its settings.
        git(
            &root,
            &[
                "-c",
                "core.autocrlf=false",
                "-c",
                "core.eol=lf",
                "checkout",
                "--quiet",
                "FETCH_HEAD",
            ],
        )?;
        let revision = git(&root, &["rev-parse", "HEAD"])?.trim().to_owned();
        Ok(Checkout { pin: Pin { revision, subpath }, root, _folder: folder })
    }
}

impl Checkout {
    /// The folder that is meant.
    pub(crate) fn folder(&self) -> Result<PathBuf, Failure> {
        let folder = self
            .root
            .join(&self.pin.subpath)
            .canonicalize()
            .ok()
            .filter(|folder| folder.starts_with(&self.root));
        folder.ok_or_else(|| {
            Failure::input(format_args!("the repository has no folder {}", self.pin.subpath))
        })
    }
}

/// A branch's name may have slashes, so only the repository knows where the folder's begins.
fn resolve(root: &Path, source: &str, rest: &str) -> Result<Pin, Failure> {
    let listing = git(root, &["ls-remote", "--heads", "--tags", "--", source])?;
    let named = listing.lines().filter_map(|line| {
        let (revision, reference) = line.split_once('\t')?;
        Some((
            revision,
            Path::new(rest).strip_prefix(reference.splitn(3, '/').nth(2)?).ok()?.to_str()?,
        ))
    });
    let (revision, subpath) = named
        .min_by_key(|(_, subpath)| subpath.len())
        .unwrap_or(rest.split_once('/').unwrap_or((rest, "")));
    Ok(Pin { revision: revision.to_owned(), subpath: subpath.to_owned() })
}

fn is_commit(revision: &str) -> bool {
    matches!(revision.len(), 40 | 64) && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String, Failure> {
    let mut command = Command::new("git");
    // Set inside a git hook, these would turn the commands on the user's own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    let output = command.args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| Failure::unexpected(format_args!("cannot run git: {error}")))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(Failure::input(String::from_utf8_lossy(&output.stderr).trim()))
    }
}
