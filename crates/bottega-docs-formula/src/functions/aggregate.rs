//! `SUBTOTAL` and `AGGREGATE`, which can leave out hidden rows, errors and each other.

use super::statistics::{
    Ordered, average, deviation, exclusive_percentile, exclusive_quartile, large, maximum, median,
    minimum, mode, percentile, population_deviation, population_variance, product, quartile, small,
    sum, variance,
};
use super::{Call, Function, Summary, ensure, numeric};
use crate::engine::Outcome;
use crate::{Cell, ErrorCode, Position, Value, Visibility};

pub(super) const FUNCTIONS: &[Function] =
    &[numeric("SUBTOTAL", "vr(r)", subtotal), numeric("AGGREGATE", "vva(a)", aggregate)];

const COUNT: Summary = |numbers| Ok(numbers.len() as f64);
/// In the order of their codes, from 1. The third counts all values, and the second the numbers.
const SUMMARIES: [Summary; 13] = [
    average,
    COUNT,
    COUNT,
    maximum,
    minimum,
    product,
    deviation,
    population_deviation,
    sum,
    variance,
    population_variance,
    median,
    mode,
];
const ORDERED: [Ordered; 6] =
    [large, small, percentile, quartile, exclusive_percentile, exclusive_quartile];

struct Selection {
    code: i64,
    shown: &'static [Visibility],
    skips_errors: bool,
    skips_subtotals: bool,
}

impl Selection {
    fn numbers(&self, call: &Call, arguments: std::ops::Range<usize>) -> Outcome<Vec<f64>> {
        let mut numbers = Vec::new();
        let mut take = |value: &Value| {
            match value {
                Value::Number(number) => numbers.push(*number),
                Value::Empty => {}
                Value::Error(_) if self.skips_errors || self.code == 2 => {}
                _ if self.code == 3 => numbers.push(0.0),
                _ => drop(value.checked()?),
            }
            Ok(())
        };
        for index in arguments {
            let Some(ranges) = call.operand(index).ranges() else {
                call.visit(index, |value, _| take(value))?;
                continue;
            };
            for range in ranges {
                let rows = call.book().sheets[range.sheet].grid.rows_in(range.area).iter();
                for row in rows.filter(|row| self.shown.contains(&row.visibility)) {
                    let cells = row.cells_in(range.area).iter();
                    for cell in cells.filter(|cell| !(self.skips_subtotals && is_subtotal(cell))) {
                        take(
                            call.scope
                                .evaluator
                                .cell_value(Position::new(row.index, cell.column), cell)?,
                        )?;
                    }
                }
            }
        }
        Ok(numbers)
    }
}

fn is_subtotal(cell: &Cell) -> bool {
    let formula = cell.formula.as_ref();
    formula.is_some_and(|formula| {
        formula.text.contains("SUBTOTAL(") || formula.text.contains("AGGREGATE(")
    })
}

fn subtotal(call: &Call) -> Outcome<f64> {
    let (code, shown): (_, &[_]) = match call.integer(0)? {
        code @ 1..=11 => (code, &[Visibility::Shown, Visibility::Hidden]),
        code @ 101..=111 => (code - 100, &[Visibility::Shown]),
        _ => return Err(ErrorCode::Value.into()),
    };
    if let Some(other) = call.operands[1..].iter().find(|operand| operand.ranges().is_none()) {
        return Err(other.not_a_reference());
    }
    let selection = Selection { code, shown, skips_errors: false, skips_subtotals: true };
    SUMMARIES[code as usize - 1](selection.numbers(call, 1..call.count())?)
}

fn aggregate(call: &Call) -> Outcome<f64> {
    let code = call.integer(0)?;
    let options = call.integer(1)?;
    ensure((1..=19).contains(&code) && (0..=7).contains(&options), ErrorCode::Value)?;
    let shown: &[_] = match options & 1 {
        0 => &[Visibility::Shown, Visibility::Hidden, Visibility::Filtered],
        _ => &[Visibility::Shown],
    };
    let selection =
        Selection { code, shown, skips_errors: options & 2 != 0, skips_subtotals: options < 4 };
    if let Some(summary) = SUMMARIES.get(code as usize - 1) {
        return summary(selection.numbers(call, 2..call.count())?);
    }
    ensure(call.count() == 4, ErrorCode::Value)?;
    if call.operand(3).size() != (1, 1) {
        return Err(crate::engine::Halt::unsupported("AGGREGATE with an array of ranks"));
    }
    ORDERED[code as usize - 14](selection.numbers(call, 2..3)?, call.number(3)?)
}
