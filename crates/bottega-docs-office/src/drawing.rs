//! Pieces of drawing markup that every format has.

use bottega_docs_core::{Color, Theme};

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
    let line = |paragraph: &Element| {
        paragraph
            .descendants()
            .filter(|element| element.name == "a:t")
            .map(Element::text)
            .collect::<String>()
    };
    body.descendants()
        .filter(|element| element.name == "a:p")
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
