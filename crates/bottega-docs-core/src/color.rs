//! Colours.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Result};

/// `#RRGGBB`, or one of black, white, gray, red, orange, yellow, green, blue and purple.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Color(pub u32);

const NAMED: [(&str, u32); 10] = [
    ("black", 0x0000_0000),
    ("white", 0x00FF_FFFF),
    ("gray", 0x0080_8080),
    ("grey", 0x0080_8080),
    ("red", 0x00C0_0000),
    ("orange", 0x00ED_7D31),
    ("yellow", 0x00FF_E600),
    ("green", 0x002E_7D32),
    ("blue", 0x0000_50C8),
    ("purple", 0x0070_30A0),
];

impl Color {
    pub const BLACK: Self = Self(0);
    pub const WHITE: Self = Self(0x00FF_FFFF);

    /// Reads `RRGGBB`, or the `AARRGGBB` of spreadsheets, whose alpha Excel ignores.
    pub fn from_hex(hex: &str) -> Option<Self> {
        let is_hex = matches!(hex.len(), 6 | 8) && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        u32::from_str_radix(hex, 16).ok().filter(|_| is_hex).map(|value| Self(value & 0x00FF_FFFF))
    }

    /// Red, green and blue, from 0 to 1.
    pub fn channels(self) -> [f32; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue].map(|channel| f32::from(channel) / 255.0)
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the cast saturates"
    )]
    pub fn from_channels(channels: [f32; 3]) -> Self {
        let [red, green, blue] = channels.map(|channel| (channel * 255.0).round() as u8);
        Self(u32::from_be_bytes([0, red, green, blue]))
    }

    /// The colour that lies `share` of the way to `other`.
    pub fn mix(self, other: Self, share: f32) -> Self {
        let (from, to) = (self.channels(), other.channels());
        Self::from_channels([0, 1, 2].map(|index| from[index] + (to[index] - from[index]) * share))
    }

    /// Changes the lightness, from 0 to 1, and keeps hue and saturation, as Office's tints do.
    pub fn map_lightness(self, change: impl FnOnce(f32) -> f32) -> Self {
        let channels = self.channels();
        let old = f32::midpoint(
            channels.into_iter().fold(0.0, f32::max),
            channels.into_iter().fold(1.0, f32::min),
        );
        let new = change(old).clamp(0.0, 1.0);
        let chroma = |lightness: f32| 1.0 - (2.0 * lightness - 1.0).abs();
        let scale = chroma(new) / chroma(old).max(f32::EPSILON);
        Self::from_channels(channels.map(|channel| new + (channel - old) * scale))
    }

    /// Black or white, whichever reads better on this colour.
    pub fn contrasting(self) -> Self {
        let [red, green, blue] = self.channels();
        if 0.299 * red + 0.587 * green + 0.114 * blue > 0.6 { Self::BLACK } else { Self::WHITE }
    }
}

/// Prints `RRGGBB`, as Office files have it.
impl fmt::Display for Color {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:06X}", self.0)
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = NAMED
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(text))
            .map(|&(_, value)| Self(value));
        let hex = Some(text.trim_start_matches('#')).filter(|hex| hex.len() == 6);
        named.or_else(|| Self::from_hex(hex?)).ok_or_else(|| {
            Error::input(format!("`{text}` is not a colour such as `#1F4E79` or `red`"))
        })
    }
}

impl TryFrom<String> for Color {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
