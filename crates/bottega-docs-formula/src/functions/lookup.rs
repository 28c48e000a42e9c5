//! Finding a value in a row or a column.

use std::cmp::Ordering;

use super::criteria::Pattern;
use super::{Call, Function, ensure, general, numeric};
use crate::engine::{Array, Halt, Outcome};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    general("VLOOKUP", "vrv|v", |call| in_table(call, true)),
    general("HLOOKUP", "vrv|v", |call| in_table(call, false)),
    general("LOOKUP", "va|a", in_vector),
    numeric("MATCH", "vr|v", position),
    general("XLOOKUP", "vaa|avv", modern_lookup),
    numeric("XMATCH", "va|vv", |call| {
        Ok(modern_match(call, 2)?.ok_or(ErrorCode::NotAvailable)? as f64 + 1.0)
    }),
];

/// The first equal value. Text may have wildcards.
fn find_exact(line: &Array, wanted: &Value) -> Option<usize> {
    if let Some(pattern) = Pattern::of(wanted) {
        return line.values.iter().position(|value| pattern.matches(value));
    }
    find_equal(line, wanted).filter(|_| !wanted.is_empty())
}

fn find_equal(line: &Array, wanted: &Value) -> Option<usize> {
    let is_equal = |&index: &usize| line.item(index).order(wanted).is_eq();
    match line.candidates(wanted).filter(|_| !wanted.is_empty()) {
        Some(few) => few.iter().copied().find(is_equal),
        None => (0..line.len().min(line.values.len() + 1)).find(is_equal),
    }
}

/// The last value that is not `past` the wanted one, by a binary search that skips other types.
fn find_sorted(line: &Array, wanted: &Value, past: Ordering) -> Option<usize> {
    let wanted = if wanted.is_empty() { &Value::Number(0.0) } else { wanted };
    let is_alike = |&index: &usize| line.item(index).rank() == wanted.rank();
    let end = if line.padding.rank() == wanted.rank() { line.len() } else { line.values.len() };
    let (mut low, mut high, mut found) = (0, end, None);
    while low < high {
        let middle = usize::midpoint(low, high - 1);
        match (middle..high).find(is_alike).map(|probe| (probe, line.item(probe).order(wanted))) {
            Some((probe, Ordering::Equal)) => {
                return (probe..high)
                    .take_while(|&next| line.item(next).order(wanted).is_eq())
                    .last();
            }
            Some((probe, order)) if order != past => (found, low) = (Some(probe), probe + 1),
            _ => high = middle,
        }
    }
    found
}

fn in_table(call: &Call, is_vertical: bool) -> Outcome {
    let wanted = call.value(0)?;
    let table = call.operand(1);
    if table.size() == (1, 1) && table.ranges().is_none() {
        call.value(1)?;
    }
    let turn = |(along, across)| if is_vertical { (along, across) } else { (across, along) };
    let (length, width) = turn(table.size());
    let place = call.at_least(2, 1)?;
    ensure(place <= width, ErrorCode::Reference)?;
    let keys = call.scope.array(&call.slice(table, (0, 0), turn((length, 1)))?)?;
    let found = if call.count() < 4 || call.flag(3)? {
        find_sorted(&keys, &wanted, Ordering::Greater)
    } else {
        find_exact(&keys, &wanted)
    };
    let result =
        call.slice(table, turn((found.ok_or(ErrorCode::NotAvailable)?, place - 1)), (1, 1))?;
    Ok(call.scope.first_value(&result)?.into())
}

fn in_vector(call: &Call) -> Outcome {
    let wanted = call.value(0)?;
    let (rows, columns) = call.operand(1).size();
    let (line, last) =
        if columns > rows { ((1, columns), (rows - 1, 0)) } else { ((rows, 1), (0, columns - 1)) };
    let keys = call.scope.array(&call.slice(call.operand(1), (0, 0), line)?)?;
    let results = if call.is_given(2) {
        call.array(2)?
    } else {
        call.scope.array(&call.slice(call.operand(1), last, line)?)?
    };
    let found =
        find_sorted(&keys, &wanted, Ordering::Greater).filter(|&index| index < results.len());
    Ok(results.item(found.ok_or(ErrorCode::NotAvailable)?).clone().into())
}

