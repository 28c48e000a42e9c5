//! A zip as the source of a bundle, and a bundle as a zip.
//!
//! Reading uses `rawzip`, which walks the central directory in place. The `zip` crate would load
//! all of it before a limit could apply, and would hide entries that share a name.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Cursor, Read, Write};

use flate2::bufread::DeflateDecoder;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::assemble::assemble;
use super::source::{Entry, Kind, Listing};
use crate::limits::{MAX_ENTRIES, too_many_bytes, too_many_files};
use crate::{Bundle, Code, Error, MAX_ZIP_BYTES, Policy, disk};

const FILE_TYPE_MASK: u32 = 0o170_000;
const FOLDER_TYPE: u32 = 0o040_000;

/// Whether the bytes start as a zip does: with an entry, an empty directory or a spanning mark.
pub(super) fn is_zip(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..])
}

pub(super) fn load(bytes: &[u8], label: &str, policy: Policy) -> Result<Bundle, Error> {
    if bytes.len() > MAX_ZIP_BYTES {
        return Err(too_many_bytes(label));
    }
    let archive = ZipArchive::from_slice(bytes).map_err(|cause| damaged(label, cause))?;
    let listing = list(&archive, label)?;
    // Entries that share their data could make a small zip cost quadratic time.
    let mut unread = bytes.len();
    assemble(listing, policy, |entry, limit| read(&archive, &entry, limit, &mut unread))
}

fn list<'a>(
    archive: &'a ZipSliceArchive<&[u8]>,
    label: &str,
) -> Result<Listing<ZipFileHeaderRecord<'a>>, Error> {
    let mut listing = Listing::new(label);
    let mut count = 0;
    for record in archive.entries() {
        let record = record.map_err(|cause| damaged(label, cause))?;
        count += 1;
        if count > MAX_ENTRIES {
            return Err(too_many_files(label));
        }
        let name = name_of(&record);
        let mode = record.mode();
        let size = record.uncompressed_size_hint();
        if name.ends_with(['/', '\\']) || mode.value() & FILE_TYPE_MASK == FOLDER_TYPE {
            // A folder adds nothing to a bundle, but its path must still be a safe one.
            super::path::RelativePath::parse(&name)?;
            continue;
        }
        let kind = if mode.is_symlink() { Kind::Link } else { Kind::of_file_mode(mode.value()) };
        listing.add(&name, kind, size, record.clone())?;
    }
    if (count as u64) < archive.entries_hint() {
        return Err(damaged(label, "some of its entries are missing"));
    }
    Ok(listing)
}

/// UTF-8 where it is valid, flagged or not; else what the zip specification prescribes.
fn name_of<'a>(record: &'a ZipFileHeaderRecord<'_>) -> Cow<'a, str> {
    let raw = record.file_path().as_bytes();
    let unicode_field = || {
        let (_, field) =
            record.extra_fields().find(|&(id, _)| id == ExtraFieldId::INFO_ZIP_UNICODE_PATH)?;
        // A version byte and a checksum come before the name.
        str::from_utf8(field.get(5..)?).ok()
    };
    match str::from_utf8(raw).ok().or_else(unicode_field) {
        Some(name) => Cow::Borrowed(name),
        None => yore::code_pages::CP437.decode(raw),
    }
}

fn read(
    archive: &ZipSliceArchive<&[u8]>,
    entry: &Entry<ZipFileHeaderRecord<'_>>,
    limit: usize,
    unread: &mut usize,
) -> Result<Option<Vec<u8>>, Error> {
    let (name, record) = (entry.path.as_str(), &entry.handle);
    if record.flags().is_encrypted() {
        let remedy = "Zip the skill again without a password";
        return Err(Error::new(Code::ZipUnsupported, name, "the zip is encrypted", remedy));
    }
    let stored = archive.get_entry(record.wayfinder()).map_err(|cause| damaged(name, cause))?;
    let data = stored.data();
    *unread = unread.checked_sub(data.len()).ok_or_else(|| damaged(name, "its entries overlap"))?;
    let decoder: Box<dyn Read> = match record.compression_method() {
        CompressionMethod::STORE => Box::new(data),
        // Some writers give an empty file the method but no stream.
        CompressionMethod::DEFLATE if data.is_empty() => Box::new(data),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(data)),
        method => {
            let message = format!("the zip uses an unsupported compression method, {method}");
            let remedy = "Zip the skill again with the usual method, deflate";
            return Err(Error::new(Code::ZipUnsupported, name, message, remedy));
        }
    };
    disk::read_bounded(stored.verifying_reader(decoder), entry.size, limit)
        .map_err(|cause| damaged(name, cause))
}

fn damaged(file: &str, cause: impl Display) -> Error {
    let message = format!("the zip is damaged or incomplete, or is not a zip ({cause})");
    Error::new(Code::ZipDamaged, file, message, "Create or download the zip again")
}

pub(super) fn write(bundle: &Bundle, prefix: &str) -> io::Result<Vec<u8>> {
    // Nothing may depend on the clock or the host. Every upload is zipped, so speed beats size.
    let options = SimpleFileOptions::default()
        .last_modified_time(zip::DateTime::default())
        .system(zip::System::Unix)
        .compression_method(zip::CompressionMethod::Deflated)
        .compression_level(Some(1));
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for file in bundle.files() {
        let options = options.unix_permissions(super::file::mode(file.is_executable()));
        writer.start_file(format!("{prefix}{}", file.path()), options)?;
        writer.write_all(file.contents())?;
    }
    Ok(writer.finish()?.into_inner())
}
