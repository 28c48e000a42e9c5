//! Tests of significance.

use super::distributions::{beta_below, chi_squared_above, fisher_above, standard_below};
use super::statistics::{mean, variance};
use super::{Call, Function, divide, ensure, numeric};
use crate::ErrorCode;
use crate::engine::Outcome;

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("T.TEST", "aavv", student),
    numeric("TTEST", "aavv", student),
    numeric("F.TEST", "aa", fisher),
    numeric("FTEST", "aa", fisher),
    numeric("Z.TEST", "av|v", normal),
    numeric("ZTEST", "av|v", normal),
    numeric("CHISQ.TEST", "aa", chi_squared),
    numeric("CHITEST", "aa", chi_squared),
];

struct Sample {
    count: f64,
    mean: f64,
    variance: f64,
}

impl Sample {
    fn of(numbers: Vec<f64>) -> Outcome<Self> {
        Ok(Self { count: numbers.len() as f64, mean: mean(&numbers), variance: variance(numbers)? })
    }

    fn both(call: &Call) -> Outcome<(Self, Self)> {
        Ok((Self::of(call.numbers([0])?)?, Self::of(call.numbers([1])?)?))
    }

    fn squared_error(&self) -> f64 {
        self.variance / self.count
    }
}

fn student(call: &Call) -> Outcome<f64> {
    let tails = call.integer(2)?;
    let kind = call.integer(3)?;
    ensure((1..=2).contains(&tails) && (1..=3).contains(&kind), ErrorCode::Number)?;
    let (one, other) = Sample::both(call)?;
    let (difference, squared_error, degrees) = match kind {
        1 => {
            let paired = Sample::of(call.pairs(0, 1)?.iter().map(|(x, y)| x - y).collect())?;
            (paired.mean, paired.squared_error(), paired.count - 1.0)
        }
        2 => {
            let degrees = one.count + other.count - 2.0;
            let pooled =
                ((one.count - 1.0) * one.variance + (other.count - 1.0) * other.variance) / degrees;
            (one.mean - other.mean, pooled * (one.count.recip() + other.count.recip()), degrees)
        }
        _ => {
            let both = one.squared_error() + other.squared_error();
            let part = |sample: &Sample| sample.squared_error().powi(2) / (sample.count - 1.0);
            (one.mean - other.mean, both, both * both / (part(&one) + part(&other)))
        }
    };
    let t_squared = divide(difference * difference, squared_error)?;
    Ok(beta_below(degrees / (degrees + t_squared), degrees / 2.0, 0.5) / 2.0 * tails as f64)
}

fn fisher(call: &Call) -> Outcome<f64> {
    let (one, other) = Sample::both(call)?;
    ensure(one.variance > 0.0, ErrorCode::DivideByZero)?;
    let above =
        fisher_above(divide(one.variance, other.variance)?, one.count - 1.0, other.count - 1.0);
    Ok(2.0 * above.min(1.0 - above))
}

fn normal(call: &Call) -> Outcome<f64> {
    let numbers = call.numbers([0])?;
    ensure(!numbers.is_empty(), ErrorCode::NotAvailable)?;
    let (count, mean) = (numbers.len() as f64, mean(&numbers));
    let spread = if call.is_given(2) { call.number(2)? } else { variance(numbers)?.sqrt() };
    ensure(spread > 0.0 || !call.is_given(2), ErrorCode::Number)?;
    Ok(standard_below(-divide(mean - call.number(1)?, spread / count.sqrt())?))
}

fn chi_squared(call: &Call) -> Outcome<f64> {
    let term = |(seen, expected): (f64, f64)| divide((seen - expected).powi(2), expected);
    let statistic = call.pairs(0, 1)?.into_iter().map(term).sum::<Outcome<f64>>()?;
    let (rows, columns) = call.operand(0).size();
    ensure(rows * columns > 1, ErrorCode::NotAvailable)?;
    Ok(chi_squared_above(statistic, ((rows - 1).max(1) * (columns - 1).max(1)) as f64))
}
