//! The seam between the commands that every file has and the crates that know a format.

use crate::{Error, Finding, Result, Selection, Source};

/// A kind of file. The binary lists the implementations in its `formats.rs`.
pub trait Format {
    /// The extensions that it reads, in lower case.
    fn extensions(&self) -> &'static [&'static str];

    /// The contents as Markdown. An option that the format lacks is refused with
    /// [`ReadOptions::allow_only`], never ignored.
    fn read(&self, source: &Source, options: &ReadOptions) -> Result<String>;

    /// The file with every occurrence of `old` replaced, and how many there were.
    fn replace(&self, source: &Source, _old: &str, _new: &str) -> Result<(Output, usize)> {
        Err(Error::input(format!("cannot replace text in `{}`", source.path.display()))
            .hint("`replace` works on xlsx, docx and pptx files"))
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>>;

    /// The file as a PDF, which `convert` saves and `render` turns into pictures.
    fn to_pdf(&self, source: &Source, pagination: Pagination) -> Result<Output>;
}

/// How a file that has no pages of its own, a workbook, is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pagination {
    /// On paper, as it would be printed.
    Print,
    /// One page for each sheet, as it looks on a screen.
    Screen,
}

/// A finished file, and what its maker should be told about it.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// Lines for stderr.
    pub notes: Vec<String>,
}

impl From<Vec<u8>> for Output {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, notes: Vec::new() }
    }
}

/// Which part of a file `read` prints, and how.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Only the structure: sheets, headings or slide titles.
    pub outline: bool,
    /// Pages, slides or sheets, by number.
    pub pages: Option<Selection>,
    /// Addresses as `read` prints them, such as `Sales!A1:D20`.
    pub range: Option<String>,
    /// Formulas beside their values.
    pub formulas: bool,
    /// The address of each paragraph, row or shape.
    pub addresses: bool,
    /// How tracked changes are shown: `accept`, `reject` or `mark`.
    pub changes: Option<String>,
}

impl ReadOptions {
    /// Refuses the options whose flags are not among `allowed`.
    pub fn allow_only(&self, allowed: &[&str]) -> Result<()> {
        let given = [
            ("--outline", self.outline),
            ("--pages", self.pages.is_some()),
            ("--range", self.range.is_some()),
            ("--formulas", self.formulas),
            ("--addresses", self.addresses),
            ("--changes", self.changes.is_some()),
        ];
        match given.iter().find(|(flag, is_given)| *is_given && !allowed.contains(flag)) {
            Some((flag, _)) => {
                Err(Error::usage(format!("`{flag}` does not apply to this kind of file"))
                    .hint(format!("it takes {}", allowed.join(", "))))
            }
            None => Ok(()),
        }
    }
}
