//! The skills in `skills/`, which are part of the program.

use bottega_skill::{Bundle, Policy, UploadedFile};
use include_dir::{Dir, include_dir};

use crate::failure::Failure;

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../skills");

pub(crate) fn skills() -> Result<Vec<Bundle>, Failure> {
    Ok(with_evals()?.into_iter().map(Bundle::without_evals).collect())
}

pub(crate) fn with_evals() -> Result<Vec<Bundle>, Failure> {
    let bundle =
        |folder| Bundle::from_upload(files(folder), Policy::Strict).map_err(Failure::unexpected);
    SKILLS.dirs().map(bundle).collect()
}

fn files(folder: &Dir) -> Vec<UploadedFile> {
    let own = folder.files().map(|file| UploadedFile {
        name: Some(file.path().to_string_lossy().into_owned()),
        contents: file.contents().to_vec(),
    });
    own.chain(folder.dirs().flat_map(files)).collect()
}

pub(crate) fn has(name: &str) -> bool {
    SKILLS.get_dir(name).is_some()
}
