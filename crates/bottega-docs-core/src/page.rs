//! Paper sizes and alignment.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageSize {
    #[serde(alias = "A3")]
    A3,
    #[default]
    #[serde(alias = "A4")]
    A4,
    #[serde(alias = "A5")]
    A5,
    #[serde(alias = "Letter")]
    Letter,
    #[serde(alias = "Legal")]
    Legal,
}

impl PageSize {
    /// Width and height in points.
    pub fn points(self, landscape: bool) -> (f32, f32) {
        let (short, long) = match self {
            Self::A3 => (841.9, 1190.55),
            Self::A4 => (595.3, 841.9),
            Self::A5 => (419.55, 595.3),
            Self::Letter => (612.0, 792.0),
            Self::Legal => (612.0, 1008.0),
        };
        if landscape { (long, short) } else { (short, long) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Align {
    #[default]
    Left,
    Center,
    Right,
    Justify,
}

impl Align {
    /// How much of the spare room goes before the content.
    pub fn share(self) -> f32 {
        match self {
            Self::Left | Self::Justify => 0.0,
            Self::Center => 0.5,
            Self::Right => 1.0,
        }
    }
}
