//! Shapes, pictures and groups of them.

use bottega_docs_office::drawing::points;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Path, Rect, Segment, Stroke, Transform};

use crate::fill::own_fill;
use crate::{Painter, geometry, local};

/// The `xfrm` of a shape, a group or a graphic frame.
pub fn placement(shape: &Element) -> Option<&Element> {
    let properties = local(shape, "spPr").or_else(|| local(shape, "grpSpPr"));
    local(properties.unwrap_or(shape), "xfrm")
}

/// Where a shape is: by its own placement, or else by that of an ancestor.
pub fn bounds(shape: &Element, ancestors: &[&Element]) -> Option<Rect> {
    [shape].iter().chain(ancestors).find_map(|shape| rect(placement(shape)?, "a:off", "a:ext"))
}

pub(crate) fn rect(placement: &Element, offset: &str, extent: &str) -> Option<Rect> {
    let offset = placement.child(offset)?;
    let extent = placement.child(extent)?;
    Some(Rect::new(
        points(offset, "x")?,
        points(offset, "y")?,
        points(extent, "cx")?,
        points(extent, "cy")?,
    ))
}

/// A group stretches the places of its members, but neither their lines nor their text.
pub(crate) fn stretched(area: Rect, by: Transform) -> Rect {
    let (x, y) = by.apply((area.x, area.y));
    Rect::new(x, y, area.width * by.0[0], area.height * by.0[3])
}

/// From a box at the origin to `area`, flipped and turned.
fn transform(placement: Option<&Element>, area: Rect, is_text: bool) -> Transform {
    let [horizontal, vertical] = ["flipH", "flipV"].map(|name| {
        if placement.and_then(|placement| placement.flag(name)) == Some(true) { -1.0 } else { 1.0 }
    });
    let degrees =
        placement.and_then(|placement| placement.parsed::<f32>("rot")).unwrap_or(0.0) / 60_000.0;
    let (x, y) = area.center();
    Transform::translate(-area.width / 2.0, -area.height / 2.0)
        // Text is never mirrored: it turns upside down with its shape.
        .then(Transform::scale(if is_text { vertical } else { horizontal }, vertical))
        .then(Transform::rotate(degrees, (0.0, 0.0)))
        .then(Transform::translate(x, y))
}

