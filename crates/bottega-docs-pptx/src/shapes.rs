//! Finding and building the shapes of a slide.

use bottega_docs_office::drawing;
use bottega_docs_office::xml::Element;
use bottega_docs_render::Rect;

pub(crate) const SHAPE: &[&str] = &["p:nvSpPr", "p:spPr", "p:style", "p:txBody", "p:extLst"];
#[rustfmt::skip]
pub(crate) const SHAPE_PROPERTIES: &[&str] = &[
    "a:xfrm", "a:custGeom", "a:prstGeom", "a:noFill", "a:solidFill", "a:gradFill", "a:blipFill",
    "a:pattFill", "a:grpFill", "a:ln", "a:effectLst", "a:effectDag", "a:scene3d", "a:sp3d", "a:extLst",
];
#[rustfmt::skip]
pub(crate) const PARAGRAPH_PROPERTIES: &[&str] = &[
    "a:lnSpc", "a:spcBef", "a:spcAft", "a:buClrTx", "a:buClr", "a:buSzTx", "a:buSzPct", "a:buSzPts",
    "a:buFontTx", "a:buFont", "a:buNone", "a:buAutoNum", "a:buChar", "a:buBlip", "a:tabLst",
    "a:defRPr", "a:extLst",
];
#[rustfmt::skip]
pub(crate) const RUN_PROPERTIES: &[&str] = &[
    "a:ln", "a:noFill", "a:solidFill", "a:gradFill", "a:blipFill", "a:pattFill", "a:grpFill",
    "a:effectLst", "a:effectDag", "a:highlight", "a:uLnTx", "a:uLn", "a:uFillTx", "a:uFill",
    "a:latin", "a:ea", "a:cs", "a:sym", "a:hlinkClick", "a:hlinkMouseOver", "a:rtl", "a:extLst",
];

pub(crate) fn is_shape(element: &Element) -> bool {
    matches!(element.name.as_str(), "p:sp" | "p:pic" | "p:graphicFrame" | "p:grpSp" | "p:cxnSp")
}

/// The shapes directly on a slide, a layout or a master, or in a group.
pub(crate) fn members(parent: &Element) -> Vec<&Element> {
    let mut found = Vec::new();
    for child in parent.path(&["p:cSld", "p:spTree"]).unwrap_or(parent).elements() {
        if child.name == "mc:AlternateContent" {
            found.extend(
                child.elements().map(members).find(|shapes| !shapes.is_empty()).unwrap_or_default(),
            );
        } else if is_shape(child) {
            found.push(child);
        }
    }
    found
}

/// All shapes, each group before its members.
pub(crate) fn all(parent: &Element) -> Vec<&Element> {
    let with_members = |shape| [shape].into_iter().chain(all(shape));
    members(parent).into_iter().flat_map(with_members).collect()
}

pub(crate) fn tree_mut(slide: &mut Element) -> &mut Element {
    slide.ensure("p:cSld", &[]).ensure("p:spTree", &[])
}

/// The element with a shape's id, name and description.
pub(crate) fn identity(shape: &Element) -> Option<&Element> {
    shape.elements().next()?.child("p:cNvPr")
}

pub(crate) fn id(shape: &Element) -> &str {
    identity(shape).and_then(|identity| identity.get("id")).unwrap_or_default()
}

pub(crate) fn next_id(slide: &Element) -> u64 {
    let ids = slide
        .descendants()
        .filter(|element| element.name == "p:cNvPr")
        .filter_map(|identity| identity.parsed::<u32>("id"));
    ids.max().map_or(1, u64::from) + 1
}

pub(crate) fn placeholder(shape: &Element) -> Option<&Element> {
    shape.elements().next()?.path(&["p:nvPr", "p:ph"])
}

/// A placeholder's type, with `title` for both kinds of title.
pub(crate) fn role(shape: &Element) -> Option<&str> {
    Some(match placeholder(shape)?.get("type") {
        Some("ctrTitle") => "title",
        other => other.unwrap_or("obj"),
    })
}

