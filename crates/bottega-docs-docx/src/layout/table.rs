//! Tables, with their styles and merged cells.

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, Cell, Row, Sides, Table, VerticalAlign};

use super::{Context, look};
use crate::markup::{column_span, columns_before, contents, is_on, members, points, value};
use crate::styles::Properties;

/// A table's style, and which of its special rows and columns are switched on.
struct Look<'a> {
    styles: Vec<&'a Element>,
    /// The `w:tblPr` of the table and of its styles.
    properties: Properties<'a>,
}

impl<'a> Look<'a> {
    /// Newer files have an attribute for each switch, and older ones only a bit.
    fn is_on(&self, name: &str, bit: u16) -> bool {
        let Some(look) = self.properties.child("w:tblLook") else { return bit & 0x04A0 != 0 };
        look.flag(name).unwrap_or_else(|| {
            look.get("w:val")
                .and_then(|bits| u16::from_str_radix(bits, 16).ok())
                .is_some_and(|bits| bits & bit != 0)
        })
    }

    /// The parts of the style that cover a cell, the strongest first.
    fn regions(&self, (row, column): (usize, usize), edges: Sides<bool>) -> Vec<&'a Element> {
        let has_header = self.is_on("w:firstRow", 0x20);
        let has_first_column = self.is_on("w:firstColumn", 0x80);
        let band = |index: usize, is_skipped: bool, names: [&'static str; 2]| {
            names[(index + usize::from(is_skipped)) % 2]
        };
        let kinds = [
            ("firstRow", has_header && edges.top),
            ("lastRow", self.is_on("w:lastRow", 0x40) && edges.bottom),
            ("firstCol", has_first_column && edges.left),
            ("lastCol", self.is_on("w:lastColumn", 0x100) && edges.right),
            (
                band(row, has_header, ["band1Horz", "band2Horz"]),
                !(self.is_on("w:noHBand", 0x200) || has_header && edges.top),
            ),
            (
                band(column, has_first_column, ["band1Vert", "band2Vert"]),
                !self.is_on("w:noVBand", 0x400),
            ),
        ];
        let of_kind = |kind| {
            self.styles
                .iter()
                .flat_map(|style| style.all("w:tblStylePr"))
                .filter(move |region| region.get("w:type") == Some(kind))
        };
        kinds
            .into_iter()
            .filter(|kind| kind.1)
            .flat_map(|(kind, _)| of_kind(kind))
            .chain(self.styles.iter().copied())
            .collect()
    }
}

/// One side of a group of borders or margins, under any of its names.
fn side<'a>(properties: &Properties<'a>, group: &str, names: &[&str]) -> Option<&'a Element> {
    properties.all(group).find_map(|sides| names.iter().find_map(|name| sides.child(name)))
}

impl Context<'_, '_> {
    pub(super) fn table(&self, table: &Element) -> Table {
        let own = table.child("w:tblPr");
        let styles: Vec<&Element> =
            self.layout.styles.chain(own.and_then(|own| value(own, "w:tblStyle"))).collect();
        let properties = Properties(
            own.into_iter()
                .chain(styles.iter().filter_map(|style| style.child("w:tblPr")))
                .collect(),
        );
        let look = Look { styles, properties };
        let elements = members(table, "w:tr");
        let widths = self.columns(table, &elements, &look.properties);
        let mut rows: Vec<Row> = Vec::new();
        // For each column, the row and the position of the cell that a merge would extend.
        let mut above: Vec<Option<(usize, usize)>> = vec![None; widths.len()];
        for (index, element) in elements.iter().enumerate() {
            let mut column = columns_before(element);
            let mut cells: Vec<Cell> = (column > 0)
                .then(|| Cell { extra_columns: column - 1, ..Cell::default() })
                .into_iter()
                .collect();
            for cell in members(element, "w:tc") {
                let end = column + column_span(cell);
                let continues = cell
                    .path(&["w:tcPr", "w:vMerge"])
                    .is_some_and(|merge| merge.get("w:val") != Some("restart"));
                if let Some((row, position)) = above[column].filter(|_| continues) {
                    rows[row].cells[position].extra_rows = index - row;
                } else {
                    above[column..end].fill(None);
                    above[column] = Some((index, cells.len()));
                    let edges = Sides {
                        top: index == 0,
                        right: end == widths.len(),
                        bottom: index + 1 == elements.len(),
                        left: column == 0,
                    };
                    let context = Context {
                        width: widths[column..end].iter().sum(),
                        table_style: &look.regions((index, column), edges),
                        ..*self
                    };
                    cells.push(context.cell(cell, element, &look, edges));
                }
                column = end;
            }
            let min_height = element
                .path(&["w:trPr", "w:trHeight"])
                .and_then(|height| points(height, "w:val"))
                .unwrap_or(0.0);
            rows.push(Row { cells, min_height });
        }
        let unused = self.width - widths.iter().sum::<f32>();
        let indent = look.properties.points("w:tblInd", &["w:w"]).unwrap_or(0.0);
        let share = look::alignment(look.properties.value("w:jc")).share();
        let header_rows = elements
            .iter()
            .take_while(|row| row.path(&["w:trPr", "w:tblHeader"]).is_some_and(is_on))
            .count();
        Table {
            columns: widths,
            rows,
            header_rows,
            left: if share > 0.0 { unused * share } else { indent },
            ..Table::default()
        }
    }

