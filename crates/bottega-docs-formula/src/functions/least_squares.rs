//! Fitting a line in one or several variables.

use super::matrix::{invert, matrix, rows};
use super::statistics::mean;
use super::{Call, Function, ensure, general};
use crate::engine::{Array, Halt, Operand, Outcome};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    general("LINEST", "*a|avv", |call| describe(call, LINEAR)),
    general("LOGEST", "*a|avv", |call| describe(call, EXPONENTIAL)),
    general("TREND", "*a|aav", |call| predict(call, LINEAR)),
    general("GROWTH", "*a|aav", |call| predict(call, EXPONENTIAL)),
];

/// What turns the y values into those of a line, and what turns them back.
type Shape = (fn(f64) -> f64, fn(f64) -> f64);

const LINEAR: Shape = (|y| y, |y| y);
const EXPONENTIAL: Shape = (f64::ln, f64::exp);

struct Model {
    /// Each observation's variables.
    points: Vec<Vec<f64>>,
    ys: Vec<f64>,
    /// The means, or zeros if the line must pass through the origin.
    center: (Vec<f64>, f64),
    has_constant: bool,
    /// Of the variables' sums of products.
    inverse: Vec<Vec<f64>>,
    slopes: Vec<f64>,
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(x, y)| x * y).sum()
}

/// The observations in an argument: its cells, or for several variables its rows or its columns.
fn points(call: &Call, index: usize) -> Outcome<Vec<Vec<f64>>> {
    let known = call.operand(0).size();
    let numbers = rows(call, index)?;
    Ok(match call.operand(1).size() {
        size if size == known || !call.is_given(1) => {
            numbers.concat().into_iter().map(|x| vec![x]).collect()
        }
        _ if known.1 == 1 => numbers,
        _ => (0..numbers[0].len())
            .map(|column| numbers.iter().map(|row| row[column]).collect())
            .collect(),
    })
}

impl Model {
    fn fit(call: &Call, straighten: fn(f64) -> f64, has_constant: bool) -> Outcome<Self> {
        let ys: Vec<f64> = rows(call, 0)?.concat().into_iter().map(straighten).collect();
        let points = if call.is_given(1) {
            points(call, 1)?
        } else {
            (1..=ys.len()).map(|x| vec![x as f64]).collect()
        };
        ensure(points.len() == ys.len(), ErrorCode::Reference)?;
        let centered = |values: Vec<f64>| {
            let middle = if has_constant { mean(&values) } else { 0.0 };
            (middle, values.iter().map(|value| value - middle).collect::<Vec<f64>>())
        };
        let (means, variables): (Vec<f64>, Vec<Vec<f64>>) = (0..points[0].len())
            .map(|variable| centered(points.iter().map(|point| point[variable]).collect()))
            .unzip();
        let products: Vec<Vec<f64>> = variables
            .iter()
            .map(|one| variables.iter().map(|other| dot(one, other)).collect())
            .collect();
        let is_stable = |inverse: &Vec<Vec<f64>>| {
            (0..means.len())
                .all(|own| (0.5..1e10).contains(&(inverse[own][own] * products[own][own])))
        };
        // Excel drops one of the variables then, by rules of its own.
        let inverse = invert(products.clone())
            .filter(is_stable)
            .ok_or_else(|| Halt::unsupported("a fit to variables that depend on each other"))?;
        let (middle, distances) = centered(ys.clone());
        let moments: Vec<f64> =
            variables.iter().map(|variable| dot(variable, &distances)).collect();
        let slopes = inverse.iter().map(|row| dot(row, &moments)).collect();
        Ok(Self { points, ys, center: (means, middle), has_constant, inverse, slopes })
    }

    fn constant(&self) -> f64 {
        self.center.1 - dot(&self.slopes, &self.center.0)
    }

    fn at(&self, point: &[f64]) -> f64 {
        self.constant() + dot(&self.slopes, point)
    }
}

fn predict(call: &Call, (straighten, restore): Shape) -> Outcome {
    let model = Model::fit(call, straighten, call.flag_or(3, true)?)?;
    let wanted = if call.is_given(2) { points(call, 2)? } else { model.points.clone() };
    ensure(wanted[0].len() == model.slopes.len(), ErrorCode::Reference)?;
    let size = match call.operand(0).size() {
        _ if call.is_given(2) && model.slopes.len() == 1 => call.operand(2).size(),
        (_, 1) => (wanted.len(), 1),
        (1, _) => (1, wanted.len()),
        known => known,
    };
    matrix(size, |row, column| restore(model.at(&wanted[row * size.1 + column])))
}

/// The slopes from the last to the first and the constant, and below them the statistics, if asked
/// for.
fn describe(call: &Call, (straighten, restore): Shape) -> Outcome {
    let model = Model::fit(call, straighten, call.flag_or(2, true)?)?;
    let (count, variables) = (model.ys.len() as f64, model.slopes.len());
    let residual: f64 =
        model.points.iter().zip(&model.ys).map(|(point, y)| (y - model.at(point)).powi(2)).sum();
    let total: f64 = model.ys.iter().map(|y| (y - model.center.1).powi(2)).sum();
    let degrees = count - variables as f64 - f64::from(model.has_constant);
    let variance = if degrees > 0.0 { residual / degrees } else { 0.0 };
    let leverage: Vec<f64> = model.inverse.iter().map(|row| dot(row, &model.center.0)).collect();
    let constant_error = (variance * (count.recip() + dot(&leverage, &model.center.0))).sqrt();
    let slope_errors = (0..variables).rev().map(|own| (variance * model.inverse[own][own]).sqrt());
    let table = [
        model.slopes.iter().rev().copied().chain([model.constant()]).map(restore).collect(),
        slope_errors.chain(model.has_constant.then_some(constant_error)).collect(),
        vec![1.0 - residual / total, variance.sqrt()],
        vec![(total - residual) / variables as f64 / variance, degrees],
        vec![total - residual, residual],
    ];
    let entry = |row: usize, column| {
        Ok(table[row]
            .get(column)
            .map_or(ErrorCode::NotAvailable.into(), |number: &f64| Value::from(*number)))
    };
    Array::build((if call.flag(3)? { 5 } else { 1 }, variables + 1), entry).map(Operand::from)
}
