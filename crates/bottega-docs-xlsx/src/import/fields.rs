//! What one field of text can be read as.

use bottega_docs_core::Epoch;
use bottega_docs_formula::date::{self, Date};

use super::{DateOrder, DecimalMark};

pub(crate) const DATE: &str = "yyyy-mm-dd";
pub(crate) const DATE_AND_TIME: &str = "yyyy-mm-dd hh:mm:ss";
pub(super) const TIME: &str = "hh:mm:ss";
pub(super) const DURATION: &str = "[h]:mm:ss";
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
const SPACES: [char; 5] = [' ', '\u{A0}', '\u{202F}', '\'', '’'];
/// A double holds no more digits than this.
const MAX_DIGITS: usize = 15;

pub(super) struct Figure {
    pub(super) amount: f64,
    pub(super) decimals: usize,
    pub(super) is_grouped: bool,
    /// `%` or a currency's sign.
    pub(super) unit: Option<char>,
}

/// Digits that a number would change, such as `007` or a card's number.
pub(super) fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('+').unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit())
        && (digits.len() > MAX_DIGITS
            || (digits.len() > 1 && digits.starts_with('0'))
            || (digits.len() > 9 && digits != text))
}

pub(super) fn figure(text: &str, mark: DecimalMark) -> Option<Figure> {
    // East Asian keyboards type full-width forms of ASCII.
    let narrowed = |sign: char| {
        char::from_u32(u32::from(sign).checked_sub(0xFEE0)?).filter(char::is_ascii_graphic)
    };
    if text.contains(|sign| narrowed(sign).is_some()) {
        return figure(
            &text.chars().map(|sign| narrowed(sign).unwrap_or(sign)).collect::<String>(),
            mark,
        );
    }
    let (point, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let is_unit = |sign: char| sign == '%' || CURRENCIES.contains(&sign);
    let start = text.find(|sign: char| sign.is_ascii_digit() || sign == point)?;
    let end = text.rfind(|sign: char| sign.is_ascii_digit()).filter(|&last| last >= start)? + 1;
    let around =
        || text[..start].chars().chain(text[end..].chars()).filter(|sign| !sign.is_whitespace());
    let unit = around().find(|&sign| is_unit(sign));
    let signs: String = around().filter(|&sign| !is_unit(sign)).collect();
    let sign = match &*signs {
        "" | "+" => 1.0,
        "-" | "−" | "()" => -1.0,
        _ => return None,
    };
    let (digits, exponent) =
        text[start..end].split_once(['e', 'E']).unwrap_or((&text[start..end], ""));
    let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_separator = |sign: char| sign == group || SPACES.contains(&sign);
    let is_grouped = whole.contains(is_separator);
    let is_valid = if is_grouped {
        // India groups by two above the last three.
        let groups: Vec<&str> = whole.split(is_separator).collect();
        let fits = |(index, part): (usize, &&str)| match index {
            0 => (1..=3).contains(&part.len()) && !part.starts_with('0'),
            _ => {
                part.len() == 3
                    || (part.len() == 2 && index + 1 < groups.len() && whole.contains(','))
            }
        };
        groups.iter().all(|part| is_digits(part)) && groups.iter().enumerate().all(fits)
    } else {
        is_digits(whole)
    };
    // Without a sign or a point, `12E3` is more likely a code than a number.
    let is_scientific =
        exponent.is_empty() || exponent.starts_with(['+', '-']) || !fraction.is_empty();
    if !is_valid
        || !is_digits(fraction)
        || !is_scientific
        || around().filter(|&sign| is_unit(sign)).count() > 1
    {
        return None;
    }
    let power = if exponent.is_empty() { 0 } else { exponent.parse::<i16>().ok()? };
    let power = i32::from(power) - if unit == Some('%') { 2 } else { 0 };
    let amount: f64 =
        format!("0{}.{fraction}e{power}", whole.replace(is_separator, "")).parse().ok()?;
    amount.is_finite().then_some(Figure {
        amount: sign * amount,
        decimals: fraction.len(),
        is_grouped,
        unit,
    })
}

/// A date, with its time if it has one. `order` counts only for one such as `01/02/2024`.
pub(super) fn moment(text: &str, order: DateOrder) -> Option<f64> {
    let (day, time) = date::split_time(text)?;
    let parts: Vec<&str> =
        day.split(['/', '-', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let [first, second, third] = parts[..] else { return None };
    let figure = |part: &str| part.parse::<u16>().ok().map(i64::from);
    let is_named = |part: &str| date::month_number(part).is_some();
    let (year, month, date) = match order {
        _ if first.len() == 4 && !is_named(first) => (first, second, third),
        _ if is_named(second) => (third, second, first),
        _ if is_named(first) => (third, first, second),
        // With a short year, `1.2.10` is as likely a version, and `10-11-12` a code.
        _ if third.len() != 4 && !day.contains('/') && !(day.contains('.') && day.len() == 8) => {
            return None;
        }
        // No country writes the month first with points.
        _ if day.contains('.') => (third, second, first),
        DateOrder::DayFirst => (third, second, first),
        DateOrder::MonthFirst => (third, first, second),
    };
    let is_spaced_figures = day.contains([' ', ',']) && !day.contains('.') && !is_named(month);
    let date = Date {
        year: date::full_year(figure(year)?),
        month: date::month_number(month).or(figure(month))?,
        day: figure(date)?,
    };
    (matches!(year.len(), 2 | 4) && !is_spaced_figures && date.exists())
        .then_some(date.serial(Epoch::default())? + time)
}
