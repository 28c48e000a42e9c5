//! Counting days without weekends and holidays.

use rustc_hash::FxHashSet;

use super::dates::weekday;
use super::{Call, Function, ensure, numeric};
use crate::date::Date;
use crate::engine::Outcome;
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("NETWORKDAYS", "vv|a", |call| count(call, &Calendar::new(call, &Value::Empty, 2)?)),
    numeric("NETWORKDAYS.INTL", "vv|va", |call| {
        count(call, &Calendar::new(call, &call.value(2)?, 3)?)
    }),
    numeric("WORKDAY", "vv|a", |call| advance(call, &Calendar::new(call, &Value::Empty, 2)?)),
    numeric("WORKDAY.INTL", "vv|va", |call| {
        advance(call, &Calendar::new(call, &call.value(2)?, 3)?)
    }),
];

struct Calendar {
    /// From Monday.
    weekend: Vec<i64>,
    holidays: FxHashSet<i64>,
}

impl Calendar {
    fn new(call: &Call, weekend: &Value, holidays: usize) -> Outcome<Self> {
        let weekend = match weekend {
            Value::Empty => vec![5, 6],
            Value::Text(days) => {
                ensure(
                    days.len() == 7 && days.bytes().all(|day| b"01".contains(&day)),
                    ErrorCode::Value,
                )?;
                (0..)
                    .zip(days.bytes())
                    .filter(|&(_, day)| day == b'1')
                    .map(|(day, _)| day)
                    .collect()
            }
            other => match call.scope.to_number(other)? as i64 {
                code @ 1..=7 => vec![(code + 4) % 7, (code + 5) % 7],
                code @ 11..=17 => vec![(code - 5) % 7],
                _ => return Err(ErrorCode::Number.into()),
            },
        };
        let mut calendar = Self { weekend, holidays: FxHashSet::default() };
        call.visit(holidays, |value, _| {
            let day = call.scope.to_number(value)?;
            calendar.holidays.extend((!value.is_empty()).then_some(day as i64));
            ensure(day >= 0.0, ErrorCode::Number)
        })?;
        Ok(calendar)
    }

    fn is_workday(&self, call: &Call, day: i64) -> bool {
        !self.weekend.contains(&weekday(call, day)) && !self.holidays.contains(&day)
    }
}

fn count(call: &Call, calendar: &Calendar) -> Outcome<f64> {
    let start = call.day(0)?;
    let end = call.day(1)?;
    let days =
        (start.min(end)..=start.max(end)).filter(|&day| calendar.is_workday(call, day)).count();
    Ok(if start <= end { days as f64 } else { -(days as f64) })
}

fn advance(call: &Call, calendar: &Calendar) -> Outcome<f64> {
    let mut day = call.day(0)?;
    let mut left = call.number(1)?.floor() as i64;
    ensure(calendar.weekend.len() < 7, ErrorCode::Value)?;
    ensure(left.unsigned_abs() < 3_000_000, ErrorCode::Number)?;
    let step = left.signum();
    while left != 0 {
        day += step;
        left -= step * i64::from(calendar.is_workday(call, day));
    }
    Date::from_serial(day as f64, call.epoch()).map(|_| day as f64).ok_or(ErrorCode::Number.into())
}
