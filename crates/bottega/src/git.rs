//! Fetching a folder of a GitHub repository with the user's own git and its credentials.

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

/// Checks out `https://github.com/OWNER/REPOSITORY/tree/BRANCH/FOLDER`, or the commit it was pinned to.
pub(crate) fn fetch_tree(
    url: &str,
    pinned: Option<Pin>,
    hosts: &GitHosts,
) -> Result<Checkout, Failure> {
    let parts: Vec<_> = url.trim_end_matches('/').splitn(7, '/').collect();
    let ["https:", "", "github.com", owner, repository, "tree", rest] = parts[..] else {
        return Err(Failure::input(
            "expected https://github.com/OWNER/REPOSITORY/tree/BRANCH/FOLDER",
        ));
    };
    let (source, folder) =
        (hosts.source(&format!("https://github.com/{owner}/{repository}")), tempfile::tempdir()?);
    let root = folder.path().canonicalize()?;
    git(&root, &["init", "--quiet", "--template="])?;
    let pin = pinned.map_or_else(|| resolve(&root, &source, rest), Ok)?;
    if !is_commit(&pin.revision) {
        return Err(Failure::input(format_args!(
            "`{}` is neither a branch, a tag nor a whole commit",
            pin.revision
        )));
    }
    git(&root, &["fetch", "--quiet", "--depth=1", "--", &source, &pin.revision])?;
    git(&root, &["-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD"])?;
    Ok(Checkout { pin, root, _folder: folder })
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
