//! Builders for skills, folders and zips.

use std::fmt::Debug;
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use bottega_skill::{Bundle, Code, Diagnostic, Error, File, Manifest, Policy, UploadedFile};
use zip::write::{SimpleFileOptions, ZipWriter};

pub(crate) const MANIFEST: &str = "---\nname: demo\ndescription: Shows a skill.\n---\nBody.\n";

pub(crate) fn parse(yaml: &str, policy: Policy) -> Result<Manifest, Error> {
    Manifest::parse(format!("---\n{yaml}\n---\nBody.\n").as_bytes(), None, policy)
}

/// The code of the first fault that refused a skill.
#[track_caller]
pub(crate) fn refusal<T: Debug>(result: Result<T, Error>) -> Code {
    result.unwrap_err().diagnostics()[0].code
}

pub(crate) fn codes(diagnostics: &[Diagnostic]) -> Vec<Code> {
    diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

pub(crate) fn paths(bundle: &Bundle) -> Vec<&str> {
    bundle.files().iter().map(File::path).collect()
}

pub(crate) fn write(root: &Path, path: &str, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), contents).unwrap();
}

pub(crate) fn link(root: &Path, path: &str, target: impl AsRef<Path>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, root.join(path)).unwrap();
}

pub(crate) fn fifo(path: &Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

pub(crate) fn part(name: &str, contents: impl Into<Vec<u8>>) -> UploadedFile {
    UploadedFile { name: Some(name.to_owned()), contents: contents.into() }
}

/// Uploads a valid `SKILL.md` and the given files beside it.
pub(crate) fn upload_with(parts: impl IntoIterator<Item = UploadedFile>) -> Result<Bundle, Error> {
    let parts = std::iter::once(part("SKILL.md", MANIFEST)).chain(parts).collect();
    Bundle::from_upload(parts, Policy::Strict)
}

/// Writes zips, including those that a careful writer would refuse to.
pub(crate) struct Zip(ZipWriter<Cursor<Vec<u8>>>);

impl Zip {
    pub(crate) fn empty() -> Self {
        Self(ZipWriter::new(Cursor::new(Vec::new())))
    }

    /// A zip that already holds `demo/SKILL.md`.
    pub(crate) fn skill() -> Self {
        Self::empty().file("demo/SKILL.md", MANIFEST)
    }

    pub(crate) fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.file_with(name, contents, SimpleFileOptions::default())
    }

    pub(crate) fn file_with(
        mut self,
        name: &str,
        contents: impl AsRef<[u8]>,
        options: SimpleFileOptions,
    ) -> Self {
        self.0.start_file(name, options).unwrap();
        self.0.write_all(contents.as_ref()).unwrap();
        self
    }

    pub(crate) fn link(mut self, name: &str, target: &str) -> Self {
        self.0.add_symlink(name, target, SimpleFileOptions::default()).unwrap();
        self
    }

    /// Adds a second name for the data of an earlier entry.
    pub(crate) fn overlap(mut self, earlier: &str, name: &str) -> Self {
        self.0.shallow_copy_file(earlier, name).unwrap();
        self
    }

    pub(crate) fn bytes(self) -> Vec<u8> {
        self.0.finish().unwrap().into_inner()
    }

    pub(crate) fn load(self) -> Result<Bundle, Error> {
        Bundle::from_zip(&self.bytes(), Policy::Strict)
    }
}

/// Overwrites a field of the last record in a zip's central directory.
pub(crate) fn patch_last_record(zip: &mut [u8], offset: usize, value: &[u8]) {
    let record = zip.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    zip[record + offset..][..value.len()].copy_from_slice(value);
}

/// Offsets of fields in a central directory record.
pub(crate) mod record {
    pub(crate) const FLAGS: usize = 8;
    pub(crate) const METHOD: usize = 10;
    pub(crate) const CHECKSUM: usize = 16;
    pub(crate) const SIZE: usize = 24;
    pub(crate) const NAME: usize = 46;
}
