//! Excel's number formats, which cells, charts and the `TEXT` function share.

use ssfmt::{DateSystem, FormatOptions};

/// The day from which a workbook counts its dates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Epoch {
    #[default]
    Year1900,
    Year1904,
}

/// A parsed format code, such as `#,##0.00` or `d mmm yyyy`.
#[derive(Clone, Debug)]
pub struct NumberFormat {
    parsed: ssfmt::NumberFormat,
    options: FormatOptions,
}

impl NumberFormat {
    pub fn parse(code: &str, epoch: Epoch) -> Option<Self> {
        let date_system =
            if epoch == Epoch::Year1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        Some(Self {
            parsed: ssfmt::NumberFormat::parse(code).ok()?,
            options: FormatOptions { date_system, ..FormatOptions::default() },
        })
    }

    /// Formats with `code`, or as General does if there is none or it is not valid.
    pub fn apply(code: Option<&str>, number: f64) -> String {
        let format = [code.unwrap_or("General"), "General"]
            .into_iter()
            .find_map(|code| Self::parse(code, Epoch::default()));
        format.map_or_else(|| number.to_string(), |format| format.number(number))
    }

    pub fn number(&self, number: f64) -> String {
        self.parsed.format(number, &self.options)
    }

    pub fn text(&self, text: &str) -> String {
        self.parsed.format_text(text, &self.options)
    }
}
