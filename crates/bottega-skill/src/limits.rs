//! The bounds on a skill, and the refusals for going over them.

use crate::{Code, Error};

/// The most that a skill's files may hold together, unpacked: 30 MB.
pub const MAX_BUNDLE_BYTES: usize = 30 * 1024 * 1024;
/// The most files in a skill, and the most folders.
pub const MAX_FILES: usize = 10_000;
/// The most text between the two fences, in UTF-8.
pub const MAX_FRONTMATTER_BYTES: usize = 256_000;
/// The longest name that an upload may have.
pub const MAX_NAME_CHARACTERS: usize = 64;
/// The longest description that an upload may have.
pub const MAX_DESCRIPTION_CHARACTERS: usize = 1024;
/// The largest zip. It leaves room for the headers of a skill that is at every other limit.
pub const MAX_ZIP_BYTES: usize = 64 * 1024 * 1024;

/// The most entries looked at in a zip or folder, counting those that are then left out.
pub(crate) const MAX_ENTRIES: usize = 10 * MAX_FILES;
/// Leaves room under the usual 4,096 for the folder that a skill is unpacked into.
pub(crate) const MAX_PATH_BYTES: usize = 1024;
/// What common file systems allow for one name.
pub(crate) const MAX_COMPONENT_BYTES: usize = 255;

pub(crate) fn too_many_bytes(file: &str) -> Error {
    Error::new(
        Code::BundleTooLarge,
        file,
        format!("the skill is too large: the limit is {} MB, unpacked", MAX_BUNDLE_BYTES >> 20),
        "Remove large files, or give them to the agent as input files",
    )
}

pub(crate) fn too_many_files(file: &str) -> Error {
    Error::new(
        Code::TooManyFiles,
        file,
        "the skill has too many files or folders: the limit is 10,000 of each",
        "Remove generated files and dependencies",
    )
}
