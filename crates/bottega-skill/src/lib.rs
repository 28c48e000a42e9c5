//! The Agent Skills format: parse, bundle, digest, discover and list skills.
//!
//! A skill is a folder with a `SKILL.md`. [`Manifest`] is that file, parsed. [`Bundle`] is the
//! whole skill, checked and in memory, whether it came as a folder, a zip or an upload.
//! [`discover`] finds skills on disk and [`catalog`] lists them for a model. The rules are in
//! `docs/skill-format.md`.
//!
//! ```
//! use bottega_skill::{Manifest, Policy};
//!
//! let text = "---\nname: tides\ndescription: Use when: planning a walk.\n---\nRead the table.";
//! let manifest = Manifest::parse(text.as_bytes(), Some("tides"), Policy::Strict)?;
//! assert_eq!(manifest.description(), "Use when: planning a walk.");
//! assert_eq!(manifest.warnings()[0].code.as_str(), "yaml-repaired");
//! # Ok::<(), bottega_skill::Error>(())
//! ```

mod bundle;
pub mod catalog;
mod diagnostic;
mod digest;
mod discovery;
mod disk;
mod error;
mod invocation;
mod limits;
pub mod lint;
mod manifest;
pub mod search;

pub use bundle::{Bundle, File, FolderRules, UploadedFile, is_clutter};
pub use diagnostic::{Code, Diagnostic, Policy};
pub use digest::{Digest, ParseDigestError};
pub use discovery::{Discovery, Found, Skipped, default_roots, discover, discover_within};
pub use error::Error;
pub use limits::{
    MAX_BUNDLE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_FILES, MAX_FRONTMATTER_BYTES,
    MAX_NAME_CHARACTERS, MAX_ZIP_BYTES,
};
pub use manifest::{
    Frontmatter, MANIFEST_FILE, Manifest, decode, is_plain_name, split_frontmatter,
};
