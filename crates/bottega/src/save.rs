//! The small files that commands keep. A reader never sees half of one.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::Failure;

/// Creates or replaces a file, with its folders. It keeps its mode, and a link to it stays a link.
pub(crate) fn bytes(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    let write = || {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(contents)?;
        if let Ok(earlier) = path.metadata() {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(file.persist(&path).map(drop)?)
    };
    write().map_err(|error: io::Error| Failure::at(path, error))
}

pub(crate) fn json(path: &Path, value: &impl Serialize) -> Result<(), Failure> {
    bytes(
        path,
        (serde_json::to_string_pretty(value).map_err(Failure::unexpected)? + "\n").as_bytes(),
    )
}

/// None if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Failure> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => parse_json(path, &bytes.map_err(|error| Failure::at(path, error))?),
    }
}

/// The `bytes` of the file at `path`, as JSON.
pub(crate) fn parse_json<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Failure> {
    serde_json::from_str(&text(path, bytes)?).map_err(|error| Failure::at(path, error))
}

/// The `bytes` of the file at `path`, as text.
pub(crate) fn text<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>, Failure> {
    bottega_agent::decode_text(bytes).ok_or_else(|| Failure::at(path, "this is not UTF-8 text"))
}

/// Whether anything but an empty folder is at `path`.
pub(crate) fn is_occupied(path: &Path) -> bool {
    path.read_dir().map_or(path.exists(), |mut entries| entries.next().is_some())
}

/// `path` from `folder`, as a file that is shared with others holds it.
pub(crate) fn portable_path(path: &Path, folder: &Path) -> String {
    let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
    format!("{}{}", if relative.starts_with("..") { "" } else { "./" }, names.join("/"))
}
