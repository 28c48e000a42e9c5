//! Recording edits as tracked changes.

use bottega_docs_office::Ids;
use bottega_docs_office::replace::{Change, Search};
use bottega_docs_office::xml::Element;

use super::{Reviewer, runs};
use crate::markup::{
    PARAGRAPH_PROPERTIES, RUN_PROPERTIES, map_children, properties_mut, run, run_content,
};
use crate::revisions::adds;
use crate::text::{self, holds_runs};

pub(super) struct Tracker {
    reviewer: Reviewer,
    date: String,
}

impl Tracker {
    pub(super) fn new(reviewer: Reviewer) -> Self {
        Self { reviewer, date: format!("{:.0}", jiff::Timestamp::now()) }
    }

    pub(super) fn is_on(&self) -> bool {
        self.reviewer.tracks
    }

    /// A change or a comment, with its id, author and date.
    pub(super) fn signed(&self, name: &str, ids: &mut Ids) -> Element {
        Element::new(name)
            .with("w:id", ids.take())
            .with("w:author", &self.reviewer.author)
            .with("w:date", &self.date)
    }

    /// Makes the changes that `search` asks for, and returns their number.
    pub(super) fn change(
        &self,
        paragraph: &mut Element,
        search: &mut Search,
        ids: &mut Ids,
    ) -> usize {
        if !self.is_on() {
            return runs::change(paragraph, search);
        }
        let text = text::of(paragraph);
        let changes = search(&text);
        let count = changes.len();
        if let Some(run) = runs::first_run(paragraph, &changes) {
            paragraph.push(self.signed("w:ins", ids).with_child(run));
        } else if count > 0 {
            let changes: Vec<Change> =
                changes.into_iter().flat_map(|change| change.narrowed(&text)).collect();
            let mut format = None;
            runs::split(paragraph, &changes, &mut |old, hit| {
                if hit.is_first {
                    format = old.child("w:rPr").map(runs::untracked);
                }
                let deletion = (!hit.change.range.is_empty()).then(|| self.wrap("w:del", old, ids));
                let new = (hit.is_last && !hit.change.text.is_empty())
                    .then(|| run(format.as_ref(), run_content(&hit.change.text)));
                deletion.into_iter().chain(new.map(|new| self.wrap("w:ins", new, ids))).collect()
            });
            runs::unnest_insertions(paragraph);
            runs::renumber_copies(paragraph, ids);
        }
        count
    }

    fn wrap(&self, kind: &str, mut run: Element, ids: &mut Ids) -> Element {
        for child in run.elements_mut().filter(|_| kind == "w:del") {
            match child.name.as_str() {
                "w:t" => child.name = "w:delText".into(),
                "w:instrText" => child.name = "w:delInstrText".into(),
                _ => {}
            }
        }
        self.signed(kind, ids).with_child(run)
    }

    pub(super) fn mark_inserted(&self, block: &mut Element, ids: &mut Ids) {
        if self.is_on() {
            self.mark("w:ins", block, ids);
        }
    }

    /// Marks a paragraph, a row or a table, and all in it, as `w:ins` or as `w:del`.
    pub(super) fn mark(&self, kind: &str, element: &mut Element, ids: &mut Ids) {
        let is_marked = |properties: &Element| properties.child(kind).is_some();
        match element.name.as_str() {
            "w:tr" => {
                let properties = properties_mut(element, "w:trPr");
                if !is_marked(properties) {
                    properties.insert_ordered(
                        self.signed(kind, ids),
                        &["w:ins", "w:del", "w:trPrChange"],
                    );
                }
            }
            // A paragraph's mark that ends a section stays, and the section with it.
            "w:p" if element.path(&["w:pPr", "w:sectPr"]).is_none() => {
                let properties =
                    properties_mut(element, "w:pPr").ensure("w:rPr", PARAGRAPH_PROPERTIES);
                if !is_marked(properties) {
                    properties.insert_ordered(self.signed(kind, ids), RUN_PROPERTIES);
                }
            }
            _ => {}
        }
        map_children(element, |mut child| {
            if matches!(child.name.as_str(), "w:r" | "m:r") {
                return vec![self.wrap(kind, child, ids)];
            }
            if holds_runs(&child) || adds(&child).is_none() && !child.name.ends_with("Pr") {
                self.mark(kind, &mut child, ids);
            }
            vec![child]
        });
    }

    /// Changes properties, such as a `w:rPr`, and records the old ones if no change has yet.
    pub(super) fn reformat(
        &self,
        properties: &mut Element,
        ids: &mut Ids,
        change: impl FnOnce(&mut Element),
    ) {
        let name = format!("{}Change", properties.name);
        let before = properties.clone();
        change(properties);
        if self.is_on() && *properties != before && before.child(&name).is_none() {
            let mut old = runs::untracked(&before);
            old.retain(|child| !matches!(child.name.as_str(), "w:rPr" | "w:sectPr"));
            properties.push(self.signed(&name, ids).with_child(old));
        }
    }
}
