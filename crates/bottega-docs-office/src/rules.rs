//! The rules of a schema whose breach makes Office offer a repair.

use std::collections::HashSet;

use bottega_docs_core::Finding;

use crate::xml::Element;

/// An element's name, and the order of its children.
pub type Order = (&'static str, &'static [&'static str]);

/// Reports each kind of misplaced child below `root` once.
pub fn check_order(part: &str, root: &Element, orders: &[Order], findings: &mut Vec<Finding>) {
    let mut reported = HashSet::new();
    for element in root.descendants().filter(|element| element.children.len() > 1) {
        if let Some((_, order)) = orders.iter().find(|(name, _)| *name == element.name)
            && let Some((early, late)) = element.misordered(order)
            && reported.insert((&element.name, early, late))
        {
            let message = format!("in `{}`, `{early}` must come before `{late}`", element.name);
            findings.push(Finding::new("element-order", part, message));
        }
    }
}

/// Reports each id that several `things` have.
pub fn check_unique<'a>(
    part: &str,
    things: &str,
    ids: impl IntoIterator<Item = &'a str>,
    findings: &mut Vec<Finding>,
) {
    let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
    for id in ids.into_iter().filter(|&id| !seen.insert(id) && reported.insert(id)) {
        findings.push(Finding::new(
            "duplicate-id",
            part,
            format!("two {things} have the id `{id}`"),
        ));
    }
}
