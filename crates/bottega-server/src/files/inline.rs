//! Showing stored files to a model.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_agent::conversation::text_of;
use bottega_store::{Actor, File};
use serde_json::{Value, json};

use crate::error::invalid;
use crate::{Error, Server};

/// The files that one request may show to a model, which must hold them all in memory.
const MAX_INLINE_BYTES: u64 = 32 << 20;

impl Server {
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
        | ("document", media_type @ "application/pdf") => Ok(json!({
            "type": "base64",
            "media_type": media_type,
            "data": BASE64_STANDARD.encode(bytes),
        })),
        _ => match bottega_agent::decode_text(bytes).filter(|_| block_type == "document") {
            Some(text) => Ok(json!({"type": "text", "media_type": "text/plain", "data": text})),
            None => invalid(format!(
                "file `{}` ({}) cannot be shown to a model: an image is PNG, JPEG, GIF or WebP, \
                 and a document is PDF or UTF-8 text. Give other files to the sandbox",
                file.id, file.mime_type
            )),
        },
    }
}
