//! Numbers as a spreadsheet sees them: binary inside, but with 15 decimal digits to their name.

use std::cmp::Ordering;

use bottega_docs_core::Epoch;

use crate::date;

/// The nearest number of 15 significant digits.
pub(crate) fn to_15_digits(number: f64) -> f64 {
    let is_short = |scale: f64| {
        let scaled = (number * scale).round();
        scaled.abs() < 1e15 && scaled / scale == number
    };
    if is_short(1.0) || is_short(1e6) {
        return number;
    }
    format!("{number:.14e}").parse().unwrap_or(number)
}

pub(crate) fn compare(one: f64, other: f64) -> Ordering {
    let is_close = one != other && (one - other).abs() <= one.abs() * 1e-13;
    let (one, other) =
        if is_close { (to_15_digits(one), to_15_digits(other)) } else { (one, other) };
    one.partial_cmp(&other).unwrap_or(Ordering::Equal)
}

/// A sum in which what is left of two nearly opposite numbers is zero, not rounding noise.
pub(crate) fn add(one: f64, other: f64) -> f64 {
    let sum = one + other;
    if sum.abs() < one.abs() * 4.0 * f64::EPSILON && sum.fract() != 0.0 { 0.0 } else { sum }
}

/// Rounds to decimal places with `to_whole`, going by the digits that show: 2.675 is a tie.
pub(crate) fn round(number: f64, places: f64, to_whole: fn(f64) -> f64) -> f64 {
    let scale = 10_f64.powi(places.abs().min(308.0) as i32);
    let scaled = if places < 0.0 { number / scale } else { number * scale };
    if scaled.abs() >= 1e15 {
        return number;
    }
    let is_near_a_step = ((scaled * 2.0).round() - scaled * 2.0).abs() <= scaled.abs() * 1e-13;
    let whole = to_whole(if is_near_a_step { to_15_digits(scaled) } else { scaled });
    if places < 0.0 { whole * scale } else { whole / scale }
}

/// A number as it becomes text in a formula.
pub fn to_text(number: f64) -> String {
    let number = to_15_digits(number) + 0.0;
    let plain = number.to_string();
    if plain.trim_start_matches('-').len() <= 20 {
        return plain;
    }
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Text as arithmetic reads it: `1,200.5`, `15%`, `$3`, `(4)`, a date or a time.
pub(crate) fn from_text(text: &str, epoch: Epoch) -> Option<f64> {
    let text = text.trim_matches(' ');
    from_figures(text).or_else(|| date::from_text(text, epoch))
}

fn from_figures(text: &str) -> Option<f64> {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let (text, sign) =
        bracketed.or_else(|| text.strip_prefix('-')).map_or((text, 1.0), |text| (text, -1.0));
    let (text, scale) = text.strip_suffix('%').map_or((text, 1.0), |text| (text, 100.0));
    let text = text
        .strip_prefix(['$', '€', '£'])
        .or(text.strip_suffix('€'))
        .unwrap_or(text)
        .trim_matches(' ');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_grouped = !text.starts_with(',')
        && !fraction.contains(',')
        && whole.split(',').skip(1).all(|group| group.len() >= 3);
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    let number: f64 = text.replace(',', "").parse().ok()?;
    (is_grouped && has_digit && number.is_finite() && (sign > 0.0 || number >= 0.0))
        .then_some(sign * number / scale)
}
