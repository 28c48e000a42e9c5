//! Addresses: `p12` is a paragraph, `t2` a table and `t2.r3` a row; `p3-p9` is a range.
//!
//! Paragraphs and tables are counted through the body, and then the headers, footers and notes.
//! Each is stamped with its address before anything changes, so an address means the same in
//! every edit of a batch. Saving takes the stamps off.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use bottega_docs_core::{Error, Result, counted};
use bottega_docs_office::xml::Element;

use crate::document::{Document, Kind, Story, is_mirror};

pub(crate) const STAMP: &str = "bottega:at";

/// The numbers of some paragraphs.
pub(crate) type Span = RangeInclusive<usize>;

#[derive(Default)]
pub(crate) struct Addresses {
    paragraphs: usize,
    tables: usize,
    /// The paragraphs of each table and row.
    spans: HashMap<String, Span>,
}

/// A parsed address or range.
pub(crate) struct Target {
    pub(crate) first: String,
    pub(crate) last: String,
    pub(crate) span: Span,
}

impl Target {
    /// Whether it names tables or rows, and not only the paragraphs in them.
    pub(crate) fn is_tabular(&self) -> bool {
        self.first.starts_with('t') || self.last.starts_with('t')
    }
}

pub(crate) fn paragraph_number(paragraph: &Element) -> Option<usize> {
    paragraph.get(STAMP)?.strip_prefix('p')?.parse().ok()
}

/// Whether a paragraph is in a span. Without one, all are, and so are those just inserted.
pub(crate) fn is_within(paragraph: &Element, span: Option<&Span>) -> bool {
    span.is_none_or(|span| paragraph_number(paragraph).is_some_and(|number| span.contains(&number)))
}

/// Whether a footnote or an endnote is text, and not the rule above the notes.
pub(crate) fn is_real_note(note: &Element) -> bool {
    note.get("w:type").is_none_or(|kind| kind == "normal")
}

impl Addresses {
    pub(crate) fn stamp(document: &mut Document) -> Self {
        let mut addresses = Self::default();
        for story in document.stories.iter_mut().filter(|story| story.kind != Kind::Comments) {
            addresses.visit(&mut story.root, &mut (0, 0));
        }
        addresses
    }

    /// `table` is the number of the enclosing table, and of its rows so far.
    fn visit(&mut self, element: &mut Element, table: &mut (usize, usize)) {
        let first = self.paragraphs + 1;
        let mut inner = (self.tables + 1, 0);
        let (address, table) = match element.name.as_str() {
            "w:p" => {
                self.paragraphs += 1;
                (Some(format!("p{first}")), table)
            }
            "w:tbl" => {
                self.tables += 1;
                (Some(format!("t{}", self.tables)), &mut inner)
            }
            "w:tr" => {
                table.1 += 1;
                (Some(format!("t{}.r{}", table.0, table.1)), table)
            }
            "w:footnote" | "w:endnote" if !is_real_note(element) => return,
            _ if is_mirror(element) => return,
            _ => (None, table),
        };
        element.elements_mut().for_each(|child| self.visit(child, table));
        if let Some(address) = address {
            element.set(STAMP, &address);
            if element.name != "w:p" {
                self.spans.insert(address, first..=self.paragraphs);
            }
        }
    }

    pub(crate) fn paragraphs(&self) -> usize {
        self.paragraphs
    }

    /// The paragraphs of a stamped table or row.
    pub(crate) fn span_of(&self, element: &Element) -> Option<&Span> {
        self.spans.get(element.get(STAMP)?)
    }

    pub(crate) fn parse(&self, text: &str) -> Result<Target> {
        let bare = text.trim().trim_matches(['[', ']']).to_lowercase();
        let (first, last) = bare.split_once('-').unwrap_or((&bare, &bare));
        let (first, last) = (first.trim(), last.trim());
        let start = *self.span(first)?.start();
        let end = *self.span(last)?.end();
        if start > end {
            return Err(Error::input(format!("the range `{text}` ends before it starts")));
        }
        Ok(Target { first: first.into(), last: last.into(), span: start..=end })
    }

