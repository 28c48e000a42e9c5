//! The faults of a package, in any format, that make Office refuse it or offer a repair.

use std::collections::HashSet;

use bottega_docs_core::{Finding, Result};

use super::content_types::{self, CONTENT_TYPES_PART};
use super::{Package, Relationship};
use crate::xml::Element;

impl Package {
    /// Checks content types, relationships, and that each part unpacks and is well formed.
    pub fn check(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        if self.archive.as_ref().is_some_and(super::Archive::has_duplicate_names) {
            findings.push(Finding::new(
                "duplicate-part",
                "package",
                "two parts have the same name",
            ));
        }
        let types = self.list(CONTENT_TYPES_PART)?;
        check_content_types(types.root(), &mut findings);
        for name in self.reachable()? {
            let links = self.relationships(&name)?;
            self.check_relationships(&name, &links, &mut findings);
            if !name.is_empty() {
                self.check_part(&name, content_types::lookup(types, &name), &links, &mut findings);
            }
        }
        Ok(findings)
    }

    fn check_relationships(
        &self,
        source: &str,
        links: &[Relationship],
        findings: &mut Vec<Finding>,
    ) {
        let place = super::relationships::part_for(source);
        let mut ids = HashSet::new();
        for Relationship { id, target, is_external, .. } in links {
            if !ids.insert(id) {
                findings.push(Finding::new(
                    "duplicate-id",
                    &place,
                    format!("two relationships have the id `{id}`"),
                ));
            }
            // Office itself writes `NULL` for a picture whose link was broken.
            if !is_external && !self.contains(target) && !target.ends_with("NULL") {
                findings.push(Finding::new(
                    "dangling-relationship",
                    &place,
                    format!("`{id}` leads to `{target}`, which is missing"),
                ));
            }
        }
    }

    fn check_part(
        &self,
        name: &str,
        content_type: Option<&str>,
        links: &[Relationship],
        findings: &mut Vec<Finding>,
    ) {
        // Only custom XML data may be typed as plain XML; for any other part, that is the default
        // showing through.
        let is_untyped = |content_type| {
            content_type == "application/xml"
                && ["xl/", "word/", "ppt/"].iter().any(|folder| name.starts_with(folder))
        };
        if content_type.is_none_or(is_untyped) {
            findings.push(Finding::new(
                "missing-content-type",
                name,
                "the part has no content type",
            ));
        }
        let is_xml = content_type.is_some_and(|content_type| {
            content_type.ends_with("+xml") && !content_type.starts_with("image/")
        });
        let outcome = if is_xml {
            self.read_xml(name).map(|root| {
                check_references(name, &root, links, findings);
                findings.extend(undeclared_prefix(&root, &mut vec!["xml", "xmlns"]).map(
                    |prefix| {
                        Finding::new(
                            "undeclared-prefix",
                            name,
                            format!("the prefix `{prefix}` has no namespace"),
                        )
                    },
                ));
            })
        } else {
            self.read(name).map(drop)
        };
        if let Err(error) = outcome {
            let cause = error.message.strip_prefix(&format!("{name}: ")).unwrap_or(&error.message);
            findings.push(Finding::new("damaged-part", name, cause));
        }
    }
}

fn check_content_types(types: &Element, findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    for subject in
        types.elements().filter_map(|entry| entry.get("PartName").or(entry.get("Extension")))
    {
        if !seen.insert(subject.to_ascii_lowercase()) {
            findings.push(Finding::new(
                "duplicate-content-type",
                CONTENT_TYPES_PART,
                format!("`{subject}` is listed twice"),
            ));
        }
    }
}

/// Every attribute in the `r` namespace holds the id of one of the part's relationships.
fn check_references(
    name: &str,
    root: &Element,
    links: &[Relationship],
    findings: &mut Vec<Finding>,
) {
    let ids: HashSet<&str> = links.iter().map(|link| link.id.as_str()).collect();
    for element in root.descendants() {
        for (_, id) in
            element.attributes.iter().filter(|(attribute, _)| attribute.starts_with("r:"))
        {
            if !id.is_empty() && !ids.contains(id.as_str()) {
                findings.push(Finding::new(
                    "dangling-relationship",
                    name,
                    format!("`{}` uses the relationship `{id}`, which is missing", element.name),
                ));
            }
        }
    }
}

/// The first prefix that a name or `mc:Ignorable` uses outside the scope of a declaration.
fn undeclared_prefix<'a>(element: &'a Element, declared: &mut Vec<&'a str>) -> Option<&'a str> {
    let outer = declared.len();
    let attributes = || element.attributes.iter().map(|(name, _)| name.as_str());
    declared.extend(attributes().filter_map(|name| name.strip_prefix("xmlns:")));
    let named = attributes()
        .chain([element.name.as_str()])
        .filter_map(|name| Some(name.split_once(':')?.0));
    let ignorable = element.get("mc:Ignorable").unwrap_or_default().split_whitespace();
    let own = named.chain(ignorable).find(|prefix| !declared.contains(prefix));
    let found =
        own.or_else(|| element.elements().find_map(|child| undeclared_prefix(child, declared)));
    declared.truncate(outer);
    found
}