    /// The widths of the grid. Files that Word did not save may lack them, or have too few.
    fn columns(&self, table: &Element, rows: &[&Element], properties: &Properties) -> Vec<f32> {
        let needed = rows
            .iter()
            .map(|row| {
                columns_before(row)
                    + members(row, "w:tc").into_iter().map(column_span).sum::<usize>()
            })
            .max()
            .unwrap_or(0);
        let grid = table.child("w:tblGrid").into_iter().flat_map(|grid| grid.all("w:gridCol"));
        let mut columns: Vec<f32> =
            grid.filter_map(|column| points(column, "w:w")).map(f32::abs).collect();
        if columns.len() < needed || columns.iter().sum::<f32>() < 10.0 * needed as f32 {
            columns = vec![self.width / needed as f32; needed];
        }
        let percent = properties
            .child("w:tblW")
            .filter(|width| width.get("w:type") == Some("pct"))
            .and_then(|width| {
                let text = width.get("w:w")?;
                text.strip_suffix('%')
                    .map_or_else(
                        || text.parse::<f32>().map(|fiftieths| fiftieths / 50.0),
                        str::parse,
                    )
                    .ok()
            });
        let scale = percent
            .filter(|&percent| percent > 0.0)
            .map_or(1.0, |percent| self.width * percent / 100.0 / columns.iter().sum::<f32>());
        columns.into_iter().map(|width| width * scale).collect()
    }

    fn cell(&self, cell: &Element, row: &Element, look: &Look, edges: Sides<bool>) -> Cell {
        let own = Properties(
            [cell]
                .iter()
                .chain(self.table_style)
                .filter_map(|owner| owner.child("w:tcPr"))
                .collect(),
        );
        let table = Properties(
            row.child("w:tblPrEx").into_iter().chain(look.properties.0.iter().copied()).collect(),
        );
        let border = |names: &[&str], inside, is_edge: bool| {
            let shared = || {
                side(
                    &table,
                    "w:tblBorders",
                    if is_edge { names } else { std::slice::from_ref(inside) },
                )
            };
            look::border(side(&own, "w:tcBorders", names).or_else(shared)?)
        };
        let margin = |names: &[&str], default| {
            let margin =
                side(&own, "w:tcMar", names).or_else(|| side(&table, "w:tblCellMar", names));
            margin.and_then(|margin| points(margin, "w:w")).unwrap_or(default)
        };
        let (left, right) = (&["w:left", "w:start"][..], &["w:right", "w:end"][..]);
        let padding = Sides {
            top: margin(&["w:top"], 0.0),
            right: margin(right, 5.4),
            bottom: margin(&["w:bottom"], 0.0),
            left: margin(left, 5.4),
        };
        let fill = own.child("w:shd").or(table.child("w:shd")).and_then(look::shading);
        let inside = Context {
            width: (self.width - padding.left - padding.right).max(1.0),
            background: fill.or(self.background),
            ..*self
        };
        let blocks = inside.blocks(&contents(cell));
        let last_space =
            if let Some(Block::Paragraph(last)) = blocks.last() { last.space_after } else { 0.0 };
        let top = border(&["w:top"], &"w:insideH", edges.top);
        Cell {
            blocks,
            extra_columns: column_span(cell) - 1,
            extra_rows: 0,
            fill,
            padding: Sides {
                top: padding.top + top.map_or(0.0, |line| line.width),
                bottom: padding.bottom + last_space,
                ..padding
            },
            borders: Sides {
                top,
                right: border(right, &"w:insideV", edges.right),
                bottom: border(&["w:bottom"], &"w:insideH", edges.bottom),
                left: border(left, &"w:insideV", edges.left),
            },
            vertical_align: match own.value("w:vAlign") {
                Some("center") => VerticalAlign::Middle,
                Some("bottom") => VerticalAlign::Bottom,
                _ => VerticalAlign::Top,
            },
        }
    }
}
