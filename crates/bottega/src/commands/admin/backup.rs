//! Backing up and restoring: the store's rows and blobs, and the folders of sessions and
//! containers.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use bottega_server::{
    checkpoint_homes, copy_homes, lock_data_folder, lock_homes, unpack_checkpoints,
};
use bottega_store::{Location, Store, Workspace};
use clap::Subcommand;

use super::Admin;
use crate::failure::Failure;
use crate::{save, terminal};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Copy everything but the secret key to a new folder. The server may be running
    Backup {
        /// A new or empty folder
        folder: PathBuf,
    },
    /// Replace everything with a backup, from either kind of database. The server may be running
    Restore {
        /// What `backup` wrote
        folder: PathBuf,
        /// Do so even though there is data here
        #[arg(long)]
        force: bool,
    },
    /// Copy a stopped embedded installation to the database and the bucket that are set
    Move {
        /// Its data folder, which keeps all that it has [default: the one in --data-dir]
        folder: Option<PathBuf>,
        /// Do so even though the database has data
        #[arg(long)]
        force: bool,
    },
}

impl Admin {
    pub(super) async fn copy(&self, command: Command) -> Result<(), Failure> {
        match command {
            Command::Backup { folder } => {
                if save::is_occupied(&folder) {
                    return Err(Failure::at(&folder, "a backup needs a new or empty folder"));
                }
                fs::DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(&folder)
                    .map_err(|error| Failure::at(&folder, error))?;
                if !self.store.has_bucket() {
                    copy_homes(&self.location.folder, &folder)?;
                }
                self.store.backup(&self.operator, &folder).await?;
                terminal::step("Saved", folder.display());
            }
            Command::Restore { folder, force } => {
                self.require_unused(force).await?;
                self.restore(&folder, &folder).await?;
                terminal::step("Restored", folder.display());
            }
            Command::Move { folder, force } => {
                self.take_in(folder.as_ref().unwrap_or(&self.location.folder), force).await?;
            }
        }
        Ok(())
    }

    async fn require_unused(&self, force: bool) -> Result<(), Failure> {
        if !force && self.store.is_in_use().await? {
            return Err(Failure::input("there is data here, which this would replace")
                .hint("back it up, then pass --force"));
        }
        Ok(())
    }

    /// Restores rows and blobs, and the sandboxes' folders in the form that this installation keeps
    /// them in.
    async fn restore(&self, backup: &Path, homes: &Path) -> Result<(), Failure> {
        let (store, data) = (&self.store, &self.location.folder);
        let _homes = lock_homes(data)?;
        store.restore(&self.operator, backup).await?;
        let operator = store.operator(Workspace::DEFAULT).await?;
        if store.has_bucket() {
            Ok(checkpoint_homes(store, &operator, homes).await?)
        } else {
            copy_homes(homes, data)?;
            Ok(unpack_checkpoints(store, &operator, data).await?)
        }
    }

    async fn take_in(&self, folder: &Path, force: bool) -> Result<(), Failure> {
        if !(self.store.is_shared() && self.store.has_bucket()) {
            return Err(Failure::input("there is nowhere to move to").hint(
                "set BOTTEGA_DATABASE_URL and BOTTEGA_BLOB_URL as the nodes will have them",
            ));
        } else if !folder.join("bottega.db").is_file() {
            return Err(Failure::at(folder, "this is not an embedded installation's data folder"));
        }
        self.require_unused(force).await?;
        let _stopped = lock_data_folder(folder)?;
        let source = Store::open(&Location::embedded(folder.into())).await?;
        let copy = tempfile::tempdir_in(folder)?;
        source.backup(&source.operator(Workspace::DEFAULT).await?, copy.path()).await?;
        self.restore(copy.path(), folder).await?;
        terminal::step("Moved", folder.display());
        let key = folder.join("secret.key");
        if key.exists() {
            terminal::step(
                "Next",
                format_args!(
                    "give each node the contents of {} as BOTTEGA_SECRET_KEY",
                    key.display()
                ),
            );
        }
        Ok(())
    }
}
