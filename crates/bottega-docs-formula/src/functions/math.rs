//! Arithmetic, rounding and trigonometry.

use std::f64::consts::{FRAC_PI_2, PI};

use super::{Call, Function, arithmetic, divide, ensure, numeric, provided};
use crate::ErrorCode;
use crate::engine::{Outcome, power};
use crate::number::{round, to_15_digits};

pub(super) const FUNCTIONS: &[Function] = &[
    arithmetic("ABS", "v", |[x, ..]| x.abs()),
    arithmetic("SIGN", "v", |[x, ..]| if x == 0.0 { 0.0 } else { x.signum() }),
    arithmetic("SQRT", "v", |[x, ..]| x.sqrt()),
    arithmetic("SQRTPI", "v", |[x, ..]| (x * PI).sqrt()),
    arithmetic("EXP", "v", |[x, ..]| x.exp()),
    arithmetic("LN", "v", |[x, ..]| x.ln()),
    arithmetic("LOG10", "v", |[x, ..]| x.log10()),
    numeric("LOG", "v|v", logarithm),
    numeric("POWER", "vv", |call| power(call.number(0)?, call.number(1)?)),
    numeric("MOD", "vv", remainder),
    numeric("QUOTIENT", "vv", |call| Ok(divide(call.number(0)?, call.number(1)?)?.trunc())),
    arithmetic("INT", "v", |[x, ..]| round(x, 0.0, f64::floor)),
    arithmetic("TRUNC", "v|v", |[x, places, ..]| round(x, places.trunc(), f64::trunc)),
    arithmetic("ROUND", "vv", |[x, places, ..]| round(x, places.trunc(), f64::round)),
    arithmetic("ROUNDDOWN", "vv", |[x, places, ..]| round(x, places.trunc(), f64::trunc)),
    arithmetic("ROUNDUP", "vv", |[x, places, ..]| round(x, places.trunc(), away_from_zero)),
    arithmetic("MROUND", "vv", |[x, step, ..]| {
        provided(x * step >= 0.0, to_multiple(x, step, f64::round))
    }),
    arithmetic("CEILING", "vv", |[x, step, ..]| {
        provided(x <= 0.0 || step >= 0.0, to_multiple(x, step, f64::ceil))
    }),
    numeric("FLOOR", "vv", floor),
    numeric("CEILING.MATH", "v|vv", |call| by_magnitude(call, f64::ceil, away_from_zero)),
    numeric("CEILING.PRECISE", "v|v", |call| by_magnitude(call, f64::ceil, f64::ceil)),
    numeric("ISO.CEILING", "v|v", |call| by_magnitude(call, f64::ceil, f64::ceil)),
    numeric("FLOOR.MATH", "v|vv", |call| by_magnitude(call, f64::floor, f64::trunc)),
    numeric("FLOOR.PRECISE", "v|v", |call| by_magnitude(call, f64::floor, f64::floor)),
    arithmetic("EVEN", "v", |[x, ..]| away_from_zero(x / 2.0) * 2.0),
    arithmetic("ODD", "v", |[x, ..]| (f64::midpoint(x.abs(), 1.0).ceil() * 2.0 - 1.0).copysign(x)),
    arithmetic("FACT", "v", |[x, ..]| provided(x >= 0.0, falling_product(x, x, 1.0))),
    arithmetic("FACTDOUBLE", "v", |[x, ..]| {
        provided(x >= -1.0, falling_product(x, (x.trunc() / 2.0).ceil(), 2.0))
    }),
    arithmetic("PERMUT", "vv", |[n, k, ..]| {
        provided((0.0..=n).contains(&k.trunc()), falling_product(n, k, 1.0))
    }),
    arithmetic("PERMUTATIONA", "vv", |[n, k, ..]| {
        provided(n >= 0.0 && k >= 0.0, n.trunc().powf(k.trunc()))
    }),
    arithmetic("COMBIN", "vv", |[n, k, ..]| combinations(n, k)),
    arithmetic("COMBINA", "vv", |[n, k, ..]| {
        provided(n >= 0.0, combinations((n.trunc() + k.trunc() - 1.0).max(0.0), k))
    }),
    numeric("MULTINOMIAL", "r(r)", multinomial),
    numeric("GCD", "r(r)", |call| Ok(whole_numbers(call)?.into_iter().fold(0.0, common_divisor))),
    numeric("LCM", "r(r)", |call| Ok(whole_numbers(call)?.into_iter().fold(1.0, common_multiple))),
    numeric("SERIESSUM", "vvvr", series_sum),
    arithmetic("RAND", "", |_| fastrand::f64()),
    arithmetic("RANDBETWEEN", "vv", |[low, high, ..]| random_integer(low, high)),
    arithmetic("PI", "", |_| PI),
    arithmetic("DEGREES", "v", |[x, ..]| x.to_degrees()),
    arithmetic("RADIANS", "v", |[x, ..]| x.to_radians()),
    arithmetic("SIN", "v", |[x, ..]| angle(x).sin()),
    arithmetic("COS", "v", |[x, ..]| angle(x).cos()),
    arithmetic("TAN", "v", |[x, ..]| angle(x).tan()),
    numeric("CSC", "v", |call| divide(1.0, angle(call.number(0)?).sin())),
    numeric("SEC", "v", |call| divide(1.0, angle(call.number(0)?).cos())),
    numeric("COT", "v", |call| divide(1.0, angle(call.number(0)?).tan())),
    arithmetic("SINH", "v", |[x, ..]| x.sinh()),
    arithmetic("COSH", "v", |[x, ..]| x.cosh()),
    arithmetic("TANH", "v", |[x, ..]| x.tanh()),
    numeric("CSCH", "v", |call| divide(1.0, call.number(0)?.sinh())),
    numeric("SECH", "v", |call| divide(1.0, call.number(0)?.cosh())),
    numeric("COTH", "v", |call| divide(1.0, call.number(0)?.tanh())),
    arithmetic("ASIN", "v", |[x, ..]| x.asin()),
    arithmetic("ACOS", "v", |[x, ..]| x.acos()),
    arithmetic("ATAN", "v", |[x, ..]| x.atan()),
    arithmetic("ACOT", "v", |[x, ..]| FRAC_PI_2 - x.atan()),
    numeric("ATAN2", "vv", direction),
    arithmetic("ASINH", "v", |[x, ..]| x.asinh()),
    arithmetic("ACOSH", "v", |[x, ..]| x.acosh()),
    arithmetic("ATANH", "v", |[x, ..]| x.atanh()),
    arithmetic("ACOTH", "v", |[x, ..]| x.recip().atanh()),
];

