//! The zip underneath a package, and the limits that keep a small file from unpacking into a huge
//! one.

use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use bottega_docs_core::{Error, Result, Source};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::Part;

/// The most that one part may unpack to.
const MAX_PART_BYTES: u64 = 1 << 30;
const MAX_UNPACKED_BYTES: u128 = 2 << 30;
const MAX_PARTS: usize = 50_000;
/// Compresses XML nearly as well as the usual 6, in half the time.
const COMPRESSION_LEVEL: i64 = 3;
/// Starts a compound file: an Office 97 document, or a newer one that is encrypted.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

#[derive(Clone)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Cloning it copies two pointers, which lets parts be read through a shared reference.
#[derive(Clone)]
pub(super) struct Archive(ZipArchive<Cursor<SharedBytes>>);

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the file is damaged or is not an Office file: {cause}"))
}

impl Archive {
    /// Opens the zip, and lists its entries.
    pub(super) fn open(source: &Source) -> Result<(Self, Vec<String>)> {
        if source.bytes.starts_with(COMPOUND_FILE) {
            return Err(Error::input(
                "the file is encrypted with a password, or is in an Office 97-2003 format",
            )
            .hint("save a copy without a password, as .xlsx, .docx or .pptx"));
        }
        let zip =
            ZipArchive::new(Cursor::new(SharedBytes(source.bytes.clone()))).map_err(damaged)?;
        if zip.len() > MAX_PARTS {
            return Err(Error::input(format!("the file has more than {MAX_PARTS} parts")));
        }
        let mut unpacked = 0;
        for index in 0..zip.len() {
            unpacked += u128::from(zip.by_index_data(index).map_err(damaged)?.size());
        }
        if unpacked > MAX_UNPACKED_BYTES {
            return Err(Error::input(format!(
                "the file unpacks to more than {} GiB",
                MAX_UNPACKED_BYTES >> 30
            )));
        }
        let names = zip
            .file_names()
            .map(|name| name.map(String::from))
            .collect::<ZipResult<_>>()
            .map_err(damaged)?;
        Ok((Self(zip), names))
    }

    pub(super) fn has_duplicate_names(&self) -> bool {
        self.0.has_duplicate_names()
    }

    /// Unpacks an entry, never beyond the size that it declares.
    pub(super) fn read(&self, index: usize) -> Result<Vec<u8>> {
        let mut zip = self.0.clone();
        let entry = zip.by_index(index).map_err(damaged)?;
        let size = entry.size();
        if size > MAX_PART_BYTES {
            return Err(Error::input(format!(
                "the part unpacks to more than {} GiB",
                MAX_PART_BYTES >> 30
            )));
        }
        let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or_default());
        entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
        if bytes.len() as u64 > size {
            Err(damaged("a part is larger than it says"))
        } else {
            Ok(bytes)
        }
    }
}

pub(super) fn write(original: Option<&Archive>, parts: &[&Part]) -> ZipResult<Vec<u8>> {
    let mut original = original.map(|archive| archive.0.clone());
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    // The default date is fixed, so the same input gives the same bytes.
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(COMPRESSION_LEVEL));
    for part in parts {
        if let Some(contents) = part.new_contents() {
            writer.start_file(&part.name, options)?;
            writer.write_all(&contents)?;
        } else if let (Some(index), Some(original)) = (part.index, &mut original) {
            writer.raw_copy_file(original.by_index_raw(index)?)?;
        }
    }
    Ok(writer.finish()?.into_inner())
}
