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
    /// Whether it shows thousands or millions.
    scales: bool,
}

impl NumberFormat {
    /// The code of a format that files name only by its id, as Excel shows it in the United States.
    pub fn built_in(id: u32) -> &'static str {
        match id {
            5 | 6 => "$#,##0_);($#,##0)",
            7 | 8 => "$#,##0.00_);($#,##0.00)",
            // East Asian versions of Excel have dates and times at the higher ids.
            14 | 27..=31 | 36 | 50..=58 => "m/d/yyyy",
            22 => "m/d/yyyy h:mm",
            32..=35 => "h:mm:ss",
            41 | 42 => "#,##0_);(#,##0)",
            43 | 44 => "#,##0.00_);(#,##0.00)",
            47 => "mm:ss.0",
            _ => ssfmt::format_code_from_id(id).unwrap_or("General"),
        }
    }

    /// Whether Excel takes a code. It offers a repair for open quotes or brackets, and reads the
    /// letters of a word such as `currency` as parts of a date.
    pub fn is_valid(code: &str) -> bool {
        let plain = ["general", "am/pm", "a/p"]
            .iter()
            .fold(code.to_ascii_lowercase(), |code, word| code.replace(word, "0"));
        let (mut letters, mut sections) = (plain.chars(), 1);
        while let Some(letter) = letters.next() {
            let is_fine = match letter {
                '\\' | '_' | '*' => letters.next().is_some(),
                '"' => letters.any(|next| next == '"'),
                '[' => letters.any(|next| next == ']'),
                _ => !letter.is_ascii_alphabetic() || "ymdhse".contains(letter),
            };
            sections += usize::from(letter == ';');
            if !is_fine {
                return false;
            }
        }
        (1..=255).contains(&code.len())
            && sections <= 4
            && Self::parse(code, Epoch::default()).is_some()
    }

    pub fn parse(code: &str, epoch: Epoch) -> Option<Self> {
        let date_system =
            if epoch == Epoch::Year1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        Some(Self {
            parsed: ssfmt::NumberFormat::parse(code).ok()?,
            scales: code.split(',').skip(1).any(|after| !after.starts_with(['#', '0', '?'])),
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
        // ssfmt cuts a whole number that it scales, as `#,##0,` does, where Excel rounds it.
        let is_cut = self.scales && number.fract() == 0.0 && number != 0.0 && number.abs() < 1e12;
        let text = self
            .parsed
            .format(if is_cut { number * (1.0 + f64::EPSILON) } else { number }, &self.options);
        // It also keeps the sign of a number that rounds to zero.
        let is_zero = || {
            self.parsed.sections().len() == 1
                && !text.contains(|digit| ('1'..='9').contains(&digit))
        };
        text.strip_prefix('-')
            .filter(|_| number < 0.0 && is_zero())
            .map_or(text.clone(), String::from)
    }

    pub fn text(&self, text: &str) -> String {
        self.parsed.format_text(text, &self.options)
    }
}
