//! Keeping an agent's work: a checkpoint of its folders, and a downloadable file of each output.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bottega_sandbox::{FileEntry, SharedFolder};
use bottega_store::{NewFile, StagedBlob, new_id};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::Draft;
use super::kind;
use super::live::Live;
use super::state::PRIMARY;
use super::workplace::OUTPUTS;
use crate::Error;
use crate::home::Home;
use crate::tasks::blocking;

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
    pub(super) async fn keep_work(self: &Arc<Self>) -> Result<(), Error> {
        // Without a workplace nothing has run, and a clone may have the lock for long.
        if self.workplace.try_lock().is_ok_and(|workplace| workplace.is_none()) {
            return Ok(());
        }
        let home = self.lock_home().await?;
        self.checkpoint(&home).await?;
        self.keep_outputs(home.part("outputs")?).await
    }

    /// Files that cannot be saved stay usable on this node, so that the agent can mend them.
    pub(super) async fn checkpoint(self: &Arc<Self>, home: &Home) -> Result<(), Error> {
        match self.server.save_home(home, &self.term.node, &self.owner).await {
            Err(error @ (Error::TooLarge(_) | Error::Io(_))) if error.outage().is_none() => {
                self.warn(format!("the sandbox's files were not saved: {error}")).await
            }
            saved => saved,
        }
    }

    /// Keeps each file that is new or changed. A changed one replaces its earlier self.
    async fn keep_outputs(self: &Arc<Self>, folder: SharedFolder) -> Result<(), Error> {
        let listed = folder.clone();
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
            self.warn(message).await?;
        }
        for entry in entries.into_iter().take(MAX_OUTPUTS) {
            let kept = match self.server.stage_output(&folder, &entry.path).await {
                // A process in the background has removed it.
                Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::NotFound => continue,
                Ok(staged) => self.note_output(entry.clone(), Some(staged)).await,
                Err(error) => Err(error),
            };
            if let Err(
                error @ (Error::TooLarge(_) | Error::Store(bottega_store::Error::QuotaExceeded(_))),
            ) = kept
            {
                self.warn(format!("{OUTPUTS}/{} was not kept: {error}", entry.path)).await?;
                self.note_output(entry, None).await?;
            } else {
                kept?;
            }
        }
        Ok(())
    }

    /// The file and the note of it are one change, so that no crash leaves an output twice.
    async fn note_output(
        self: &Arc<Self>,
        FileEntry { path, size, modified }: FileEntry,
        staged: Option<(NewFile, StagedBlob)>,
    ) -> Result<(), Error> {
        let noting = self.change(move |batch| {
            let session_id = Some(batch.state.id.clone());
            let file =
                staged.map(|(new, blob)| (new_id("file"), NewFile { session_id, ..new }, blob));
            let file_id = file.as_ref().map(|(id, ..)| id.clone());
            let earlier =
                batch.state.outputs.get(&path).and_then(|earlier| earlier.file_id.clone());
            batch.change.deleted_files.extend(earlier);
            batch.change.new_files.extend(file);
            let output = Output { size, modified: since_epoch(modified), file_id };
            batch.emit(
                PRIMARY,
                Draft::new(kind::OUTPUT_KEPT).notes(json!({"path": path, "output": output})),
            );
            Ok(())
        });
        noting.await
    }

    async fn warn(self: &Arc<Self>, message: String) -> Result<(), Error> {
        let warning =
            Draft::error(json!({"type": "unknown_error", "message": message}), "retrying");
        self.change(|batch| Ok(batch.emit(PRIMARY, warning))).await.map(drop)
    }
}

/// A command can date a file before 1970, which has no form in JSON.
fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_else(|before| before.duration())
}
