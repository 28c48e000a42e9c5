//! Lengths.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::Text;
use crate::{Error, Result};

/// A number of points, or text with a unit: `2.5cm`, `20mm`, `1in`, `96px`, `12pt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
pub struct Length(pub f32);

const UNITS: [(&str, f32); 6] =
    [("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4), ("in", 72.0), ("px", 0.75), ("pt", 1.0), ("", 1.0)];
/// 200 inches, the largest page of a PDF.
const MAX_POINTS: f32 = 14_400.0;
const EMU_PER_POINT: f32 = 12_700.0;

impl Length {
    /// From the English Metric Units of Office's drawings.
    #[expect(clippy::cast_precision_loss, reason = "far finer than anything visible")]
    pub fn from_emu(emu: i64) -> Self {
        Self(emu as f32 / EMU_PER_POINT)
    }

    #[expect(clippy::cast_possible_truncation, reason = "the value is rounded")]
    pub fn emu(self) -> i64 {
        (self.0 * EMU_PER_POINT).round() as i64
    }
}

impl TryFrom<Text> for Length {
    type Error = Error;

    fn try_from(Text(text): Text) -> Result<Self> {
        UNITS
            .iter()
            .find_map(|(unit, points)| {
                Some(text.trim().strip_suffix(unit)?.trim().parse::<f32>().ok()? * points)
            })
            .filter(|points| (0.0..=MAX_POINTS).contains(points))
            .map(Self)
            .ok_or_else(|| {
                Error::input(format!(
                    "`{text}` is not a length from 0 to 200in, such as `2.5cm` or `12pt`"
                ))
            })
    }
}