impl Painter<'_> {
    /// Draws one member of a shape tree where it says that it is.
    pub fn draw(&self, shape: &Element, page: &mut Frame) {
        self.draw_member(shape, Transform::IDENTITY, None, page);
    }

    fn draw_member(
        &self,
        shape: &Element,
        space: Transform,
        group_fill: Option<&Element>,
        frame: &mut Frame,
    ) {
        if shape.name == "mc:AlternateContent" {
            for member in shape.elements().next_back().into_iter().flat_map(Element::elements) {
                self.draw_member(member, space, group_fill, frame);
            }
        } else if let Some(area) = bounds(shape, &self.host.ancestors(shape)) {
            self.draw_at(shape, stretched(area, space), space, group_fill, frame);
        }
    }

    pub(crate) fn draw_at(
        &self,
        shape: &Element,
        area: Rect,
        space: Transform,
        group_fill: Option<&Element>,
        frame: &mut Frame,
    ) {
        let identity = shape.elements().next().and_then(|properties| local(properties, "cNvPr"));
        if identity.is_some_and(|identity| identity.flag("hidden") == Some(true)) {
            return;
        }
        let mut content = Frame::new(area.width, area.height);
        match shape.local_name() {
            "grpSp" | "wgp" | "wpc" => self.members(shape, group_fill, &mut content),
            "graphicFrame" => {
                let data = shape.path(&["a:graphic", "a:graphicData"]);
                content =
                    data.map_or(content, |data| self.graphic(data, (area.width, area.height)));
            }
            "sp" | "wsp" | "cxnSp" | "pic" => self.body(shape, group_fill, &mut content),
            _ => return,
        }
        frame.place_transformed(transform(placement(shape), area, false), content);
        // A diagram's shape has a box of its own for its text.
        let own = local(shape, "txXfrm").and_then(|own| rect(own, "a:off", "a:ext"));
        let text_area = own.map_or(area, |own| stretched(own, space));
        if let Some(text) = self.text(shape, (text_area.width, text_area.height)) {
            let turn =
                local(shape, "txXfrm").and_then(|own| own.parsed::<f32>("rot")).unwrap_or(0.0)
                    / 60_000.0;
            let turn = Transform::rotate(turn, text_area.center());
            frame.place_transformed(
                transform(placement(shape), text_area, true).then(turn),
                text.frame,
            );
        }
    }

    fn members(&self, group: &Element, outer_fill: Option<&Element>, frame: &mut Frame) {
        let inner = placement(group).and_then(|placement| rect(placement, "a:chOff", "a:chExt"));
        let space = inner.map_or(Transform::IDENTITY, |inner| {
            let ratio = |outer: f32, inner: f32| if inner > 0.0 { outer / inner } else { 1.0 };
            let scale = Transform::scale(
                ratio(frame.width, inner.width),
                ratio(frame.height, inner.height),
            );
            Transform::translate(-inner.x, -inner.y).then(scale)
        });
        let fill =
            local(group, "grpSpPr").and_then(own_fill).filter(|fill| fill.name != "a:grpFill");
        for member in group.elements() {
            self.draw_member(member, space, fill.or(outer_fill), frame);
        }
    }

    fn body(&self, shape: &Element, group_fill: Option<&Element>, frame: &mut Frame) {
        let mut family: Vec<&Element> =
            [shape].into_iter().chain(self.host.ancestors(shape)).collect();
        // A style ranks below its own shape's properties, and above those that the shape inherits.
        let styled = family.iter().position(|shape| local(shape, "style").is_some());
        family.truncate(styled.map_or(usize::MAX, |index| index + 1));
        let style = |name| local(family.last()?, "style")?.child(name);
        let properties = || family.iter().filter_map(|shape| local(shape, "spPr"));
        let fill = local(shape, "blipFill").or_else(|| properties().find_map(own_fill));
        let fill = fill.map(|fill| group_fill.filter(|_| fill.name == "a:grpFill").unwrap_or(fill));
        let lines: Vec<&Element> =
            properties().filter_map(|properties| properties.child("a:ln")).collect();
        let stroke = self.stroke(&lines, style("a:lnRef"));
        for outline in geometry::outlines(self.geometry(shape), frame.bounds()) {
            if outline.is_filled {
                self.fill_with(frame, outline.path.clone(), fill, style("a:fillRef"));
            }
            if let Some(stroke) = stroke.filter(|_| outline.is_stroked) {
                if let Some(line) = lines.first() {
                    arrowheads(line, &outline.path, stroke, frame);
                }
                frame.stroke(outline.path, stroke);
            }
        }
    }

    pub(crate) fn geometry<'a>(&'a self, shape: &'a Element) -> Option<&'a Element> {
        [shape]
            .into_iter()
            .chain(self.host.ancestors(shape))
            .filter_map(|shape| local(shape, "spPr"))
            .flat_map(Element::elements)
            .find(|child| child.name.ends_with("Geom"))
    }
}

fn arrowheads(line: &Element, path: &Path, stroke: Stroke, frame: &mut Frame) {
    let corners = |segment: &Segment| match *segment {
        Segment::Move(point) | Segment::Line(point) => vec![point],
        Segment::Curve(points) => points.to_vec(),
        Segment::Close => Vec::new(),
    };
    let mut points: Vec<(f32, f32)> = path.0.iter().flat_map(corners).collect();
    for end in ["a:headEnd", "a:tailEnd"] {
        let has_head =
            line.child(end).and_then(|end| end.get("type")).is_some_and(|kind| kind != "none");
        if let (true, &[(x, y), before, ..]) = (has_head, &points[..]) {
            let turn = Transform::rotate((y - before.1).atan2(x - before.0).to_degrees(), (x, y));
            let size = stroke.width.max(2.0) * 1.5;
            let head =
                [(x + stroke.width, y), (x - size * 2.0, y - size), (x - size * 2.0, y + size)];
            frame.fill(Path::polyline(head.map(|point| turn.apply(point))).close(), stroke.color);
        }
        points.reverse();
    }
}
