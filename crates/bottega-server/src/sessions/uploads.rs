//! Keeping a session's uploads folder the same as its file resources.

use std::collections::HashMap;
use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use super::live::Live;
use super::resources::Source;
use crate::Error;
use crate::home::{Home, UPLOADS};

impl Live {
    /// Shows a change of resources to a sandbox that may be running. Any other gets it when it
    /// starts.
    pub(super) async fn follow_uploads(&self) -> Result<(), Error> {
        match &*self.home.lock().await {
            Some(home) => self.mirror_uploads(home).await,
            None => Ok(()),
        }
    }

    /// No sandbox can write to the folder, so its paths can be trusted.
    pub(super) async fn mirror_uploads(&self, home: &Home) -> Result<(), Error> {
        let setup = self.read(|state| state.setup.clone()).await?;
        let folder = home.part(UPLOADS)?;
        let files = setup.resources.iter().filter_map(|resource| match &resource.source {
            Source::File { file_id } => Some((resource.path_in_uploads(), file_id)),
            Source::Repository { .. } => None,
        });
        let wanted = files.collect::<HashMap<_, _>>();
        let mut present = HashMap::new();
        for entry in folder.files()? {
            if wanted.contains_key(&*entry.path) {
                present.insert(entry.path, entry.modified);
                continue;
            }
            let path = folder.path().join(entry.path);
            fs::remove_file(&path)?;
            let mut parents =
                path.ancestors().skip(1).take_while(|parent| *parent != folder.path());
            let _ = parents.try_for_each(fs::remove_dir);
        }
        for (path, file_id) in wanted {
            let file = match self.server.store.file_get(&self.owner, file_id).await {
                // The client has deleted the session's copy.
                Err(bottega_store::Error::NotFound { .. }) => continue,
                file => file?,
            };
            // A whole copy is dated as its file, which tells it from an earlier one of that name.
            let date =
                UNIX_EPOCH + Duration::from_micros(file.created_at.microseconds().unsigned_abs());
            if present.get(path) != Some(&date) {
                match self.server.copy_into(&file, &folder, path).await {
                    Err(Error::Store(bottega_store::Error::DeletedMeanwhile)) => continue,
                    copied => copied?,
                }
                folder.open(path)?.set_modified(date)?;
            }
        }
        Ok(())
    }
}
