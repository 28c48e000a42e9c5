//! Bits, other bases and Roman numerals.

use super::{Call, Function, arithmetic, ensure, general, numeric, provided};
use crate::engine::{Halt, Outcome};
use crate::{ErrorCode, Value};

/// Binary, octal and hexadecimal numbers have ten digits, and are negative in two's complement.
const DIGITS: u32 = 10;
const BITS_LIMIT: f64 = (1_u64 << 48) as f64;
const NUMERALS: [(&str, usize); 13] = [
    ("M", 1000),
    ("CM", 900),
    ("D", 500),
    ("CD", 400),
    ("C", 100),
    ("XC", 90),
    ("L", 50),
    ("XL", 40),
    ("X", 10),
    ("IX", 9),
    ("V", 5),
    ("IV", 4),
    ("I", 1),
];

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("BIN2DEC", "v", |call| Ok(read(call, 2)? as f64)),
    numeric("OCT2DEC", "v", |call| Ok(read(call, 8)? as f64)),
    numeric("HEX2DEC", "v", |call| Ok(read(call, 16)? as f64)),
    general("DEC2BIN", "v|v", |call| write(call, call.integer(0)?, 2)),
    general("DEC2OCT", "v|v", |call| write(call, call.integer(0)?, 8)),
    general("DEC2HEX", "v|v", |call| write(call, call.integer(0)?, 16)),
    general("BIN2OCT", "v|v", |call| write(call, read(call, 2)?, 8)),
    general("BIN2HEX", "v|v", |call| write(call, read(call, 2)?, 16)),
    general("OCT2BIN", "v|v", |call| write(call, read(call, 8)?, 2)),
    general("OCT2HEX", "v|v", |call| write(call, read(call, 8)?, 16)),
    general("HEX2BIN", "v|v", |call| write(call, read(call, 16)?, 2)),
    general("HEX2OCT", "v|v", |call| write(call, read(call, 16)?, 8)),
    general("BASE", "vv|v", |call| {
        let number = call.number(0)?;
        let base = base(call)?;
        let width = call.integer(2)?;
        ensure((0.0..9.1e15).contains(&number) && (0..=255).contains(&width), ErrorCode::Number)?;
        Ok(format!("{:0>1$}", digits(number as i64, base), width as usize).into())
    }),
    numeric("DECIMAL", "vv", |call| parse(call.text(0)?.trim(), base(call)?)),
    arithmetic("BITAND", "vv", |[x, y, ..]| bitwise(x, y, |x, y| x & y)),
    arithmetic("BITOR", "vv", |[x, y, ..]| bitwise(x, y, |x, y| x | y)),
    arithmetic("BITXOR", "vv", |[x, y, ..]| bitwise(x, y, |x, y| x ^ y)),
    arithmetic("BITLSHIFT", "vv", |[x, places, ..]| shift_left(x, places)),
    arithmetic("BITRSHIFT", "vv", |[x, places, ..]| shift_left(x, -places)),
    arithmetic("DELTA", "v|v", |[x, y, ..]| f64::from(crate::number::compare(x, y).is_eq())),
    arithmetic("GESTEP", "v|v", |[x, step, ..]| f64::from(crate::number::compare(x, step).is_ge())),
    general("ROMAN", "v|v", roman),
    numeric("ARABIC", "v", arabic),
];

fn base(call: &Call) -> Outcome<u32> {
    let base = call.integer(1)?;
    ensure((2..=36).contains(&base), ErrorCode::Number).map(|()| base as u32)
}

fn parse(text: &str, base: u32) -> Outcome<f64> {
    let push = |number: f64, digit: char| {
        Some(number * f64::from(base) + f64::from(digit.to_digit(base)?))
    };
    Ok(text.chars().try_fold(0.0, push).ok_or(ErrorCode::Number)?)
}

fn digits(number: i64, base: u32) -> String {
    let (rest, last) = (number / i64::from(base), number % i64::from(base));
    let mut text = if rest > 0 { digits(rest, base) } else { String::new() };
    text.extend(char::from_digit(last as u32, base).map(|digit| digit.to_ascii_uppercase()));
    text
}

fn read(call: &Call, base: u32) -> Outcome<i64> {
    ensure(!matches!(call.value(0)?, Value::Bool(_)), ErrorCode::Value)?;
    let text = call.text(0)?;
    let all = i64::from(base).pow(DIGITS);
    ensure(text.len() <= DIGITS as usize, ErrorCode::Number)?;
    let number = parse(&text, base)? as i64;
    Ok(if number >= all / 2 { number - all } else { number })
}

fn write(call: &Call, number: i64, base: u32) -> Outcome {
    let all = i64::from(base).pow(DIGITS);
    ensure((-all / 2..all / 2).contains(&number), ErrorCode::Number)?;
    let text = digits(number.rem_euclid(all), base);
    let width = call.integer_or(1, text.len() as i64)?;
    let least = if number < 0 { 1 } else { text.len() as i64 };
    ensure((least..=DIGITS.into()).contains(&width), ErrorCode::Number)?;
    Ok(format!("{text:0>0$}", width as usize).into())
}

fn is_bits(number: f64) -> bool {
    (0.0..BITS_LIMIT).contains(&number) && number.fract() == 0.0
}

fn bitwise(one: f64, other: f64, combine: fn(u64, u64) -> u64) -> f64 {
    provided(is_bits(one) && is_bits(other), combine(one as u64, other as u64) as f64)
}

fn shift_left(number: f64, places: f64) -> f64 {
    let shifted = (number * places.trunc().exp2()).floor();
    provided(is_bits(number) && is_bits(shifted) && places.abs() <= 53.0, shifted)
}

fn roman(call: &Call) -> Outcome {
    let mut left = call.at_least(0, 0)?;
    ensure(left < 4000, ErrorCode::Value)?;
    if !matches!(call.value(1)?, Value::Empty | Value::Bool(true) | Value::Number(0.0)) {
        return Err(Halt::unsupported("a concise form of ROMAN"));
    }
    let numerals = NUMERALS.map(|(numeral, worth)| {
        let count = left / worth;
        left %= worth;
        numeral.repeat(count)
    });
    Ok(numerals.concat().into())
}

fn arabic(call: &Call) -> Outcome<f64> {
    let text = call.text(0)?.trim().to_ascii_uppercase();
    let (mut total, mut greatest) = (0.0, 0);
    for letter in text.trim_start_matches('-').chars().rev() {
        let numeral = NUMERALS.iter().find(|(numeral, _)| numeral.chars().eq([letter]));
        let &(_, worth) = numeral.ok_or(ErrorCode::Value)?;
        total += if worth < greatest { -(worth as f64) } else { worth as f64 };
        greatest = greatest.max(worth);
    }
    Ok(if text.starts_with('-') { -total } else { total })
}
