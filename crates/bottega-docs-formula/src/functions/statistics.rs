//! Sums, means, spreads and ranks.
#![expect(
    clippy::needless_pass_by_value,
    clippy::unnecessary_wraps,
    reason = "summaries share one signature"
)]

use std::rc::Rc;

use super::{
    Call, Function, Summary, column_of, divide, ensure, general, numeric, provided, summary,
};
use crate::engine::{Array, Operand, Outcome};
use crate::number::{add, round};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    summary("SUM", sum),
    summary("PRODUCT", product),
    summary("SUMSQ", |numbers| Ok(numbers.iter().map(|x| x * x).sum())),
    numeric("COUNT", "r(r)", |call| {
        count(call, |value, is_direct| {
            value.as_number().is_some() || (is_direct && call.scope.to_number(value).is_ok())
        })
    }),
    numeric("COUNTA", "r(r)", |call| count(call, |_, _| true)),
    numeric("COUNTBLANK", "r", |call| {
        let cells = call.range(0)?.area.cell_count() as f64;
        Ok(cells - count(call, |value, _| value.as_text() != Some(""))?)
    }),
    summary("AVERAGE", average),
    summary("MAX", maximum),
    summary("MIN", minimum),
    summary("MEDIAN", median),
    summary("MODE", mode),
    summary("MODE.SNGL", mode),
    general("MODE.MULT", "*a(a)", |call| modes(call.numbers(0..call.count())?).map(column_of)),
    summary("GEOMEAN", |numbers| Ok(average(positive(numbers, f64::ln)?)?.exp())),
    summary("HARMEAN", |numbers| Ok(average(positive(numbers, f64::recip)?)?.recip())),
    numeric("TRIMMEAN", "av", trimmed_mean),
    summary("VAR", variance),
    summary("VAR.S", variance),
    summary("VARP", population_variance),
    summary("VAR.P", population_variance),
    summary("STDEV", deviation),
    summary("STDEV.S", deviation),
    summary("STDEVP", population_deviation),
    summary("STDEV.P", population_deviation),
    summary("DEVSQ", |numbers| Ok(provided(!numbers.is_empty(), moment(&numbers, |x| x * x)))),
    summary("AVEDEV", |numbers| Ok(moment(&numbers, f64::abs) / numbers.len() as f64)),
    summary("SKEW", |numbers| {
        let n = numbers.len() as f64;
        divide(standardized(numbers, deviation, 3)? * n, (n - 1.0) * (n - 2.0))
    }),
    summary("SKEW.P", |numbers| {
        let n = numbers.len() as f64;
        ensure(n >= 3.0, ErrorCode::DivideByZero)?;
        Ok(standardized(numbers, population_deviation, 3)? / n)
    }),
    summary("KURT", |numbers| {
        let n = numbers.len() as f64;
        let scaled = standardized(numbers, deviation, 4)? * n * (n + 1.0) / (n - 1.0);
        divide(scaled - 3.0 * (n - 1.0).powi(2), (n - 2.0) * (n - 3.0))
    }),
    numeric("AVERAGEA", "r(r)", |call| of_all_values(call, average)),
    numeric("MAXA", "r(r)", |call| of_all_values(call, maximum)),
    numeric("MINA", "r(r)", |call| of_all_values(call, minimum)),
    numeric("VARA", "r(r)", |call| of_all_values(call, variance)),
    numeric("VARPA", "r(r)", |call| of_all_values(call, population_variance)),
    numeric("STDEVA", "r(r)", |call| of_all_values(call, deviation)),
    numeric("STDEVPA", "r(r)", |call| of_all_values(call, population_deviation)),
    numeric("LARGE", "av", |call| ordered(call, large)),
    numeric("SMALL", "av", |call| ordered(call, small)),
    numeric("PERCENTILE", "av", |call| ordered(call, percentile)),
    numeric("PERCENTILE.INC", "av", |call| ordered(call, percentile)),
    numeric("PERCENTILE.EXC", "av", |call| ordered(call, exclusive_percentile)),
    numeric("QUARTILE", "av", |call| ordered(call, quartile)),
    numeric("QUARTILE.INC", "av", |call| ordered(call, quartile)),
    numeric("QUARTILE.EXC", "av", |call| ordered(call, exclusive_quartile)),
    numeric("PERCENTRANK", "av|v", |call| percent_rank(call, 0.0)),
    numeric("PERCENTRANK.INC", "av|v", |call| percent_rank(call, 0.0)),
    numeric("PERCENTRANK.EXC", "av|v", |call| percent_rank(call, 1.0)),
    numeric("RANK", "vr|v", |call| rank(call, 0.0)),
    numeric("RANK.EQ", "vr|v", |call| rank(call, 0.0)),
    numeric("RANK.AVG", "vr|v", |call| rank(call, 0.5)),
    general("FREQUENCY", "*aa", frequency),
    numeric("PROB", "aav|v", probability),
    numeric("PERCENTOF", "aa", |call| divide(sum(call.numbers([0])?)?, sum(call.numbers([1])?)?)),
];

