//! Carrying all homes at once: into a backup, out of one, or between a data folder and a bucket.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use bottega_sandbox::{Layers, SharedFolder};
use bottega_store::{Actor, Store};

use super::checkpoint::{Checkpoint, Saving};
use super::{HOMES, lasting_path, remove_sandbox_folder};
use crate::Error;

/// Keeps the server of a data folder from beginning a new term, until the file is closed.
pub fn lock_homes(data: &Path) -> io::Result<File> {
    let folder = File::open(data)?;
    folder.lock().map(|()| folder)
}

/// Copies each home under one folder to another, in place of any that is there.
pub fn copy_homes(from: &Path, to: &Path) -> io::Result<()> {
    for kind in HOMES {
        for home in from.join(kind).read_dir().into_iter().flatten() {
            let name = home?.file_name();
            let source = from.join(kind).join(&name);
            let target = to.join(kind).join(&name);
            let source = SharedFolder::create(source)?;
            let mut pack = tempfile::tempfile_in(to)?;
            let mut layers = match Layers::default().next(&source, &[]) {
                Ok(Some(layers)) => layers,
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                // Its session was deleted meanwhile.
                _ => continue,
            };
            layers.pack_top(&source, &mut pack)?;
            pack.rewind()?;
            std::fs::create_dir_all(to.join(kind))?;
            SharedFolder::create(&target)?.remove()?;
            Layers::unpack(&SharedFolder::create(target)?, [Ok(pack)])?;
        }
    }
    Ok(())
}

/// Makes a checkpoint of each home under `data` whose session or container is in `store`.
pub async fn checkpoint_homes(store: &Store, actor: &Actor, data: &Path) -> Result<(), Error> {
    for id in store.checkpoint_list_subjects().await? {
        let path = lasting_path(data, &id);
        if path.is_dir() {
            let saving = Saving { store, node: None, actor, id: &id, max_bytes: u64::MAX };
            Checkpoint::default().update(saving, &path).await?;
        }
    }
    Ok(())
}

/// Turns each checkpoint in `store` into a home under `data`.
pub async fn unpack_checkpoints(store: &Store, actor: &Actor, data: &Path) -> Result<(), Error> {
    for id in store.checkpoint_list_subjects().await? {
        if !store.checkpoint_layers(&id).await?.is_empty() {
            let path = lasting_path(data, &id);
            remove_sandbox_folder(path.clone()).await?;
            Checkpoint::unpack(store, &id, &path).await?;
            store.checkpoint_save(None, actor, &id, 0, None).await?;
        }
    }
    Ok(())
}
