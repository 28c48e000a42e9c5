//! Encrypting the tokens that have to be stored.

use std::io::{self, Write};
use std::path::Path;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_agent::Secret;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) const KEY_FILE: &str = "secret.key";

/// A nonce and a ciphertext, in base64.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sealed(String);

pub(crate) struct Secrets(LessSafeKey);

impl Secrets {
    /// Uses `key`, or else the one in `folder`, which is made if it is missing.
    pub(crate) fn open(key: Option<Secret>, folder: &Path) -> io::Result<Self> {
        let key = key.map_or_else(|| own_key(folder), Ok)?;
        let key = UnboundKey::new(&AES_256_GCM, &Sha256::digest(key.expose()))
            .map_err(io::Error::other)?;
        Ok(Self(LessSafeKey::new(key)))
    }

    /// Encrypts `secret` so that it opens only for the same `purpose`.
    pub(crate) fn seal(&self, secret: &Secret, purpose: &str) -> io::Result<Sealed> {
        let nonce = rand::random::<[u8; NONCE_LEN]>();
        let mut bytes = secret.expose().as_bytes().to_vec();
        let sealed = self.0.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(purpose),
            &mut bytes,
        );
        sealed.map_err(io::Error::other)?;
        Ok(Sealed(BASE64_STANDARD.encode([&nonce[..], &bytes].concat())))
    }

    /// None if it was sealed with another key or for another purpose.
    pub(crate) fn unseal(&self, sealed: &Sealed, purpose: &str) -> Option<Secret> {
        let mut bytes = BASE64_STANDARD.decode(&sealed.0).ok()?;
        let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let plain = self
            .0
            .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(purpose), rest)
            .ok()?;
        String::from_utf8(plain.to_vec()).ok().map(Secret::from)
    }
}

fn own_key(folder: &Path) -> io::Result<Secret> {
    let path = folder.join(KEY_FILE);
    if !path.try_exists()? {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(BASE64_STANDARD.encode(rand::random::<[u8; 32]>()).as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
    }
    std::fs::read_to_string(path).map(Secret::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_opens_only_with_its_key_and_for_its_purpose() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let token = Secret::from("ghp_token".to_owned());
        let sealed = Secrets::open(None, folder.path())?.seal(&token, "one")?;

        let reopened = Secrets::open(None, folder.path())?;
        assert_eq!(reopened.unseal(&sealed, "one"), Some(token));
        assert_eq!(reopened.unseal(&sealed, "two"), None);
        assert_eq!(
            Secrets::open(Some("other".to_owned().into()), folder.path())?.unseal(&sealed, "one"),
            None
        );
        Ok(())
    }
}
