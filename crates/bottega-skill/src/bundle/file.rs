//! One file of a bundle.

use std::fmt;

use super::source::Kind;

/// A regular file of a skill.
#[derive(Clone, Eq, PartialEq)]
pub struct File {
    pub(super) path: String,
    executable: bool,
    contents: Vec<u8>,
}

impl File {
    pub(super) fn new(path: String, kind: Kind, contents: Vec<u8>) -> Self {
        Self { path, executable: kind == Kind::Executable, contents }
    }

    pub(super) fn find<'a>(sorted_files: &'a [Self], path: &str) -> Option<&'a Self> {
        sorted_files.get(sorted_files.binary_search_by_key(&path, Self::path).ok()?)
    }

    /// The path from the skill's root, with `/` separators and no `.` or `..`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether the file came with an execute bit.
    pub fn is_executable(&self) -> bool {
        self.executable
    }

    pub fn contents(&self) -> &[u8] {
        &self.contents
    }

    /// The folders that lead to the file, outermost first.
    pub(super) fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.path.match_indices('/').map(|(slash, _)| &self.path[..slash])
    }
}

impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("File")
            .field("path", &self.path)
            .field("executable", &self.executable)
            .field("size", &self.contents.len())
            .finish()
    }
}

/// The only two Unix modes that a skill is ever written with.
pub(super) fn mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}
