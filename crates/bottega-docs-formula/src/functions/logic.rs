//! Conditions, variables and lambdas.

use super::{Call, Function, ensure, general};
use crate::engine::{Array, Halt, Operand, Outcome};
use crate::{ErrorCode, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    general("TRUE", "", |_| Ok(true.into())),
    general("FALSE", "", |_| Ok(false.into())),
    general("NOT", "v", |call| Ok((!call.flag(0)?).into())),
    general("AND", "r(r)", |call| tally(call).map(|(true_count, all)| (true_count == all).into())),
    general("OR", "r(r)", |call| tally(call).map(|(true_count, _)| (true_count > 0).into())),
    general("XOR", "r(r)", |call| tally(call).map(|(true_count, _)| (true_count % 2 == 1).into())),
    general("IF", "vl|l", |call| match (call.flag(0)?, call.count()) {
        (true, _) => call.lazy(1),
        (false, 3) => call.lazy(2),
        _ => Ok(false.into()),
    }),
    general("IFERROR", "vl", |call| unless(call, |_| true)),
    general("IFNA", "vl", |call| unless(call, |code| code == ErrorCode::NotAvailable)),
    general("IFS", "vl(vl)", first_that_holds),
    general("SWITCH", "vll(l)", switch),
    general("CHOOSE", "vl(l)", |call| {
        let index = call.at_least(0, 1)?;
        ensure(index < call.count(), ErrorCode::Value).and_then(|()| call.lazy(index))
    }),
    general("LET", "*lll(ll)", bind),
    general("LAMBDA", "l(l)", |call| Ok(call.scope.lambda(call.expressions.clone()))),
    general("ISOMITTED", "r", |call| Ok((!call.is_given(0)).into())),
    general("MAP", "*aa(a)", map),
    general("REDUCE", "*aaa", reduce),
    general("SCAN", "*aaa", scan),
    general("BYROW", "*aa", |call| by_line(call, true)),
    general("BYCOL", "*aa", |call| by_line(call, false)),
    general("MAKEARRAY", "*vva", |call| {
        let value = |row: usize, column: usize| {
            apply_for_one(call, vec![(row + 1).into(), (column + 1).into()])
        };
        Array::build((call.at_least(0, 1)?, call.at_least(1, 1)?), value).map(Operand::from)
    }),
];

/// How many of the logical values are true, and how many there are.
fn tally(call: &Call) -> Outcome<(usize, usize)> {
    let (mut true_count, mut all) = (0, 0);
    for index in 0..call.count() {
        call.visit(index, |value, is_direct| {
            let flag = value.to_flag();
            if value.as_text().is_none() || (is_direct && flag.is_ok()) {
                (true_count, all) = (true_count + usize::from(flag?), all + 1);
            }
            Ok(())
        })?;
    }
    ensure(all > 0, ErrorCode::Value).map(|()| (true_count, all))
}

fn unless(call: &Call, catches: fn(ErrorCode) -> bool) -> Outcome {
    let value = call.raw_value(0)?;
    if value.as_error().is_some_and(catches) { call.lazy(1) } else { Ok(value.into()) }
}

fn first_that_holds(call: &Call) -> Outcome {
    for index in (0..call.count()).step_by(2) {
        if call.flag(index)? {
            return call.lazy(index + 1);
        }
    }
    Err(ErrorCode::NotAvailable.into())
}

fn switch(call: &Call) -> Outcome {
    let wanted = call.value(0)?;
    for index in (1..call.count() - 1).step_by(2) {
        let case = call.scope.first_value(&call.scope.narrow(call.lazy(index)?)?)?;
        if case.checked()?.compare(&wanted).is_eq() {
            return call.lazy(index + 1);
        }
    }
    ensure(call.count().is_multiple_of(2), ErrorCode::NotAvailable)?;
    call.lazy(call.count() - 1)
}

fn bind(call: &Call) -> Outcome {
    let mut scope = call.scope.in_array_mode();
    for pair in call.expressions.chunks_exact(2) {
        let value = scope.evaluate(&pair[1])?;
        scope = scope.with_variable(&pair[0], value)?;
    }
    scope.evaluate(&call.expressions[call.count() - 1])
}

/// Applies the lambda that is the last argument.
fn apply(call: &Call, arguments: Vec<Operand>) -> Outcome {
    call.scope.apply(call.operand(call.count() - 1), arguments)
}

/// The same, for one value of an array, which cannot hold another array.
fn apply_for_one(call: &Call, arguments: Vec<Operand>) -> Outcome<Value> {
    let result = apply(call, arguments)?;
    ensure(result.size() == (1, 1), ErrorCode::Calculation)?;
    call.scope.first_value(&result)
}

fn element(call: &Call, index: usize, row: usize, column: usize) -> Outcome {
    let element = call.slice(call.operand(index), (row, column), (1, 1));
    element.map_err(
        |halt| if let Halt::Error(_) = halt { ErrorCode::NotAvailable.into() } else { halt },
    )
}

fn map(call: &Call) -> Outcome {
    let arrays = 0..call.count() - 1;
    let sizes = arrays.clone().map(|index| call.operand(index).size());
    let size = sizes.fold((1, 1), |size, other| (size.0.max(other.0), size.1.max(other.1)));
    let value = |row, column| {
        let elements =
            arrays.clone().map(|index| element(call, index, row, column).or_else(Halt::into_value));
        apply_for_one(call, elements.collect::<Outcome<_>>()?)
    };
    Array::build(size, value).map(Operand::from)
}

fn reduce(call: &Call) -> Outcome {
    let (rows, columns) = call.operand(1).size();
    let mut total = call.is_given(0).then(|| call.operand(0).clone());
    for index in 0..Array::checked_count(rows, columns)? {
        let next = element(call, 1, index / columns, index % columns)?;
        total = Some(if let Some(total) = total { apply(call, vec![total, next])? } else { next });
    }
    Ok(total.unwrap_or(Operand::Missing))
}

fn scan(call: &Call) -> Outcome {
    let mut total = call.is_given(0).then(|| call.operand(0).clone());
    let value = |row, column| {
        let next = element(call, 1, row, column)?;
        let value = match total.take() {
            Some(total) => apply_for_one(call, vec![total, next])?,
            None => call.scope.first_value(&next)?,
        };
        total = Some(value.clone().into());
        Ok(value)
    };
    Array::build(call.operand(1).size(), value).map(Operand::from)
}

fn by_line(call: &Call, is_by_row: bool) -> Outcome {
    let (rows, columns) = call.operand(0).size();
    let (size, line) =
        if is_by_row { ((rows, 1), (1, columns)) } else { ((1, columns), (rows, 1)) };
    let value =
        |row, column| apply_for_one(call, vec![call.slice(call.operand(0), (row, column), line)?]);
    Array::build(size, value).map(Operand::from)
}
