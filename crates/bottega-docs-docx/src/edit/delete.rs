//! Deleting paragraphs, rows and tables.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::Ids;
use bottega_docs_office::xml::Element;

use super::Editor;
use super::track::Tracker;
use crate::address::{Addresses, Target, is_within};
use crate::check::open_fields;
use crate::document::is_mirror;
use crate::markup::value;

impl Editor<'_> {
    pub(super) fn delete(&mut self, at: &str) -> Result<()> {
        let target = self.addresses.parse(at)?;
        self.expect_removals();
        let mut deletion = Deletion {
            target: &target,
            addresses: &self.addresses,
            tracker: &self.tracker,
            ids: &mut self.draft.ids,
            count: 0,
            open_fields: 0,
        };
        for story in &mut self.draft.document.stories {
            let before = deletion.count;
            deletion.visit(&mut story.root, story.has_text_boxes);
            story.is_changed |= deletion.count > before;
        }
        if deletion.open_fields != 0 {
            return Err(Error::input(format!(
                "`{at}` holds only one end of a field, such as a table of contents"
            ))
            .hint("delete a range that covers the whole field"));
        }
        if deletion.count == 0 {
            Err(Error::input(format!("`{at}` was removed by an earlier edit")))
        } else {
            Ok(())
        }
    }
}

struct Deletion<'a> {
    target: &'a Target,
    addresses: &'a Addresses,
    tracker: &'a Tracker,
    ids: &'a mut Ids,
    count: usize,
    open_fields: isize,
}

impl Deletion<'_> {
    /// A range of paragraphs takes a row or a table only if it reaches beyond it.
    fn takes(&self, element: &Element) -> bool {
        let wanted = &self.target.span;
        match self.addresses.span_of(element) {
            Some(own) => {
                wanted.contains(own.start())
                    && wanted.contains(own.end())
                    && (own != wanted || self.target.is_tabular())
            }
            None => element.name == "w:p" && is_within(element, Some(wanted)),
        }
    }

    fn visit(&mut self, parent: &mut Element, is_deep: bool) {
        // The cells of a deleted row that began a vertical merge.
        let mut merges: Vec<usize> = Vec::new();
        parent.retain(|child| {
            if !self.takes(child) {
                if child.name == "w:tr" {
                    restart_merges(child, &std::mem::take(&mut merges));
                }
                if (is_deep || child.name != "w:p") && !is_mirror(child) {
                    self.visit(child, is_deep);
                }
                return true;
            }
            self.count += 1;
            self.open_fields += open_fields(child);
            if self.tracker.is_on() {
                self.tracker.mark("w:del", child, self.ids);
                return true;
            }
            let starts = |(_, cell): &(usize, &Element)| {
                cell.child("w:tcPr").and_then(|own| value(own, "w:vMerge")) == Some("restart")
            };
            merges.extend(child.all("w:tc").enumerate().filter(starts).map(|(index, _)| index));
            let ends_section = child.path(&["w:pPr", "w:sectPr"]).is_some();
            child.retain(|inner| inner.name == "w:pPr");
            ends_section
        });
    }
}

fn restart_merges(row: &mut Element, cells: &[usize]) {
    for (_, cell) in row
        .elements_mut()
        .filter(|cell| cell.name == "w:tc")
        .enumerate()
        .filter(|(index, _)| cells.contains(index))
    {
        if let Some(merge) =
            cell.child_mut("w:tcPr").and_then(|properties| properties.child_mut("w:vMerge"))
        {
            merge.set("w:val", "restart");
        }
    }
}