/// A statistic of some numbers and one more argument.
pub(super) type Ordered = fn(Vec<f64>, f64) -> Outcome<f64>;

fn ordered(call: &Call, statistic: Ordered) -> Outcome<f64> {
    statistic(call.numbers([0])?, call.number(1)?)
}

fn count(call: &Call, counts: impl Fn(&Value, bool) -> bool) -> Outcome<f64> {
    let mut count = 0.0;
    for index in 0..call.count() {
        call.visit(index, |value, is_direct| {
            count += f64::from(counts(value, is_direct));
            Ok(())
        })?;
    }
    Ok(count)
}

/// For the functions that end in A, in which text in a range counts as 0 and TRUE as 1.
fn of_all_values(call: &Call, summary: Summary) -> Outcome<f64> {
    let mut numbers = Vec::new();
    for index in 0..call.count() {
        call.visit(index, |value, is_direct| {
            let is_label = !is_direct && value.as_text().is_some();
            numbers.push(if is_label { 0.0 } else { call.scope.to_number(value)? });
            Ok(())
        })?;
    }
    summary(numbers)
}

pub(super) fn sum(numbers: Vec<f64>) -> Outcome<f64> {
    let Some((&last, rest)) = numbers.split_last() else { return Ok(0.0) };
    Ok(add(rest.iter().sum(), last))
}

pub(super) fn product(numbers: Vec<f64>) -> Outcome<f64> {
    Ok(numbers.into_iter().reduce(|product, factor| product * factor).unwrap_or(0.0))
}

pub(super) fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

pub(super) fn average(numbers: Vec<f64>) -> Outcome<f64> {
    ensure(!numbers.is_empty(), ErrorCode::DivideByZero).map(|()| mean(&numbers))
}

pub(super) fn maximum(numbers: Vec<f64>) -> Outcome<f64> {
    Ok(numbers.into_iter().reduce(f64::max).unwrap_or(0.0))
}

pub(super) fn minimum(numbers: Vec<f64>) -> Outcome<f64> {
    Ok(numbers.into_iter().reduce(f64::min).unwrap_or(0.0))
}

fn positive(numbers: Vec<f64>, map: fn(f64) -> f64) -> Outcome<Vec<f64>> {
    ensure(!numbers.is_empty() && numbers.iter().all(|&number| number > 0.0), ErrorCode::Number)?;
    Ok(numbers.into_iter().map(map).collect())
}

/// The sum of `term` over the distances from the mean.
fn moment(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let mean = mean(numbers);
    numbers.iter().map(|number| term(number - mean)).sum()
}

pub(super) fn variance(numbers: Vec<f64>) -> Outcome<f64> {
    divide(moment(&numbers, |x| x * x), numbers.len().saturating_sub(1) as f64)
}

pub(super) fn population_variance(numbers: Vec<f64>) -> Outcome<f64> {
    divide(moment(&numbers, |x| x * x), numbers.len() as f64)
}

pub(super) fn deviation(numbers: Vec<f64>) -> Outcome<f64> {
    variance(numbers).map(f64::sqrt)
}

pub(super) fn population_deviation(numbers: Vec<f64>) -> Outcome<f64> {
    population_variance(numbers).map(f64::sqrt)
}

fn standardized(numbers: Vec<f64>, deviation: Summary, power: i32) -> Outcome<f64> {
    divide(moment(&numbers, |x| x.powi(power)), deviation(numbers)?.powi(power))
}

fn sorted(mut numbers: Vec<f64>) -> Vec<f64> {
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
}

/// The number at a place in sorted order, counted from 0, between its neighbours if need be.
fn at_place(mut numbers: Vec<f64>, place: f64) -> Outcome<f64> {
    ensure((0.0..=numbers.len() as f64 - 1.0).contains(&place), ErrorCode::Number)?;
    let (_, &mut lower, above) = numbers.select_nth_unstable_by(place as usize, f64::total_cmp);
    let upper = above.iter().copied().reduce(f64::min).unwrap_or(lower);
    Ok(lower + place.fract() * (upper - lower))
}

pub(super) fn median(numbers: Vec<f64>) -> Outcome<f64> {
    percentile(numbers, 0.5)
}

pub(super) fn small(numbers: Vec<f64>, rank: f64) -> Outcome<f64> {
    at_place(numbers, rank.trunc() - 1.0)
}

pub(super) fn large(numbers: Vec<f64>, rank: f64) -> Outcome<f64> {
    let place = numbers.len() as f64 - provided(rank >= 1.0, rank.ceil());
    at_place(numbers, place)
}

