//! Making a downloadable file of whatever the agent leaves in its outputs folder.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bottega_sandbox::FileEntry;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::Draft;
use super::kind;
use super::live::Live;
use super::state::PRIMARY;
use super::workplace::OUTPUTS;
use crate::Error;
use crate::error::blocking;

/// The new or changed files that are kept at the end of one turn.
const MAX_OUTPUTS: usize = 10_000;

/// A file of the outputs folder, as it was when it was last looked at.
#[derive(Serialize, Deserialize)]
pub(super) struct Output {
    size: u64,
    modified: Duration,
    /// None if it could not be kept.
    file_id: Option<String>,
}

impl Live {
    /// Keeps each file that is new or changed. A changed one replaces its earlier self.
    pub(super) async fn keep_outputs(self: &Arc<Self>) -> Result<(), Error> {
        // Without a workplace nothing has run, and a clone may have the lock for long.
        if self.workplace.try_lock().is_ok_and(|workplace| workplace.is_none()) {
            return Ok(());
        }
        let _folders = self.folders.lock().await;
        let (folder, listed) = (self.outputs()?, self.outputs()?);
        let mut entries = blocking(move || listed.files()).await?;
        self.read(|state| {
            entries.retain(|entry| {
                state.outputs.get(&entry.path).is_none_or(|known| {
                    (known.size, known.modified) != (entry.size, since_epoch(entry.modified))
                })
            });
        })
        .await?;
        if entries.len() > MAX_OUTPUTS {
            let message = format!(
                "{OUTPUTS} has {} new files, and {MAX_OUTPUTS} are returned; have them zipped",
                entries.len()
            );
            self.change(move |batch| Ok(batch.emit(PRIMARY, warning(&message)))).await?;
        }
        for FileEntry { path, size, modified } in entries.into_iter().take(MAX_OUTPUTS) {
            let kept = match self
                .server
                .keep_output(&self.owner, &folder, &path, Some(self.id.clone()))
                .await
            {
                // A process in the background has removed it.
                Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::NotFound => continue,
                Err(
                    error @ (Error::TooLarge(_)
                    | Error::Store(bottega_store::Error::QuotaExceeded(_))),
                ) => Err(error),
                file => Ok(file?.id),
            };
            let noting = self.change(move |batch| {
                let file_id = kept.map_err(|error| batch.emit(PRIMARY, warning(&format!("{OUTPUTS}/{path} was not kept: {error}")))).ok();
                batch.change.deleted_files.extend(batch.state.outputs.get(&path).and_then(|earlier| earlier.file_id.clone()));
                let notes = json!({"path": path, "output": Output { size, modified: since_epoch(modified), file_id }});
                Ok(batch.emit(PRIMARY, Draft::new(kind::OUTPUT_KEPT).notes(notes)))
            });
            noting.await?;
        }
        Ok(())
    }
}

fn warning(message: &str) -> Draft {
    Draft::error(json!({"type": "unknown_error", "message": message}), "retrying")
}

/// A command can date a file before 1970, which has no form in JSON.
fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_else(|before| before.duration())
}
