//! What a listing says of a file.

use std::time::SystemTime;

/// A regular file in a [`SharedFolder`](crate::SharedFolder).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEntry {
    /// Relative to the folder.
    pub path: String,
    pub size: u64,
    pub modified: SystemTime,
}
