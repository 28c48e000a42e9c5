//! Accepting and rejecting tracked changes (ECMA-376 part 1, 17.13.5).

use std::collections::{BTreeSet, HashSet};

use bottega_docs_office::xml::{Element, Node};

use crate::address::{Span, is_within};
use crate::markup::{self, into_elements, map_children};

/// Settles the changes of one author or of all, in some paragraphs or in all.
#[derive(Default)]
pub(crate) struct Resolver<'a> {
    pub(crate) accepts: bool,
    pub(crate) author: Option<&'a str>,
    pub(crate) span: Option<&'a Span>,
    pub(crate) count: usize,
    /// Everyone whose changes were met.
    pub(crate) authors: BTreeSet<String>,
    /// The ids of the ranges of moved text whose starts were removed.
    pub(crate) moves: HashSet<String>,
}

/// Whether a change adds content or takes it away, if it does either.
pub(crate) fn adds(change: &Element) -> Option<bool> {
    match change.name.as_str() {
        "w:ins" | "w:moveTo" | "w:cellIns" => Some(true),
        "w:del" | "w:moveFrom" | "w:cellDel" => Some(false),
        _ => None,
    }
}

fn is_format_change(element: &Element) -> bool {
    element.name.starts_with("w:") && element.name.ends_with("Change")
}

impl Resolver<'_> {
    pub(crate) fn resolve(&mut self, root: &mut Element) {
        self.visit(root, self.span.is_none());
    }

    fn claims(&mut self, change: &Element) -> bool {
        let author = change.get("w:author");
        self.authors.extend(author.map(String::from));
        let is_claimed = self.author.is_none_or(|wanted| author == Some(wanted));
        self.count += usize::from(is_claimed);
        is_claimed
    }

    fn covers(&self, element: &Element, is_inside: bool) -> bool {
        match element.name.as_str() {
            "w:p" => is_within(element, self.span),
            "w:tbl" | "w:tr" | "w:tc" if self.span.is_some() => element
                .current_descendants()
                .filter(|inner| inner.name == "w:p")
                .all(|inner| is_within(inner, self.span)),
            _ => is_inside,
        }
    }

    /// Takes the claimed marks out of some properties, and says whether their owner goes too.
    fn removes_owner(&mut self, properties: Option<&mut Element>) -> bool {
        let mut goes = false;
        if let Some(properties) = properties {
            properties.retain(|mark| {
                let adds = adds(mark).filter(|_| self.claims(mark));
                goes |= adds.is_some_and(|adds| adds != self.accepts);
                adds.is_none()
            });
        }
        goes
    }

    fn visit(&mut self, parent: &mut Element, is_inside: bool) {
        if parent.elements().next().is_none() {
            return;
        }
        if is_inside {
            self.settle_format(parent);
        }
        // A paragraph whose mark is gone, and whose text joins the next paragraph.
        let mut open: Option<Element> = None;
        map_children(parent, |mut child| {
            let is_inside = self.covers(&child, is_inside);
            let goes = is_inside && self.removes_owner(marks_of(&mut child));
            if goes && child.name != "w:p" {
                return Vec::new();
            }
            let had_content = has_content(&child);
            self.visit(&mut child, is_inside);
            if child.name == "w:p" {
                if let Some(before) = open.take() {
                    join(before, &mut child);
                }
                open = goes.then(|| std::mem::take(&mut child));
                return if goes { Vec::new() } else { vec![child] };
            }
            if had_content && !has_content(&child) {
                return Vec::new();
            }
            let ends_text = matches!(child.name.as_str(), "w:tbl" | "w:sdt" | "w:sectPr");
            let before = open.take_if(|_| ends_text).filter(has_runs);
            before
                .into_iter()
                .chain(if is_inside { self.settle(child) } else { vec![child] })
                .collect()
        });
        parent.children.extend(open.filter(has_runs).map(Node::from));
    }

    /// What is left of an element that may be a change.
    fn settle(&mut self, mut element: Element) -> Vec<Element> {
        if let Some(adds) = adds(&element).filter(|_| self.claims(&element)) {
            if adds != self.accepts {
                return Vec::new();
            }
            if !adds {
                undelete(&mut element);
            }
            return into_elements(element);
        }
        let id = element.get("w:id").unwrap_or_default();
        let is_settled = match element.name.as_str() {
            name if name.starts_with("w:move") || name.starts_with("w:customXml") => {
                let is_own =
                    self.author.is_none_or(|author| element.get("w:author") == Some(author));
                (name.ends_with("RangeStart") && is_own && self.moves.insert(id.into()))
                    || (name.ends_with("RangeEnd") && self.moves.contains(id))
            }
            _ => false,
        };
        if is_settled { Vec::new() } else { vec![element] }
    }

    /// A change of format holds the old properties, without those that are tracked on their own.
    fn settle_format(&mut self, properties: &mut Element) {
        let Some(change) = properties.elements().find(|child| is_format_change(child)).cloned()
        else {
            return;
        };
        if !self.claims(&change) {
            return;
        }
        properties.remove(&change.name);
        let Some(old) = into_elements(change).pop().filter(|_| !self.accepts) else { return };
        let stays = |child: &Element| {
            adds(child).is_some()
                || child.name.ends_with("Reference")
                || matches!(child.name.as_str(), "w:rPr" | "w:sectPr")
        };
        properties.retain(|child| stays(child));
        let index = if matches!(properties.name.as_str(), "w:rPr" | "w:sectPr") {
            properties.children.len()
        } else {
            0
        };
        let restored = into_elements(old).into_iter().filter(|child| !stays(child));
        properties.children.splice(index..index, restored.map(Node::from));
    }
}

