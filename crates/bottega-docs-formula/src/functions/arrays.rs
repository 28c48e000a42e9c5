//! Functions that make, cut, join, filter and sort arrays.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::math::random_integer;
use super::{Call, Function, ensure, general};
use crate::engine::{Array, Operand, Outcome};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    general("TRANSPOSE", "*a", |call| call.array(0)?.transposed().map(Operand::from)),
    general("SEQUENCE", "*v|vvv", |call| {
        let start = call.number_or(2, 1.0)?;
        let step = call.number_or(3, 1.0)?;
        let size = new_size(call)?;
        build(size, |row, column| (start + step * (row * size.1 + column) as f64).into())
    }),
    general("RANDARRAY", "*|vvvvv", |call| {
        let low = call.number(2)?;
        let high = call.number_or(3, 1.0)?;
        let is_whole = call.flag(4)?;
        ensure(low <= high, ErrorCode::Value)?;
        build(new_size(call)?, |_, _| {
            if is_whole { random_integer(low, high) } else { low + fastrand::f64() * (high - low) }
                .into()
        })
    }),
    general("FILTER", "*aa|a", filter),
    general("SORT", "*a|aav", sort),
    general("SORTBY", "*aa(a)", sort_by),
    general("UNIQUE", "*a|vv", unique),
    general("TAKE", "*av|v", |call| {
        cut(call, |all, count| if count < 0 { (all + count, all) } else { (0, count) })
    }),
    general("DROP", "*av|v", |call| {
        cut(call, |all, count| if count < 0 { (0, all + count) } else { (count, all) })
    }),
    general("CHOOSEROWS", "*aa(a)", |call| choose(call, false)),
    general("CHOOSECOLS", "*aa(a)", |call| choose(call, true)),
    general("VSTACK", "*a(a)", |call| stack(call, false)),
    general("HSTACK", "*a(a)", |call| stack(call, true)),
    general("TOCOL", "*a|vv", |call| flatten(call, false)),
    general("TOROW", "*a|vv", |call| flatten(call, true)),
    general("WRAPROWS", "*av|v", |call| wrap(call, false)),
    general("WRAPCOLS", "*av|v", |call| wrap(call, true)),
    general("EXPAND", "*av|vv", expand),
];

fn build(size: (usize, usize), value: impl Fn(usize, usize) -> Value) -> Outcome {
    Array::build(size, |row, column| Ok(value(row, column))).map(Operand::from)
}

fn new_size(call: &Call) -> Outcome<(usize, usize)> {
    Ok((call.count_or(0, 0, 1)?, call.count_or(1, 0, 1)?))
}

pub(super) fn padding(call: &Call, index: usize) -> Outcome<Value> {
    if call.is_given(index) { call.raw_value(index) } else { Ok(ErrorCode::NotAvailable.into()) }
}

/// An array as a list of its rows, or of its columns.
struct Lines {
    array: Rc<Array>,
    are_columns: bool,
}

/// Swaps a row and a column, or their counts, if `is_turned`.
fn turn(is_turned: bool, (one, other): (usize, usize)) -> (usize, usize) {
    if is_turned { (other, one) } else { (one, other) }
}

impl Lines {
    fn of(call: &Call, index: usize, are_columns: bool) -> Outcome<Self> {
        Ok(Self { array: call.array(index)?, are_columns })
    }

    /// How many lines there are, and how long each is.
    fn size(&self) -> (usize, usize) {
        turn(self.are_columns, self.array.size())
    }

    fn get(&self, line: usize, place: usize) -> &Value {
        let (row, column) = turn(self.are_columns, (line, place));
        self.array.get(row, column)
    }

    fn pick(&self, lines: &[usize]) -> Outcome {
        build(turn(self.are_columns, (lines.len(), self.size().1)), |row, column| {
            let (line, place) = turn(self.are_columns, (row, column));
            self.get(lines[line], place).clone()
        })
    }

