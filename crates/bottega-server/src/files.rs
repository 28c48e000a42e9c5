//! Moving files between clients, the store, sandboxes and models.

use std::io;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_agent::conversation::text_of;
use bottega_sandbox::SharedFolder;
use bottega_store::{Actor, File, NewFile, StagedBlob};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use serde_json::{Value, json};
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use crate::error::{blocking, invalid};
use crate::{Error, Server};

pub(crate) const MAX_FILE_BYTES: u64 = 500 << 20;
/// The files that one request may show to a model, which must hold them all in memory.
const MAX_INLINE_BYTES: u64 = 32 << 20;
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
            new.filename = unnamed(&new.mime_type);
        }
        (new, self.blob)
    }
}

pub(crate) fn file_too_large() -> Error {
    Error::TooLarge(format!("a file may hold up to {} MB", MAX_FILE_BYTES >> 20))
}

/// The last part of a name that a client sent, which may have come with its folders.
pub(crate) fn check_filename(sent: &str) -> Result<&str, Error> {
    let name = sent.rsplit(['/', '\\']).next().unwrap_or(sent);
    let is_forbidden = |character: char| character.is_control() || "<>:\"|?*".contains(character);
    if name.chars().count() > 255 || name.contains(is_forbidden) || matches!(name, "." | "..") {
        return invalid(
            "a file's name has 1 to 255 characters, and none of < > : \" | ? * or control characters",
        );
    }
    Ok(name)
}

/// `name`, or the first of `name-2`, `name-3`… that is not taken. The extension stays last.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    /// File systems allow 255 bytes, where the API allows as many characters.
    const ROOM: usize = 240;
    let dot = name.rfind('.').filter(|dot| *dot > 0 && name.len() - dot <= 16);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(ROOM - extension.len())];
    let mut candidate = format!("{stem}{extension}");
    let mut number = 1_u64;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{stem}-{number}{extension}");
    }
    candidate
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
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        // Clients save a file under its name, so that must be harmless on every system.
        let filename = name.replace(
            |character: char| character.is_control() || "<>:\"|?*\\".contains(character),
            "_",
        );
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

    /// Puts the content in place of each `file` source within `messages`, since the model's service
    /// has none of our files.
    pub(crate) async fn inline_files(
        &self,
        actor: &Actor,
        messages: &mut [Value],
    ) -> Result<(), Error> {
        let mut total = 0;
        let mut holders: Vec<_> = messages.iter_mut().collect();
        while let Some(holder) = holders.pop() {
            if holder["source"]["type"] == "file" {
                let file =
                    self.store.file_get(actor, text_of(&holder["source"]["file_id"])).await?;
                total += file.size;
                if total > MAX_INLINE_BYTES {
                    return Err(Error::TooLarge(format!(
                        "a model can be shown {} MB of files; give larger ones to the sandbox",
                        MAX_INLINE_BYTES >> 20
                    )));
                }
                let bytes = self.store.blob_bytes(file.content()?).await?;
                holder["source"] = inline_source(text_of(&holder["type"]), &file, &bytes)?;
            } else if let Some(Value::Array(blocks)) = holder.get_mut("content") {
                holders.extend(blocks);
            }
        }
        Ok(())
    }
}

fn inline_source(block_type: &str, file: &File, bytes: &[u8]) -> Result<Value, Error> {
    match (block_type, infer::get(bytes).map(|kind| kind.mime_type()).unwrap_or_default()) {
        ("image", media_type @ ("image/png" | "image/jpeg" | "image/gif" | "image/webp"))
        | ("document", media_type @ "application/pdf") => Ok(
            json!({"type": "base64", "media_type": media_type, "data": BASE64_STANDARD.encode(bytes)}),
        ),
        _ => match bottega_agent::decode_text(bytes).filter(|_| block_type == "document") {
            Some(text) => Ok(json!({"type": "text", "media_type": "text/plain", "data": text})),
            None => invalid(format!(
                "file `{}` ({}) cannot be shown to a model: an image is PNG, JPEG, GIF or WebP, and a document is PDF \
                 or UTF-8 text. Give other files to the sandbox",
                file.id, file.mime_type
            )),
        },
    }
}

fn unnamed(mime_type: &str) -> String {
    let essence = mime_type.split(';').next().unwrap_or(mime_type);
    let known = mime_guess::get_mime_extensions_str(essence).unwrap_or_default();
    // The table is in alphabetical order, so the usual extension has to be picked out.
    let usual = ["txt", "jpg", "bin", "md", essence.rsplit('/').next().unwrap_or_default()];
    let extension =
        usual.into_iter().find(|usual| known.contains(usual)).or(known.first().copied());
    extension.map_or_else(|| "unnamed".to_owned(), |extension| format!("unnamed.{extension}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_name_keeps_its_extension_and_fits_a_file_system() {
        assert_eq!(free_name("a.csv", |name| ["a.csv", "a-2.csv"].contains(&name)), "a-3.csv");
        assert_eq!(free_name(".env", |name| name == ".env"), ".env-2");
        assert_eq!(
            free_name(&format!("{}.pdf", "é".repeat(250)), |_| false),
            format!("{}.pdf", "é".repeat(118))
        );
    }

    #[test]
    fn an_unnamed_file_gets_the_usual_extension() {
        let names =
            ["text/plain; charset=utf-8", "image/jpeg", "text/html", "application/pdf", "x/y"]
                .map(unnamed);
        assert_eq!(names, ["unnamed.txt", "unnamed.jpg", "unnamed.html", "unnamed.pdf", "unnamed"]);
    }
}
