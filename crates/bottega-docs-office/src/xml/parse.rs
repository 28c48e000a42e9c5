//! From text to a tree.

use std::borrow::Cow;
use std::fmt::Display;

use bottega_docs_core::{Error, Result};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::namespaces::usual_prefix;
use super::{Element, Node};

/// Everything that walks a tree recurses.
const MAX_DEPTH: usize = 256;
/// A tree takes about 200 bytes an element, however well its text was compressed.
const MAX_ELEMENTS: usize = 10_000_000;

/// A part's bytes as text: UTF-8, or UTF-16 with a byte order mark, as the package format allows.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(damaged("it is neither UTF-8 nor UTF-16")),
    }
}

pub fn damaged(cause: impl Display) -> Error {
    Error::input(format!("the XML is damaged: {cause}"))
}

/// Parses a document or a fragment with one root. Prefixes need not be declared.
pub fn parse(text: &str) -> Result<Element> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut scope = Scope::default();
    // Each open element, with the number of bindings that were in scope before it.
    let mut open: Vec<(Element, usize)> = Vec::new();
    let mut elements = 0;
    loop {
        let node = match reader.read_event().map_err(damaged)? {
            Event::Start(start) => {
                elements += 1;
                if open.len() >= MAX_DEPTH || elements > MAX_ELEMENTS {
                    return Err(Error::input(format!(
                        "the XML is over the limit of {MAX_DEPTH} levels or {MAX_ELEMENTS} elements"
                    )));
                }
                let outer = scope.bindings.len();
                open.push((scope.enter(element(&start)?), outer));
                continue;
            }
            Event::End(_) => {
                let (element, outer) = open.pop().ok_or_else(|| damaged("a tag closes twice"))?;
                if open.is_empty() {
                    return Ok(element);
                }
                scope.bindings.truncate(outer);
                Node::Element(element)
            }
            Event::Text(text) => Node::Text(text.xml10_content().into_owned()),
            Event::CData(text) => Node::Text(text.xml10_content().into_owned()),
            Event::GeneralRef(name) => Node::Text(
                quick_xml::escape::unescape(&format!("&{};", &*name))
                    .map_err(damaged)?
                    .into_owned(),
            ),
            Event::Comment(text) => Node::Raw(format!("<!--{}-->", &*text)),
            Event::PI(text) => Node::Raw(format!("<?{}?>", &*text)),
            Event::DocType(_) => {
                return Err(damaged("it has a document type, which Office forbids"));
            }
            Event::Eof => return Err(damaged("it ends early")),
            Event::Decl(_) | Event::Empty(_) => continue,
        };
        if let Some((parent, _)) = open.last_mut() {
            match (parent.children.last_mut(), node) {
                (Some(Node::Text(before)), Node::Text(text)) => before.push_str(&text),
                (_, node) => parent.children.push(node),
            }
        }
    }
}

fn element(start: &BytesStart) -> Result<Element> {
    let mut element = Element::new(start.name().0);
    for attribute in start.attributes() {
        let attribute = attribute.map_err(damaged)?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?;
        element.attributes.push((attribute.key.0.to_owned(), value.into_owned()));
    }
    Ok(element)
}

/// The namespace declarations that are in force.
#[derive(Default)]
struct Scope {
    bindings: Vec<Binding>,
    /// Whether any has been unusual. In nearly all files none is, and names need no lookup.
    renames: bool,
}

struct Binding {
    prefix: String,
    usual: Option<&'static str>,
}

impl Scope {
    /// Takes in an element's declarations, and gives its names their usual prefixes.
    ///
    /// A usual prefix is declared beside the file's own, which `mc:Ignorable` may refer to.
    fn enter(&mut self, mut element: Element) -> Element {
        let mut unusual = Vec::new();
        for (name, uri) in &element.attributes {
            let Some(prefix) = name.strip_prefix("xmlns:").or((name == "xmlns").then_some(""))
            else {
                continue;
            };
            let usual = usual_prefix(uri);
            unusual
                .extend(usual.filter(|usual| *usual != prefix).map(|usual| (usual, uri.clone())));
            self.bindings.push(Binding { prefix: prefix.to_owned(), usual });
        }
        for (usual, uri) in unusual {
            self.renames = true;
            if self.binding(usual).is_none() {
                element.set(format!("xmlns:{usual}").trim_end_matches(':'), uri);
                self.bindings.push(Binding { prefix: usual.to_owned(), usual: Some(usual) });
            }
        }
        if self.renames {
            self.rename(&mut element.name, false);
            element.attributes.iter_mut().for_each(|(name, _)| self.rename(name, true));
        }
        element
    }

    fn binding(&self, prefix: &str) -> Option<&Binding> {
        self.bindings.iter().rev().find(|binding| binding.prefix == prefix)
    }

    fn rename(&self, name: &mut String, is_attribute: bool) {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let Some(usual) = self.binding(prefix).and_then(|binding| binding.usual) else { return };
        // An attribute without a prefix is in no namespace, so it can neither gain nor lose one.
        let is_fixed = is_attribute && (prefix.is_empty() || usual.is_empty());
        let is_free = self.binding(usual).is_some_and(|binding| binding.usual == Some(usual));
        if usual != prefix && is_free && !is_fixed {
            *name = if usual.is_empty() { local.to_owned() } else { format!("{usual}:{local}") };
        }
    }
}