/// The properties that say whether a paragraph's mark, a row or a cell was inserted or deleted.
fn marks_of(element: &mut Element) -> Option<&mut Element> {
    match element.name.as_str() {
        "w:p" => element.child_mut("w:pPr")?.child_mut("w:rPr"),
        "w:tr" => element.child_mut("w:trPr"),
        "w:tc" => element.child_mut("w:tcPr"),
        _ => None,
    }
}

/// For the containers that make no sense once they are emptied.
fn has_content(element: &Element) -> bool {
    match element.name.as_str() {
        "w:tbl" => element.find("w:tr").is_some(),
        "w:tr" => element.find("w:tc").is_some(),
        "w:hyperlink" | "w:fldSimple" | "w:smartTag" | "w:ins" | "w:moveTo" | "m:oMath"
        | "m:oMathPara" => has_runs(element),
        _ => false,
    }
}

fn has_runs(element: &Element) -> bool {
    element.descendants().any(|inner| inner.local_name() == "r")
}

fn join(mut before: Element, next: &mut Element) {
    before.remove("w:pPr");
    let properties = next
        .children
        .iter()
        .position(|node| node.as_element().is_some_and(|child| child.name == "w:pPr"));
    let index = properties.map_or(0, |index| index + 1);
    next.children.splice(index..index, before.children);
}

fn undelete(element: &mut Element) {
    match element.name.as_str() {
        "w:delText" => element.name = "w:t".into(),
        "w:delInstrText" => element.name = "w:instrText".into(),
        _ => element.elements_mut().filter(|child| child.name != "w:del").for_each(undelete),
    }
}

/// Whether anything below `root` is tracked.
pub(crate) fn has_changes(root: &Element) -> bool {
    root.descendants().any(|element| adds(element).is_some() || is_format_change(element))
}

/// Whether a paragraph's mark or a row is tracked as inserted or as deleted.
pub(crate) fn change_of(element: &Element) -> Option<&Element> {
    let properties = element.path(&["w:pPr", "w:rPr"]).or(element.child("w:trPr"))?;
    markup::contents(properties).into_iter().rfind(|mark| adds(mark).is_some())
}
