//! Ways of holding on to XML that is not understood.

use std::ops::{Deref, DerefMut, Range};

use bottega_docs_core::Result;
use bottega_docs_formula::Area;
use bottega_docs_office::xml::{self, Element};
use rustc_hash::FxHashMap;

/// A tree that knows whether it has changed.
#[derive(Clone, Default)]
pub(crate) struct Tracked {
    root: Element,
    /// Copied before the first change.
    original: Option<Element>,
}

impl Tracked {
    pub(crate) fn new(root: Element) -> Self {
        Self { root, original: None }
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.original.as_ref().is_some_and(|original| *original != self.root)
    }
}

impl Deref for Tracked {
    type Target = Element;

    fn deref(&self) -> &Element {
        &self.root
    }
}

impl DerefMut for Tracked {
    fn deref_mut(&mut self) -> &mut Element {
        self.original.get_or_insert_with(|| self.root.clone());
        &mut self.root
    }
}

/// What rows and cells have besides their contents, each kind once. Index 0 is nothing.
#[derive(Default)]
pub(crate) struct Markups {
    elements: Vec<Element>,
    by_text: FxHashMap<String, u32>,
}

impl Markups {
    pub(crate) fn get(&self, index: u32) -> Option<&Element> {
        self.elements.get((index as usize).checked_sub(1)?)
    }

    pub(crate) fn intern(&mut self, text: &str) -> Result<u32> {
        if let Some(&index) = self.by_text.get(text) {
            return Ok(index);
        }
        self.elements.push(xml::parse(text)?);
        self.by_text.insert(text.into(), self.elements.len() as u32);
        Ok(self.elements.len() as u32)
    }

    /// The index of a changed copy of some markup.
    pub(crate) fn change(&mut self, index: u32, change: impl FnOnce(&mut Element)) -> Result<u32> {
        let mut element = self.get(index).cloned().unwrap_or_else(|| Element::new("m"));
        change(&mut element);
        self.intern(&element.to_string())
    }
}

/// The tree of a part without a long stretch of it, which is read in a quicker way.
pub(super) fn parse_around(text: &str, stretch: &Range<usize>) -> Result<Element> {
    xml::parse(&[&text[..stretch.start], &text[stretch.end..]].concat())
}

/// The areas in a list such as `A1:B9 D4`.
pub(crate) fn areas(list: &str) -> impl Iterator<Item = Area> {
    list.split_ascii_whitespace().filter_map(Area::parse)
}

pub(crate) fn recount(list: &mut Element) {
    list.set("count", list.elements().count());
}