    fn span(&self, address: &str) -> Result<Span> {
        let number = address.strip_prefix('p').and_then(|number| number.parse().ok());
        let paragraph = number.filter(|number| (1..=self.paragraphs).contains(number));
        paragraph
            .map(|number| number..=number)
            .or_else(|| self.spans.get(address).cloned())
            .ok_or_else(|| {
                Error::input(format!(
                "there is no `{address}` in a document of {} and {}",
                counted(self.paragraphs, "paragraph"),
                counted(self.tables, "table")
            ))
            .hint("`read --addresses` prints addresses such as p12, t2 and t2.r3; a range is p3-p9 \
                 or t2.r3-t2.r5")
            })
    }
}

impl Story {
    /// Calls `change` on each paragraph in a span, and returns the sum of what it counts.
    pub(crate) fn change_paragraphs(
        &mut self,
        span: Option<&Span>,
        change: &mut dyn FnMut(&mut Element) -> usize,
    ) -> usize {
        let count = change_below(&mut self.root, span, self.has_text_boxes, change);
        self.is_changed |= count > 0;
        count
    }
}

fn change_below(
    element: &mut Element,
    span: Option<&Span>,
    is_deep: bool,
    change: &mut dyn FnMut(&mut Element) -> usize,
) -> usize {
    let is_paragraph = element.name == "w:p";
    let mut count = if is_paragraph && is_within(element, span) { change(element) } else { 0 };
    if is_deep || !is_paragraph {
        for child in element.elements_mut().filter(|child| !is_mirror(child)) {
            count += change_below(child, span, is_deep, change);
        }
    }
    if count > 0 && element.name == "w:sdt" {
        detach(element);
    }
    count
}

/// Word would fill a content control again from the data that it is bound to, and undo the edit.
pub(crate) fn detach(control: &mut Element) {
    if let Some(properties) = control.child_mut("w:sdtPr") {
        properties
            .retain(|property| !matches!(property.local_name(), "dataBinding" | "showingPlcHdr"));
    }
}

/// Where an element is: a story, and the index of each node on the way down from its root.
pub(crate) struct Place {
    pub(crate) story: usize,
    path: Vec<usize>,
}

impl Place {
    pub(crate) fn of(document: &Document, address: &str) -> Result<Self> {
        let search = |(index, story): (usize, &Story)| {
            let mut path = path_to(&story.root, address, story.has_text_boxes)?;
            path.reverse();
            Some(Self { story: index, path })
        };
        document.stories.iter().enumerate().find_map(search).ok_or_else(|| {
            Error::input(format!("`{address}` was removed by an earlier edit"))
                .hint("put this edit before that one")
        })
    }

    /// The element's index among its parent's nodes.
    pub(crate) fn index(&self) -> usize {
        self.path.last().copied().unwrap_or(0)
    }

    /// The story's root, and each element below it down to this one.
    pub(crate) fn lineage<'a>(&self, document: &'a Document) -> Vec<&'a Element> {
        let mut lineage = vec![&document.stories[self.story].root];
        for &index in &self.path {
            lineage.extend(lineage[lineage.len() - 1].children[index].as_element());
        }
        lineage
    }

    pub(crate) fn element<'a>(&self, document: &'a Document) -> &'a Element {
        self.lineage(document)[self.path.len()]
    }

    pub(crate) fn parent_mut<'a>(&self, document: &'a mut Document) -> &'a mut Element {
        let story = &mut document.stories[self.story];
        story.is_changed = true;
        self.path[..self.path.len() - 1].iter().fold(&mut story.root, |parent, &index| {
            parent.children[index]
                .as_element_mut()
                .unwrap_or_else(|| unreachable!("a path leads through elements"))
        })
    }
}

/// The path, from its end.
fn path_to(element: &Element, address: &str, is_deep: bool) -> Option<Vec<usize>> {
    if element.get(STAMP) == Some(address) {
        return Some(Vec::new());
    }
    if element.name == "w:p" && !is_deep {
        return None;
    }
    element.children.iter().enumerate().find_map(|(index, child)| {
        let mut path = path_to(child.as_element()?, address, is_deep)?;
        path.push(index);
        Some(path)
    })
}
