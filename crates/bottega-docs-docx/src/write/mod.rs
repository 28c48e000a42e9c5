//! From Markdown to Word's markup, for a new document and for what an edit inserts.

mod blocks;
mod catalog;
mod contents;
mod drawing;
mod spans;
mod table;

use std::collections::HashSet;
use std::path::Path;

use bottega_docs_core::{Result, Theme, markdown};
use bottega_docs_office::theme;
use bottega_docs_office::xml::Element;

pub(crate) use self::catalog::built_in_styles;
use crate::document::Document;
use crate::styles::Styles;

/// A document that is being added to.
pub(crate) struct Draft {
    pub(crate) document: Document,
    pub(crate) styles: Styles,
    pub(crate) theme: Theme,
    pub(crate) ids: Ids,
    /// Read only once a list needs it.
    numbering: Option<Element>,
    built_in: Option<Element>,
    /// The ids of the abstract lists that were added, for numbers and for bullets.
    abstract_lists: [Option<u64>; 2],
}

/// Hands out ids that no bookmark, change, comment or drawing has.
pub(crate) struct Ids {
    used: HashSet<u32>,
    last: u32,
}

impl Ids {
    pub(crate) fn next(&mut self) -> u32 {
        self.last += 1;
        while self.used.contains(&self.last) {
            self.last += 1;
        }
        self.last
    }
}

impl Draft {
    pub(crate) fn new(document: Document) -> Result<Self> {
        let elements = document.stories.iter().flat_map(|story| story.root.descendants());
        let used = elements
            .filter_map(|element| element.parsed("w:id").or_else(|| element.parsed("id")))
            .collect();
        Ok(Self {
            styles: Styles::read(&document)?,
            theme: theme::read(&document.package, document.main())?,
            ids: Ids { used, last: 0 },
            numbering: None,
            built_in: None,
            abstract_lists: [None; 2],
            document,
        })
    }

    /// Puts the styles and the lists into the package.
    pub(crate) fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.styles.is_changed) {
            self.document.write_linked("styles", &self.styles.root)?;
        }
        self.numbering.take().map_or(Ok(()), |root| self.document.write_linked("numbering", &root))
    }

    pub(crate) fn save(mut self) -> Result<Vec<u8>> {
        self.flush()?;
        self.document.save()
    }
}

/// The look of an existing paragraph, for new ones to take on.
#[derive(Clone, Default)]
pub(crate) struct Model {
    pub(crate) paragraph: Option<Element>,
    pub(crate) run: Option<Element>,
    /// The paragraph's list, which new items of its kind join.
    pub(crate) list: Option<List>,
}

#[derive(Clone)]
pub(crate) struct List {
    pub(crate) id: String,
    pub(crate) depth: usize,
    pub(crate) has_bullets: bool,
}

/// Writes blocks for one place in a draft.
pub(crate) struct Writer<'a> {
    pub(crate) draft: &'a mut Draft,
    /// The index of the story that they are for.
    pub(crate) story: usize,
    /// What the paths of pictures are relative to.
    pub(crate) folder: &'a Path,
    /// The room for a table or a picture.
    pub(crate) size: (f32, f32),
    pub(crate) model: Model,
    pub(crate) footnotes: &'a [(String, Vec<markdown::Block>)],
}
