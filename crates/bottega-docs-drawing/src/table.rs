//! A slide's table, with its style.

use bottega_docs_core::Color;
use bottega_docs_office::drawing::points;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, Cell, Frame, Row, Sides, Stroke, Table, VerticalAlign, stack};

use crate::Painter;
use crate::fill::own_fill;
use crate::text::Inheritance;

impl Painter<'_> {
    /// An `a:tbl`, as high as its rows need.
    pub fn table(&self, table: &Element) -> Frame {
        let grid = table.child("a:tblGrid").into_iter().flat_map(Element::elements);
        let columns: Vec<f32> = grid.map(|column| points(column, "w").unwrap_or(0.0)).collect();
        let settings = table.child("a:tblPr");
        let style = settings.and_then(|settings| {
            settings
                .child("a:tableStyle")
                .or_else(|| self.host.table_style(&settings.child("a:tableStyleId")?.text()))
        });
        let is_on = |name| settings.and_then(|settings| settings.flag(name)) == Some(true);
        let last_row = table.all("a:tr").count().saturating_sub(1);
        let last_column = columns.len().saturating_sub(1);
        let row = |(row, element): (usize, &Element)| {
            let is_shown = |(_, cell): &(usize, &Element)| {
                cell.flag("hMerge") != Some(true) && cell.flag("vMerge") != Some(true)
            };
            let cell = |(column, cell): (usize, &Element)| {
                let is_odd = (row + usize::from(is_on("firstRow"))).is_multiple_of(2);
                let regions = [
                    ("a:firstRow", is_on("firstRow") && row == 0),
                    ("a:lastRow", is_on("lastRow") && row == last_row),
                    ("a:firstCol", is_on("firstCol") && column == 0),
                    ("a:lastCol", is_on("lastCol") && column == last_column),
                    (if is_odd { "a:band1H" } else { "a:band2H" }, is_on("bandRow")),
                    ("a:wholeTbl", true),
                ];
                let regions = regions
                    .into_iter()
                    .filter(|region| region.1)
                    .filter_map(|(name, _)| style?.child(name));
                let outer = Sides {
                    top: row == 0,
                    right: column == last_column,
                    bottom: row == last_row,
                    left: column == 0,
                };
                self.cell(cell, &regions.collect::<Vec<_>>(), outer)
            };
            Row {
                cells: element.all("a:tc").enumerate().filter(is_shown).map(cell).collect(),
                min_height: points(element, "h").unwrap_or(0.0),
            }
        };
        let rows = table.all("a:tr").enumerate().map(row).collect();
        let width = columns.iter().sum();
        stack(&[Block::Table(Table { columns, rows, ..Table::default() })], width)
    }

    /// `regions` are the parts of the table's style that cover the cell, the strongest first.
    fn cell(&self, cell: &Element, regions: &[&Element], outer: Sides<bool>) -> Cell {
        let own = cell.child("a:tcPr");
        let fonts = || regions.iter().filter_map(|region| region.child("a:tcTxStyle"));
        let inheritance = Inheritance {
            own: None,
            typeface: None,
            color: fonts().find_map(|font| self.palette.color(font)),
            is_bold: fonts().find_map(|font| font.flag("b")) == Some(true),
            lists: self.host.list_styles(cell),
            font_scale: 1.0,
            spacing_reduction: 0.0,
        };
        let paragraphs = cell
            .child("a:txBody")
            .map(|body| self.paragraphs(body, &inheritance))
            .unwrap_or_default();
        let styled_fill =
            || regions.iter().find_map(|region| own_fill(region.path(&["a:tcStyle", "a:fill"])?));
        let fill =
            own.and_then(own_fill).or_else(styled_fill).and_then(|fill| self.flat(fill, None));
        let background = self.palette.named("bg1").unwrap_or(Color::WHITE);
        let margin = |name, default| own.and_then(|own| points(own, name)).unwrap_or(default);
        let extra =
            |name| cell.parsed::<u16>(name).map_or(0, |span| usize::from(span).saturating_sub(1));
        Cell {
            blocks: paragraphs.into_iter().map(Block::Paragraph).collect(),
            extra_columns: extra("gridSpan"),
            extra_rows: extra("rowSpan"),
            fill: fill.map(|paint| background.mix(paint.color, paint.opacity)),
            borders: Sides {
                top: self.border(own, regions, ["a:lnT", "a:top", "a:insideH"], outer.top),
                right: self.border(own, regions, ["a:lnR", "a:right", "a:insideV"], outer.right),
                bottom: self.border(own, regions, ["a:lnB", "a:bottom", "a:insideH"], outer.bottom),
                left: self.border(own, regions, ["a:lnL", "a:left", "a:insideV"], outer.left),
            },
            padding: Sides {
                top: margin("marT", 3.6),
                right: margin("marR", 7.2),
                bottom: margin("marB", 3.6),
                left: margin("marL", 7.2),
            },
            vertical_align: match own.and_then(|own| own.get("anchor")) {
                Some("ctr") => VerticalAlign::Middle,
                Some("b") => VerticalAlign::Bottom,
                _ => VerticalAlign::Top,
            },
        }
    }

    fn border(
        &self,
        own: Option<&Element>,
        regions: &[&Element],
        [direct, side, inside]: [&str; 3],
        is_outer: bool,
    ) -> Option<Stroke> {
        if let Some(line) = own.and_then(|own| own.child(direct)) {
            return self.stroke(&[line], None);
        }
        let border = regions.iter().find_map(|region| {
            let name = if region.name == "a:wholeTbl" && !is_outer { inside } else { side };
            region.path(&["a:tcStyle", "a:tcBdr", name])
        })?;
        self.stroke(border.child("a:ln").as_slice(), border.child("a:lnRef"))
    }
}
