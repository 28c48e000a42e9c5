//! Sums of products, and matrices.

use super::{Call, Function, ensure, general, numeric};
use crate::ErrorCode;
use crate::engine::{Array, Operand, Outcome};

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("SUMPRODUCT", "a(a)", sum_of_products),
    numeric("SUMX2MY2", "aa", |call| sum_of_pairs(call, |(x, y)| x * x - y * y)),
    numeric("SUMX2PY2", "aa", |call| sum_of_pairs(call, |(x, y)| x * x + y * y)),
    numeric("SUMXMY2", "aa", |call| sum_of_pairs(call, |(x, y)| (x - y).powi(2))),
    general("MMULT", "*aa", multiply),
    numeric("MDETERM", "a", |call| Ok(eliminate(&mut square(call)?))),
    general("MINVERSE", "*a", inverse),
    general("MUNIT", "*v", |call| {
        let size = call.at_least(0, 1)?;
        matrix((size, size), |row, column| f64::from(row == column))
    }),
];

fn sum_of_products(call: &Call) -> Outcome<f64> {
    let arrays = (0..call.count()).map(|index| call.array(index)).collect::<Outcome<Vec<_>>>()?;
    ensure(arrays.iter().all(|array| array.size() == arrays[0].size()), ErrorCode::Value)?;
    let product = |index: usize| -> Outcome<f64> {
        arrays
            .iter()
            .map(|array| Ok(array.item(index).checked()?.as_number().unwrap_or(0.0)))
            .product()
    };
    let stored = arrays.iter().map(|array| array.values.len()).max().unwrap_or(0);
    let sum: f64 = (0..stored).map(product).sum::<Outcome<f64>>()?;
    let padded = arrays[0].len() - stored;
    Ok(if padded == 0 { sum } else { sum + product(stored)? * padded as f64 })
}

fn sum_of_pairs(call: &Call, term: fn((f64, f64)) -> f64) -> Outcome<f64> {
    let pairs = call.pairs(0, 1)?;
    ensure(!pairs.is_empty(), ErrorCode::DivideByZero)?;
    Ok(pairs.into_iter().map(term).sum())
}

pub(super) fn rows(call: &Call, index: usize) -> Outcome<Vec<Vec<f64>>> {
    let array = call.array(index)?;
    let number =
        |row, column| Ok(array.get(row, column).checked()?.as_number().ok_or(ErrorCode::Value)?);
    (0..array.rows)
        .map(|row| (0..array.columns).map(|column| number(row, column)).collect())
        .collect()
}

fn square(call: &Call) -> Outcome<Vec<Vec<f64>>> {
    let rows = rows(call, 0)?;
    ensure(rows.len() == rows[0].len(), ErrorCode::Value).map(|()| rows)
}

pub(super) fn matrix(size: (usize, usize), entry: impl Fn(usize, usize) -> f64) -> Outcome {
    Array::build(size, |row, column| Ok(entry(row, column).into())).map(Operand::from)
}

fn multiply(call: &Call) -> Outcome {
    let left = rows(call, 0)?;
    let right = rows(call, 1)?;
    ensure(left[0].len() == right.len(), ErrorCode::Value)?;
    matrix((left.len(), right[0].len()), |row, column| {
        left[row].iter().zip(&right).map(|(factor, other)| factor * other[column]).sum()
    })
}

/// Gauss-Jordan elimination of the leading square, whose determinant it returns.
fn eliminate(rows: &mut [Vec<f64>]) -> f64 {
    let mut determinant = 1.0;
    for step in 0..rows.len() {
        let magnitude = |row: &usize| rows[*row][step].abs();
        let best =
            (step..rows.len()).max_by(|one, other| magnitude(one).total_cmp(&magnitude(other)));
        let best = best.unwrap_or(step);
        rows.swap(step, best);
        let pivot = rows[step][step];
        if pivot == 0.0 {
            return 0.0;
        }
        determinant *= if best == step { pivot } else { -pivot };
        let unit: Vec<f64> = rows[step].iter().map(|entry| entry / pivot).collect();
        for row in rows.iter_mut() {
            let factor = row[step];
            row.iter_mut().zip(&unit).for_each(|(entry, unit)| *entry -= factor * unit);
        }
        rows[step] = unit;
    }
    determinant
}

pub(super) fn invert(mut rows: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
    let size = rows.len();
    for (index, row) in rows.iter_mut().enumerate() {
        row.extend((0..size).map(|column| f64::from(column == index)));
    }
    (eliminate(&mut rows) != 0.0)
        .then(|| rows.into_iter().map(|mut row| row.split_off(size)).collect())
}

fn inverse(call: &Call) -> Outcome {
    let rows = invert(square(call)?).ok_or(ErrorCode::Number)?;
    matrix((rows.len(), rows.len()), |row, column| rows[row][column])
}
