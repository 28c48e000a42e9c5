//! The parts of a multipart upload as the source of a bundle.

use std::path::Path;

use super::archive;
use super::assemble::assemble;
use super::path::invalid;
use super::source::{Kind, Listing};
use crate::limits::{MAX_ENTRIES, too_many_files};
use crate::{Bundle, Error, MANIFEST_FILE, Policy};

const LABEL: &str = "the upload";

/// One file part of an upload.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct UploadedFile {
    /// The part's `filename`, with its folders.
    pub name: Option<String>,
    pub contents: Vec<u8>,
}

pub(super) fn load(mut parts: Vec<UploadedFile>, policy: Policy) -> Result<Bundle, Error> {
    if parts.len() > MAX_ENTRIES {
        return Err(too_many_files(LABEL));
    }
    if let [part] = parts.as_mut_slice() {
        // A file that only claims to be a zip is refused as a damaged one, which says more.
        let extension = part.name.as_deref().and_then(|name| Path::new(name).extension());
        if archive::is_zip(&part.contents) || extension.is_some_and(|extension| extension == "zip")
        {
            return archive::load(&part.contents, LABEL, policy);
        }
        // This is how the SDKs name raw bytes.
        if matches!(part.name.as_deref(), None | Some("" | "upload")) {
            part.name = Some(MANIFEST_FILE.to_owned());
        }
    }

    let mut listing = Listing::new(LABEL);
    for (index, UploadedFile { name, contents }) in parts.into_iter().enumerate() {
        let name = name.filter(|name| !name.is_empty()).ok_or_else(|| {
            let remedy = "Give each file a filename, such as `my-skill/SKILL.md`";
            invalid(LABEL, &format!("of file {} is missing", index + 1), remedy)
        })?;
        listing.add(&name, Kind::File, contents.len() as u64, contents)?;
    }
    assemble(listing, policy, |entry, limit| {
        Ok(Some(entry.handle).filter(|contents| contents.len() <= limit))
    })
}
