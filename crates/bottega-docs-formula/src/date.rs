//! Dates as serial numbers: days from the epoch, with the time as a fraction.
//!
//! The 1900 system has a 29 February 1900, day 60, and calls day 0 "0 January".

use std::sync::LazyLock;

use bottega_docs_core::Epoch;
use jiff::civil::{self, DateTime};
use jiff::{SignedDuration, ZonedDateTime};

const DAY_ZERO: civil::Date = civil::date(1899, 12, 30);
const LAST_DAY: i64 = 2_958_465;
pub(crate) const SECONDS_A_DAY: f64 = 86_400.0;
const MONTHS: &str =
    "january february march april may june july august september october november december";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

pub(crate) fn days_before(epoch: Epoch) -> i64 {
    if epoch == Epoch::Year1904 { 1462 } else { 0 }
}

impl Date {
    pub(crate) fn from_serial(serial: f64, epoch: Epoch) -> Option<Self> {
        let days = (serial.floor() as i64).checked_add(days_before(epoch))?;
        match days {
            _ if serial < 0.0 || days > LAST_DAY => None,
            0..=31 => Some(Self { year: 1900, month: 1, day: days }),
            32..=60 => Some(Self { year: 1900, month: 2, day: days - 31 }),
            _ => DAY_ZERO.checked_add(SignedDuration::from_hours(days * 24)).ok().map(Self::from),
        }
    }

    /// Months and days past their range carry over, as in `DATE(2024,14,0)`.
    pub fn serial(self, epoch: Epoch) -> Option<f64> {
        let first = self.first_of_month()?;
        let days = first.duration_since(DAY_ZERO).as_hours() / 24;
        let days = (days - i64::from(days < 61) - 1).checked_add(self.day)?;
        let before = days_before(epoch);
        (before..=LAST_DAY).contains(&days).then(|| (days - before) as f64)
    }

    fn first_of_month(self) -> Option<civil::Date> {
        let months = self.year.checked_mul(12)?.checked_add(self.month)?.checked_sub(1)?;
        let year = i16::try_from(months.div_euclid(12)).ok()?;
        civil::Date::new(year, months.rem_euclid(12) as i8 + 1, 1).ok()
    }

    pub(crate) fn days_in_month(self) -> i64 {
        self.first_of_month().map_or(31, |first| first.days_in_month().into())
    }

    pub(crate) fn is_end_of_month(self) -> bool {
        self.day >= self.days_in_month()
    }

    /// The same day of a later month, or that month's last.
    pub(crate) fn add_months(self, months: i64) -> Self {
        let months = (self.year * 12 + self.month - 1).saturating_add(months);
        let moved = Self { year: months.div_euclid(12), month: months.rem_euclid(12) + 1, day: 1 };
        Self { day: self.day.min(moved.days_in_month()), ..moved }
    }

    pub fn exists(self) -> bool {
        (1..=12).contains(&self.month) && (1..=self.days_in_month()).contains(&self.day)
    }
}

impl From<civil::Date> for Date {
    fn from(date: civil::Date) -> Self {
        Self { year: date.year().into(), month: date.month().into(), day: date.day().into() }
    }
}

fn serial_of(moment: DateTime, epoch: Epoch) -> Option<f64> {
    let seconds = moment.time().duration_since(civil::Time::midnight()).as_secs_f64();
    Some(Date::from(moment.date()).serial(epoch)? + seconds / SECONDS_A_DAY)
}

/// The same moment throughout a run.
pub(crate) fn now(epoch: Epoch) -> f64 {
    static NOW: LazyLock<DateTime> = LazyLock::new(|| ZonedDateTime::now().datetime());
    serial_of(*NOW, epoch).unwrap_or_default()
}

/// Reads `2024-01-31`, with or without a time. One with a time zone has no serial number.
pub fn from_iso(text: &str, epoch: Epoch) -> Option<f64> {
    let (date, time) = text.split_at_checked(10)?;
    let is_plain = date.as_bytes()[4] == b'-'
        && time.bytes().skip(1).all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    serial_of(is_plain.then(|| text.parse().ok())??, epoch)
}

/// Writes `2024-01-31`, and the time if there is one.
pub fn to_iso(serial: f64, epoch: Epoch) -> Option<String> {
    let milliseconds = (serial * SECONDS_A_DAY * 1000.0).round();
    let days = (milliseconds / (SECONDS_A_DAY * 1000.0)).floor();
    let Date { year, month, day } = Date::from_serial(days, epoch)?;
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = milliseconds / (SECONDS_A_DAY * 1000.0) - days;
    Some(if time == 0.0 { date } else { format!("{date} {}", to_clock(time)) })
}

