//! The built-in looks, the same in every format.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Color;

/// A built-in set of colours and fonts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThemeName {
    /// Navy and blue.
    #[default]
    Ocean,
    /// Greens.
    Forest,
    /// Brick and amber, with serif headings.
    Ember,
    /// Purples.
    Plum,
    /// Greys, for print.
    Slate,
}

/// The twelve colours and two fonts of an Office theme.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Theme {
    /// Office's `dk1`.
    pub text: Color,
    /// Office's `lt1`.
    pub background: Color,
    /// Headings and header rows: Office's `dk2`.
    pub primary: Color,
    /// Bands and panels: Office's `lt2`.
    pub surface: Color,
    pub accents: [Color; 6],
    pub link: Color,
    pub visited_link: Color,
    pub heading_font: String,
    pub body_font: String,
}

impl Theme {
    /// Fonts are ones that Office has everywhere, and that a bundled font matches in its widths.
    pub fn named(name: ThemeName) -> Self {
        let (primary, surface, accents, heading_font, body_font) = match name {
            ThemeName::Ocean => (
                0x0017_375E,
                0x00EE_F3F9,
                [0x0023_64AA, 0x00E8_8D2A, 0x002A_9D8F, 0x00C8_4B4B, 0x007B_68AE, 0x007D_8B99],
                "Calibri",
                "Calibri",
            ),
            ThemeName::Forest => (
                0x001E_4632,
                0x00EE_F5EF,
                [0x002D_7450, 0x00C9_9A2E, 0x004A_86B0, 0x00B5_5A3C, 0x008C_B369, 0x007C_857E],
                "Calibri",
                "Calibri",
            ),
            ThemeName::Ember => (
                0x0064_261A,
                0x00FB_F3EC,
                [0x00B4_462B, 0x00DE_A03A, 0x003F_6C7A, 0x007E_8F4E, 0x008B_5E83, 0x008D_827A],
                "Times New Roman",
                "Calibri",
            ),
            ThemeName::Plum => (
                0x003D_235C,
                0x00F4_F0F9,
                [0x006B_46A8, 0x00D9_638C, 0x002F_97A8, 0x00E0_A138, 0x005B_7FD1, 0x0086_8091],
                "Calibri",
                "Calibri",
            ),
            ThemeName::Slate => (
                0x001F_2933,
                0x00F2_F4F6,
                [0x003E_4C59, 0x009A_A5B1, 0x002F_7FB8, 0x0061_6E7C, 0x00C7_8A2B, 0x00C5_CCD3],
                "Arial",
                "Arial",
            ),
        };
        Self {
            text: Color(0x001F_2328),
            background: Color::WHITE,
            primary: Color(primary),
            surface: Color(surface),
            accents: accents.map(Color),
            link: Color(0x000B_5CAD),
            visited_link: Color(0x007A_4B9C),
            heading_font: heading_font.into(),
            body_font: body_font.into(),
        }
    }

    /// The colour of a chart's series. After the sixth, the accents return darker, then lighter.
    pub fn series_color(&self, index: usize) -> Color {
        let accent = self.accents[index % 6];
        match index / 6 % 3 {
            0 => accent,
            1 => accent.map_lightness(|lightness| lightness * 0.6),
            _ => accent.map_lightness(|lightness| lightness * 0.6 + 0.4),
        }
    }

    /// Captions and other text of second rank.
    pub fn muted(&self) -> Color {
        self.text.mix(self.background, 0.35)
    }

    /// Rules and grid lines.
    pub fn rule(&self) -> Color {
        self.text.mix(self.background, 0.85)
    }
}

impl Default for Theme {
    fn default() -> Self {
        Self::named(ThemeName::default())
    }
}
