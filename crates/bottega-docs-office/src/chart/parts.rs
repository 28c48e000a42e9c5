//! Small pieces of chart markup. Colours name the theme's, so a chart follows its file's look.

use bottega_docs_core::Color;

use crate::xml::Element;

pub(super) fn value(name: &str, value: impl ToString) -> Element {
    Element::new(name).with("val", value)
}

fn scheme_fill(name: &str, multiply: u32, add: u32) -> Element {
    let changes = [
        (multiply != 100).then(|| value("a:lumMod", multiply * 1000)),
        (add != 0).then(|| value("a:lumOff", add * 1000)),
    ];
    Element::new("a:solidFill")
        .with_child(value("a:schemeClr", name).with_children(changes.into_iter().flatten()))
}

/// Matches `Theme::series_color`.
pub(super) fn series_fill(index: usize, color: Option<Color>) -> Element {
    if let Some(color) = color {
        return Element::new("a:solidFill").with_child(value("a:srgbClr", color));
    }
    let (multiply, add) = [(100, 0), (60, 0), (60, 40)][index / 6 % 3];
    scheme_fill(&format!("accent{}", index % 6 + 1), multiply, add)
}

pub(super) fn background_fill() -> Element {
    scheme_fill("bg1", 100, 0)
}

pub(super) fn text_fill() -> Element {
    scheme_fill("tx1", 75, 25)
}

pub(super) fn line(width: u32, fill: Element) -> Element {
    Element::new("a:ln").with("w", width).with("cap", "rnd").with_child(fill)
}

pub(super) fn faint_line() -> Element {
    line(9525, scheme_fill("bg1", 85, 0))
}

pub(super) fn no_line() -> Element {
    Element::new("a:ln").with_child(Element::new("a:noFill"))
}

pub(super) fn shape(properties: impl IntoIterator<Item = Element>) -> Element {
    Element::new("c:spPr").with_children(properties)
}

fn font(name: &str, size: f32, bold: bool, fill: Element) -> Element {
    Element::new(name).with("sz", (size * 100.0).round()).with("b", u8::from(bold)).with_child(fill)
}

fn text_body(name: &str, default_font: Element, content: Element) -> Element {
    let paragraph = Element::new("a:p")
        .with_children([Element::new("a:pPr").with_child(default_font), content]);
    Element::new(name).with_children([
        Element::new("a:bodyPr"),
        Element::new("a:lstStyle"),
        paragraph,
    ])
}

pub(super) fn text_properties(size: f32, bold: bool, fill: Element) -> Element {
    text_body("c:txPr", font("a:defRPr", size, bold, fill), Element::new("a:endParaRPr"))
}

pub(super) fn title(text: &str, size: f32, bold: bool) -> Element {
    let run = Element::new("a:r").with_children([
        font("a:rPr", size, bold, text_fill()),
        Element::new("a:t").with_text(text),
    ]);
    let body = text_body("c:rich", font("a:defRPr", size, bold, text_fill()), run);
    Element::new("c:title")
        .with_children([Element::new("c:tx").with_child(body), value("c:overlay", 0)])
}

/// Without a format of its own, a number looks as it does in its cell.
pub(super) fn number_format(format: Option<&str>) -> Element {
    Element::new("c:numFmt")
        .with("formatCode", format.unwrap_or("General"))
        .with("sourceLinked", u8::from(format.is_none()))
}
