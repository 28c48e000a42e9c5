//! The links from a part to other parts and to the outside.

use std::collections::{BTreeSet, HashMap};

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

/// A part's relationships, by id.
#[derive(Clone, Debug, Default)]
pub struct Links(HashMap<String, Relationship>);

impl Links {
    pub fn get(&self, id: &str) -> Option<&Relationship> {
        self.0.get(id)
    }

    /// The name of the part that an id leads to, unless it leads outside.
    pub fn part(&self, id: &str) -> Option<&str> {
        self.get(id).filter(|link| !link.is_external).map(|link| link.target.as_str())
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
        Ok(self.list(&part)?.all("Relationship").map(relationship).collect())
    }

    pub fn links(&self, source: &str) -> Result<Links> {
        Ok(Links(
            self.relationships(source)?.into_iter().map(|link| (link.id.clone(), link)).collect(),
        ))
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
        let part = part_for(source);
        if !self.contains(&part) {
            let root =
                Element::new("Relationships").with("xmlns", namespaces::PACKAGE_RELATIONSHIPS);
            self.add_xml(&part, RELATIONSHIPS_TYPE, &root)?;
        }
        let list = self.list(&part)?;
        let is_same = |entry: &&Element| {
            let leads_there = |known| {
                if is_external { known == target } else { resolve(source, known) == target }
            };
            entry.get("Type") == Some(&type_uri) && entry.get("Target").is_some_and(leads_there)
        };
        if let Some(id) = list.elements().find(is_same).and_then(|entry| entry.get("Id")) {
            return Ok(id.to_owned());
        }
        let numbers = list
            .elements()
            .filter_map(|entry| entry.get("Id")?.strip_prefix("rId")?.parse::<u32>().ok());
        let id = format!("rId{}", numbers.max().map_or(0, u64::from) + 1);
        let entry = Element::new("Relationship").with("Id", &id).with("Type", type_uri);
        let entry = if is_external {
            entry.with("Target", target).with("TargetMode", "External")
        } else {
            entry.with("Target", relative(source, target))
        };
        self.edit_list(&part, |root| root.push(entry))?;
        Ok(id)
    }

    /// Copies a part to the name `copy`, with its type and its links. `redirect` may name another
    /// part for a link of the copy to lead to.
    pub fn copy(
        &mut self,
        original: &str,
        copy: &str,
        redirect: &mut dyn FnMut(&mut Self, &Relationship) -> Result<Option<String>>,
    ) -> Result<()> {
        let content_type = self.content_type(original)?.unwrap_or_else(|| "application/xml".into());
        self.add(copy, &content_type, self.read(original)?.into_owned())?;
        let links = self.relationships(original)?;
        if links.is_empty() {
            return Ok(());
        }
        let mut list = self.read_xml(&part_for(original))?;
        for (entry, link) in
            list.elements_mut().filter(|entry| entry.name == "Relationship").zip(&links)
        {
            if !link.is_external {
                let target = redirect(self, link)?.unwrap_or_else(|| link.target.clone());
                entry.set("Target", relative(copy, &target));
            }
        }
        self.add_xml(&part_for(copy), RELATIONSHIPS_TYPE, &list)
    }

    /// Removes a link, and the parts that could be reached only through it.
    pub fn unrelate(&mut self, source: &str, id: &str) -> Result<()> {
        self.unrelate_all(&[(source.to_owned(), id.to_owned())])
    }

    /// Does the same for pairs of a source and an id, and looks for unreachable parts only once.
    pub fn unrelate_all(&mut self, links: &[(String, String)]) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        let before = self.reachable()?;
        for (source, id) in links {
            self.edit_list(&part_for(source), |root| {
                root.retain(|entry| entry.get("Id") != Some(id));
            })?;
        }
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
