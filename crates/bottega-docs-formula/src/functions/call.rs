//! A function's view of its arguments.

use std::rc::Rc;

use bottega_docs_core::Epoch;

use super::ensure;
use crate::date::Date;
use crate::engine::{Array, Operand, Outcome, Scope};
use crate::syntax::Expression;
use crate::{Area, Book, ErrorCode, Position, Range, Value};

pub(crate) struct Call<'a> {
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) expressions: &'a Rc<[Expression]>,
    /// A lazy argument is missing here, unless the call `is_lifted`.
    pub(crate) operands: &'a [Operand],
    /// Whether this is one of the calls for the values of an array.
    pub(crate) is_lifted: bool,
}

impl Call<'_> {
    pub(super) fn book(&self) -> &Book {
        self.scope.evaluator.book
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.book().epoch
    }

    pub(super) fn count(&self) -> usize {
        self.operands.len()
    }

    pub(super) fn operand(&self, index: usize) -> &Operand {
        self.operands.get(index).unwrap_or(&Operand::Missing)
    }

    pub(super) fn is_given(&self, index: usize) -> bool {
        !matches!(self.operand(index), Operand::Missing)
    }

    /// Evaluates a lazy argument. One that is left out is blank.
    pub(super) fn lazy(&self, index: usize) -> Outcome {
        let operand = if self.is_lifted {
            self.operand(index).clone()
        } else {
            self.scope.evaluate(&self.expressions[index])?
        };
        Ok(if let Operand::Missing = operand { Value::Empty.into() } else { operand })
    }

    /// An argument's value, which may be an error.
    pub(super) fn raw_value(&self, index: usize) -> Outcome<Value> {
        self.scope.first_value(self.operand(index))
    }

    pub(super) fn value(&self, index: usize) -> Outcome<Value> {
        let value = self.raw_value(index)?;
        value.checked()?;
        Ok(value)
    }

    pub(super) fn number(&self, index: usize) -> Outcome<f64> {
        self.scope.to_number(&self.raw_value(index)?)
    }

    pub(super) fn number_or(&self, index: usize, default: f64) -> Outcome<f64> {
        if self.is_given(index) { self.number(index) } else { Ok(default) }
    }

    /// The first arguments as numbers, with zeros for those left out.
    pub(super) fn all_numbers<const COUNT: usize>(&self) -> Outcome<[f64; COUNT]> {
        let mut numbers = [0.0; COUNT];
        for (index, number) in numbers.iter_mut().enumerate().take(self.count()) {
            *number = self.number(index)?;
        }
        Ok(numbers)
    }

    /// Without its fraction, and small enough that sums of a few cannot overflow.
    pub(super) fn integer_or(&self, index: usize, default: i64) -> Outcome<i64> {
        let number = self.number_or(index, default as f64)?;
        Ok(crate::number::round(number, 0.0, f64::trunc).clamp(-1e15, 1e15) as i64)
    }

    pub(super) fn integer(&self, index: usize) -> Outcome<i64> {
        self.integer_or(index, 0)
    }

    /// A count or a position, which is an error if it is below `least`.
    pub(super) fn at_least(&self, index: usize, least: i64) -> Outcome<usize> {
        let integer = self.integer(index)?;
        ensure(integer >= least, ErrorCode::Value).map(|()| integer as usize)
    }

    pub(super) fn count_or(&self, index: usize, least: i64, default: usize) -> Outcome<usize> {
        if self.is_given(index) { self.at_least(index, least) } else { Ok(default) }
    }

    pub(super) fn text(&self, index: usize) -> Outcome<String> {
        Ok(self.value(index)?.to_text().into_owned())
    }

    pub(super) fn flag_or(&self, index: usize, default: bool) -> Outcome<bool> {
        if self.is_given(index) { self.raw_value(index)?.to_flag() } else { Ok(default) }
    }

    pub(super) fn flag(&self, index: usize) -> Outcome<bool> {
        self.flag_or(index, false)
    }

    pub(super) fn date(&self, index: usize) -> Outcome<Date> {
        Ok(Date::from_serial(self.number(index)?, self.epoch()).ok_or(ErrorCode::Number)?)
    }

    /// A date as its serial number, without the time.
    pub(super) fn day(&self, index: usize) -> Outcome<i64> {
        self.date(index)?;
        Ok(self.number(index)? as i64)
    }

    pub(super) fn array(&self, index: usize) -> Outcome<Rc<Array>> {
        if let Operand::Value(value) = self.operand(index) {
            value.checked()?;
        }
        self.scope.array(self.operand(index))
    }

    pub(super) fn range(&self, index: usize) -> Outcome<Range> {
        match self.operand(index) {
            Operand::Range(range) => Ok(*range),
            other => Err(other.not_a_reference()),
        }
    }

    /// A part of a range or an array, from a row and a column on.
    pub(super) fn slice(
        &self,
        whole: &Operand,
        (row, column): (usize, usize),
        (rows, columns): (usize, usize),
    ) -> Outcome {
        let size = whole.size();
        ensure(row + rows <= size.0 && column + columns <= size.1, ErrorCode::Reference)?;
        match whole {
            _ if (rows, columns) == size => Ok(whole.clone()),
            Operand::Range(Range { sheet, area }) => {
                let first =
                    Position::new(area.first.row + row as u32, area.first.column + column as u32);
                let area = Area::sized(first, rows, columns).ok_or(ErrorCode::Reference)?;
                Ok(Operand::Range(Range { sheet: *sheet, area }))
            }
            _ => {
                let array = self.scope.array(whole)?;
                let value = |down, across| Ok(array.get(row + down, column + across).clone());
                Array::build((rows, columns), value).map(Operand::from)
            }
        }
    }

    /// Visits the values of an argument, but not the blank cells. `visit` is told whether the value
    /// was given directly, since `SUM("2")` counts text that it would skip in a range.
    pub(super) fn visit(
        &self,
        index: usize,
        mut visit: impl FnMut(&Value, bool) -> Outcome<()>,
    ) -> Outcome<()> {
        let operand = self.operand(index);
        if let Some(ranges) = operand.ranges() {
            for range in ranges {
                for (position, cell) in self.book().sheets[range.sheet].grid.cells(range.area) {
                    let value = self.scope.evaluator.cell_value(position, cell)?;
                    if !value.is_empty() {
                        visit(value, false)?;
                    }
                }
            }
            return Ok(());
        }
        let Operand::Array(array) = operand else { return visit(&self.raw_value(index)?, true) };
        array.filled().filter(|value| !value.is_empty()).try_for_each(|value| visit(value, false))
    }

    /// The numbers in some arguments, as `SUM` finds them.
    pub(super) fn numbers(&self, indices: impl IntoIterator<Item = usize>) -> Outcome<Vec<f64>> {
        let mut numbers = Vec::new();
        for index in indices {
            self.visit(index, |value, is_direct| {
                if is_direct || matches!(value, Value::Number(_) | Value::Error(_)) {
                    numbers.push(self.scope.to_number(value)?);
                }
                Ok(())
            })?;
        }
        Ok(numbers)
    }

    /// The places at which two arguments of the same size both have numbers.
    pub(super) fn pairs(&self, first: usize, second: usize) -> Outcome<Vec<(f64, f64)>> {
        let first = self.array(first)?;
        let second = self.array(second)?;
        ensure(first.len() == second.len(), ErrorCode::NotAvailable)?;
        let mut pairs = Vec::new();
        for (one, other) in first.iter().zip(second.iter()) {
            pairs.extend(one.checked()?.as_number().zip(other.checked()?.as_number()));
        }
        Ok(pairs)
    }
}
