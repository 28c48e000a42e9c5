//! The text in a shape.

mod paragraphs;

use bottega_docs_office::drawing::{points, share};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, Frame, Item, Paragraph, Rect, Sides, Transform, stack};

pub(crate) use self::paragraphs::Inheritance;
use crate::{Painter, geometry, local};

/// A shape's text, placed in the shape's box.
pub struct LaidText {
    pub frame: Frame,
    /// The part of the box that the lines cover.
    pub covered: Rect,
    /// How far the lines stick out above and below the room that they have.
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

        let (content, left, used) =
            match local(shape, "txbx").and_then(|text| text.child("w:txbxContent")) {
                Some(content) => (self.host.text_box(content, room.width), 0.0, room.width),
                None => set(
                    self.shape_paragraphs(&family, &bodies, fit)?,
                    room.width,
                    setting("wrap") != Some("none"),
                ),
            };
        let anchor = match setting("anchor") {
            Some("ctr") => 0.5,
            Some("b") => 1.0,
            _ => 0.0,
        };
        let top = room.y + (room.height - content.height) * anchor;
        let (first, last) = inked(&content);
        let covered = Rect::new(room.x + left, top + first, used, last - first);
        let overflow = (room.y - covered.y).max(0.0) + (covered.bottom() - room.bottom()).max(0.0);
        let mut frame = Frame::new(width, height);
        let turn = Transform::rotate(degrees, frame.bounds().center());
        // A line that does not wrap may be wider than its box, and then starts to the left of it.
        frame.place_transformed(
            Transform::translate(room.x + left.min(0.0), top).then(turn),
            content,
        );
        Some(LaidText {
            covered: if degrees == 0.0 { covered } else { frame.bounds() },
            frame,
            overflow,
            grows: fit.is_some_and(|fit| fit.name == "a:spAutoFit"),
        })
    }

    /// `family` is a shape and its ancestors, and `bodies` are their texts.
    fn shape_paragraphs(
        &self,
        family: &[&Element],
        bodies: &[&Element],
        fit: Option<&Element>,
    ) -> Option<Vec<Paragraph>> {
        bodies[0].find("a:t")?;
        let font = family.iter().find_map(|shape| local(shape, "style")?.child("a:fontRef"));
        let inherited = bodies[1..].iter().filter_map(|body| body.child("a:lstStyle"));
        let inheritance = Inheritance {
            own: bodies[0].child("a:lstStyle"),
            lists: inherited.chain(self.host.list_styles(family[0])).collect(),
            color: font.and_then(|font| self.palette.color(font)),
            typeface: font
                .map(|font| if font.get("idx") == Some("major") { "+mj-lt" } else { "+mn-lt" }),
            is_bold: false,
            font_scale: fit.and_then(|fit| share(fit, "fontScale")).unwrap_or(1.0),
            spacing_reduction: fit.and_then(|fit| share(fit, "lnSpcReduction")).unwrap_or(0.0),
        };
        Some(self.paragraphs(bodies[0], &inheritance))
    }
}

/// The lines, how far from the left of their room they start, and how wide they are.
fn set(paragraphs: Vec<Paragraph>, room: f32, wraps: bool) -> (Frame, f32, f32) {
    let natural = paragraphs
        .iter()
        .map(|paragraph| paragraph.left + paragraph.width_range().1)
        .fold(0.0, f32::max);
    let column = if wraps { room } else { room.max(natural + 1.0) };
    let aligned = paragraphs.first().map_or(0.0, |paragraph| paragraph.align.share());
    let blocks: Vec<Block> = paragraphs.into_iter().map(Block::Paragraph).collect();
    let used = natural.min(column);
    (stack(&blocks, column), (room - used) * aligned, used)
}

/// The top of the first line that has text, and the bottom of the last. Blank lines hurt nobody.
fn inked(lines: &Frame) -> (f32, f32) {
    let top =
        |line: &Item| if let Item::Group { transform, .. } = line { transform.0[5] } else { 0.0 };
    let has_text = |line: &Item| matches!(line, Item::Group { items, .. } if !items.is_empty());
    let after = lines.items.iter().rposition(has_text).and_then(|last| lines.items.get(last + 1));
    (
        lines.items.iter().find(|line| has_text(line)).map_or(0.0, top),
        after.map_or(lines.height, top),
    )
}