    /// `keys` are a value for each line, and whether they fall. Blanks come last either way.
    fn sorted<'a>(&self, keys: &[(impl Fn(usize) -> &'a Value, bool)]) -> Outcome {
        let mut lines: Vec<usize> = (0..self.size().0).collect();
        lines.sort_by(|&one, &other| {
            let mut orders = keys.iter().map(|(key, is_falling)| {
                let order = key(one).order(key(other));
                if *is_falling && !key(one).is_empty() && !key(other).is_empty() {
                    order.reverse()
                } else {
                    order
                }
            });
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        self.pick(&lines)
    }

    /// The lines for which a row or a column has one value each.
    fn matching(call: &Call, keys: &Array) -> Outcome<Self> {
        let lines = Self::of(call, 0, keys.columns > 1)?;
        ensure(turn(lines.are_columns, keys.size()) == (lines.size().0, 1), ErrorCode::Value)
            .map(|()| lines)
    }
}

fn filter(call: &Call) -> Outcome {
    let wanted = call.array(1)?;
    let lines = Lines::matching(call, &wanted)?;
    let mut kept = Vec::new();
    for (index, value) in wanted.iter().enumerate() {
        kept.extend(value.to_flag()?.then_some(index));
    }
    if kept.is_empty() && call.is_given(2) {
        Ok(call.operand(2).clone())
    } else {
        lines.pick(&kept)
    }
}

/// The numbers in an argument, or just 1 if it is left out.
fn numbers_or_one(call: &Call, index: usize) -> Outcome<Vec<f64>> {
    if !call.is_given(index) {
        return Ok(vec![1.0]);
    }
    call.array(index)?.iter().map(|value| Ok(call.scope.to_number(value)?.trunc())).collect()
}

fn is_falling(direction: f64) -> Outcome<bool> {
    ensure(direction.abs() == 1.0, ErrorCode::Value).map(|()| direction < 0.0)
}

fn sort(call: &Call) -> Outcome {
    let lines = &Lines::of(call, 0, call.flag(3)?)?;
    let key = |(place, &direction): (f64, &f64)| {
        ensure((1..=lines.size().1).contains(&(place as usize)), ErrorCode::Value)?;
        Ok((move |line| lines.get(line, place as usize - 1), is_falling(direction)?))
    };
    let directions = numbers_or_one(call, 2)?;
    let keys = numbers_or_one(call, 1)?.into_iter().zip(directions.iter().cycle()).map(key);
    lines.sorted(&keys.collect::<Outcome<Vec<_>>>()?)
}

fn sort_by(call: &Call) -> Outcome {
    let key =
        |index| Ok((call.array(index)?, is_falling(call.number_or(index + 1, 1.0)?.trunc())?));
    let arrays = (1..call.count()).step_by(2).map(key).collect::<Outcome<Vec<_>>>()?;
    ensure(arrays.iter().all(|(array, _)| array.size() == arrays[0].0.size()), ErrorCode::Value)?;
    let keys: Vec<_> =
        arrays.iter().map(|(array, is_falling)| (|line| array.item(line), *is_falling)).collect();
    Lines::matching(call, &arrays[0].0)?.sorted(&keys)
}

fn unique(call: &Call) -> Outcome {
    let lines = Lines::of(call, 0, call.flag(1)?)?;
    let only_once = call.flag(2)?;
    let mut seen = FxHashMap::default();
    for line in 0..lines.size().0 {
        let key: Vec<_> = (0..lines.size().1).map(|place| lines.get(line, place).key()).collect();
        seen.entry(key).or_insert((line, 0)).1 += 1;
    }
    let mut firsts: Vec<usize> = seen
        .into_values()
        .filter(|&(_, count)| count == 1 || !only_once)
        .map(|(line, _)| line)
        .collect();
    firsts.sort_unstable();
    lines.pick(&firsts)
}

/// `keep` says from where to where, given how many there are and the argument.
fn cut(call: &Call, keep: fn(i64, i64) -> (i64, i64)) -> Outcome {
    let span = |index, all: usize| {
        let all = all as i64;
        let (start, end) = if call.is_given(index) {
            keep(all, call.integer(index)?.clamp(-all, all))
        } else {
            (0, all)
        };
        ensure(start < end, ErrorCode::Calculation)
            .map(|()| (start as usize, (end - start) as usize))
    };
    let size = call.operand(0).size();
    let rows = span(1, size.0)?;
    let columns = span(2, size.1)?;
    call.slice(call.operand(0), (rows.0, columns.0), (rows.1, columns.1))
}

fn choose(call: &Call, are_columns: bool) -> Outcome {
    let lines = Lines::of(call, 0, are_columns)?;
    let count = lines.size().0 as f64;
    let mut chosen = Vec::new();
    for index in 1..call.count() {
        for place in numbers_or_one(call, index)? {
            ensure((1.0..=count).contains(&place.abs()), ErrorCode::Value)?;
            chosen.push(if place < 0.0 { count + place } else { place - 1.0 } as usize);
        }
    }
    lines.pick(&chosen)
}

fn stack(call: &Call, are_columns: bool) -> Outcome {
    let part = |operand| Ok(Lines { array: call.scope.array(operand)?, are_columns });
    let parts = call.operands.iter().map(part).collect::<Outcome<Vec<_>>>()?;
    let lines: Vec<(&Lines, usize)> =
        parts.iter().flat_map(|part| (0..part.size().0).map(move |line| (part, line))).collect();
    let length = parts.iter().map(|part| part.size().1).max().unwrap_or(0);
    build(turn(are_columns, (lines.len(), length)), |row, column| {
        let (line, place) = turn(are_columns, (row, column));
        let (part, line) = lines[line];
        if place < part.size().1 {
            part.get(line, place).clone()
        } else {
            ErrorCode::NotAvailable.into()
        }
    })
}

fn flatten(call: &Call, is_row: bool) -> Outcome {
    let lines = &Lines::of(call, 0, call.flag(2)?)?;
    let skipped = call.integer(1)?;
    ensure((0..=3).contains(&skipped), ErrorCode::Value)?;
    let is_skipped = |value: &Value| {
        (skipped & 1 != 0 && value.is_empty()) || (skipped & 2 != 0 && value.as_error().is_some())
    };
    let (count, length) = lines.size();
    let all = (0..Array::checked_count(count, length)?)
        .map(|index| lines.get(index / length, index % length));
    let values: Vec<&Value> = all.filter(|value| !is_skipped(value)).collect();
    build(turn(is_row, (values.len(), 1)), |row, column| values[row + column].clone())
}

fn wrap(call: &Call, are_columns: bool) -> Outcome {
    let vector = call.array(0)?;
    let length = call.integer(1)?;
    let padding = padding(call, 2)?;
    ensure(vector.rows == 1 || vector.columns == 1, ErrorCode::Value)?;
    ensure(length >= 1, ErrorCode::Number)?;
    let length = length as usize;
    build(turn(are_columns, (vector.len().div_ceil(length), length)), |row, column| {
        let (line, place) = turn(are_columns, (row, column));
        let index = line * length + place;
        if index < vector.len() { vector.item(index) } else { &padding }.clone()
    })
}

fn expand(call: &Call) -> Outcome {
    let array = call.array(0)?;
    let padding = padding(call, 3)?;
    let (rows, columns) = array.size();
    let size = (call.count_or(1, rows as i64, rows)?, call.count_or(2, columns as i64, columns)?);
    build(size, |row, column| {
        if row < rows && column < columns { array.get(row, column) } else { &padding }.clone()
    })
}
