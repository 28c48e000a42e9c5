//! What the fuzz targets share.

use std::borrow::Cow;
use std::io::{Cursor, Write};

use zip::result::ZipResult;
use zip::write::{SimpleFileOptions, ZipWriter};

/// Separates the entries of a listing. `seed.py` writes the same format.
const SEPARATOR: u8 = 0x1e;

/// An input as a zip. One that does not start as a zip does is a listing of the zip's entries.
///
/// A changed byte in a real zip seldom gets past its checksum. Listings let the fuzzer reach what
/// lies behind that. An entry is a name, a line feed and the contents; `@` before a name makes it
/// a link, and `*` an executable.
pub fn as_zip(input: &[u8]) -> Option<Cow<'_, [u8]>> {
    if input.starts_with(b"PK") {
        Some(input.into())
    } else {
        zip_listing(input).ok().map(Cow::Owned)
    }
}

fn zip_listing(listing: &[u8]) -> ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for entry in listing.split(|&byte| byte == SEPARATOR) {
        let mut halves = entry.splitn(2, |&byte| byte == b'\n');
        let name = String::from_utf8_lossy(halves.next().unwrap_or_default());
        let contents = halves.next().unwrap_or_default();
        if let Some(link) = name.strip_prefix('@') {
            writer.add_symlink(link, String::from_utf8_lossy(contents), options)?;
        } else {
            let (name, mode) = name.strip_prefix('*').map_or((&*name, 0o644), |name| (name, 0o755));
            writer.start_file(name, options.unix_permissions(mode))?;
            writer.write_all(contents)?;
        }
    }
    Ok(writer.finish()?.into_inner())
}
