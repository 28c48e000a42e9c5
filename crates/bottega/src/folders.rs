//! The user's folders, by the XDG rules.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::failure::Failure;

fn within(folder: impl Fn(&Xdg) -> PathBuf) -> Result<PathBuf, Failure> {
    Ok(folder(
        &Xdg::new()
            .map_err(|_| Failure::unexpected("this user has no home folder").hint("set HOME"))?,
    )
    .join("bottega"))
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

/// Where the project's and the user's skills are.
pub(crate) fn skill_roots() -> Result<Vec<PathBuf>, Failure> {
    Ok(bottega_skill::default_roots(&std::env::current_dir()?, std::env::home_dir().as_deref()))
}
