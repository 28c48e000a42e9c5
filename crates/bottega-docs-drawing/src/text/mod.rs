//! The text in a shape.

mod paragraphs;

use bottega_docs_office::drawing::{points, share};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Rect, Sides, Transform, stack};

pub(crate) use self::paragraphs::Inheritance;
use crate::{Painter, geometry, local};

/// A shape's text, placed in the shape's box.
pub struct LaidText {
    pub frame: Frame,
    /// The part of the box that the lines cover.
    pub covered: Rect,
    /// By how much the lines are higher than the room that they have.
    pub overflow: f32,
    /// Whether the shape is meant to grow with its text.
    pub grows: bool,
}

impl Painter<'_> {
    /// Lays out the text of a shape of a size, if it has any.
    pub fn text(&self, shape: &Element, (width, height): (f32, f32)) -> Option<LaidText> {
        let family: Vec<&Element> = [shape].into_iter().chain(self.host.ancestors(shape)).collect();
        let bodies: Vec<&Element> =
            family.iter().map(|shape| local(shape, "txBody").unwrap_or(shape)).collect();
        let settings: Vec<&Element> =
            bodies.iter().filter_map(|body| local(body, "bodyPr")).collect();
        let setting = |name| settings.iter().find_map(|settings| settings.get(name));
        let inset = |name, default| {
            settings.iter().find_map(|settings| points(settings, name)).unwrap_or(default)
        };
        let fit = settings
            .iter()
            .flat_map(|settings| settings.elements())
            .find(|fit| fit.name.to_lowercase().ends_with("autofit"));

        let degrees = match setting("vert") {
            Some("vert270") => -90.0,
            Some("vert" | "eaVert") => 90.0,
            _ => 0.0,
        };
        let (across, down) = if degrees == 0.0 { (width, height) } else { (height, width) };
        let usable = geometry::text_share(self.geometry(shape));
        let (across, down) = (across * usable, down * usable);
        let room =
            Rect::new((width - across) / 2.0, (height - down) / 2.0, across, down).inset(Sides {
                top: inset("tIns", 3.6),
                right: inset("rIns", 7.2),
                bottom: inset("bIns", 3.6),
                left: inset("lIns", 7.2),
            });

        let (content, left, used) = if let Some(content) =
            local(shape, "txbx").and_then(|text| text.child("w:txbxContent"))
        {
            (self.host.text_box(content, room.width), room.x, room.width)
        } else {
            bodies[0].find("a:t")?;
            let font = local(shape, "style").and_then(|style| style.child("a:fontRef"));
            let inheritance = Inheritance {
                own: bodies[0].child("a:lstStyle"),
                lists: bodies[1..]
                    .iter()
                    .filter_map(|body| body.child("a:lstStyle"))
                    .chain(self.host.list_styles(shape))
                    .collect(),
                color: font.and_then(|font| self.palette.color(font)),
                is_bold: false,
                font_scale: fit.and_then(|fit| share(fit, "fontScale")).unwrap_or(1.0),
                spacing_reduction: fit.and_then(|fit| share(fit, "lnSpcReduction")).unwrap_or(0.0),
            };
            let paragraphs = self.paragraphs(bodies[0], &inheritance);
            let natural = paragraphs
                .iter()
                .map(|paragraph| paragraph.left + paragraph.width_range().1)
                .fold(0.0, f32::max);
            let column = if setting("wrap") == Some("none") {
                room.width.max(natural + 1.0)
            } else {
                room.width
            };
            let aligned = paragraphs.first().map_or(0.0, |paragraph| paragraph.align.share());
            let blocks: Vec<_> =
                paragraphs.into_iter().map(bottega_docs_render::Block::Paragraph).collect();
            let mut content = Frame::default();
            let lines = stack(&blocks, column);
            let used = natural.min(column);
            content.height = lines.height;
            content.place((used - column) * aligned, 0.0, lines);
            (content, room.x + (room.width - used) * aligned, used)
        };

        let anchor = match setting("anchor") {
            Some("ctr") => 0.5,
            Some("b") => 1.0,
            _ => 0.0,
        };
        let overflow = content.height - room.height;
        let covered = Rect::new(left, room.y - overflow * anchor, used, content.height);
        let mut frame = Frame::new(width, height);
        let turn = Transform::rotate(degrees, frame.bounds().center());
        frame.place_transformed(Transform::translate(covered.x, covered.y).then(turn), content);
        Some(LaidText {
            covered: if degrees == 0.0 { covered } else { frame.bounds() },
            frame,
            overflow,
            grows: fit.is_some_and(|fit| fit.name == "a:spAutoFit"),
        })
    }
}
