//! The user's folders, by the XDG rules.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::failure::Failure;

fn within(folder: impl Fn(&Xdg) -> PathBuf) -> Result<PathBuf, Failure> {
    Ok(folder(&Xdg::new().map_err(|_| homeless())?).join("bottega"))
}

pub(crate) fn config() -> Result<PathBuf, Failure> {
    within(Xdg::config_dir)
}

pub(crate) fn data() -> Result<PathBuf, Failure> {
    within(Xdg::data_dir)
}

pub(crate) fn cache() -> Result<PathBuf, Failure> {
    within(Xdg::cache_dir)
}

pub(crate) fn state() -> Result<PathBuf, Failure> {
    within(|folders| folders.state_dir().unwrap_or_else(|| folders.data_dir()))
}

pub(crate) fn home() -> Result<PathBuf, Failure> {
    std::env::home_dir().ok_or_else(homeless)
}

/// Where Claude Code keeps the user's own settings, skills and plugins.
pub(crate) fn claude() -> Result<PathBuf, Failure> {
    std::env::var_os("CLAUDE_CONFIG_DIR")
        .filter(|folder| !folder.is_empty())
        .map_or_else(|| Ok(home()?.join(".claude")), |folder| Ok(folder.into()))
}

/// The nearest file of this name, from the working folder up to its repository's root.
pub(crate) fn nearest(name: &str) -> Result<Option<PathBuf>, Failure> {
    let here = std::env::current_dir()?;
    let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    Ok(here.ancestors().take(depth + 1).map(|folder| folder.join(name)).find(|path| path.exists()))
}

fn homeless() -> Failure {
    Failure::unexpected("this user has no home folder").hint("set HOME")
}
