//! A whole skill, checked and in memory.
//!
//! Each source (`folder`, `archive`, `upload`) only lists and reads its entries. Finding the root,
//! the limits, links, conflicts and the manifest are all decided in `assemble`.

mod archive;
mod assemble;
mod file;
mod folder;
mod links;
mod path;
mod source;
mod unpack;
mod upload;

use std::io;
use std::path::Path;

pub use self::file::File;
pub use self::folder::FolderRules;
pub use self::path::is_clutter;
pub use self::upload::UploadedFile;
use crate::limits::too_many_bytes;
use crate::{Code, Diagnostic, Digest, Error, MAX_ZIP_BYTES, Manifest, Policy, disk};

/// A skill's files, with its parsed manifest and its digest.
#[derive(Clone, Debug)]
pub struct Bundle {
    manifest: Manifest,
    files: Vec<File>,
    digest: Digest,
    folder_name: Option<String>,
}

impl Bundle {
    /// Bundles a folder, leaving out `.env*`, `node_modules` and virtual environments.
    pub fn from_folder(folder: &Path, policy: Policy) -> Result<Self, Error> {
        folder::load(folder, FolderRules::default(), policy)
    }

    /// As [`Self::from_folder`], with more rules.
    pub fn from_folder_with(
        folder: &Path,
        rules: FolderRules,
        policy: Policy,
    ) -> Result<Self, Error> {
        folder::load(folder, rules, policy)
    }

    pub fn from_zip(bytes: &[u8], policy: Policy) -> Result<Self, Error> {
        archive::load(bytes, "the zip", policy)
    }

    /// Bundles a folder, a zip whatever its name, or the folder that a `SKILL.md` is in.
    pub fn from_path(path: &Path, policy: Policy) -> Result<Self, Error> {
        if let Some(folder) = disk::folder_of_manifest(path) {
            return Self::from_folder(folder, policy);
        }
        if path.is_dir() {
            return Self::from_folder(path, policy);
        }
        let label = path.to_string_lossy();
        let bytes = disk::read(path, MAX_ZIP_BYTES)?.ok_or_else(|| too_many_bytes(&label))?;
        if !archive::is_zip(&bytes) {
            let message = "this is not a folder, a zip or a SKILL.md";
            return Err(Error::new(Code::ManifestMissing, &label, message, "Give one of those"));
        }
        archive::load(&bytes, &label, policy)
    }

    /// Bundles the file parts of an upload: a lone zip, a lone `SKILL.md`, or loose files.
    pub fn from_upload(parts: Vec<UploadedFile>, policy: Policy) -> Result<Self, Error> {
        upload::load(parts, policy)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The skill as an agent gets it in a trial, or from Bottega itself: without its `evals`
    /// folder.
    pub fn without_evals(mut self) -> Self {
        self.files.retain(|file| !file.path().starts_with("evals/"));
        Self { digest: Digest::of(&self.files), ..self }
    }

    pub fn into_manifest(self) -> Manifest {
        self.manifest
    }

    pub fn name(&self) -> &str {
        self.manifest.name()
    }

    pub fn description(&self) -> &str {
        self.manifest.description()
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Every file, `SKILL.md` included, sorted by the bytes of its path.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        File::find(&self.files, path)
    }

    /// The bytes in all the files.
    pub fn size(&self) -> usize {
        self.files.iter().map(|file| file.contents().len()).sum()
    }

    /// The manifest's warnings, then the bundle's own, such as what was left out.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.manifest.warnings()
    }

    /// The name of the folder that held `SKILL.md`, if the skill came in one.
    pub fn folder_name(&self) -> Option<&str> {
        self.folder_name.as_deref()
    }

    /// A reproducible zip with one top folder, named by [`Manifest::mount_name`].
    pub fn to_zip(&self) -> io::Result<Vec<u8>> {
        archive::write(self, &format!("{}/", self.manifest().mount_name()))
    }

    /// As [`Self::to_zip`], with `SKILL.md` at the top, as a `.well-known` index wants it.
    pub fn to_flat_zip(&self) -> io::Result<Vec<u8>> {
        archive::write(self, "")
    }

    /// Writes the files into `destination`, which is created with its parents, or must be empty.
    ///
    /// Modes are 0755 and 0644, and a file that starts with `#!` is made executable. A failure can
    /// leave some files behind, so a cache should unpack beside its place and then rename.
    pub fn unpack(&self, destination: &Path) -> io::Result<()> {
        unpack::unpack(&self.files, destination)
    }
}
