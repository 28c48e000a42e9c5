//! Summaries of the rows that meet conditions: `SUMIFS` and `DSUM` and their kin.

use std::rc::Rc;

use super::criteria::Criterion;
use super::statistics::{
    average, deviation, maximum, minimum, population_deviation, population_variance, product, sum,
    variance,
};
use super::{Call, Function, Summary, ensure, general, numeric};
use crate::engine::{Array, Halt, Outcome};
use crate::{Area, ErrorCode, Range, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("COUNTIF", "rv", count),
    numeric("COUNTIFS", "rv(rv)", count),
    numeric("SUMIF", "rv|r", |call| with_one_condition(call, sum)),
    numeric("AVERAGEIF", "rv|r", |call| with_one_condition(call, average)),
    numeric("SUMIFS", "rrv(rv)", |call| with_conditions(call, sum)),
    numeric("AVERAGEIFS", "rrv(rv)", |call| with_conditions(call, average)),
    numeric("MAXIFS", "rrv(rv)", |call| with_conditions(call, maximum)),
    numeric("MINIFS", "rrv(rv)", |call| with_conditions(call, minimum)),
    numeric("DSUM", "rvr", |call| of_records(call, sum)),
    numeric("DAVERAGE", "rvr", |call| of_records(call, average)),
    numeric("DMAX", "rvr", |call| of_records(call, maximum)),
    numeric("DMIN", "rvr", |call| of_records(call, minimum)),
    numeric("DPRODUCT", "rvr", |call| of_records(call, product)),
    numeric("DVAR", "rvr", |call| of_records(call, variance)),
    numeric("DVARP", "rvr", |call| of_records(call, population_variance)),
    numeric("DSTDEV", "rvr", |call| of_records(call, deviation)),
    numeric("DSTDEVP", "rvr", |call| of_records(call, population_deviation)),
    numeric("DCOUNT", "rvr", |call| {
        Ok(records(call)?.iter().filter_map(Value::as_number).count() as f64)
    }),
    numeric("DCOUNTA", "rvr", |call| {
        Ok(records(call)?.iter().filter(|value| !value.is_empty()).count() as f64)
    }),
    general("DGET", "rvr", |call| match &records(call)?[..] {
        [] => Err(ErrorCode::Value.into()),
        [value] => Ok(value.clone().into()),
        _ => Err(ErrorCode::Number.into()),
    }),
];

/// Pairs of a range and what its values must meet.
struct Conditions(Vec<(Rc<Array>, Criterion)>);

impl Conditions {
    fn of(call: &Call, arguments: std::ops::Range<usize>) -> Outcome<Self> {
        let size = call.operand(0).size();
        let condition = |index| {
            let array = call.array(index)?;
            ensure(array.size() == size, ErrorCode::Value)?;
            Ok((array, Criterion::new(call.raw_value(index + 1)?, call.epoch())))
        };
        arguments.step_by(2).map(condition).collect::<Outcome<_>>().map(Self)
    }

    fn hold_at(&self, index: usize) -> bool {
        self.0.iter().all(|(array, criterion)| criterion.matches(array.item(index)))
    }

    /// The indices below `end` at which they all hold.
    fn matches(&self, end: usize) -> Vec<usize> {
        let indexed =
            self.0.iter().filter_map(|(array, criterion)| array.candidates(criterion.exact()?));
        match indexed.min_by_key(|candidates| candidates.len()) {
            Some(few) => few.iter().copied().filter(|&index| self.hold_at(index)).collect(),
            None => (0..end).filter(|&index| self.hold_at(index)).collect(),
        }
    }

    fn summarize(&self, values: &Array, summary: Summary) -> Outcome<f64> {
        summary(numbers(
            self.matches(values.filled().len()).into_iter().map(|index| values.item(index)),
        )?)
    }
}

fn numbers<'a>(values: impl Iterator<Item = &'a Value>) -> Outcome<Vec<f64>> {
    values.filter_map(|value| value.checked().map(Value::as_number).transpose()).collect()
}

fn count(call: &Call) -> Outcome<f64> {
    let conditions = Conditions::of(call, 0..call.count())?;
    let stored = conditions.0.iter().map(|(array, _)| array.values.len()).max().unwrap_or(0);
    let padded = if conditions.hold_at(stored) { conditions.0[0].0.len() - stored } else { 0 };
    Ok((conditions.matches(stored).len() + padded) as f64)
}

fn with_conditions(call: &Call, summary: Summary) -> Outcome<f64> {
    Conditions::of(call, 1..call.count())?.summarize(&*call.array(0)?, summary)
}

fn with_one_condition(call: &Call, summary: Summary) -> Outcome<f64> {
    let conditions = Conditions::of(call, 0..2)?;
    if !call.is_given(2) {
        return conditions.summarize(&conditions.0[0].0, summary);
    }
    // Only the corner of the third argument counts: its size is the first one's.
    let Range { sheet, area } = call.range(2)?;
    let (rows, columns) = call.operand(0).size();
    let rows = rows.min(Area::ALL.size().0 - area.first.row as usize);
    let area = Area::sized(area.first, rows, columns).ok_or(ErrorCode::Reference)?;
    conditions.summarize(&*call.scope.evaluator.array_of(Range { sheet, area })?, summary)
}

/// The field's values in the records that meet all the conditions of any one row of criteria.
fn records(call: &Call) -> Outcome<Vec<Value>> {
    let table = call.array(0)?;
    let criteria = call.array(2)?;
    ensure(table.rows > 1 && criteria.rows > 1, ErrorCode::Value)?;
    let column =
        |name: &Value| (0..table.columns).find(|&column| table.get(0, column).order(name).is_eq());
    let field = match call.value(1)? {
        Value::Empty if !call.is_given(1) => None,
        Value::Number(place) if (1..=table.columns).contains(&(place as usize)) => {
            Some(place as usize - 1)
        }
        name => Some(column(&name).ok_or(ErrorCode::Value)?),
    };
    let alternative = |row| {
        let filled = (0..criteria.columns).filter(|&index| !criteria.get(row, index).is_empty());
        let condition = |index| {
            let column = column(criteria.get(0, index))
                .ok_or_else(|| Halt::unsupported("a database criterion that names no column"))?;
            Ok((column, Criterion::for_database(criteria.get(row, index).clone(), call.epoch())))
        };
        filled.map(condition).collect::<Outcome<Vec<_>>>()
    };
    let alternatives = (1..criteria.rows).map(alternative).collect::<Outcome<Vec<_>>>()?;
    let is_wanted = |&row: &usize| {
        let meets =
            |(column, criterion): &(usize, Criterion)| criterion.matches(table.get(row, *column));
        alternatives.iter().any(|conditions| conditions.iter().all(meets))
    };
    let rows = (1..table.filled().len() / table.columns).filter(is_wanted);
    Ok(rows.map(|row| field.map_or(1.0.into(), |field| table.get(row, field).clone())).collect())
}

fn of_records(call: &Call, summary: Summary) -> Outcome<f64> {
    summary(numbers(records(call)?.iter())?)
}
