//! Opening a PDF, with errors that say why it cannot be.

use bottega_docs_core::{Error, Result, Source};
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

/// Opens a file lazily: only the objects that are asked for get parsed.
pub(crate) fn for_reading(source: &Source) -> Result<Pdf> {
    let password = source.password.as_deref().unwrap_or_default();
    match Pdf::new_with_password(source.bytes.clone(), password) {
        Ok(pdf) if pdf.pages().is_empty() => Err(damaged(source, "it has no pages")),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => Err(locked(source)),
        Err(LoadPdfError::Decryption(cause)) => {
            Err(Error::input(format!("cannot decrypt `{}`: {cause}", source.path.display())))
        }
        Err(LoadPdfError::Invalid) => Err(damaged(source, "its pages cannot be found")),
    }
}

fn damaged(source: &Source, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("`{}` is damaged or is not a PDF: {cause}", source.path.display()))
}

fn locked(source: &Source) -> Error {
    let path = source.path.display();
    if source.password.is_some() {
        Error::input(format!("`{path}` is encrypted, and the password is wrong"))
    } else {
        Error::input(format!("`{path}` is encrypted")).hint("give its password with --password")
    }
}
