//! From Word's properties to those of the layout engine.

use bottega_docs_core::{Align, Color};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Font, LineSpacing, Paragraph, Stroke, TabStop, TextStyle};

use super::Context;
use crate::markup::points;
use crate::styles::Properties;

/// The space that `w:beforeAutospacing` stands for.
const AUTOMATIC_SPACE: f32 = 14.0;

pub(super) fn shading(shading: &Element) -> Option<Color> {
    let [fill, pattern] =
        ["w:fill", "w:color"].map(|name| shading.get(name).and_then(Color::from_hex));
    let percent = match shading.get("w:val") {
        Some("solid") => Some(100.0),
        other => other.and_then(|kind| kind.strip_prefix("pct")?.parse::<f32>().ok()),
    };
    percent.map_or(fill, |percent| {
        Some(fill.unwrap_or(Color::WHITE).mix(pattern.unwrap_or_default(), percent / 100.0))
    })
}

pub(super) fn border(border: &Element) -> Option<Stroke> {
    let kind = border.get("w:val").filter(|kind| !matches!(*kind, "nil" | "none"))?;
    Some(Stroke {
        color: border.get("w:color").and_then(Color::from_hex).unwrap_or_default(),
        width: (border.parsed::<f32>("w:sz").unwrap_or(4.0) / 8.0).clamp(0.25, 12.0),
        is_dashed: kind.starts_with("dash") || kind.starts_with("dot"),
    })
}

pub(super) fn alignment(name: Option<&str>) -> Align {
    match name {
        Some("center") => Align::Center,
        Some("right" | "end" | "decimal" | "bottom" | "outside") => Align::Right,
        Some("both" | "distribute") => Align::Justify,
        _ => Align::Left,
    }
}

fn highlight(name: &str) -> Option<Color> {
    match name {
        "yellow" => Some(Color(0x00FF_FF00)),
        "green" => Some(Color(0x0000_FF00)),
        "cyan" => Some(Color(0x0000_FFFF)),
        "magenta" => Some(Color(0x00FF_00FF)),
        "lightGray" => Some(Color(0x00C0_C0C0)),
        _ => name.trim_start_matches("dark").parse().ok(),
    }
}

/// A paragraph's indents, spacing and tabs, without its text.
pub(super) fn paragraph(properties: &Properties) -> Paragraph {
    let first_line = properties.all("w:ind").find_map(|indent| {
        points(indent, "w:hanging").map(|hanging| -hanging).or(points(indent, "w:firstLine"))
    });
    let space = |side, automatic| {
        let is_automatic =
            properties.all("w:spacing").find_map(|spacing| spacing.flag(automatic)) == Some(true);
        if is_automatic {
            AUTOMATIC_SPACE
        } else {
            properties.points("w:spacing", &[side]).unwrap_or(0.0).max(0.0)
        }
    };
    let line_spacing = properties.all("w:spacing").find_map(|spacing| {
        let height = points(spacing, "w:line")?.abs();
        Some(match spacing.get("w:lineRule") {
            Some("exact") if height > 0.0 => LineSpacing::Exactly(height),
            Some("exact" | "atLeast") => LineSpacing::AtLeast(height),
            _ => LineSpacing::Multiple(if height > 0.0 { height / 12.0 } else { 1.0 }),
        })
    });
    let mut tabs: Vec<TabStop> = Vec::new();
    for stop in properties
        .0
        .iter()
        .rev()
        .filter_map(|properties| properties.child("w:tabs"))
        .flat_map(Element::elements)
    {
        let position = points(stop, "w:pos").unwrap_or(0.0);
        tabs.retain(|known| (known.position - position).abs() > 0.01);
        if !matches!(stop.get("w:val"), Some("clear" | "bar")) {
            let is_dotted = stop.get("w:leader").is_some_and(|leader| leader != "none");
            tabs.push(TabStop { position, align: alignment(stop.get("w:val")), is_dotted });
        }
    }
    tabs.sort_by(|one, other| one.position.total_cmp(&other.position));
    Paragraph {
        inlines: Vec::new(),
        align: alignment(properties.value("w:jc")),
        left: properties.points("w:ind", &["w:left", "w:start"]).unwrap_or(0.0),
        right: properties.points("w:ind", &["w:right", "w:end"]).unwrap_or(0.0),
        first_line: first_line.unwrap_or(0.0),
        space_before: space("w:before", "w:beforeAutospacing"),
        space_after: space("w:after", "w:afterAutospacing"),
        line_spacing: line_spacing.unwrap_or_default(),
        tabs,
        keep_with_next: properties.is_on("w:keepNext"),
    }
}

impl<'a> Context<'a, '_> {
    /// The `w:pPr` or `w:rPr` that rank below a paragraph's style.
    pub(super) fn fallbacks(&self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.table_style
            .iter()
            .filter_map(move |region| region.child(name))
            .chain(self.layout.styles.defaults(name))
    }

    pub(super) fn text_style(&self, properties: &Properties) -> TextStyle {
        let theme = &self.layout.palette.theme;
        let font = properties.all("w:rFonts").find_map(|fonts| match fonts.get("w:asciiTheme") {
            Some(slot) => Some(
                if slot.starts_with("major") { &theme.heading_font } else { &theme.body_font }
                    .as_str(),
            ),
            None => fonts.get("w:ascii"),
        });
        let half_points = |size: &Element| {
            size.parsed::<f32>("w:val").map(|halves| halves / 2.0).or(points(size, "w:val"))
        };
        let size = properties
            .child("w:sz")
            .and_then(half_points)
            .filter(|size| size.is_finite())
            .unwrap_or(10.0)
            .clamp(1.0, 1638.0);
        let highlight = properties
            .value("w:highlight")
            .and_then(highlight)
            .or_else(|| shading(properties.child("w:shd")?));
        let automatic = highlight
            .or(self.background)
            .filter(|behind| behind.channels().iter().sum::<f32>() < 1.0)
            .map_or(Color::BLACK, Color::contrasting);
        let style = TextStyle {
            underline: properties.value("w:u").is_some_and(|line| line != "none"),
            strike: properties.is_on("w:strike") || properties.is_on("w:dstrike"),
            highlight,
            ..TextStyle::new(
                Font::named(
                    font.unwrap_or("Times New Roman"),
                    properties.is_on("w:b"),
                    properties.is_on("w:i"),
                ),
                if properties.is_on("w:smallCaps") { size * 0.85 } else { size },
                properties.value("w:color").and_then(Color::from_hex).unwrap_or(automatic),
            )
        };
        match properties.value("w:vertAlign") {
            Some("superscript") => style.superscript(),
            Some("subscript") => style.subscript(),
            _ => style,
        }
    }
}
