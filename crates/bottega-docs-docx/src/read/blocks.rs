//! Paragraphs and tables as Markdown.

use bottega_docs_core::Result;
use bottega_docs_core::markdown::{escape, escape_start, push_table};
use bottega_docs_office::xml::Element;

use super::Reader;
use super::inline::Inline;
use crate::address::{STAMP, is_within};
use crate::markup::{column_span, columns_before, contents, members};
use crate::numbering::Marker;
use crate::revisions::{adds, change_of};

pub(super) struct Line {
    pub(super) markdown: String,
    /// The depth of a list's item.
    depth: Option<usize>,
}

impl Line {
    pub(super) fn new(markdown: String) -> Self {
        Self { markdown, depth: None }
    }
}

/// Blocks with blank lines between them, except between the items of a list.
pub(super) fn join(lines: &[Line]) -> String {
    let mut markdown = String::new();
    // Word's lists may skip levels, and Markdown would take such an indent for code.
    let mut depths: Vec<usize> = Vec::new();
    for line in lines {
        if !markdown.is_empty() {
            markdown.push_str(if line.depth.is_some() && !depths.is_empty() {
                "\n"
            } else {
                "\n\n"
            });
        }
        depths.retain(|&outer| line.depth.is_some_and(|depth| outer < depth));
        markdown.push_str(&"    ".repeat(depths.len()));
        depths.extend(line.depth);
        markdown.push_str(&line.markdown);
    }
    markdown
}

impl Reader<'_> {
    /// `is_flat` is for the blocks of a cell or a note, which have only one line between them.
    pub(super) fn blocks(&mut self, parent: &Element, is_flat: bool) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for block in contents(parent) {
            match block.name.as_str() {
                "w:p" => self.paragraph(block, is_flat, &mut lines)?,
                "w:tbl" => lines.extend(self.table(block, is_flat)?),
                "w:altChunk" if self.span.is_none() => {
                    let part =
                        block.get("r:id").and_then(|id| self.links.part(id)).unwrap_or_default();
                    lines.push(Line::new(format!(
                        "[Embedded content that is not shown: {}]",
                        escape(part)
                    )));
                }
                _ => {}
            }
        }
        Ok(lines)
    }

    fn address(&self, element: &Element) -> String {
        let address = element.get(STAMP).filter(|_| self.shows_addresses);
        address.map(|address| format!("[{address}] ")).unwrap_or_default()
    }

    fn paragraph(
        &mut self,
        paragraph: &Element,
        is_flat: bool,
        lines: &mut Vec<Line>,
    ) -> Result<()> {
        let marker = self
            .counter
            .next(&self.styles.of_paragraph(paragraph))
            .filter(|marker| !marker.text.is_empty());
        let mut inline = Inline::new(is_flat, is_within(paragraph, self.span.as_ref()));
        self.inlines(paragraph, None, &mut inline)?;
        inline.flush();
        let text = inline.markdown.trim().trim_end_matches("<br>");
        let address = self.address(paragraph);
        if inline.is_shown && !(text.is_empty() && address.is_empty()) {
            let numeral = marker
                .as_ref()
                .filter(|marker| !marker.is_bullet)
                .map(|marker| format!("{} ", escape(&marker.text)));
            let numeral = numeral.unwrap_or_default();
            let (markdown, depth) = match (self.heading_level(paragraph), marker) {
                (_, Some(Marker { is_bullet: true, .. })) if is_flat => {
                    (format!("{address}• {text}"), None)
                }
                _ if is_flat => (format!("{address}{numeral}{text}"), None),
                (Some(level), _) if !text.is_empty() => {
                    (format!("{} {address}{numeral}{text}", "#".repeat(level.min(6))), None)
                }
                (_, Some(marker)) if is_markdown_number(&marker.text) => {
                    (format!("{numeral}{address}{}", escape_start(text.into())), Some(marker.depth))
                }
                (_, Some(marker)) => (
                    format!("- {}", escape_start(format!("{address}{numeral}{text}").into())),
                    Some(marker.depth),
                ),
                _ => {
                    let quote = if self.styles.style_name(paragraph).ends_with("Quote") {
                        "> "
                    } else {
                        ""
                    };
                    (format!("{quote}{}", escape_start(format!("{address}{text}").into())), None)
                }
            };
            lines.push(Line { markdown: markdown.trim_end().into(), depth });
        }
        lines.append(&mut inline.following);
        Ok(())
    }

    fn table(&mut self, table: &Element, is_flat: bool) -> Result<Vec<Line>> {
        let mut rows = Vec::new();
        for row in members(table, "w:tr") {
            let mut cells = vec![String::new(); columns_before(row)];
            for cell in members(row, "w:tc") {
                let lines: Vec<String> =
                    self.blocks(cell, true)?.into_iter().map(|line| line.markdown).collect();
                cells.push(lines.join("<br>"));
                cells.resize(cells.len() + column_span(cell) - 1, String::new());
            }
            if self.span.is_some() && cells.iter().all(String::is_empty) {
                continue;
            }
            let change = change_of(row)
                .and_then(adds)
                .map_or("", |adds| if adds { "{++row++} " } else { "{--row--} " });
            if let Some(first) = cells.first_mut() {
                *first = format!("{}{change}{first}", self.address(row));
                rows.push(cells);
            }
        }
        if is_flat {
            return Ok(rows.into_iter().map(|cells| Line::new(cells.join("; "))).collect());
        }
        let mut markdown = String::new();
        push_table(&mut markdown, &rows);
        Ok((!rows.is_empty()).then(|| Line::new(markdown.trim_end().into())).into_iter().collect())
    }
}

fn is_markdown_number(marker: &str) -> bool {
    marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok())
}
