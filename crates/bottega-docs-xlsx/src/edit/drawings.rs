//! A sheet's drawing part, which anchors its charts and pictures to cells.

use std::collections::HashSet;

use bottega_docs_core::{Error, Image, Length, Result};
use bottega_docs_formula::{Area, Axis, Position};
use bottega_docs_office::Ids;
use bottega_docs_office::drawing::{placement, rectangle, stretched_picture};
use bottega_docs_office::xml::{Element, namespaces};

use super::Editor;
use crate::render::anchor_cell;
use crate::workbook::Workbook;

const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.drawing+xml";
/// The box, in points, into which a picture shrinks unless it is given a width.
const PICTURE_BOX: (f32, f32) = (480.0, 360.0);

fn marker(name: &str, Position { row, column }: Position) -> Element {
    let fields = [("xdr:col", column), ("xdr:colOff", 0), ("xdr:row", row), ("xdr:rowOff", 0)];
    Element::new(name).with_children(
        fields.map(|(name, number)| Element::new(name).with_text(number.to_string())),
    )
}

impl Workbook {
    pub(super) fn ensure_drawing(&mut self, sheet: usize) -> Result<String> {
        if let Some(part) = self.parts_of(sheet, "drawing")?.pop() {
            return Ok(part);
        }
        let part = self.package.unused_name("xl/drawings/drawing{}.xml");
        self.package.add_xml(
            &part,
            CONTENT_TYPE,
            &Element::new("xdr:wsDr").with("xmlns:xdr", namespaces::SPREADSHEET_DRAWING),
        )?;
        let link = self.sheets[sheet].relate(&mut self.package, "drawing", &part)?;
        self.sheets[sheet].ensure("drawing").set("r:id", link);
        Ok(part)
    }
}

impl Editor<'_> {
    /// Anchors a shape over an area, or if that is one cell, at a size. `shape` is given its
    /// `cNvPr`.
    pub(super) fn add_drawing(
        &mut self,
        part: String,
        area: Area,
        (width, height): (f32, f32),
        description: Option<&str>,
        shape: impl FnOnce(Element) -> Element,
    ) {
        let (name, extent) =
            if area.is_cell() || area.has_all(Axis::Rows) || area.has_all(Axis::Columns) {
                (
                    "xdr:oneCellAnchor",
                    Element::new("xdr:ext")
                        .with("cx", Length(width).emu())
                        .with("cy", Length(height).emu()),
                )
            } else {
                (
                    "xdr:twoCellAnchor",
                    marker("xdr:to", Position::new(area.last.row + 1, area.last.column + 1)),
                )
            };
        let identity = Element::new("xdr:cNvPr").with("descr", description.unwrap_or_default());
        self.anchors.entry(part).or_default().push(Element::new(name).with_children([
            marker("xdr:from", area.first),
            extent,
            shape(identity),
            Element::new("xdr:clientData"),
        ]));
    }

    /// Must come before anything reads a drawing part, which would otherwise be parsed again for
    /// each picture that it gets.
    pub(super) fn write_anchors(&mut self) -> Result<()> {
        let is_identity = |element: &Element| element.name == "xdr:cNvPr";
        for (part, anchors) in std::mem::take(&mut self.anchors) {
            self.workbook.package.edit_xml(&part, |root| {
                root.declare("a", namespaces::DRAWING);
                root.declare("r", namespaces::RELATIONSHIPS);
                let identities = root.descendants().filter(|other| is_identity(other));
                let mut ids = Ids::new(2, identities.filter_map(|other| other.parsed("id")));
                for mut anchor in anchors {
                    if let Some(identity) = anchor.find_mut(&is_identity) {
                        let id = ids.take();
                        identity.set("id", id);
                        identity.set("name", format!("Drawing {id}"));
                    }
                    root.push(anchor);
                }
            })?;
        }
        Ok(())
    }

    pub(super) fn add_image(
        &mut self,
        at: &str,
        path: &str,
        width: Option<Length>,
        alt: Option<&str>,
    ) -> Result<()> {
        let place = self.locate(at)?;
        let image = Image::open(self.folder, path)?;
        let natural = image.fit(PICTURE_BOX.0, PICTURE_BOX.1);
        let size = width.map_or(natural, |Length(width)| (width, width * natural.1 / natural.0));
        let drawing = self.workbook.ensure_drawing(place.sheet)?;
        let link = self.workbook.package.add_image(&drawing, "xl/media", &image)?;
        self.add_drawing(drawing, place.area.first.into(), size, alt, |identity| {
            Element::new("xdr:pic").with_children([
                Element::new("xdr:nvPicPr").with_children([identity, Element::new("xdr:cNvPicPr")]),
                Element::new("xdr:blipFill").with_children(stretched_picture(&link)),
                Element::new("xdr:spPr")
                    .with_children([placement("a:xfrm", [0.0, 0.0, size.0, size.1]), rectangle()]),
            ])
        });
        Ok(())
    }

    pub(super) fn delete_drawings(&mut self, at: &str) -> Result<()> {
        self.write_anchors()?;
        let range = self.locate(at)?;
        let nothing = || {
            Error::input(format!("no chart, picture or shape starts in `{at}`"))
                .hint("`read` lists them with their cells")
        };
        let part = self.workbook.parts_of(range.sheet, "drawing")?.pop().ok_or_else(nothing)?;
        let package = &mut self.workbook.package;
        let before = package.read_xml(&part)?;
        let mut after = before.clone();
        // Controls and slicers, which stand in alternatives, have parts of their own that would be
        // left over.
        after.retain(|anchor| {
            anchor.find("mc:AlternateContent").is_some()
                || anchor_cell(anchor).is_none_or(|cell| !range.area.contains(cell))
        });
        if after == before {
            return Err(nothing());
        }
        package.write_xml(&part, &after);
        let kept: HashSet<&str> = after.relationship_ids().collect();
        let gone = before.relationship_ids().filter(|id| !kept.contains(id));
        package.unrelate_all(&gone.map(|id| (part.clone(), id.to_owned())).collect::<Vec<_>>())
    }
}
