//! `[Content_Types].xml`, which gives each part a type, by its name or by its extension.

use bottega_docs_core::Result;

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

pub(super) fn lookup<'a>(types: &'a Element, name: &str) -> Option<&'a str> {
    override_for(types, &key(name)).or_else(|| default_for(types, name))?.get("ContentType")
}

fn override_for<'a>(types: &'a Element, part_key: &str) -> Option<&'a Element> {
    types.elements().find(|entry| overrides(entry, part_key))
}

fn default_for<'a>(types: &'a Element, name: &str) -> Option<&'a Element> {
    let extension = name.rsplit_once('.')?.1;
    types
        .elements()
        .find(|entry| entry.get("Extension").is_some_and(|own| own.eq_ignore_ascii_case(extension)))
}

fn overrides(entry: &Element, part_key: &str) -> bool {
    entry.get("PartName").is_some_and(|name| {
        if name.contains('%') || name.contains('\\') {
            key(name) == part_key
        } else {
            name.trim_start_matches('/').eq_ignore_ascii_case(part_key)
        }
    })
}

impl Package {
    pub fn content_type(&self, name: &str) -> Result<Option<String>> {
        Ok(lookup(&*self.list(CONTENT_TYPES_PART)?, name).map(String::from))
    }

    pub fn set_content_type(&mut self, name: &str, content_type: &str) -> Result<()> {
        let types = self.list(CONTENT_TYPES_PART)?;
        let own = override_for(&types, &key(name));
        if own.or_else(|| default_for(&types, name)).and_then(|entry| entry.get("ContentType"))
            == Some(content_type)
        {
            return Ok(());
        }
        if own.is_some() {
            self.remove_content_type(name)?;
        }
        let entry = Element::new("Override").with("PartName", format!("/{name}"));
        self.edit_list(CONTENT_TYPES_PART, |types| {
            types.push(entry.with("ContentType", content_type));
        })
    }

    pub(super) fn remove_content_type(&mut self, name: &str) -> Result<()> {
        let part_key = key(name);
        if override_for(&*self.list(CONTENT_TYPES_PART)?, &part_key).is_none() {
            return Ok(());
        }
        self.edit_list(CONTENT_TYPES_PART, |types| {
            types.retain(|entry| !overrides(entry, &part_key));
        })
    }
}
