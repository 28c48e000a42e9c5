//! Styles, and the properties that paragraphs and runs get through them.

use std::collections::HashMap;

use bottega_docs_core::{Result, Source};
use bottega_docs_office::xml::Element;
use serde::Serialize;

use crate::document::Document;
use crate::markup::{self, is_on, value};

/// Ends a chain of styles that are based on each other in a circle.
const MAX_CHAIN: usize = 16;

pub(crate) struct Styles {
    pub(crate) root: Element,
    /// Indices among the root's nodes.
    by_id: HashMap<String, usize>,
    default_paragraph: String,
    pub(crate) is_changed: bool,
}

/// Elements such as `w:pPr` or `w:rPr`, of which the first to say something decides.
#[derive(Clone, Default)]
pub(crate) struct Properties<'a>(pub(crate) Vec<&'a Element>);

impl<'a> Properties<'a> {
    pub(crate) fn all(&self, name: &str) -> impl Iterator<Item = &'a Element> {
        self.0.iter().filter_map(move |properties| properties.child(name))
    }

    pub(crate) fn child(&self, name: &str) -> Option<&'a Element> {
        self.all(name).next()
    }

    pub(crate) fn value(&self, name: &str) -> Option<&'a str> {
        self.child(name)?.get("w:val")
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.child(name).is_some_and(is_on)
    }

    /// A length, under any of its attribute's names.
    pub(crate) fn points(&self, name: &str, attributes: &[&str]) -> Option<f32> {
        self.all(name).find_map(|child| {
            attributes.iter().find_map(|attribute| markup::points(child, attribute))
        })
    }
}

impl Styles {
    pub(crate) fn read(document: &Document) -> Result<Self> {
        let root = document.linked("styles")?.unwrap_or_else(|| markup::root("w:styles"));
        let ids = root.children.iter().enumerate();
        let by_id = ids
            .filter_map(|(index, node)| {
                Some((node.as_element()?.get("w:styleId")?.to_owned(), index))
            })
            .collect();
        let is_default = |style: &&Element| {
            style.get("w:type") == Some("paragraph") && style.flag("w:default") == Some(true)
        };
        let default = root.elements().find(is_default).and_then(|style| style.get("w:styleId"));
        let default_paragraph = default.unwrap_or_default().to_owned();
        Ok(Self { root, by_id, default_paragraph, is_changed: false })
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Element> {
        self.root.children[*self.by_id.get(id)?].as_element()
    }

    pub(crate) fn get_mut(&mut self, id: &str) -> Option<&mut Element> {
        self.is_changed = true;
        self.root.children[*self.by_id.get(id)?].as_element_mut()
    }

    pub(crate) fn add(&mut self, style: Element) {
        self.by_id.insert(
            style.get("w:styleId").unwrap_or_default().to_owned(),
            self.root.children.len(),
        );
        self.root.push(style);
        self.is_changed = true;
    }

    /// The style of a name. Built-in styles have English names, whatever the language of their ids.
    pub(crate) fn named(&self, name: &str) -> Option<&Element> {
        self.root
            .all("w:style")
            .find(|style| value(style, "w:name").is_some_and(|own| own.eq_ignore_ascii_case(name)))
    }

    /// A style, and those that it is based on.
    pub(crate) fn chain(&self, id: Option<&str>) -> impl Iterator<Item = &Element> + use<'_> {
        let first = id.and_then(|id| self.get(id));
        std::iter::successors(first, |style| self.get(value(style, "w:basedOn")?)).take(MAX_CHAIN)
    }

    pub(crate) fn paragraph_style<'a>(&'a self, paragraph: &'a Element) -> &'a str {
        let own = paragraph.child("w:pPr").and_then(|properties| value(properties, "w:pStyle"));
        own.filter(|id| self.by_id.contains_key(*id)).unwrap_or(&self.default_paragraph)
    }

    pub(crate) fn style_name(&self, paragraph: &Element) -> &str {
        self.get(self.paragraph_style(paragraph))
            .and_then(|style| value(style, "w:name"))
            .unwrap_or_default()
    }

    /// A paragraph's own properties and those of its style, without the document's defaults.
    pub(crate) fn of_paragraph<'a>(&'a self, paragraph: &'a Element) -> Properties<'a> {
        let owners =
            [paragraph].into_iter().chain(self.chain(Some(self.paragraph_style(paragraph))));
        Properties(owners.filter_map(|owner| owner.child("w:pPr")).collect())
    }

    /// A `w:rPr` and its character style.
    pub(crate) fn of_run<'a>(&'a self, own: Option<&'a Element>) -> Properties<'a> {
        let styles = self.chain(own.and_then(|own| value(own, "w:rStyle")));
        Properties(own.into_iter().chain(styles.filter_map(|style| style.child("w:rPr"))).collect())
    }

    /// The document's default `w:pPr` or `w:rPr`.
    pub(crate) fn defaults(&self, name: &str) -> Option<&Element> {
        self.root.child("w:docDefaults")?.elements().find_map(|default| default.child(name))
    }

    /// From 1, for a paragraph that is a heading by its style or by its outline level.
    pub(crate) fn heading_level(&self, paragraph: &Element) -> Option<usize> {
        let name = self.style_name(paragraph).to_ascii_lowercase();
        let by_name = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
        let by_outline = || {
            self.of_paragraph(paragraph)
                .value("w:outlineLvl")?
                .parse::<u8>()
                .ok()
                .map(|level| usize::from(level) + 1)
        };
        by_name.or_else(by_outline).filter(|level| (1..=9).contains(level))
    }
}

/// A paragraph style that an edit can name.
#[derive(Debug, Serialize)]
pub struct StyleSummary {
    pub name: String,
    /// How many paragraphs have it.
    pub paragraphs: usize,
}

/// The paragraph styles of a document, the most used first.
pub fn list_styles(source: &Source) -> Result<Vec<StyleSummary>> {
    let document = Document::open(source)?;
    let styles = Styles::read(&document)?;
    let mut uses = HashMap::<&str, usize>::new();
    let elements = document.stories.iter().flat_map(|story| story.root.current_descendants());
    for paragraph in elements.filter(|element| element.name == "w:p") {
        *uses.entry(styles.paragraph_style(paragraph)).or_default() += 1;
    }
    let summary = |style: &Element| {
        let paragraphs = uses.get(style.get("w:styleId")?).copied().unwrap_or(0);
        Some(StyleSummary { name: value(style, "w:name")?.into(), paragraphs })
    };
    let listed = styles.root.elements().filter(|style| style.get("w:type") == Some("paragraph"));
    let mut summaries: Vec<_> = listed.filter_map(summary).collect();
    summaries.sort_by_key(|summary| std::cmp::Reverse(summary.paragraphs));
    Ok(summaries)
}
