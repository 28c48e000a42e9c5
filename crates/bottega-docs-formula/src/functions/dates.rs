//! Dates and times.

use super::{Call, Function, ensure, numeric, provided};
use crate::date::{self, Date, SECONDS_A_DAY, days_before};
use crate::engine::Outcome;
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("NOW", "", |call| Ok(date::now(call.epoch()))),
    numeric("TODAY", "", |call| Ok(date::now(call.epoch()).floor())),
    numeric("DATE", "vvv", |call| {
        let [year, month, day] = call.all_numbers()?.map(|part| part.floor() as i64);
        ensure((0..10_000).contains(&year), ErrorCode::Number)?;
        serial(call, Date { year: if year < 1900 { year + 1900 } else { year }, month, day })
    }),
    numeric("TIME", "vvv", |call| {
        let [hours, minutes, seconds] = call.all_numbers()?.map(f64::trunc);
        let total = hours * 3600.0 + minutes * 60.0 + seconds;
        Ok(provided(
            total >= 0.0 && hours.max(minutes).max(seconds) < 32_768.0,
            total % SECONDS_A_DAY / SECONDS_A_DAY,
        ))
    }),
    numeric("DATEVALUE", "v", |call| typed(call).map(f64::floor)),
    numeric("TIMEVALUE", "v", |call| typed(call).map(f64::fract)),
    numeric("YEAR", "v", |call| Ok(moment(call)?.0.year as f64)),
    numeric("MONTH", "v", |call| Ok(moment(call)?.0.month as f64)),
    numeric("DAY", "v", |call| Ok(moment(call)?.0.day as f64)),
    numeric("HOUR", "v", |call| Ok((moment(call)?.1 / 3600) as f64)),
    numeric("MINUTE", "v", |call| Ok((moment(call)?.1 / 60 % 60) as f64)),
    numeric("SECOND", "v", |call| Ok((moment(call)?.1 % 60) as f64)),
    numeric("WEEKDAY", "v|v", |call| {
        let day = call.day(0)?;
        let kind = call.integer_or(1, 1)?;
        let start = week_start(if kind == 3 { 2 } else { kind })?;
        Ok(((weekday(call, day) - start).rem_euclid(7) + i64::from(kind != 3)) as f64)
    }),
    numeric("WEEKNUM", "v|v", week_number),
    numeric("ISOWEEKNUM", "v", iso_week_number),
    numeric("EDATE", "vv", |call| serial(call, call.date(0)?.add_months(call.integer(1)?))),
    numeric("EOMONTH", "vv", |call| {
        serial(call, Date { day: 31, ..call.date(0)? }.add_months(call.integer(1)?))
    }),
    numeric("DAYS", "vv", |call| Ok((call.day(0)? - call.day(1)?) as f64)),
    numeric("DAYS360", "vv|v", days_360),
    numeric("YEARFRAC", "vv|v", year_fraction),
    numeric("DATEDIF", "vvv", difference),
];

fn serial(call: &Call, date: Date) -> Outcome<f64> {
    Ok(date.serial(call.epoch()).ok_or(ErrorCode::Number)?)
}

fn typed(call: &Call) -> Outcome<f64> {
    let Value::Text(text) = call.value(0)? else { return Err(ErrorCode::Value.into()) };
    Ok(date::from_text(text.trim(), call.epoch()).ok_or(ErrorCode::Value)?)
}

/// The date, and the second of the day, to which the time is rounded.
fn moment(call: &Call) -> Outcome<(Date, i64)> {
    let seconds = (call.number(0)? * SECONDS_A_DAY).round();
    let date = Date::from_serial(seconds / SECONDS_A_DAY, call.epoch()).ok_or(ErrorCode::Number)?;
    Ok((date, (seconds % SECONDS_A_DAY) as i64))
}

/// From 0 for Monday.
pub(super) fn weekday(call: &Call, day: i64) -> i64 {
    (day + days_before(call.epoch()) + 5).rem_euclid(7)
}

fn week_start(kind: i64) -> Outcome<i64> {
    match kind {
        1 => Ok(6),
        2 => Ok(0),
        11..=17 => Ok(kind - 11),
        _ => Err(ErrorCode::Number.into()),
    }
}

