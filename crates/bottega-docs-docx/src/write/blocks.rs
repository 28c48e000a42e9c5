//! Headings, paragraphs, lists and the other blocks.

use bottega_docs_core::Result;
use bottega_docs_core::markdown::{Block, Span};
use bottega_docs_office::xml::Element;

use super::Writer;
use super::contents::CONTENTS;
use super::lists::{LIST_INDENT, list_membership};
use crate::markup::{self, set_paragraph_property};
use crate::numbering::LEVELS;

/// Where blocks stand, which decides what plain paragraphs look like.
#[derive(Clone, Copy)]
pub(super) enum Setting<'a> {
    Plain,
    /// In a quote or a footnote: the name of its style.
    Styled(&'a str),
    /// In an item of a list at this depth.
    Item(usize),
}

impl Writer<'_> {
    pub(crate) fn write(&mut self, blocks: &[Block]) -> Result<Vec<Element>> {
        self.blocks(blocks, Setting::Plain)
    }

    pub(super) fn blocks(&mut self, blocks: &[Block], outer: Setting) -> Result<Vec<Element>> {
        let (mut setting, mut written) = (outer, Vec::<Element>::new());
        let mut starts_page = false;
        for block in blocks {
            if let Block::Comment(text) = block {
                setting = text
                    .strip_prefix("style:")
                    .map_or(setting, |name| Setting::Styled(name.trim()));
                continue;
            }
            if matches!(block, Block::PageBreak) && !starts_page {
                starts_page = true;
                continue;
            }
            let mut new = self.block(block, std::mem::replace(&mut setting, outer))?;
            let follows_table = written.last().is_some_and(|last| last.name == "w:tbl");
            let Some(first) = new.first_mut() else { continue };
            // Only a paragraph can start a page, and Word joins tables that touch.
            if first.name != "w:p" && (starts_page || follows_table && first.name == "w:tbl") {
                new.insert(0, Element::new("w:p"));
            }
            if std::mem::take(&mut starts_page) {
                set_paragraph_property(&mut new[0], Element::new("w:pageBreakBefore"));
            } else if follows_table && matches!(block, Block::Paragraph(_) | Block::List { .. }) {
                let properties = markup::properties_mut(&mut new[0], "w:pPr");
                properties.ensure("w:spacing", markup::PARAGRAPH_PROPERTIES).set("w:before", 220);
            }
            written.append(&mut new);
        }
        written.extend(starts_page.then(page_break));
        Ok(written)
    }

    fn block(&mut self, block: &Block, setting: Setting) -> Result<Vec<Element>> {
        Ok(vec![match block {
            Block::Heading { level, spans } => self.styled(&format!("heading {level}"), spans)?,
            Block::Paragraph(spans) => self.paragraph(spans, setting)?,
            Block::List { start, items } => {
                return self.list(
                    *start,
                    items,
                    if let Setting::Item(depth) = setting { depth + 1 } else { 0 },
                );
            }
            Block::Quote(blocks) => return self.blocks(blocks, Setting::Styled("Quote")),
            Block::Code { text, .. } => self.plain("Code Block", text)?,
            Block::Table(table) => self.table(
                table,
                if let Setting::Styled(name) = setting { Some(name) } else { None },
            )?,
            Block::Image { path, alt } => return self.picture(path, alt),
            Block::Chart(chart) => self.chart(chart)?,
            Block::Contents => Element::new(CONTENTS).with("width", self.size.0),
            Block::Rule => {
                let line = markup::valued("w:bottom", "single")
                    .with("w:sz", 6)
                    .with("w:color", self.draft.theme.rule());
                Element::new("w:p").with_child(
                    Element::new("w:pPr").with_child(Element::new("w:pBdr").with_child(line)),
                )
            }
            Block::PageBreak | Block::Comment(_) => Element::new("w:p"),
        }])
    }

    /// A paragraph of text that is not Markdown.
    pub(crate) fn plain(&mut self, style: &str, text: &str) -> Result<Element> {
        self.styled(style, &[Span { text: text.into(), ..Span::default() }])
    }

    pub(super) fn styled(&mut self, style: &str, spans: &[Span]) -> Result<Element> {
        Ok(markup::paragraph(&self.draft.paragraph_style(style)?)
            .with_children(self.runs(spans, None)?))
    }

    /// A paragraph that looks like the model.
    pub(crate) fn modelled(&mut self, spans: &[Span]) -> Result<Element> {
        let runs = self.runs(spans, self.model.run.clone().as_ref())?;
        Ok(Element::new("w:p").with_children(self.model.paragraph.clone()).with_children(runs))
    }

    fn paragraph(&mut self, spans: &[Span], setting: Setting) -> Result<Element> {
        match setting {
            Setting::Plain => self.modelled(spans),
            Setting::Styled(style) => self.styled(style, spans),
            Setting::Item(depth) => {
                let mut paragraph = self.styled("List Continue", spans)?;
                set_paragraph_property(
                    &mut paragraph,
                    Element::new("w:ind").with("w:left", LIST_INDENT * (depth + 1)),
                );
                Ok(paragraph)
            }
        }
    }

    fn list(
        &mut self,
        start: Option<u64>,
        items: &[Vec<Block>],
        depth: usize,
    ) -> Result<Vec<Element>> {
        let style = if start.is_some() { "List Number" } else { "List Bullet" };
        let joined = self.model.list.clone().filter(|list| list.has_bullets == start.is_none());
        let level = depth + self.model.list.as_ref().map_or(0, |list| list.depth);
        let list = match &joined {
            Some(list) => list.id.clone(),
            None => self.draft.list(start, level.min(LEVELS - 1))?,
        };
        let mut written = Vec::new();
        for item in items {
            let (spans, rest) = match item.split_first() {
                Some((Block::Paragraph(spans), rest)) => (&spans[..], rest),
                _ => (&[][..], &item[..]),
            };
            let mut paragraph =
                if joined.is_some() { self.modelled(spans)? } else { self.styled(style, spans)? };
            if depth > 0 {
                markup::properties_mut(&mut paragraph, "w:pPr").remove("w:ind");
            }
            set_paragraph_property(&mut paragraph, list_membership(&list, level.min(LEVELS - 1)));
            written.push(paragraph);
            written.extend(self.blocks(rest, Setting::Item(depth))?);
        }
        Ok(written)
    }
}

fn page_break() -> Element {
    Element::new("w:p").with_child(markup::run(None, [Element::new("w:br").with("w:type", "page")]))
}
