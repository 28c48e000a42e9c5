//! The folder types where Unix's calls are missing: programs compile, and no folder can be made.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{FileEntry, Obstacle};

#[derive(Serialize, Deserialize)]
pub(crate) struct Identity;

impl From<&Metadata> for Identity {
    fn from(_: &Metadata) -> Self {
        Self
    }
}

/// A host folder that sandboxes write to. None exists on this system.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SharedFolder(std::convert::Infallible);

impl SharedFolder {
    pub fn create(_: impl AsRef<Path>) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, Obstacle::NotLinux))
    }

    pub fn path(&self) -> &Path {
        match self.0 {}
    }

    pub fn subfolder(&self, _: &str) -> io::Result<Self> {
        match self.0 {}
    }

    pub fn put(&self, _: &str, _: &mut dyn Read) -> io::Result<()> {
        match self.0 {}
    }

    pub fn files(&self) -> io::Result<Vec<FileEntry>> {
        match self.0 {}
    }

    pub fn open(&self, _: &str) -> io::Result<File> {
        match self.0 {}
    }

    pub fn adopt(&self) -> io::Result<()> {
        match self.0 {}
    }

    pub fn remove(self) -> io::Result<()> {
        match self.0 {}
    }

    pub(crate) fn restore(&self) -> io::Result<File> {
        match self.0 {}
    }

    pub(crate) fn make_mount_point(&self, _: &str, _: bool) -> io::Result<()> {
        match self.0 {}
    }
}