fn new_year(call: &Call, date: Date) -> Outcome<i64> {
    Ok(serial(call, Date { month: 1, day: 1, ..date })? as i64)
}

fn week_number(call: &Call) -> Outcome<f64> {
    let kind = call.integer_or(1, 1)?;
    if kind == 21 {
        return iso_week_number(call);
    }
    let first = new_year(call, call.date(0)?)?;
    let days_into_week = (weekday(call, first) - week_start(kind)?).rem_euclid(7);
    Ok(((call.day(0)? - first + days_into_week).div_euclid(7) + 1) as f64)
}

/// A week belongs to the year of its Thursday.
fn iso_week_number(call: &Call) -> Outcome<f64> {
    let day = call.day(0)?;
    let thursday = day - weekday(call, day) + 3;
    let Some(date) = Date::from_serial(thursday as f64, call.epoch()) else { return Ok(52.0) };
    Ok(((thursday - new_year(call, date)?) / 7 + 1) as f64)
}

fn in_months_of_30(start: Date, end: Date, (first, last): (i64, i64)) -> f64 {
    ((end.year - start.year) * 360 + (end.month - start.month) * 30 + last - first) as f64
}

fn days_360(call: &Call) -> Outcome<f64> {
    let start = call.date(0)?;
    let end = call.date(1)?;
    let is_european = call.flag(2)?;
    let first = if !is_european && start.is_end_of_month() { 30 } else { start.day.min(30) };
    let last = if is_european || first == 30 { end.day.min(30) } else { end.day };
    Ok(in_months_of_30(start, end, (first, last)))
}

fn year_fraction(call: &Call) -> Outcome<f64> {
    let one = call.date(0)?;
    let other = call.date(1)?;
    let start = one.min(other);
    let end = one.max(other);
    let days = (call.day(1)? - call.day(0)?).abs() as f64;
    let ends_february = |date: Date| date.month == 2 && date.is_end_of_month();
    Ok(match call.integer(2)? {
        0 => {
            let first = if ends_february(start) { 30 } else { start.day.min(30) };
            let is_short =
                (start.day >= 30 && end.day == 31) || (ends_february(start) && ends_february(end));
            in_months_of_30(start, end, (first, if is_short { 30 } else { end.day })) / 360.0
        }
        1 => days / actual_year(start, end),
        2 => days / 360.0,
        3 => days / 365.0,
        4 => in_months_of_30(start, end, (start.day.min(30), end.day.min(30))) / 360.0,
        _ => return Err(ErrorCode::Number.into()),
    })
}

/// Within a year, 366 days if a 29 February is among them. Beyond, the mean of the years touched.
fn actual_year(start: Date, end: Date) -> f64 {
    let leap_days = (start.year..=end.year)
        .map(|year| Date { year, month: 2, day: 29 })
        .filter(|day| day.exists());
    if start.year != end.year && end <= (Date { year: start.year + 1, ..start }) {
        365.0 + leap_days.filter(|day| (start..=end).contains(day)).count() as f64
    } else {
        365.0 + leap_days.count() as f64 / (end.year - start.year + 1) as f64
    }
}

fn difference(call: &Call) -> Outcome<f64> {
    let start = call.date(0)?;
    let end = call.date(1)?;
    ensure(start <= end, ErrorCode::Number)?;
    let borrowed = i64::from(end.day < start.day);
    let months = (end.year - start.year) * 12 + end.month - start.month - borrowed;
    let days_since = |date| Outcome::Ok(serial(call, end)? - serial(call, date)?);
    match &*call.text(2)?.to_ascii_uppercase() {
        "Y" => Ok((months / 12) as f64),
        "M" => Ok(months as f64),
        "YM" => Ok((months % 12) as f64),
        "D" => days_since(start),
        "MD" => days_since(Date { month: end.month - borrowed, day: start.day, ..end }),
        "YD" => {
            Ok(serial(call, Date { year: end.year - months / 12, ..end })? - serial(call, start)?)
        }
        _ => Err(ErrorCode::Number.into()),
    }
}
