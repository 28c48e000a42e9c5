//! The numbering that new lists and headings get.

use bottega_docs_core::Result;
use bottega_docs_office::Ids;
use bottega_docs_office::xml::Element;

use super::Draft;
use crate::markup::{self, NUMBERING, PARAGRAPH_PROPERTIES, valued};
use crate::numbering::LEVELS;

/// The step from one level of a list to the next, in twentieths of a point.
pub(super) const LIST_INDENT: usize = 425;

/// The numbering part, and the lists that are to join it.
pub(super) struct Lists {
    root: Element,
    ids: Ids,
    added: Vec<Element>,
}

impl Lists {
    fn of(root: Element) -> Self {
        // A paragraph may still name a list that has gone, so gaps are not filled.
        let ids = ids_after(&root, "w:num", "w:numId");
        Self { root, ids, added: Vec::new() }
    }

    pub(super) fn into_root(mut self) -> Element {
        self.root.extend_ordered("w:num", self.added, NUMBERING);
        self.root
    }
}

fn ids_after(root: &Element, name: &str, attribute: &str) -> Ids {
    let used = || root.all(name).filter_map(|entry| entry.parsed::<u32>(attribute));
    // Word reads an id as a signed number.
    let next = used().filter(|&id| id < 1 << 30).max().unwrap_or(0) + 1;
    Ids::new(next, used())
}

impl Draft {
    fn lists_mut(&mut self) -> Result<&mut Lists> {
        let lists = match self.lists.take() {
            Some(lists) => lists,
            None => Lists::of(
                self.document.linked("numbering")?.unwrap_or_else(|| markup::root("w:numbering")),
            ),
        };
        Ok(self.lists.insert(lists))
    }

    fn add_abstract_list(&mut self, levels: impl Iterator<Item = Element>) -> Result<u32> {
        let root = &mut self.lists_mut()?.root;
        let id = ids_after(root, "w:abstractNum", "w:abstractNumId").take();
        let list = Element::new("w:abstractNum")
            .with("w:abstractNumId", id)
            .with_child(valued("w:multiLevelType", "multilevel"));
        root.insert_ordered(list.with_children(levels), NUMBERING);
        Ok(id)
    }

    fn add_list(&mut self, abstract_id: u32, restart: Option<Element>) -> Result<String> {
        let lists = self.lists_mut()?;
        let id = lists.ids.take();
        let list = Element::new("w:num")
            .with("w:numId", id)
            .with_child(valued("w:abstractNumId", abstract_id));
        lists.added.push(list.with_children(restart));
        Ok(id.to_string())
    }

    /// The id of a new list: of bullets, or of numbers from `start` at `depth`.
    pub(super) fn list(&mut self, start: Option<u64>, depth: usize) -> Result<String> {
        let slot = usize::from(start.is_none());
        let shared = match self.abstract_lists[slot] {
            Some(id) => id,
            None => self.add_abstract_list((0..LEVELS).map(|depth| {
                let (format, text) = match (start, depth % 3) {
                    (None, position) => ("bullet", ["•", "–", "◦"][position].into()),
                    (_, 0) => ("decimal", format!("%{}.", depth + 1)),
                    (_, 1) => ("lowerLetter", format!("(%{})", depth + 1)),
                    _ => ("lowerRoman", format!("(%{})", depth + 1)),
                };
                level(depth, format, None, &text, (LIST_INDENT * (depth + 1), LIST_INDENT))
            }))?,
        };
        self.abstract_lists[slot] = Some(shared);
        let restart = |start| {
            Element::new("w:lvlOverride")
                .with("w:ilvl", depth)
                .with_child(valued("w:startOverride", start))
        };
        self.add_list(shared, start.map(restart))
    }

    /// Numbers headings through their styles, as 1, 1.1 and 1.1.1, and returns their list. With
    /// `clauses`, only the first level is for headings, and below it come 1.1, (a) and (i).
    pub(crate) fn number_headings(&mut self, clauses: bool) -> Result<String> {
        let names =
            (1..=if clauses { 1 } else { 3 }).map(|level| self.style(&format!("heading {level}")));
        let styles: Vec<String> = names.collect::<Result<_>>()?;
        let mut patterns = vec![("decimal", "%1", (567, 567)), ("decimal", "%1.%2", (567, 567))];
        if clauses {
            patterns.extend([
                ("lowerLetter", "(%3)", (1021, 454)),
                ("lowerRoman", "(%4)", (1475, 454)),
            ]);
        } else {
            patterns.push(("decimal", "%1.%2.%3", (737, 737)));
        }
        let levels = patterns.into_iter().enumerate().map(|(depth, (format, text, indents))| {
            level(depth, format, styles.get(depth).map(String::as_str), text, indents)
        });
        let shared = self.add_abstract_list(levels)?;
        let list = self.add_list(shared, None)?;
        for (depth, id) in styles.iter().enumerate() {
            if let Some(style) = self.styles.get_mut(id) {
                style
                    .ensure("w:pPr", &["w:pPr", "w:rPr"])
                    .replace_ordered(list_membership(&list, depth), PARAGRAPH_PROPERTIES);
            }
        }
        Ok(list)
    }
}

pub(super) fn list_membership(list: &str, depth: usize) -> Element {
    Element::new("w:numPr").with_children([valued("w:ilvl", depth), valued("w:numId", list)])
}

fn level(
    depth: usize,
    format: &str,
    style: Option<&str>,
    text: &str,
    (left, hanging): (usize, usize),
) -> Element {
    let indent = Element::new("w:ind").with("w:left", left).with("w:hanging", hanging);
    Element::new("w:lvl")
        .with("w:ilvl", depth)
        .with_children([valued("w:start", 1), valued("w:numFmt", format)])
        .with_children(style.map(|style| valued("w:pStyle", style)))
        .with_children([
            valued("w:lvlText", text),
            valued("w:lvlJc", "left"),
            Element::new("w:pPr").with_child(indent),
        ])
}
