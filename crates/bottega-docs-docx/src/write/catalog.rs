//! The styles and lists that new content uses: the document's own, or else built-in ones.

use bottega_docs_core::{Error, Result, Theme};
use bottega_docs_office::xml::{self, Element};

use super::Draft;
use crate::markup::{self, NUMBERING, PARAGRAPH_PROPERTIES, value, valued};
use crate::numbering::LEVELS;

/// The step from one level of a list to the next, in twentieths of a point.
pub(super) const LIST_INDENT: usize = 425;

pub(crate) fn built_in_styles(theme: &Theme) -> Result<Element> {
    let colors = [
        ("{primary}", theme.primary),
        ("{accent}", theme.accents[0]),
        ("{surface}", theme.surface),
        ("{muted}", theme.muted()),
        ("{rule}", theme.rule()),
        ("{link}", theme.link),
    ];
    let text: String = include_str!("styles.xml").lines().map(str::trim).collect();
    xml::parse(
        &colors.iter().fold(text, |text, (name, color)| text.replace(name, &color.to_string())),
    )
}

impl Draft {
    /// The id of the style of a name, which is added if it is built in and the document lacks it.
    pub(crate) fn style(&mut self, name: &str) -> Result<String> {
        if let Some(id) = self.styles.named(name).and_then(|style| style.get("w:styleId")) {
            return Ok(id.to_owned());
        }
        if self.built_in.is_none() {
            self.built_in = Some(built_in_styles(&self.theme)?);
        }
        let built_in = || self.built_in.iter().flat_map(Element::elements);
        let has_name = |style: &&Element| {
            value(style, "w:name").is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        let Some(mut style) = built_in().find(has_name).cloned() else {
            return self.styles.get(name).map(|_| name.to_owned()).ok_or_else(|| {
                let listed = self
                    .styles
                    .root
                    .elements()
                    .filter(|style| style.get("w:type") == Some("paragraph"));
                Error::unknown("style", name, listed.filter_map(|style| value(style, "w:name")))
            });
        };
        // The document may know the styles that this one builds on by other ids, or not at all.
        style.retain(|link| {
            if !matches!(link.name.as_str(), "w:basedOn" | "w:next") {
                return true;
            }
            let base = built_in().find(|base| base.get("w:styleId") == link.get("w:val"));
            let own =
                base.and_then(|base| self.styles.named(value(base, "w:name")?)?.get("w:styleId"));
            own.map(|id| link.set("w:val", id)).is_some()
        });
        let mut id = style.get("w:styleId").unwrap_or_default().to_owned();
        while self.styles.get(&id).is_some() {
            id.push('0');
        }
        self.styles.add(style.with("w:styleId", &id));
        Ok(id)
    }

    /// Like [`Draft::style`], for a style that must be of a type: `paragraph` or `table`.
    pub(crate) fn typed_style(&mut self, name: &str, kind: &str) -> Result<String> {
        let id = self.style(name)?;
        match self.styles.get(&id).and_then(|style| style.get("w:type")) {
            Some(own) if own != kind => {
                Err(Error::input(format!("`{name}` is a {own} style, not a {kind} style")))
            }
            _ => Ok(id),
        }
    }

    pub(crate) fn paragraph_style(&mut self, name: &str) -> Result<String> {
        self.typed_style(name, "paragraph")
    }

    fn numbering_mut(&mut self) -> Result<&mut Element> {
        let root = match self.numbering.take() {
            Some(root) => root,
            None => {
                self.document.linked("numbering")?.unwrap_or_else(|| markup::root("w:numbering"))
            }
        };
        Ok(self.numbering.insert(root))
    }

    fn add_abstract_list(&mut self, levels: impl Iterator<Item = Element>) -> Result<u64> {
        let root = self.numbering_mut()?;
        let id = next_id(root, "w:abstractNum", "w:abstractNumId");
        let list = Element::new("w:abstractNum")
            .with("w:abstractNumId", id)
            .with_child(valued("w:multiLevelType", "multilevel"));
        root.insert_ordered(list.with_children(levels), NUMBERING);
        Ok(id)
    }

    fn add_list(&mut self, abstract_id: u64, restart: Option<Element>) -> Result<String> {
        let root = self.numbering_mut()?;
        let id = next_id(root, "w:num", "w:numId");
        let list = Element::new("w:num")
            .with("w:numId", id)
            .with_child(valued("w:abstractNumId", abstract_id));
        root.insert_ordered(list.with_children(restart), NUMBERING);
        Ok(id.to_string())
    }

    /// The id of a new list: of bullets, or of numbers from `start` at `depth`.
    pub(super) fn list(&mut self, start: Option<u64>, depth: usize) -> Result<String> {
        let slot = usize::from(start.is_none());
        let shared = match self.abstract_lists[slot] {
            Some(id) => id,
            None => self.add_abstract_list((0..LEVELS).map(|depth| {
                let (format, text) = match (start, depth % 3) {
                    (None, position) => ("bullet", ["•", "–", "◦"][position].into()),
                    (_, 0) => ("decimal", format!("%{}.", depth + 1)),
                    (_, 1) => ("lowerLetter", format!("(%{})", depth + 1)),
                    _ => ("lowerRoman", format!("(%{})", depth + 1)),
                };
                level(depth, format, None, &text, (LIST_INDENT * (depth + 1), LIST_INDENT))
            }))?,
        };
        self.abstract_lists[slot] = Some(shared);
        let restart = |start| {
            Element::new("w:lvlOverride")
                .with("w:ilvl", depth)
                .with_child(valued("w:startOverride", start))
        };
        self.add_list(shared, start.map(restart))
    }

    /// Numbers headings through their styles, as 1, 1.1 and 1.1.1, and returns their list. With
    /// `clauses`, only the first level is for headings, and below it come 1.1, (a) and (i).
    pub(crate) fn number_headings(&mut self, clauses: bool) -> Result<String> {
        let names =
            (1..=if clauses { 1 } else { 3 }).map(|level| self.style(&format!("heading {level}")));
        let styles: Vec<String> = names.collect::<Result<_>>()?;
        let mut patterns = vec![("decimal", "%1", (567, 567)), ("decimal", "%1.%2", (567, 567))];
        if clauses {
            patterns.extend([
                ("lowerLetter", "(%3)", (1021, 454)),
                ("lowerRoman", "(%4)", (1475, 454)),
            ]);
        } else {
            patterns.push(("decimal", "%1.%2.%3", (737, 737)));
        }
        let levels = patterns.into_iter().enumerate().map(|(depth, (format, text, indents))| {
            level(depth, format, styles.get(depth).map(String::as_str), text, indents)
        });
        let shared = self.add_abstract_list(levels)?;
        let list = self.add_list(shared, None)?;
        for (depth, id) in styles.iter().enumerate() {
            if let Some(style) = self.styles.get_mut(id) {
                style
                    .ensure("w:pPr", &["w:pPr", "w:rPr"])
                    .replace_ordered(list_membership(&list, depth), PARAGRAPH_PROPERTIES);
            }
        }
        Ok(list)
    }
}

pub(super) fn next_id(root: &Element, name: &str, attribute: &str) -> u64 {
    root.all(name).filter_map(|entry| entry.parsed::<u32>(attribute)).max().map_or(0, u64::from) + 1
}

pub(super) fn list_membership(list: &str, depth: usize) -> Element {
    Element::new("w:numPr").with_children([valued("w:ilvl", depth), valued("w:numId", list)])
}

fn level(
    depth: usize,
    format: &str,
    style: Option<&str>,
    text: &str,
    (left, hanging): (usize, usize),
) -> Element {
    let indent = Element::new("w:ind").with("w:left", left).with("w:hanging", hanging);
    Element::new("w:lvl")
        .with("w:ilvl", depth)
        .with_children([valued("w:start", 1), valued("w:numFmt", format)])
        .with_children(style.map(|style| valued("w:pStyle", style)))
        .with_children([
            valued("w:lvlText", text),
            valued("w:lvlJc", "left"),
            Element::new("w:pPr").with_child(indent),
        ])
}
