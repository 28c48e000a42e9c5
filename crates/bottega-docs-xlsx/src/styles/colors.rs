//! The three ways in which a workbook names a colour.

use bottega_docs_core::{Color, Theme};
use bottega_docs_office::theme::scheme_color;
use bottega_docs_office::xml::Element;

use super::Styles;

/// The order of `theme="…"`, which swaps the first pairs of the theme's own.
const SLOTS: [&str; 12] = [
    "lt1", "dk1", "lt2", "dk2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6",
    "hlink", "folHlink",
];
/// The colours from index 8 on (ECMA-376 part 1, 18.8.27). The first 8 are the same as these.
const INDEXED: &str = "000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF 800000 008000 \
     000080 808000 800080 008080 C0C0C0 808080 9999FF 993366 FFFFCC CCFFFF 660066 FF8080 0066CC \
     CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF 00CCFF CCFFFF CCFFCC FFFF99 \
     99CCFF FF99CC CC99FF FFCC99 3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696 003366 \
     339966 003300 333300 993300 993366 333399 333333";

pub(crate) struct Colors {
    pub(crate) theme: Theme,
    indexed: Vec<Color>,
}

impl Colors {
    pub(crate) fn new(styles: &Styles, theme: Theme) -> Self {
        let standard = || {
            INDEXED
                .split(' ')
                .take(8)
                .chain(INDEXED.split(' '))
                .filter_map(Color::from_hex)
                .collect()
        };
        let own = |list: &Element| {
            list.elements()
                .filter_map(|entry| Color::from_hex(entry.get("rgb")?))
                .take(64)
                .collect()
        };
        Self {
            theme,
            indexed: styles.root.path(&["colors", "indexedColors"]).map_or_else(standard, own),
        }
    }

    /// Nothing stands for the automatic colour.
    pub(crate) fn resolve(&self, color: &Element) -> Option<Color> {
        let base = (color
            .parsed("theme")
            .and_then(|slot: usize| scheme_color(&self.theme, SLOTS.get(slot)?)))
        .or_else(|| Color::from_hex(color.get("rgb")?))
        .or_else(|| self.indexed.get(color.parsed::<usize>("indexed")?).copied())?;
        Some(match color.parsed::<f32>("tint") {
            Some(tint @ ..0.0) => base.map_lightness(|lightness| lightness * (1.0 + tint)),
            Some(tint) => base.map_lightness(|lightness| lightness * (1.0 - tint) + tint),
            None => base,
        })
    }
}

/// A colour under an element's name.
pub(crate) fn color_element(name: &str, color: Color) -> Element {
    Element::new(name).with("rgb", format!("FF{color}"))
}
