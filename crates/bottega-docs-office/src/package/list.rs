//! The content types, or the relationships of a part, indexed so that neither looking for an entry
//! nor adding one goes through all the others.

use std::collections::HashMap;

use super::key;
use super::relationships::{Relationship, source_of};
use crate::xml::Element;

/// What an entry can be looked up by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// The content type of a part, by its [`key`].
    Part(String),
    /// The content type of an extension, in lower case.
    Extension(String),
    /// The relationships of a kind, such as `image`.
    Kind(String),
    Link {
        type_uri: String,
        target: String,
    },
}

#[derive(Clone)]
pub(super) struct List {
    root: Element,
    /// The part that the targets of relationships are relative to.
    source: String,
    /// Indices into the root's children.
    positions: HashMap<Subject, Vec<usize>>,
    /// The highest number in an id such as `rId7`.
    highest_id: u64,
    is_edited: bool,
}

impl List {
    /// `name` is that of the part that holds the list.
    pub(super) fn new(name: &str, root: Element) -> Self {
        let mut list = Self {
            root,
            source: source_of(name),
            positions: HashMap::new(),
            highest_id: 0,
            is_edited: false,
        };
        list.index_from(0);
        list
    }

    pub(super) fn root(&self) -> &Element {
        &self.root
    }

    pub(super) fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// The entries about a subject, in the order of the file.
    pub(super) fn about(&self, subject: &Subject) -> impl Iterator<Item = &Element> + use<'_> {
        let positions = self.positions.get(subject).into_iter().flatten();
        positions.filter_map(|&position| self.root.children[position].as_element())
    }

    pub(super) fn unused_id(&self) -> String {
        format!("rId{}", self.highest_id + 1)
    }

    pub(super) fn push(&mut self, entry: Element) {
        self.root.push(entry);
        self.index_from(self.root.children.len() - 1);
        self.is_edited = true;
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&Element) -> bool) {
        let before = self.root.children.len();
        self.root.retain(|entry| keep(entry));
        if self.root.children.len() < before {
            self.positions.clear();
            self.index_from(0);
            self.is_edited = true;
        }
    }

    fn index_from(&mut self, first: usize) {
        for position in first..self.root.children.len() {
            let Some(entry) = self.root.children[position].as_element() else { continue };
            let number = entry.get("Id").and_then(|id| id.strip_prefix("rId")?.parse::<u32>().ok());
            self.highest_id = self.highest_id.max(number.map_or(0, u64::from));
            for subject in subjects(&self.source, entry) {
                self.positions.entry(subject).or_default().push(position);
            }
        }
    }
}

fn subjects(source: &str, entry: &Element) -> Vec<Subject> {
    if let Some(name) = entry.get("PartName") {
        vec![Subject::Part(key(name))]
    } else if let Some(extension) = entry.get("Extension") {
        vec![Subject::Extension(extension.to_ascii_lowercase())]
    } else if entry.name == "Relationship" {
        let link = Relationship::read(source, entry);
        vec![
            Subject::Kind(link.kind().to_owned()),
            Subject::Link { type_uri: link.type_uri, target: link.target },
        ]
    } else {
        Vec::new()
    }
}