/// Excel refuses an angle from 2^27 on.
fn angle(radians: f64) -> f64 {
    provided(radians.abs() < 134_217_728.0, radians)
}

fn direction(call: &Call) -> Outcome<f64> {
    let [x, y] = call.all_numbers()?;
    ensure(x != 0.0 || y != 0.0, ErrorCode::DivideByZero).map(|()| y.atan2(x))
}

fn logarithm(call: &Call) -> Outcome<f64> {
    let number = call.number(0)?;
    let base = call.number_or(1, 10.0)?;
    ensure(number > 0.0 && base > 0.0, ErrorCode::Number)?;
    divide(number.log10(), base.log10())
}

fn remainder(call: &Call) -> Outcome<f64> {
    let [number, divisor] = call.all_numbers()?;
    divide(number, divisor)?;
    let rest = number % divisor;
    Ok(if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest })
}

fn away_from_zero(number: f64) -> f64 {
    number.abs().ceil().copysign(number)
}

fn to_multiple(number: f64, step: f64, to_whole: fn(f64) -> f64) -> f64 {
    if step == 0.0 { 0.0 } else { to_15_digits(round(number / step, 0.0, to_whole) * step) }
}

fn floor(call: &Call) -> Outcome<f64> {
    let [number, step] = call.all_numbers()?;
    ensure(number == 0.0 || step != 0.0, ErrorCode::DivideByZero)?;
    Ok(provided(number <= 0.0 || step > 0.0, to_multiple(number, step, f64::floor)))
}

/// Rounds to a multiple of a step whose sign does not count. A third argument picks `other`.
fn by_magnitude(call: &Call, usual: fn(f64) -> f64, other: fn(f64) -> f64) -> Outcome<f64> {
    let number = call.number(0)?;
    let step = call.number_or(1, 1.0)?;
    Ok(to_multiple(number, step.abs(), if call.number(2)? == 0.0 { usual } else { other }))
}

/// The product of `count` factors that fall from `start`. More than 200 would overflow anyway.
fn falling_product(start: f64, count: f64, step: f64) -> f64 {
    (0..count.min(200.0) as u8).map(|index| start.trunc() - f64::from(index) * step).product()
}

pub(super) fn combinations(all: f64, chosen: f64) -> f64 {
    let (whole, part) = (all.trunc(), chosen.trunc());
    let fewer = part.min(whole - part).min(1100.0) as u16;
    let count = (1..=fewer).map(f64::from).fold(1.0, |count, k| count * (whole - k + 1.0) / k);
    provided(chosen >= 0.0 && part <= whole && all >= 0.0, count.round())
}

fn whole_numbers(call: &Call) -> Outcome<Vec<f64>> {
    let numbers = call.numbers(0..call.count())?;
    ensure(numbers.iter().all(|number| (0.0..9.1e15).contains(number)), ErrorCode::Number)?;
    Ok(numbers.into_iter().map(f64::trunc).collect())
}

fn multinomial(call: &Call) -> Outcome<f64> {
    let add_group =
        |(all, ways): (f64, f64), size| (all + size, ways * combinations(all + size, size));
    Ok(whole_numbers(call)?.into_iter().fold((0.0, 1.0), add_group).1)
}

fn common_divisor(one: f64, other: f64) -> f64 {
    if other > 0.0 { common_divisor(other, one % other) } else { one }
}

fn common_multiple(one: f64, other: f64) -> f64 {
    one * other / common_divisor(one, other).max(1.0)
}

fn series_sum(call: &Call) -> Outcome<f64> {
    let [x, first, step] = call.all_numbers()?;
    let term = |(index, factor): (usize, f64)| Ok(factor * power(x, first + step * index as f64)?);
    call.numbers([3])?.into_iter().enumerate().map(term).sum()
}

pub(super) fn random_integer(low: f64, high: f64) -> f64 {
    let count = (high.floor() - low.ceil() + 1.0).max(1.0);
    provided(low <= high, low.ceil() + (fastrand::f64() * count).floor())
}
