//! A document laid out on pages, for a preview.
//!
//! Tracked changes show as they do in Word, in colour. Text does not flow around a floating
//! picture's outline: whole paragraphs move aside.

mod blocks;
mod drawing;
mod look;
mod runs;
mod sections;
mod table;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use bottega_docs_core::{Output, Result};
use bottega_docs_drawing::{Assets, Palette};
use bottega_docs_office::Links;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, PageSetup};

pub(crate) use self::sections::text_area;
use crate::document::{Document, Kind, Story};
use crate::numbering::Counter;
use crate::styles::Styles;
use crate::text::Fields;

/// What all stories share, and what is counted through them.
struct Layout<'a> {
    document: &'a Document,
    styles: &'a Styles,
    assets: Assets<'a>,
    palette: Palette,
    links: HashMap<&'a str, Links>,
    /// Each footnote and endnote that is not yet placed, by its name and id.
    notes: RefCell<HashMap<String, (&'a Story, &'a Element)>>,
    has_even_headers: bool,
    counter: RefCell<Counter<'a>>,
    fields: RefCell<Fields>,
    /// Those of the section that is being laid out.
    footnotes: RefCell<Vec<Vec<Block>>>,
    footnote_count: Cell<u32>,
    endnotes: RefCell<Vec<Vec<Block>>>,
    heading_count: Cell<usize>,
}

/// Where in the document some blocks are.
#[derive(Clone, Copy)]
struct Context<'a, 'd> {
    layout: &'a Layout<'d>,
    story: &'a Story,
    page: &'a PageSetup,
    width: f32,
    /// The parts of a table's style that cover the cell, the strongest first.
    table_style: &'a [&'a Element],
    /// The colour behind the text, which decides what an automatic colour is.
    background: Option<bottega_docs_core::Color>,
    /// In a header or a footer, the page's number and the number of pages.
    numbers: Option<(&'a str, usize)>,
    /// In a note, its number.
    note: Option<&'a str>,
}

pub(crate) fn to_pdf(document: &Document) -> Result<Output> {
    let styles = Styles::read(document)?;
    let numbering = document.linked("numbering")?;
    let layout = Layout::new(document, &styles, numbering.as_ref())?;
    let pages: Vec<_> = layout.pages().into_iter().map(|page| page.frame).collect();
    Ok(layout.assets.write_pdf(&pages))
}

/// The number of the page that each bookmark is on.
pub(crate) fn pages_of_bookmarks(
    document: &Document,
    styles: &Styles,
) -> Result<HashMap<String, String>> {
    let numbering = document.linked("numbering")?;
    let pages = Layout::new(document, styles, numbering.as_ref())?.pages();
    Ok(pages
        .iter()
        .flat_map(|page| page.frame.anchors().map(|name| (name.to_owned(), page.label.clone())))
        .collect())
}

impl<'a> Layout<'a> {
    fn new(
        document: &'a Document,
        styles: &'a Styles,
        numbering: Option<&'a Element>,
    ) -> Result<Self> {
        let links = document
            .stories
            .iter()
            .map(|story| Ok((story.part.as_str(), document.package.links(&story.part)?)));
        let stories = document
            .stories
            .iter()
            .filter(|story| matches!(story.kind, Kind::Footnotes | Kind::Endnotes));
        let notes = stories.flat_map(|story| {
            story.root.elements().filter_map(move |note| {
                Some((note.name.clone() + note.get("w:id")?, (story, note)))
            })
        });
        let settings = document.linked("settings")?.unwrap_or_default();
        Ok(Self {
            document,
            styles,
            assets: Assets::new(&document.package),
            palette: Palette::read(&document.package, document.main())?,
            links: links.collect::<Result<_>>()?,
            notes: RefCell::new(notes.collect()),
            has_even_headers: settings
                .child("w:evenAndOddHeaders")
                .is_some_and(crate::markup::is_on),
            counter: Counter::new(numbering).into(),
            fields: RefCell::default(),
            footnotes: RefCell::default(),
            footnote_count: Cell::default(),
            endnotes: RefCell::default(),
            heading_count: Cell::default(),
        })
    }
}

impl Context<'_, '_> {
    fn links(&self) -> &Links {
        &self.layout.links[self.story.part.as_str()]
    }
}
