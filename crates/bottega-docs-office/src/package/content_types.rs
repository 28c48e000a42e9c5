//! `[Content_Types].xml`, which gives each part a type, by its name or by its extension.

use std::collections::HashSet;

use bottega_docs_core::Result;

use super::list::{List, Subject};
use super::{Package, key};
use crate::xml::{Element, namespaces};

pub(super) const CONTENT_TYPES_PART: &str = "[Content_Types].xml";
pub(super) const RELATIONSHIPS_TYPE: &str =
    "application/vnd.openxmlformats-package.relationships+xml";

pub(super) fn initial() -> Element {
    let default = |extension, content_type| {
        Element::new("Default").with("Extension", extension).with("ContentType", content_type)
    };
    Element::new("Types")
        .with("xmlns", namespaces::CONTENT_TYPES)
        .with_children([default("rels", RELATIONSHIPS_TYPE), default("xml", "application/xml")])
}

pub(super) fn lookup<'a>(types: &'a List, name: &str) -> Option<&'a str> {
    let by_extension = || {
        let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
        types.about(&Subject::Extension(extension)).next()
    };
    override_for(types, name).or_else(by_extension)?.get("ContentType")
}

fn override_for<'a>(types: &'a List, name: &str) -> Option<&'a Element> {
    types.about(&Subject::Part(key(name))).next()
}

impl Package {
    pub(super) fn content_type(&self, name: &str) -> Result<Option<String>> {
        Ok(lookup(self.list(CONTENT_TYPES_PART)?, name).map(String::from))
    }

    pub fn set_content_type(&mut self, name: &str, content_type: &str) -> Result<()> {
        let types = self.list(CONTENT_TYPES_PART)?;
        if lookup(types, name) == Some(content_type) {
            return Ok(());
        }
        if override_for(types, name).is_some() {
            self.remove_content_types(&HashSet::from([key(name)]))?;
        }
        let entry = Element::new("Override").with("PartName", format!("/{name}"));
        self.list_mut(CONTENT_TYPES_PART)?.push(entry.with("ContentType", content_type));
        Ok(())
    }

    pub(super) fn remove_content_types(&mut self, part_keys: &HashSet<String>) -> Result<()> {
        self.list_mut(CONTENT_TYPES_PART)?.retain(|entry| {
            entry.get("PartName").is_none_or(|name| !part_keys.contains(&key(name)))
        });
        Ok(())
    }
}
