//! Reading input within a limit, and writing output whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result};

/// The largest file that is opened.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file in memory, with what is needed to open it.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub bytes: Arc<Vec<u8>>,
    pub password: Option<String>,
}

impl Source {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read_within_limit(path)
            .map_err(|error| Error::input(format!("cannot read `{}`: {error}", path.display())))?;
        Ok(Self::from_bytes(path, bytes))
    }

    pub fn from_bytes(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Self {
        Self { path: path.into(), bytes: Arc::new(bytes), password: None }
    }

    /// The extension in lower case, or nothing.
    pub fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The folder that paths written inside this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The contents as text: UTF-8, or UTF-16 with a byte order mark.
    pub fn text(&self) -> Result<std::borrow::Cow<'_, str>> {
        match encoding_rs::UTF_8.decode(&self.bytes) {
            (text, _, false) => Ok(text),
            _ => Err(Error::input(format!("`{}` is not UTF-8 text", self.path.display()))
                .hint("save it as UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8")),
        }
    }
}

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    let (reader, length): (Box<dyn Read>, u64) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    if length > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or_default());
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Replaces `path` in one step, so that a failure leaves the old file as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, bytes)
        .map_err(|error| Error::unexpected(format!("cannot write `{}`: {error}", path.display())))
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/stdout, is to be written to and never replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    // A link stays a link, and the file that it names is replaced.
    let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = &old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    if old.is_some() {
        // Without this, a power cut could leave neither the old contents nor the new.
        file.as_file().sync_data()?;
    }
    file.persist(&path)?;
    Ok(())
}