pub(super) fn percentile(numbers: Vec<f64>, share: f64) -> Outcome<f64> {
    let place = (numbers.len() as f64 - 1.0) * provided((0.0..=1.0).contains(&share), share);
    at_place(numbers, place)
}

pub(super) fn exclusive_percentile(numbers: Vec<f64>, share: f64) -> Outcome<f64> {
    let place = (numbers.len() as f64 + 1.0) * share - 1.0;
    at_place(numbers, place)
}

pub(super) fn quartile(numbers: Vec<f64>, quarter: f64) -> Outcome<f64> {
    percentile(numbers, quarter.floor() / 4.0)
}

pub(super) fn exclusive_quartile(numbers: Vec<f64>, quarter: f64) -> Outcome<f64> {
    exclusive_percentile(numbers, quarter.floor() / 4.0)
}

/// The most frequent numbers, in the order in which they first appear.
fn modes(numbers: Vec<f64>) -> Outcome<Vec<f64>> {
    let mut counts = rustc_hash::FxHashMap::<u64, usize>::default();
    for number in &numbers {
        *counts.entry(number.to_bits()).or_default() += 1;
    }
    let most =
        counts.values().copied().max().filter(|&most| most > 1).ok_or(ErrorCode::NotAvailable)?;
    Ok(numbers
        .into_iter()
        .filter(|number| counts.remove(&number.to_bits()) == Some(most))
        .collect())
}

pub(super) fn mode(numbers: Vec<f64>) -> Outcome<f64> {
    Ok(modes(numbers)?[0])
}

fn trimmed_mean(call: &Call) -> Outcome<f64> {
    let numbers = sorted(call.numbers([0])?);
    let share = call.number(1)?;
    ensure((0.0..1.0).contains(&share), ErrorCode::Number)?;
    let cut = (numbers.len() as f64 * share / 2.0) as usize;
    Ok(mean(&numbers[cut..numbers.len() - cut]))
}

/// `margin` is how many places stay free at each end.
fn percent_rank(call: &Call, margin: f64) -> Outcome<f64> {
    let numbers = sorted(call.numbers([0])?);
    let wanted = call.number(1)?;
    let digits = call.number_or(2, 3.0)?;
    ensure(!numbers.is_empty() && digits >= 1.0, ErrorCode::Number)?;
    let below = numbers.partition_point(|&number| number < wanted);
    let upper = *numbers.get(below).ok_or(ErrorCode::NotAvailable)?;
    let place = if upper == wanted {
        below as f64
    } else {
        let lower = numbers[below.checked_sub(1).ok_or(ErrorCode::NotAvailable)?];
        below as f64 - (upper - wanted) / (upper - lower)
    };
    let share = divide(place + margin, numbers.len() as f64 - 1.0 + 2.0 * margin).unwrap_or(1.0);
    Ok(round(share, digits.trunc(), f64::trunc))
}

/// `tie_share` is how much each of the other equal numbers adds to the rank.
fn rank(call: &Call, tie_share: f64) -> Outcome<f64> {
    let wanted = call.number(0)?;
    let is_rising = call.number(2)? != 0.0;
    // One range is sorted once for all the formulas that rank in it.
    let array = match call.operand(1) {
        Operand::Ranges(_) => {
            Rc::new(Array::new(1, call.numbers([1])?.into_iter().map(Value::from).collect()))
        }
        _ => call.array(1)?,
    };
    let numbers = array.sorted_numbers();
    let below = numbers.partition_point(|&other| other < wanted);
    let through = numbers.partition_point(|&other| other <= wanted);
    ensure(through > below, ErrorCode::NotAvailable)?;
    let ahead = if is_rising { below } else { numbers.len() - through };
    Ok(ahead as f64 + 1.0 + (through - below - 1) as f64 * tie_share)
}

fn frequency(call: &Call) -> Outcome {
    let mut bins: Vec<(usize, f64)> = call.numbers([1])?.into_iter().enumerate().collect();
    bins.sort_by(|one, other| one.1.total_cmp(&other.1));
    let mut counts = vec![0_usize; bins.len() + 1];
    for number in call.numbers([0])? {
        let bin = bins.get(bins.partition_point(|&(_, top)| top < number));
        counts[bin.map_or(bins.len(), |&(place, _)| place)] += 1;
    }
    Ok(column_of(counts))
}

fn probability(call: &Call) -> Outcome<f64> {
    let pairs = call.pairs(0, 1)?;
    let low = call.number(2)?;
    let within = low..=call.number_or(3, low)?;
    let total: f64 = pairs.iter().map(|(_, chance)| chance).sum();
    let inside = pairs.iter().filter(|(x, _)| within.contains(x)).map(|(_, chance)| chance);
    Ok(provided((total - 1.0).abs() < 1e-7, inside.sum()))
}