fn position(call: &Call) -> Outcome<f64> {
    let wanted = call.value(0)?;
    let line = call.array(1)?;
    ensure(line.rows == 1 || line.columns == 1, ErrorCode::NotAvailable)?;
    let found = match if call.count() < 3 { 1.0 } else { call.number(2)? } {
        0.0 => find_exact(&line, &wanted),
        0.0.. => find_sorted(&line, &wanted, Ordering::Greater),
        _ => find_sorted(&line, &wanted, Ordering::Less),
    };
    Ok(found.ok_or(ErrorCode::NotAvailable)? as f64 + 1.0)
}

/// `modes` is the place of the match mode, which the search mode follows.
fn modern_match(call: &Call, modes: usize) -> Outcome<Option<usize>> {
    let wanted = call.value(0)?;
    let line = call.array(1)?;
    let mode = call.integer(modes)?;
    let direction = call.integer_or(modes + 1, 1)?;
    ensure(line.rows == 1 || line.columns == 1, ErrorCode::Value)?;
    ensure((-1..=3).contains(&mode) && (1..=2).contains(&direction.abs()), ErrorCode::Value)?;
    if mode == 3 {
        return Err(Halt::unsupported("a regular expression"));
    }
    if (mode, direction) == (0, 1) {
        return Ok(find_equal(&line, &wanted));
    }
    if direction.abs() == 2 {
        ensure(mode != 2, ErrorCode::Value)?;
        let before = find_sorted(
            &line,
            &wanted,
            if direction > 0 { Ordering::Greater } else { Ordering::Less },
        );
        return Ok(match before {
            Some(index) if line.item(index).order(&wanted).is_eq() => find_equal(&line, &wanted),
            _ if mode == 0 => None,
            _ if mode * direction < 0 => before,
            _ => Some(before.map_or(0, |index| index + 1))
                .filter(|&next| next < line.len() && !line.item(next).is_empty()),
        });
    }
    let pattern = Pattern::of(&wanted).filter(|_| mode == 2);
    let side = if mode < 0 { Ordering::Less } else { Ordering::Greater };
    let mut nearest: Option<usize> = None;
    // Of the padding, only the value that the search meets first can be the answer.
    let stored = line.values.len();
    let padded = if direction == -1 { line.len() - 1 } else { stored };
    let count = line.len().min(stored + 1);
    for step in 0..count {
        let place = if direction == -1 { count - 1 - step } else { step };
        let index = if place < stored { place } else { padded };
        let (value, order) = (line.item(index), line.item(index).order(&wanted));
        if pattern.as_ref().map_or(order.is_eq(), |pattern| pattern.matches(value)) {
            return Ok(Some(index));
        }
        let is_nearer = nearest.is_none_or(|best| line.item(best).order(value) == side);
        if mode.abs() == 1 && order == side && value.rank() < 3 && is_nearer {
            nearest = Some(index);
        }
    }
    Ok(nearest)
}

fn modern_lookup(call: &Call) -> Outcome {
    let (rows, columns) = call.operand(1).size();
    let results = call.operand(2);
    let is_vertical = columns == 1 && results.size().0 == rows;
    ensure(is_vertical || (rows == 1 && results.size().1 == columns), ErrorCode::Value)?;
    match modern_match(call, 4)? {
        Some(row) if is_vertical => call.slice(results, (row, 0), (1, results.size().1)),
        Some(column) => call.slice(results, (0, column), (results.size().0, 1)),
        None if call.is_given(3) => Ok(call.operand(3).clone()),
        None => Err(ErrorCode::NotAvailable.into()),
    }
}
