//! The links from a part to other parts and to the outside.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bottega_docs_core::Result;

use super::content_types::RELATIONSHIPS_TYPE;
use super::list::Subject;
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
    pub(super) fn read(source: &str, entry: &Element) -> Self {
        let text = |attribute| entry.get(attribute).unwrap_or_default();
        // A target such as `#Summary!A1` is a place in the document, not a part.
        let is_external = text("TargetMode") == "External" || text("Target").starts_with('#');
        let target =
            if is_external { text("Target").to_owned() } else { resolve(source, text("Target")) };
        Self { id: text("Id").into(), type_uri: text("Type").into(), target, is_external }
    }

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
fn relationship_type(kind: &str) -> String {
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

/// The reverse of [`part_for`].
pub(super) fn source_of(part: &str) -> String {
    let (folder, file) = part.rsplit_once("_rels/").unwrap_or_default();
    format!("{folder}{}", file.strip_suffix(".rels").unwrap_or(file))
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
        let entries = self.list(&part)?.root().all("Relationship");
        Ok(entries.map(|entry| Relationship::read(source, entry)).collect())
    }

    pub fn links(&self, source: &str) -> Result<Links> {
        Ok(Links(
            self.relationships(source)?.into_iter().map(|link| (link.id.clone(), link)).collect(),
        ))
    }

    /// The first existing part that `source` links to with a kind, such as `styles`.
    pub fn related(&self, source: &str, kind: &str) -> Result<Option<String>> {
        Ok(self.all_related(source, kind)?.into_iter().next())
    }

    /// All such parts, in the order of the links.
    pub fn all_related(&self, source: &str, kind: &str) -> Result<Vec<String>> {
        let part = part_for(source);
        if !self.contains(&part) {
            return Ok(Vec::new());
        }
        let entries = self.list(&part)?.about(&Subject::Kind(kind.to_owned()));
        Ok(entries
            .map(|entry| Relationship::read(source, entry))
            .filter(|link| !link.is_external && self.contains(&link.target))
            .map(|link| link.target)
            .collect())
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
        let list = self.list_mut(&part)?;
        let subject = Subject::Link { type_uri: type_uri.clone(), target: target.to_owned() };
        if let Some(id) = list.about(&subject).find_map(|entry| entry.get("Id")) {
            return Ok(id.to_owned());
        }
        let id = list.unused_id();
        let entry = Element::new("Relationship").with("Id", &id).with("Type", type_uri);
        let entry = if is_external {
            entry.with("Target", target).with("TargetMode", "External")
        } else {
            entry.with("Target", relative(source, target))
        };
        list.push(entry);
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
        let mut by_source = BTreeMap::<&str, HashSet<&str>>::new();
        for (source, id) in links.iter().filter(|(source, _)| self.contains(&part_for(source))) {
            by_source.entry(source).or_default().insert(id);
        }
        for (source, ids) in by_source {
            self.list_mut(&part_for(source))?
                .retain(|entry| entry.get("Id").is_none_or(|id| !ids.contains(id)));
        }
        let after = self.reachable()?;
        self.remove_all(before.difference(&after).map(String::as_str))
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
