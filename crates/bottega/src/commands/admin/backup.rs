//! Backing up and restoring: the store's rows and blobs, and the folders of sessions and containers.

use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bottega_sandbox::SharedFolder;
use clap::Subcommand;

use super::Admin;
use crate::failure::Failure;
use crate::terminal;

/// The parts of a data folder in which each session or container has its own folders.
const WORKPLACES: [&str; 2] = ["sessions", "containers"];

#[derive(Subcommand)]
pub(super) enum Command {
    /// Copy everything but the secret key to a new folder. The server may be running
    Backup { folder: PathBuf },
    /// Replace everything with a backup, from either kind of database. The server may be running
    Restore {
        folder: PathBuf,
        /// Do so even though there is data here
        #[arg(long)]
        force: bool,
    },
}

impl Admin {
    pub(super) async fn copy(&self, command: Command) -> Result<(), Failure> {
        match command {
            Command::Backup { folder } => {
                if folder.read_dir().map_or(folder.exists(), |mut entries| entries.next().is_some())
                {
                    return Err(Failure::at(&folder, "a backup needs a new or empty folder"));
                }
                fs::DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(&folder)
                    .map_err(|error| Failure::at(&folder, error))?;
                copy_workplaces(&self.location.folder, &folder)?;
                self.store.backup(&self.operator, &folder).await?;
                terminal::step("Saved", folder.display());
            }
            Command::Restore { folder, force } => {
                if !force && self.store.is_in_use().await? {
                    return Err(Failure::input(
                        "there is data here, which restoring would replace",
                    )
                    .hint("back it up, then pass --force"));
                }
                self.store.restore(&self.operator, &folder).await?;
                copy_workplaces(&folder, &self.location.folder)?;
                terminal::step("Restored", folder.display());
            }
        }
        Ok(())
    }
}

fn copy_workplaces(from: &Path, to: &Path) -> io::Result<()> {
    let children =
        |path: PathBuf| path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for source in WORKPLACES.iter().flat_map(|kind| children(from.join(kind))).flat_map(children) {
        let target = to.join(source.strip_prefix(from).map_err(io::Error::other)?);
        fs::create_dir_all(target.parent().unwrap_or(to))?;
        SharedFolder::create(&target)?.remove()?;
        match SharedFolder::create(source)
            .and_then(|source| copy_files(&source, &SharedFolder::create(target)?))
        {
            // Its session was deleted meanwhile.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            copied => copied?,
        }
    }
    Ok(())
}

/// Regular files only: a sandbox may be at work in either folder, and its links must not be followed.
fn copy_files(source: &SharedFolder, target: &SharedFolder) -> io::Result<()> {
    for entry in source.files()? {
        let mut file = match source.open(&entry.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            file => file?,
        };
        target.put(&entry.path, &mut file)?;
        let copy = target.open(&entry.path)?;
        copy.set_permissions(fs::Permissions::from_mode(
            file.metadata()?.permissions().mode() & 0o777,
        ))?;
        copy.set_modified(entry.modified)?;
    }
    Ok(())
}
