//! From Markdown to Word's markup, for a new document and for what an edit inserts.

mod blocks;
mod catalog;
mod contents;
mod drawing;
mod lists;
mod spans;
mod table;

use std::path::Path;

use bottega_docs_core::{Result, Theme, markdown};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Ids, theme};

pub(crate) use self::catalog::built_in_styles;
use self::lists::Lists;
use crate::document::{Document, Kind};
use crate::styles::Styles;

/// A document that is being added to.
pub(crate) struct Draft {
    pub(crate) document: Document,
    pub(crate) styles: Styles,
    pub(crate) theme: Theme,
    /// For bookmarks, changes, comments and drawings.
    pub(crate) ids: Ids,
    footnote_ids: Ids,
    /// Read only once a list needs it.
    lists: Option<Lists>,
    built_in: Option<Element>,
    /// The ids of the abstract lists that were added, for numbers and for bullets.
    abstract_lists: [Option<u32>; 2],
}

impl Draft {
    pub(crate) fn new(document: Document) -> Result<Self> {
        let elements = document.stories.iter().flat_map(|story| story.root.descendants());
        let used =
            elements.filter_map(|element| element.parsed("w:id").or_else(|| element.parsed("id")));
        let footnotes =
            document.story(Kind::Footnotes).into_iter().flat_map(|story| story.root.elements());
        Ok(Self {
            styles: Styles::read(&document)?,
            theme: theme::read(&document.package, document.main())?,
            ids: Ids::new(1, used),
            footnote_ids: Ids::new(1, footnotes.filter_map(|note| note.parsed("w:id"))),
            lists: None,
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
        self.lists
            .take()
            .map_or(Ok(()), |lists| self.document.write_linked("numbering", &lists.into_root()))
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
    pub(crate) footnotes: &'a markdown::Footnotes,
}
