//! Files that are not text.

use std::borrow::Cow;

use bottega_skill::{File, decode};
use infer::MatcherType;

use crate::charges;
use crate::notes::Notes;

/// Formats that hold data and no code, and that `infer` does not know or takes for a plain zip.
const DATA: &str = "docx dotx xlsx xltx pptx potx odt ods odp npy npz parquet arrow feather h5 \
     h5ad hdf5 safetensors icc mo ttc eot icns db";

/// The text of a file. One that has none is reported, unless it is plainly a picture, a font or
/// data.
pub(crate) fn text_of<'a>(file: &'a File, notes: &mut Notes) -> Option<Cow<'a, str>> {
    let bytes = file.contents();
    if may_be_text(bytes)
        && let Some(text) = decode(bytes).ok().filter(|text| !text.contains('\0'))
    {
        return Some(text);
    }
    let kind = infer::get(bytes);
    let extension = file.path().rsplit('.').next().unwrap_or_default().to_lowercase();
    let is_program = kind.is_some_and(|kind| kind.matcher_type() == MatcherType::App)
        || matches!(&*extension, "pyc" | "pkl" | "pickle");
    let is_data = DATA.split(' ').any(|data| data == extension)
        || kind.is_some_and(|kind| {
            kind.matcher_type() != MatcherType::Archive
                || matches!(kind.extension(), "pdf" | "sqlite" | "ps")
        });
    // A stray byte must not put a script out of sight.
    let is_nearly_text = || {
        bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count()
            * 10
            >= bytes.len() * 8
    };
    if bytes.starts_with(b"#!") || (kind.is_none() && is_nearly_text()) {
        return Some(String::from_utf8_lossy(bytes).replace('\0', "").into());
    } else if is_program || !is_data {
        let charge = if is_program { charges::COMPILED_CODE } else { charges::UNKNOWN_BINARY };
        notes.charge(charge, 1, kind.map_or("no known format", |kind| kind.mime_type()));
    }
    None
}

/// Decoding goes through all of a large picture before it says what the first bytes do.
fn may_be_text(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(256)];
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    is_utf16 || str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none())
}
