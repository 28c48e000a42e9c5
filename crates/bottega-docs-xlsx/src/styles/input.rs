//! A change of format, as edits describe it.

use bottega_docs_core::{Align, Color, Theme};
use schemars::JsonSchema;
use serde::Deserialize;

/// What to change in the look of cells. Whatever is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    /// A look from the workbook's theme, which the other keys then adjust.
    pub preset: Option<Preset>,
    /// An Excel number format, such as `#,##0.00`, `0.0%`, `"$"#,##0` or `d mmm yyyy`.
    pub format: Option<String>,
    pub bold: Option<bool>,
    pub italic: Option<bool>,
    pub underline: Option<bool>,
    pub strike: Option<bool>,
    pub font: Option<String>,
    /// The font's size in points.
    pub size: Option<f32>,
    /// The colour of the text.
    pub color: Option<Color>,
    pub fill: Option<Color>,
    pub align: Option<Align>,
    pub vertical_align: Option<VerticalAlign>,
    /// Whether long text breaks into lines.
    pub wrap: Option<bool>,
    pub indent: Option<u8>,
    pub border: Option<Border>,
    pub border_color: Option<Color>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    Title,
    /// Above a section.
    Heading,
    /// The names of columns.
    Header,
    Total,
    /// A value that the reader is meant to change.
    Input,
    Note,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VerticalAlign {
    Top,
    #[serde(alias = "center")]
    Middle,
    Bottom,
}

/// Which lines of a range are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Border {
    None,
    All,
    Outline,
    Top,
    Bottom,
    Left,
    Right,
}

impl Style {
    pub(crate) fn of_format(code: &str) -> Self {
        Self { format: Some(code.into()), ..Self::default() }
    }

    pub(crate) fn of_preset(preset: Preset) -> Self {
        Self { preset: Some(preset), ..Self::default() }
    }

    /// The style with its preset written out.
    pub(crate) fn themed(&self, theme: &Theme) -> Self {
        let mut style = self.clone();
        let Some(preset) = style.preset.take() else { return style };
        let (color, fill) = match preset {
            Preset::Title | Preset::Heading => (Some(theme.primary), None),
            Preset::Header => (Some(theme.primary.contrasting()), Some(theme.primary)),
            Preset::Total => (None, Some(theme.surface)),
            Preset::Input => (Some(Color(0x0000_00FF)), Some(Color(0x00FF_F9E5))),
            Preset::Note => (Some(theme.muted()), None),
            Preset::Good => (Some(Color(0x001B_5E20)), Some(Color(0x00DD_F1DE))),
            Preset::Warning => (Some(Color(0x007A_5200)), Some(Color(0x00FF_F0C2))),
            Preset::Bad => (Some(Color(0x009C_1C1C)), Some(Color(0x00FB_DEDC))),
        };
        (style.color, style.fill) = (style.color.or(color), style.fill.or(fill));
        if matches!(preset, Preset::Title | Preset::Heading | Preset::Header | Preset::Total) {
            style.bold.get_or_insert(true);
        }
        match preset {
            Preset::Title => {
                style.size.get_or_insert(18.0);
                style.font.get_or_insert_with(|| theme.heading_font.clone());
            }
            Preset::Heading => style.size = style.size.or(Some(13.0)),
            Preset::Header => {
                style.vertical_align = style.vertical_align.or(Some(VerticalAlign::Middle));
            }
            Preset::Total => {
                style.border.get_or_insert(Border::Top);
                style.border_color.get_or_insert(theme.primary);
            }
            Preset::Note => style.italic = style.italic.or(Some(true)),
            _ => {}
        }
        style
    }
}
