//! Tables, in the largest type at which they fit.

use bottega_docs_core::markdown::{Span, Table};
use bottega_docs_core::{Align, Error, Length, Result};
use bottega_docs_office::xml::{self, Element, namespaces};
use bottega_docs_render::{Rect, fit_columns};

use super::{Builder, Typist};
use crate::deck::content_type;
use crate::plan::Line;
use crate::shapes::text_body;
use crate::stage::Stage;

const FONT_SIZES: [f32; 4] = [20.0, 18.0, 16.0, SPLIT_SIZE];
/// The size for a table that goes on over several slides.
const SPLIT_SIZE: f32 = 14.0;
/// The size for one that would otherwise have to.
const SMALLEST_SIZE: f32 = 12.0;
const PADDING: f32 = 9.0;
/// No slide holds more rows than this, so no more are measured.
const MAX_ROWS: usize = 60;
const TABLE: &str = "http://schemas.openxmlformats.org/drawingml/2006/table";

pub(crate) fn table_style() -> Result<Element> {
    xml::parse(&include_str!("table_style.xml").lines().map(str::trim).collect::<String>())
}

/// How one table is set.
struct Grid {
    widths: Vec<f32>,
    alignments: Vec<Align>,
    font_size: f32,
    row_height: f32,
    style: String,
}

impl Grid {
    fn write(&self, rows: &[Vec<Vec<Span>>], typist: &mut Typist) -> Result<Element> {
        let style = Element::new("a:tableStyleId").with_text(&self.style);
        let columns = self
            .widths
            .iter()
            .map(|&width| Element::new("a:gridCol").with("w", Length(width).emu()));
        let mut table = Element::new("a:tbl").with_children([
            Element::new("a:tblPr").with("firstRow", 1).with("bandRow", 1).with_child(style),
            Element::new("a:tblGrid").with_children(columns),
        ]);
        for cells in rows {
            let mut row = Element::new("a:tr").with("h", Length(self.row_height).emu());
            for (spans, align) in cells.iter().zip(&self.alignments) {
                let mut paragraphs =
                    typist.paragraphs(&[Line { spans: spans.clone(), ..Line::default() }])?;
                paragraphs[0].push(Element::new("a:endParaRPr"));
                paragraphs[0].visit_mut(&mut |element| match (element.name.as_str(), align) {
                    ("a:pPr", Align::Center) => element.set("algn", "ctr"),
                    ("a:pPr", Align::Right) => element.set("algn", "r"),
                    ("a:rPr" | "a:endParaRPr", _) => element.set("sz", self.font_size * 100.0),
                    _ => {}
                });
                let margin = Length(PADDING).emu();
                let properties = Element::new("a:tcPr")
                    .with("marL", margin)
                    .with("marR", margin)
                    .with("anchor", "ctr");
                row.push(
                    Element::new("a:tc")
                        .with_children([text_body("a:txBody", paragraphs), properties]),
                );
            }
            table.push(row);
        }
        Ok(table)
    }
}

impl Builder<'_> {
    /// The graphic, its height, and the rows that there was no room for, under the same header.
    pub(super) fn table(
        &mut self,
        stage: &Stage,
        part: &str,
        area: Rect,
        mut table: Table,
    ) -> Result<(Element, f32, Option<Table>)> {
        let alignments: Vec<Align> =
            (0..table.alignments.len()).map(|column| table.alignment(column)).collect();
        let mut rest = table.rows.split_off(table.rows.len().min(MAX_ROWS));
        let style = self.add_table_style()?;
        let grid = |font_size: f32| Grid {
            widths: fit_columns(
                &table,
                (&stage.palette.theme.body_font, font_size),
                PADDING,
                area.width,
            ),
            alignments: alignments.clone(),
            font_size,
            row_height: (area.height / table.rows.len() as f32 - 0.5)
                .clamp(font_size * 2.0, font_size * 2.7)
                .floor(),
            style: style.clone(),
        };
        let height = |grid: &Grid, count: usize| {
            let trial =
                grid.write(&table.rows[..count], &mut Typist::default()).unwrap_or_default();
            stage.measure(&self.deck.package, |painter| painter.table(&trial).height)
        };
        // Type that would wrap many cells is too large, even if the table then fits.
        let fits = |grid: &Grid, slack: f32| {
            height(grid, table.rows.len())
                <= area.height.min(grid.row_height * table.rows.len() as f32 * slack)
        };
        let largest = |sizes: &[f32], slack| {
            sizes.iter().map(|&size| grid(size)).find(|grid| fits(grid, slack))
        };
        let best = largest(&FONT_SIZES, 1.02)
            .or_else(|| largest(&FONT_SIZES, 1.3))
            .or_else(|| largest(&[SPLIT_SIZE, SMALLEST_SIZE], f32::INFINITY));
        let (grid, count) = if let Some(grid) = best {
            (grid, table.rows.len())
        } else {
            let grid = grid(SPLIT_SIZE);
            let fitting = (2..=table.rows.len())
                .take_while(|&count| height(&grid, count) <= area.height)
                .count();
            if fitting == 0 {
                return Err(Error::input("a row of the table is too high for the slide")
                    .hint("shorten its cells, or use fewer columns"));
            }
            let body = table.rows.len() + rest.len() - 1;
            (grid, 1 + body.div_ceil(body.div_ceil(fitting)))
        };
        let height = height(&grid, count);
        rest.splice(..0, table.rows.drain(count..));
        let written = grid.write(
            &table.rows,
            &mut Typist { links: Some((&mut self.deck.package, part)), ..Typist::default() },
        )?;
        let graphic = Element::new("a:graphic")
            .with_child(Element::new("a:graphicData").with("uri", TABLE).with_child(written));
        table.rows.truncate(1);
        table.rows.append(&mut rest);
        table.alignments = alignments.into_iter().map(Some).collect();
        let rest = (table.rows.len() > 1).then_some(table);
        Ok((graphic, height, rest))
    }

    /// Returns the style's id.
    fn add_table_style(&mut self) -> Result<String> {
        let (package, main) = (&mut self.deck.package, &self.deck.main);
        let style = table_style()?;
        let id = style.get("styleId").unwrap_or_default().to_owned();
        let part =
            package.related(main, "tableStyles")?.unwrap_or_else(|| "ppt/tableStyles.xml".into());
        if !package.contains(&part) {
            let list =
                Element::new("a:tblStyleLst").with("xmlns:a", namespaces::DRAWING).with("def", &id);
            package.add_xml(&part, &content_type("tableStyles"), &list)?;
            package.relate(main, "tableStyles", &part)?;
        }
        package.edit_xml(&part, |list| {
            if !list.elements().any(|known| known.get("styleId") == Some(&id)) {
                list.push(style);
            }
        })?;
        Ok(id)
    }
}