/// Whether a role is the date, the footer, the header or the slide's number.
pub(crate) fn is_marginal(role: &str) -> bool {
    matches!(role, "dt" | "ftr" | "hdr" | "sldNum")
}

pub(crate) fn with_role<'a>(slide: &'a Element, wanted: &str) -> Option<&'a Element> {
    all(slide).into_iter().find(|shape| role(shape) == Some(wanted))
}

pub(crate) fn text(shape: &Element) -> String {
    shape.child("p:txBody").map(drawing::text).unwrap_or_default()
}

pub(crate) fn graphic_data(shape: &Element) -> Option<&Element> {
    shape.path(&["a:graphic", "a:graphicData"])
}

pub(crate) fn table(shape: &Element) -> Option<&Element> {
    graphic_data(shape)?.child("a:tbl")
}

pub(crate) fn placement(name: &str, area: Rect) -> Element {
    drawing::placement(name, [area.x, area.y, area.width, area.height])
}

pub(crate) fn set_area(shape: &mut Element, area: Rect) {
    let own = match shape.name.as_str() {
        "p:graphicFrame" => shape.ensure("p:xfrm", &["p:xfrm", "a:graphic"]),
        "p:grpSp" => shape.ensure("p:grpSpPr", &[]).ensure("a:xfrm", SHAPE_PROPERTIES),
        _ => shape.ensure("p:spPr", SHAPE).ensure("a:xfrm", SHAPE_PROPERTIES),
    };
    for child in placement("a:xfrm", area).elements() {
        own.replace_ordered(child.clone(), &["a:off", "a:ext", "a:chOff", "a:chExt"]);
    }
}

/// The start of a shape whose `kind` is `Sp`, `Pic` or `GraphicFrame`.
pub(crate) fn start(kind: &str, id: u64, name: &str, placeholder: Option<Element>) -> Element {
    let own = format!("p:{}{}", kind[..1].to_lowercase(), &kind[1..]);
    Element::new(&own).with_child(Element::new(&format!("p:nv{kind}Pr")).with_children([
        Element::new("p:cNvPr").with("id", id).with("name", name),
        Element::new(&format!("p:cNv{kind}Pr")),
        Element::new("p:nvPr").with_children(placeholder),
    ]))
}

/// A `p:txBody` or an `a:txBody`, which must have a paragraph.
pub(crate) fn text_body(name: &str, mut paragraphs: Vec<Element>) -> Element {
    paragraphs.extend(paragraphs.is_empty().then(|| Element::new("a:p")));
    Element::new(name)
        .with_children([Element::new("a:bodyPr"), Element::new("a:lstStyle")])
        .with_children(paragraphs)
}

/// The `p:cSld` of a slide, a layout or a master.
pub(crate) fn canvas(
    background: Option<&str>,
    shapes: impl IntoIterator<Item = Element>,
) -> Element {
    let tree = Element { name: "p:spTree".into(), ..start("GrpSp", 1, "", None) };
    let fill = |color| {
        Element::new("p:bgPr").with_children([scheme_fill(color), Element::new("a:effectLst")])
    };
    Element::new("p:cSld")
        .with_children(background.map(|color| Element::new("p:bg").with_child(fill(color))))
        .with_child(tree.with_child(Element::new("p:grpSpPr")).with_children(shapes))
}

/// A fill in a colour of the theme, such as `accent1`, or in `muted` text.
pub(crate) fn scheme_fill(name: &str) -> Element {
    let valued = |name, value| Element::new(name).with("val", value);
    let color = match name {
        "muted" => valued("a:schemeClr", "tx1")
            .with_children([valued("a:lumMod", "65000"), valued("a:lumOff", "30000")]),
        _ => valued("a:schemeClr", name),
    };
    Element::new("a:solidFill").with_child(color)
}
