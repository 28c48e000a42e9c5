//! The charts, pictures and shapes over a sheet.

use bottega_docs_core::{Color, Length, Result};
use bottega_docs_drawing::{Assets, Host, Painter, Palette};
use bottega_docs_formula::{Axis, Position};
use bottega_docs_office::drawing::{placement, points};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Path, Rect, Stroke};

use super::layout::Layout;
use super::{CHART_SHEET, GRID_LINE};
use crate::workbook::Workbook;

pub(super) struct Drawing {
    pub(super) bounds: Rect,
    pub(super) frame: Frame,
}

/// A sheet gives its shapes nothing to inherit.
struct Sheet;

impl Host for Sheet {}

fn field<T: std::str::FromStr>(marker: &Element, name: &str) -> Option<T> {
    marker.child(name)?.text().trim().parse().ok()
}

/// The cell of an anchor's top left corner.
pub(crate) fn anchor_cell(anchor: &Element) -> Option<Position> {
    let marker = anchor.child("xdr:from")?;
    Some(Position::new(field(marker, "xdr:row")?, field(marker, "xdr:col")?))
}

fn bounds(anchor: &Element, layout: &Layout) -> Option<Rect> {
    let corner = |name| {
        let marker = anchor.child(name)?;
        let along = |axis, index, offset| {
            Some(
                layout.edge(axis, field(marker, index)?)
                    + Length::from_emu(field(marker, offset)?).0,
            )
        };
        along(Axis::Columns, "xdr:col", "xdr:colOff").zip(along(
            Axis::Rows,
            "xdr:row",
            "xdr:rowOff",
        ))
    };
    let pair = |name, [x, y]: [&str; 2]| {
        points(anchor.child(name)?, x).zip(points(anchor.child(name)?, y))
    };
    let (x, y) = corner("xdr:from").or_else(|| pair("xdr:pos", ["x", "y"]))?;
    let (width, height) = corner("xdr:to")
        .map(|(right, bottom)| (right - x, bottom - y))
        .or_else(|| pair("xdr:ext", ["cx", "cy"]))?;
    (width >= 0.0 && height >= 0.0).then_some(Rect::new(x, y, width, height))
}

pub(super) fn read(
    workbook: &Workbook,
    sheet: usize,
    layout: &Layout,
    assets: &Assets,
    palette: &Palette,
) -> Result<Vec<Drawing>> {
    let mut drawings = Vec::new();
    for part in workbook.parts_of(sheet, "drawing")? {
        let root = workbook.package.read_xml(&part)?;
        let links = workbook.package.links(&part)?;
        let painter = Painter { assets, links: &links, palette, host: &Sheet };
        for anchor in root.current_descendants().filter(|anchor| anchor.name.ends_with("Anchor")) {
            let whole_page = (!workbook.sheets[sheet].is_grid()).then_some(Rect::new(
                0.0,
                0.0,
                CHART_SHEET.0,
                CHART_SHEET.1,
            ));
            let Some(bounds) = whole_page.or_else(|| bounds(anchor, layout)) else { continue };
            let mut frame = Frame::new(bounds.width, bounds.height);
            if anchor.find("c:chart").is_some() {
                frame.fill_rect(frame.bounds(), Color::WHITE);
                frame.stroke(Path::rect(frame.bounds()), Stroke::new(GRID_LINE, 0.75));
            }
            for mut shape in anchor.elements().cloned() {
                // The anchor decides the place, whatever the shape last saved as its own.
                if let Some(own) = shape.find_mut(&|inner| inner.local_name() == "xfrm") {
                    own.retain(|child| child.name.starts_with("a:ch"));
                    own.children
                        .extend(placement("", [0.0, 0.0, bounds.width, bounds.height]).children);
                } else if let Some(properties) = shape.child_mut("xdr:spPr") {
                    properties.push(placement("a:xfrm", [0.0, 0.0, bounds.width, bounds.height]));
                }
                painter.draw(&shape, &mut frame);
            }
            drawings.push(Drawing { bounds, frame });
        }
    }
    Ok(drawings)
}
