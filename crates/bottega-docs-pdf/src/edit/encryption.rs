//! Adding and removing a password.

use std::sync::Arc;

use bottega_docs_core::{Error, Output, Result, Source};
use lopdf::encryption::crypt_filters::{Aes256CryptFilter, CryptFilter};
use lopdf::{EncryptionState, EncryptionVersion, Object, Permissions, StringFormat, dictionary};

use super::Editor;

const FILTER: &[u8] = b"StdCF";

fn random<const LENGTH: usize>() -> Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::unexpected(format!("cannot make a key: {error}")))?;
    Ok(bytes)
}

/// Encrypts with AES-256. Whoever has the password may do anything with the file.
pub fn encrypt(source: &Source, password: &str) -> Result<Output> {
    if password.is_empty() {
        return Err(Error::usage("an empty password would protect nothing"));
    }
    let mut editor = Editor::open(source)?;
    let filter: Arc<dyn CryptFilter> = Arc::new(Aes256CryptFilter);
    let state = EncryptionState::try_from(EncryptionVersion::V5 {
        encrypt_metadata: true,
        crypt_filters: [(FILTER.to_vec(), filter)].into(),
        file_encryption_key: &random::<32>()?,
        stream_filter: FILTER.to_vec(),
        string_filter: FILTER.to_vec(),
        owner_password: password,
        user_password: password,
        permissions: Permissions::all(),
    });
    editor.document.encryption_state =
        Some(state.map_err(|error| Error::input(format!("cannot use that password: {error}")))?);
    if !editor.document.trailer.has(b"ID") {
        editor
            .document
            .trailer
            .set("ID", vec![Object::String(random::<16>()?.into(), StringFormat::Hexadecimal); 2]);
    }
    // Before PDF 2.0, this kind of encryption is an extension of version 1.7.
    if editor.document.version.starts_with('1') {
        editor.document.version = "1.7".into();
        let extension = dictionary! {"BaseVersion" => "1.7", "ExtensionLevel" => 8};
        editor.set_in_catalog("Extensions", Some(dictionary! {"ADBE" => extension}.into()));
    }
    editor.save()
}

pub fn decrypt(source: &Source) -> Result<Output> {
    let mut editor = Editor::open(source)?;
    if editor.document.encryption_state.take().is_none() {
        editor.notes.push("The file was not encrypted".into());
    }
    editor.save()
}