/// Writes days as `13:05:00`, with hours past 24 and a fraction of a second if need be.
pub fn to_clock(days: f64) -> String {
    let milliseconds = (days.abs() * SECONDS_A_DAY * 1000.0).round() as u64;
    let (seconds, sign) = (milliseconds / 1000, if days < 0.0 { "-" } else { "" });
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    match milliseconds % 1000 {
        0 => clock,
        rest => format!("{clock}.{rest:03}"),
    }
}

/// Reads `13:05`, `13:05:30.5` or `1:05 PM` as a share of a day.
pub fn from_clock(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let half = [("am", 0.0), ("pm", 12.0)]
        .into_iter()
        .find_map(|(suffix, hours)| Some((text.strip_suffix(suffix)?.trim_end(), hours)));
    let figure = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_digit()).then(|| part.parse::<f64>().ok())?
    };
    let parts: Vec<f64> =
        half.map_or(&*text, |(clock, _)| clock).split(':').map(figure).collect::<Option<_>>()?;
    let (hours, minutes, seconds) = match parts[..] {
        [hours] if half.is_some() => (hours, 0.0, 0.0),
        [minutes, seconds] if seconds.fract() != 0.0 => (0.0, minutes, seconds),
        [hours, minutes] => (hours, minutes, 0.0),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return None,
    };
    let hours = match half {
        Some(_) if hours > 12.0 => return None,
        Some((_, start)) => hours % 12.0 + start,
        None => hours,
    };
    (hours.fract() == 0.0 && minutes.fract() == 0.0 && (hours < 24.0 || minutes < 60.0))
        .then_some((hours * 3600.0 + minutes * 60.0 + seconds) / SECONDS_A_DAY)
}

/// Splits the time, if there is one, from the end of a date.
pub fn split_time(text: &str) -> Option<(&str, f64)> {
    let Some(colon) = text.find(':') else { return Some((text, 0.0)) };
    let (date, clock) = text.split_at(text[..colon].rfind([' ', 'T']).map_or(0, |gap| gap + 1));
    Some((date.trim_end_matches([' ', 'T']), from_clock(clock)?))
}

/// The number of a month whose English name starts with at least three letters.
pub fn month_number(name: &str) -> Option<i64> {
    let name = name.to_ascii_lowercase();
    let index = MONTHS.split(' ').position(|month| name.len() >= 3 && month.starts_with(&name))?;
    Some(index as i64 + 1)
}

/// A year as it is typed: 29 is 2029, and 30 is 1930.
pub fn full_year(year: i64) -> i64 {
    match year {
        0..30 => year + 2000,
        30..100 => year + 1900,
        _ => year,
    }
}

/// A date or a time as a formula reads it, where `1/2/2024` is in January unless it cannot be.
pub(crate) fn from_text(text: &str, epoch: Epoch) -> Option<f64> {
    if let Some(time) = from_clock(text) {
        return Some(time);
    }
    let (date, time) = split_time(text)?;
    let parts: Vec<&str> =
        date.split(['/', '-', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let figure = |part: &str| part.parse::<u16>().ok().map(i64::from);
    let month = |part: &str| month_number(part).or_else(|| figure(part));
    let valid = |year: Option<i64>, month: Option<i64>, day: Option<i64>| {
        Some(Date { year: full_year(year?), month: month?, day: day? }).filter(|date| date.exists())
    };
    let date = match parts[..] {
        [year, middle, day] if year.len() == 4 && figure(year).is_some() => {
            valid(figure(year), month(middle), figure(day))
        }
        [first, second, year] => valid(figure(year), month(first), figure(second))
            .or_else(|| valid(figure(year), month(second), figure(first))),
        [year, second] if year.len() == 4 && figure(year).is_some() => {
            valid(figure(year), month(second), Some(1))
        }
        [first, second] if date.contains(['/', '-']) || month_number(first).is_some() => {
            let this_year = || Some(ZonedDateTime::now().year().into());
            valid(this_year(), month(first), figure(second))
                .or_else(|| valid(this_year(), month_number(second), figure(first)))
                .or_else(|| valid(figure(second), month(first), Some(1)))
        }
        _ => None,
    };
    Some(date?.serial(epoch)? + time)
}
