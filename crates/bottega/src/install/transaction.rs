//! Changing many skill folders and the lock file as one.
//!
//! New folders are staged beside the skills folders. Then a journal is written, the folders are
//! swapped by renaming, and the lock file is replaced, which commits. A journal that is found later
//! without its lock file is undone.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bottega_skill::Bundle;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::fingerprint;
use super::lock::Lock;
use crate::failure::Failure;
use crate::save;

const STAGING: &str = ".bottega-staging";

/// A skill's folder, and what is to be there.
pub(super) struct Swap {
    pub target: PathBuf,
    /// With its fingerprint. None removes the folder.
    pub new: Option<(Arc<Bundle>, String)>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    targets: Vec<(PathBuf, Option<String>)>,
    lock: Lock,
}

/// Outside the skills folder, where no agent takes it for a skill, and on the same file system.
fn staging(target: &Path) -> PathBuf {
    let skills = target.parent().unwrap_or(target);
    skills.with_file_name(format!("{STAGING}-{}", skills.file_name().unwrap_or_default().display()))
}

fn staged(target: &Path, side: &str) -> PathBuf {
    staging(target).join(side).join(target.file_name().unwrap_or_default())
}

/// Cancelling before the swap leaves all as it was.
pub(super) fn commit(
    swaps: &[Swap],
    lock: &Lock,
    lock_path: &Path,
    journal: &Path,
    cancel: &CancellationToken,
) -> Result<(), Failure> {
    let targets = swaps
        .iter()
        .map(|swap| {
            (swap.target.clone(), swap.new.as_ref().map(|(_, fingerprint)| fingerprint.clone()))
        })
        .collect();
    let record = Journal { targets, lock: lock.clone() };
    save::json(journal, &record)?;
    let change = || {
        for Swap { target, new } in swaps {
            if cancel.is_cancelled() {
                return Err(Failure::input("interrupted; nothing was changed"));
            }
            new.as_ref()
                .map_or(Ok(()), |(bundle, _)| bundle.unpack(&staged(target, "new")))
                .map_err(|error| Failure::at(target, error))?;
        }
        swaps
            .iter()
            .try_for_each(|swap| swap.make().map_err(|error| Failure::at(&swap.target, error)))?;
        if Lock::read(lock_path)? == *lock { Ok(()) } else { save::json(lock_path, lock) }
    };
    let changed = change();
    record.settle(changed.is_ok(), journal)?;
    changed
}

/// Finishes or undoes what a process that was killed has left.
pub(super) fn recover(journal: &Path, lock: &Lock) -> Result<(), Failure> {
    save::read_json::<Journal>(journal)?.map_or(Ok(()), |record| {
        let is_made = record.targets.iter().all(|(target, new)| new.is_none() || target.exists());
        record.settle(record.lock == *lock && is_made, journal)
    })
}

impl Swap {
    fn make(&self) -> io::Result<()> {
        if self.target.symlink_metadata().is_ok() {
            fs::create_dir_all(staging(&self.target).join("old"))?;
            fs::rename(&self.target, staged(&self.target, "old"))?;
        } else if let Some(skills) = self.target.parent().filter(|skills| !skills.exists()) {
            fs::create_dir_all(skills)?;
        }
        self.new.as_ref().map_or(Ok(()), |_| fs::rename(staged(&self.target, "new"), &self.target))
    }
}

impl Journal {
    fn settle(&self, is_committed: bool, path: &Path) -> Result<(), Failure> {
        for (target, new) in self.targets.iter().filter(|_| !is_committed) {
            // A folder that someone has edited since is no longer ours to take back.
            if new.is_some() && fingerprint::of_folder(target) == *new {
                fs::remove_dir_all(target)?;
            }
            if staged(target, "old").exists() && !target.exists() {
                fs::rename(staged(target, "old"), target)?;
            }
        }
        let folders: BTreeSet<_> = self.targets.iter().map(|(target, _)| staging(target)).collect();
        folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
        Ok(fs::remove_file(path)?)
    }
}
