//! The links from a part to other parts and to the outside.

use std::collections::{BTreeSet, HashSet};

use bottega_docs_core::Result;

use super::content_types::RELATIONSHIPS_TYPE;
use super::{Package, key};
use crate::xml::{Element, namespaces};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relationship {
    pub id: String,
    pub type_uri: String,
    /// A part's full name, or for an external link its address.
    pub target: String,
    pub is_external: bool,
}

impl Relationship {
    /// The end of the type, such as `image`, which Strict and Transitional files have in common.
    pub fn kind(&self) -> &str {
        self.type_uri.rsplit('/').next().unwrap_or_default()
    }
}

/// The full type for a kind such as `image`. A full type stays as it is.
pub fn relationship_type(kind: &str) -> String {
    if kind.contains("://") {
        kind.to_owned()
    } else {
        format!("{}/{kind}", namespaces::RELATIONSHIPS)
    }
}

/// The part that holds the relationships of `source`.
pub(super) fn part_for(source: &str) -> String {
    match source.rsplit_once('/') {
        Some((folder, file)) => format!("{folder}/_rels/{file}.rels"),
        None => format!("_rels/{source}.rels"),
    }
}

fn folders(name: &str) -> Vec<&str> {
    name.rsplit_once('/').map_or_else(Vec::new, |(folder, _)| folder.split('/').collect())
}

fn resolve(source: &str, target: &str) -> String {
    let mut segments = if target.starts_with(['/', '\\']) { Vec::new() } else { folders(source) };
    for segment in target.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

fn relative(source: &str, target: &str) -> String {
    let from = folders(source);
    let shared = from.iter().zip(folders(target)).take_while(|(one, other)| *one == other).count();
    "../".repeat(from.len() - shared)
        + &target.split('/').skip(shared).collect::<Vec<_>>().join("/")
}

impl Package {
    pub fn relationships(&self, source: &str) -> Result<Vec<Relationship>> {
        let part = part_for(source);
        if !self.contains(&part) {
            return Ok(Vec::new());
        }
        let relationship = |entry: &Element| {
            let text = |attribute| entry.get(attribute).unwrap_or_default();
            // A target such as `#Summary!A1` is a place in the document, not a part.
            let is_external = text("TargetMode") == "External" || text("Target").starts_with('#');
            let target = if is_external {
                text("Target").to_owned()
            } else {
                resolve(source, text("Target"))
            };
            Relationship {
                id: text("Id").into(),
                type_uri: text("Type").into(),
                target,
                is_external,
            }
        };
        Ok(self.read_xml(&part)?.all("Relationship").map(relationship).collect())
    }

    /// The first existing part that `source` links to with a kind, such as `styles`.
    pub fn related(&self, source: &str, kind: &str) -> Result<Option<String>> {
        let mut links = self.relationships(source)?.into_iter();
        Ok(links
            .find(|link| link.kind() == kind && !link.is_external && self.contains(&link.target))
            .map(|link| link.target))
    }

    /// Links `source` to a part, unless it is linked so already, and returns the link's id.
    pub fn relate(&mut self, source: &str, kind: &str, part: &str) -> Result<String> {
        self.add_relationship(source, kind, part, false)
    }

    /// Links `source` to an address, and returns the link's id.
    pub fn relate_external(&mut self, source: &str, kind: &str, address: &str) -> Result<String> {
        self.add_relationship(source, kind, address, true)
    }

    fn add_relationship(
        &mut self,
        source: &str,
        kind: &str,
        target: &str,
        is_external: bool,
    ) -> Result<String> {
        let type_uri = if self.is_strict {
            namespaces::to_strict(&relationship_type(kind))
        } else {
            relationship_type(kind)
        };
        let links = self.relationships(source)?;
        if let Some(same) =
            links.iter().find(|link| link.type_uri == type_uri && link.target == target)
        {
            return Ok(same.id.clone());
        }
        let used: HashSet<&str> = links.iter().map(|link| link.id.as_str()).collect();
        let id = (1..=links.len() + 1)
            .map(|number| format!("rId{number}"))
            .find(|id| !used.contains(id.as_str()))
            .unwrap_or_default();
        let entry = Element::new("Relationship").with("Id", &id).with("Type", type_uri);
        let entry = if is_external {
            entry.with("Target", target).with("TargetMode", "External")
        } else {
            entry.with("Target", relative(source, target))
        };
        let part = part_for(source);
        if self.contains(&part) {
            self.edit_xml(&part, |root| root.push(entry))?;
        } else {
            let root =
                Element::new("Relationships").with("xmlns", namespaces::PACKAGE_RELATIONSHIPS);
            self.add_xml(&part, RELATIONSHIPS_TYPE, &root.with_child(entry))?;
        }
        Ok(id)
    }

    /// Removes a link, and the parts that could be reached only through it.
    pub fn unrelate(&mut self, source: &str, id: &str) -> Result<()> {
        let before = self.reachable()?;
        self.edit_xml(&part_for(source), |root| root.retain(|entry| entry.get("Id") != Some(id)))?;
        let after = self.reachable()?;
        before.difference(&after).try_for_each(|part| self.remove(part))
    }

    /// The names of the parts that links lead to from the root, which is among them.
    pub(super) fn reachable(&self) -> Result<BTreeSet<String>> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![String::new()];
        while let Some(source) = pending.pop() {
            if reached.insert(source.clone()) {
                let links =
                    self.relationships(&source)?.into_iter().filter(|link| !link.is_external);
                pending.extend(
                    links.filter_map(|link| Some(self.parts.get(&key(&link.target))?.name.clone())),
                );
            }
        }
        Ok(reached)
    }
}
