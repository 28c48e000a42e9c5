//! The theme part, which holds a file's colours and fonts.

use std::fmt::Write;

use bottega_docs_core::{Color, Result, Theme};

use crate::Package;
use crate::xml::{self, Element, namespaces};

const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.theme+xml";
const SLOTS: [&str; 12] = [
    "dk1", "lt1", "dk2", "lt2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6",
    "hlink", "folHlink",
];

fn slot<'a>(theme: &'a mut Theme, name: &str) -> Option<&'a mut Color> {
    Some(match name {
        "dk1" | "tx1" => &mut theme.text,
        "lt1" | "bg1" => &mut theme.background,
        "dk2" | "tx2" => &mut theme.primary,
        "lt2" | "bg2" => &mut theme.surface,
        "hlink" => &mut theme.link,
        "folHlink" => &mut theme.visited_link,
        _ => theme
            .accents
            .get_mut(name.strip_prefix("accent")?.parse::<usize>().ok()?.checked_sub(1)?)?,
    })
}

/// The colour that a name such as `accent1`, `dk2` or `tx1` stands for.
pub fn scheme_color(theme: &Theme, name: &str) -> Option<Color> {
    let mut colors = Theme { heading_font: String::new(), body_font: String::new(), ..*theme };
    slot(&mut colors, name).copied()
}

/// The theme that `source` links to: a workbook, a document or a slide master.
pub fn read(package: &Package, source: &str) -> Result<Theme> {
    let mut theme = Theme { text: Color::BLACK, ..Theme::default() };
    let Some(part) = package.related(source, "theme")? else { return Ok(theme) };
    let root = package.read_xml(&part)?;
    for entry in root.find("a:clrScheme").into_iter().flat_map(Element::elements) {
        if let (Some(color), Some(slot)) =
            (crate::drawing::color(entry, &theme), slot(&mut theme, entry.local_name()))
        {
            *slot = color;
        }
    }
    for (name, font) in
        [("a:majorFont", &mut theme.heading_font), ("a:minorFont", &mut theme.body_font)]
    {
        if let Some(typeface) =
            root.find(name).and_then(|fonts| fonts.child("a:latin")?.get("typeface"))
        {
            typeface.clone_into(font);
        }
    }
    Ok(theme)
}

/// Adds a theme part called `name`, and links `source` to it.
pub fn add(package: &mut Package, source: &str, name: &str, theme: &Theme) -> Result<()> {
    let mut colors = String::new();
    for name in SLOTS {
        let color = scheme_color(theme, name).unwrap_or_default();
        let _ = write!(colors, r#"<a:{name}><a:srgbClr val="{color}"/></a:{name}>"#);
    }
    let font = |typeface: &str| {
        format!(
            r#"<a:latin typeface="{}"/><a:ea typeface=""/><a:cs typeface=""/>"#,
            xml::escape(typeface)
        )
    };
    let fill = r#"<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>"#;
    // The schema wants three of each: subtle, moderate and intense. All are flat here.
    let document = format!(
        concat!(
            r#"<a:theme xmlns:a="{namespace}" name="Bottega"><a:themeElements>"#,
            r#"<a:clrScheme name="Bottega">{colors}</a:clrScheme>"#,
            r#"<a:fontScheme name="Bottega"><a:majorFont>{major}</a:majorFont><a:minorFont>{minor}</a:minorFont></a:fontScheme>"#,
            r#"<a:fmtScheme name="Bottega"><a:fillStyleLst>{fills}</a:fillStyleLst><a:lnStyleLst>{lines}</a:lnStyleLst>"#,
            "<a:effectStyleLst>{effects}</a:effectStyleLst><a:bgFillStyleLst>{fills}</a:bgFillStyleLst></a:fmtScheme>",
            "</a:themeElements></a:theme>"
        ),
        namespace = namespaces::DRAWING,
        colors = colors,
        major = font(&theme.heading_font),
        minor = font(&theme.body_font),
        fills = fill.repeat(3),
        lines = [6350, 12_700, 19_050]
            .map(|width| format!(r#"<a:ln w="{width}">{fill}</a:ln>"#))
            .concat(),
        effects = "<a:effectStyle><a:effectLst/></a:effectStyle>".repeat(3),
    );
    package.add_xml(name, CONTENT_TYPE, &xml::parse(&document)?)?;
    package.relate(source, "theme", name).map(drop)
}
