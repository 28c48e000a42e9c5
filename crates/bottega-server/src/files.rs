//! Moving files between clients, the store and sandboxes.

mod inline;
mod names;

use std::io;

use bottega_sandbox::SharedFolder;
use bottega_store::{Actor, File, NewFile, StagedBlob};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

pub(crate) use names::check_filename;
pub use names::free_name;

use crate::tasks::blocking;
use crate::{Error, Server};

pub(crate) const MAX_FILE_BYTES: u64 = 500 << 20;
const UNKNOWN_TYPE: &str = "application/octet-stream";

/// Bytes in the store that are not yet a file.
pub(crate) struct Content {
    blob: StagedBlob,
    /// The type that the first bytes suggest.
    sniffed: Option<&'static str>,
}

impl Content {
    /// Works out a name and a type where `new` has none.
    fn describe(self, mut new: NewFile) -> (NewFile, StagedBlob) {
        // Clients send the unknown type when they were given none.
        if matches!(&*new.mime_type, "" | UNKNOWN_TYPE) {
            let guessed = mime_guess::from_path(&new.filename).first_raw();
            guessed.or(self.sniffed).unwrap_or(UNKNOWN_TYPE).clone_into(&mut new.mime_type);
        }
        if new.filename.is_empty() {
            new.filename = names::unnamed(&new.mime_type);
        }
        (new, self.blob)
    }
}

pub(crate) fn file_too_large() -> Error {
    Error::TooLarge(format!("a file may hold up to {} MB", MAX_FILE_BYTES >> 20))
}

impl Server {
    pub(crate) async fn stage(
        &self,
        chunks: impl Stream<Item = Result<Bytes, Error>>,
    ) -> Result<Content, Error> {
        let mut chunks = std::pin::pin!(chunks);
        let (mut writer, mut sniffed) = (self.store.blob_writer(), None);
        while let Some(chunk) = chunks.try_next().await? {
            if writer.size() == 0 {
                sniffed = infer::get(&chunk).map(|kind| kind.mime_type());
            }
            if writer.size() + chunk.len() as u64 > MAX_FILE_BYTES {
                return Err(file_too_large());
            }
            writer.write(chunk).await?;
        }
        Ok(Content { blob: writer.finish().await?, sniffed })
    }

    pub(crate) async fn create_file(
        &self,
        actor: &Actor,
        new: NewFile,
        content: Content,
    ) -> Result<File, Error> {
        let (new, blob) = content.describe(new);
        Ok(self.store.file_create(actor, new, blob).await?)
    }

    /// All it takes to make a downloadable file of what a sandbox wrote at `path` in `folder`.
    pub(crate) async fn stage_output(
        &self,
        folder: &SharedFolder,
        path: &str,
    ) -> Result<(NewFile, StagedBlob), Error> {
        let reader =
            ReaderStream::with_capacity(tokio::fs::File::from(folder.open(path)?), 256 << 10);
        let content = self.stage(reader.map_err(Error::from)).await?;
        let filename = names::of_output(path);
        Ok(content.describe(NewFile { filename, downloadable: true, ..NewFile::default() }))
    }

    pub(crate) async fn copy_into(
        &self,
        file: &File,
        folder: &SharedFolder,
        path: &str,
    ) -> Result<(), Error> {
        let mut reader =
            SyncIoBridge::new(StreamReader::new(self.store.blob_stream(file.content()?).await?));
        let (folder, path) = (folder.clone(), path.to_owned());
        blocking(move || -> io::Result<()> { folder.put(&path, &mut reader) }).await
    }
}
