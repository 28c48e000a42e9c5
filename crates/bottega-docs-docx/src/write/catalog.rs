//! The styles that new content uses: the document's own, or else built-in ones.

use bottega_docs_core::{Error, Result, Theme};
use bottega_docs_office::xml::{self, Element};

use super::Draft;
use crate::markup::value;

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
}
