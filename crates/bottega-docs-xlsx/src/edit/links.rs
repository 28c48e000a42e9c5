//! Linking cells to addresses, and to other cells.

use std::collections::{BTreeSet, HashSet};

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::Range;
use bottega_docs_office::xml::Element;

use super::{Editor, Mark};
use crate::styles::Style;
use crate::workbook::Workbook;

impl Editor<'_> {
    pub(super) fn link(&mut self, range: Range, target: &str) -> Result<()> {
        let Workbook { sheets, package, .. } = &mut self.workbook;
        let link = Element::new("hyperlink").with("ref", range.area);
        let link = match target.strip_prefix('#') {
            Some(place) => link.with("location", place),
            None if ["http://", "https://", "mailto:"]
                .iter()
                .any(|scheme| target.starts_with(scheme)) =>
            {
                link.with(
                    "r:id",
                    sheets[range.sheet].relate(
                        package,
                        "hyperlink",
                        &target.replace(' ', "%20"),
                    )?,
                )
            }
            None => {
                return Err(Error::input(format!(
                    "the link `{target}` does not start with https://, http://, mailto: or #"
                )));
            }
        };
        sheets[range.sheet].ensure("hyperlinks").push(link);
        self.marks.add(Mark::Linked, range);
        self.style(
            range,
            &Style { color: Some(self.theme.link), underline: Some(true), ..Style::default() },
        )
    }

    /// Of several links of the same cells, keeps the last.
    pub(super) fn drop_replaced_links(&mut self) {
        let sheets: BTreeSet<usize> =
            self.marks.of(Mark::Linked).map(|range| range.sheet).collect();
        for sheet in sheets {
            let Some(links) = self.workbook.sheets[sheet].root.child_mut("hyperlinks") else {
                continue;
            };
            let mut seen = HashSet::new();
            links.children.reverse();
            links.retain(|link| seen.insert(link.get("ref").map(String::from)));
            links.children.reverse();
        }
    }
}
