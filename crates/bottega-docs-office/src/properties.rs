//! A file's title and author (ECMA-376 part 2, 8.3).

use bottega_docs_core::Result;

use crate::Package;
use crate::xml::{Element, namespaces};

const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";
const PART: &str = "docProps/core.xml";

/// Replaces the properties, so that those of a template do not pass for the new file's.
pub fn write(package: &mut Package, title: Option<&str>, author: Option<&str>) -> Result<()> {
    let entries = [("dc:title", title), ("dc:creator", author)];
    let root = Element::new("cp:coreProperties")
        .with("xmlns:cp", "http://schemas.openxmlformats.org/package/2006/metadata/core-properties")
        .with("xmlns:dc", DUBLIN_CORE)
        .with_children(
            entries
                .into_iter()
                .filter_map(|(name, text)| Some(Element::new(name).with_text(text?))),
        );
    let part = package.related("", "core-properties")?.unwrap_or_else(|| PART.into());
    package.add_xml(&part, "application/vnd.openxmlformats-package.core-properties+xml", &root)?;
    let kind = format!("{}/metadata/core-properties", namespaces::PACKAGE_RELATIONSHIPS);
    package.relate("", &kind, &part).map(drop)
}

/// The title and the author. A file that lacks them, or has them damaged, still has its content.
pub fn read(package: &Package) -> [Option<String>; 2] {
    let part = package.related("", "core-properties").ok().flatten();
    let root = part.and_then(|part| package.read_xml(&part).ok()).unwrap_or_default();
    ["dc:title", "dc:creator"]
        .map(|name| root.child(name).map(Element::text).filter(|text| !text.is_empty()))
}
