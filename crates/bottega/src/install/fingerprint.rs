//! A hash of a skill's files that a checkout cannot change: it leaves out modes and line ends.

use std::io;
use std::path::Path;

use bottega_skill::{Bundle, is_clutter};
use sha2::{Digest, Sha256};

pub(super) type Files = Vec<(String, Vec<u8>)>;

pub(super) fn of_bundle(bundle: &Bundle) -> String {
    hash(bundle.files().iter().map(|file| (file.path(), file.contents())))
}

/// None if nothing is there. What is not a plain folder has a fingerprint that matches no skill's.
pub(super) fn of_folder(folder: &Path) -> Option<String> {
    let is_folder = folder.symlink_metadata().ok()?.is_dir();
    let files = read(folder).ok().filter(|_| is_folder);
    Some(files.map_or_else(
        || "unreadable".into(),
        |files| hash(files.iter().map(|(path, contents)| (path.as_str(), contents.as_slice()))),
    ))
}

/// Every file, sorted by path. Unlike a bundle it leaves nothing of the user's out.
pub(super) fn read(folder: &Path) -> io::Result<Files> {
    let (mut files, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = pending.pop() {
        for entry in std::fs::read_dir(folder.join(&prefix))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type()? {
                // A repository in there is the user's work.
                _ if is_clutter(&name) && name != ".git" => {}
                kind if kind.is_dir() => pending.push(format!("{prefix}{name}/")),
                kind if kind.is_file() => {
                    files.push((format!("{prefix}{name}"), std::fs::read(entry.path())?));
                }
                _ => files.push((format!("{prefix}{name}"), b"not a file".to_vec())),
            }
        }
    }
    files.sort_unstable();
    Ok(files)
}

fn hash<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut whole = Sha256::new();
    for (path, contents) in files {
        let text = contents
            .contains(&b'\r')
            .then(|| str::from_utf8(contents).ok())
            .flatten()
            .map(|text| text.replace("\r\n", "\n"));
        let contents = text.as_ref().map_or(contents, String::as_bytes);
        whole.update(format!("{path}\0{}\0", contents.len()));
        whole.update(contents);
    }
    hex::encode(whole.finalize())
}
