//! Pieces of drawing markup that every format has.

use bottega_docs_core::{Color, Length, Theme};

use crate::theme::scheme_color;
use crate::xml::Element;

/// The colour inside `parent`, such as an `a:solidFill`, with its tints and shades applied.
pub fn color(parent: &Element, theme: &Theme) -> Option<Color> {
    color_with(parent, &|name| scheme_color(theme, name))
}

/// Like [`color`], for a slide's own colour map or a style's placeholder colour.
pub fn color_with(parent: &Element, scheme: &dyn Fn(&str) -> Option<Color>) -> Option<Color> {
    parent.elements().find_map(|choice| {
        let base = match choice.local_name() {
            "srgbClr" => Color::from_hex(choice.get("val")?)?,
            "sysClr" => choice.get("lastClr").and_then(Color::from_hex).unwrap_or(
                if choice.get("val")? == "window" { Color::WHITE } else { Color::BLACK },
            ),
            "schemeClr" => scheme(choice.get("val")?)?,
            "prstClr" => choice.parsed("val")?,
            "scrgbClr" => Color::from_channels(
                ["r", "g", "b"].map(|name| share(choice, name).unwrap_or(0.0).powf(1.0 / 2.2)),
            ),
            _ => return None,
        };
        Some(choice.elements().fold(base, transform))
    })
}

fn transform(color: Color, change: &Element) -> Color {
    let Some(amount) = share(change, "val") else { return color };
    match change.local_name() {
        "lumMod" => color.map_lightness(|lightness| lightness * amount),
        "lumOff" => color.map_lightness(|lightness| lightness + amount),
        "tint" => Color::WHITE.mix(color, amount),
        "shade" => Color::BLACK.mix(color, amount.powf(1.0 / 2.2)),
        _ => color,
    }
}

/// A percentage as a fraction. Transitional files write `50000`, and Strict ones `50%`.
pub fn share(element: &Element, attribute: &str) -> Option<f32> {
    let text = element.get(attribute)?;
    let (number, whole) =
        text.strip_suffix('%').map_or((text, 100_000.0), |number| (number, 100.0));
    number.parse::<f32>().ok().map(|number| number / whole)
}

/// The colour that fills `properties`, such as a `c:spPr` or an `a:ln`; of a gradient, the first.
pub fn fill(properties: &Element, theme: &Theme) -> Option<Color> {
    color(
        properties
            .child("a:solidFill")
            .or_else(|| properties.path(&["a:gradFill", "a:gsLst", "a:gs"]))?,
        theme,
    )
}

/// The text of the paragraphs below `body`, a line each.
pub fn text(body: &Element) -> String {
    let line = |paragraph: &Element| paragraph.elements().map(run_text).collect::<String>();
    body.descendants()
        .filter(|element| element.name == "a:p")
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The text of a paragraph's child: a run, a field or a line break.
pub fn run_text(run: &Element) -> String {
    if run.name == "a:br" {
        "\n".into()
    } else {
        run.child("a:t").map(Element::text).unwrap_or_default()
    }
}

/// Runs in one format, with a break for each line end.
pub fn runs(text: &str, format: Option<&Element>) -> Vec<Element> {
    let formatted = |name| Element::new(name).with_children(format.cloned());
    let line = |(index, line): (usize, &str)| {
        let line = line.trim_end_matches('\r');
        let run = || formatted("a:r").with_child(Element::new("a:t").with_text(line));
        [(index > 0).then(|| formatted("a:br")), (!line.is_empty()).then(run)]
    };
    text.split('\n').enumerate().flat_map(line).flatten().collect()
}

/// The `a:xfrm`, or its like under another `name`, for x, y, width and height in points.
pub fn placement(name: &str, bounds: [f32; 4]) -> Element {
    let [x, y, width, height] = bounds.map(|points| Length(points).emu());
    Element::new(name).with_children([
        Element::new("a:off").with("x", x).with("y", y),
        Element::new("a:ext").with("cx", width).with("cy", height),
    ])
}

/// An attribute in English Metric Units, as points.
pub fn points(element: &Element, attribute: &str) -> Option<f32> {
    element.parsed(attribute).map(|emu| Length::from_emu(emu).0)
}

/// The children of a `blipFill`, which stretch a picture over its shape.
pub fn stretched_picture(relationship_id: &str) -> [Element; 2] {
    [
        Element::new("a:blip").with("r:embed", relationship_id),
        Element::new("a:stretch").with_child(Element::new("a:fillRect")),
    ]
}

pub fn rectangle() -> Element {
    Element::new("a:prstGeom").with("prst", "rect").with_child(Element::new("a:avLst"))
}

/// Whether a paragraph's property says what its bullet is, or that it has none.
pub fn is_bullet(property: &Element) -> bool {
    matches!(property.name.as_str(), "a:buNone" | "a:buChar" | "a:buAutoNum" | "a:buBlip")
}
