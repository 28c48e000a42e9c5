//! Tables.

use bottega_docs_core::markdown::{Table, plain_text};
use bottega_docs_core::{Align, Error, Result};
use bottega_docs_office::xml::Element;
use bottega_docs_render::fit_columns;

use super::Writer;
use crate::markup::{justification, set_paragraph_property, twips, valued};

/// Word's limit.
const MAX_COLUMNS: usize = 63;
/// A table of at most this many rows moves to the next page whole.
const MAX_ROWS_KEPT: usize = 8;
const FONT_SIZE: f32 = 10.0;
const PADDING: f32 = 5.75;

impl Writer<'_> {
    pub(super) fn table(&mut self, table: &Table, style: Option<&str>) -> Result<Element> {
        if table.alignments.len() > MAX_COLUMNS {
            return Err(Error::input(format!(
                "a table has more than the {MAX_COLUMNS} columns that Word allows"
            )));
        }
        let widths =
            fit_columns(table, (&self.draft.theme.body_font, FONT_SIZE), PADDING, self.size.0);
        let alignments: Vec<Align> =
            (0..widths.len()).map(|column| table.alignment(column)).collect();
        // Markdown cannot write a table without a header, so an empty one stands for none.
        let has_header =
            table.rows.iter().take(1).flatten().any(|cell| !plain_text(cell).trim().is_empty());
        let rows = &table.rows[usize::from(!has_header && table.rows.len() > 1)..];
        let width =
            |name, points| Element::new(name).with("w:w", twips(points)).with("w:type", "dxa");
        let style = self.draft.typed_style(
            style
                .filter(|&name| name != "Quote" && name != "footnote text")
                .unwrap_or("Bottega Table"),
            "table",
        )?;
        let look = valued("w:tblLook", if has_header { "0420" } else { "0400" })
            .with("w:firstRow", u8::from(has_header));
        let mut written = Element::new("w:tbl").with_children([
            Element::new("w:tblPr").with_children([
                valued("w:tblStyle", style),
                width("w:tblW", self.size.0),
                look.with("w:noHBand", 0).with("w:noVBand", 1),
            ]),
            Element::new("w:tblGrid").with_children(
                widths.iter().map(|&points| Element::new("w:gridCol").with("w:w", twips(points))),
            ),
        ]);
        for (index, cells) in rows.iter().enumerate() {
            let is_header = has_header && index == 0;
            let properties = Element::new("w:trPr").with_child(Element::new("w:cantSplit"));
            let mut row = Element::new("w:tr").with_child(
                properties.with_children(is_header.then(|| Element::new("w:tblHeader"))),
            );
            for ((spans, &points), &align) in cells.iter().zip(&widths).zip(&alignments) {
                let mut paragraph = self.styled("Table Text", spans)?;
                if align != Align::Left {
                    set_paragraph_property(&mut paragraph, justification(align));
                }
                if index + 1 < rows.len() && (is_header || rows.len() <= MAX_ROWS_KEPT) {
                    set_paragraph_property(&mut paragraph, Element::new("w:keepNext"));
                }
                row.push(Element::new("w:tc").with_children([
                    Element::new("w:tcPr").with_child(width("w:tcW", points)),
                    paragraph,
                ]));
            }
            written.push(row);
        }
        Ok(written)
    }
}
