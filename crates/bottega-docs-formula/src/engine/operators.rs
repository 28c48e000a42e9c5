//! Arithmetic, comparison and joining, and the conversions that they make.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Outcome, Scope};
use crate::functions::checked_text;
use crate::syntax::Operator;
use crate::{ErrorCode, Value, number};

/// Whether a comparison holds between values in this order.
pub(crate) fn holds(comparison: Operator, order: Ordering) -> bool {
    match comparison {
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        Operator::GreaterOrEqual => order.is_ge(),
        _ => order.is_eq(),
    }
}

pub(crate) fn power(base: f64, exponent: f64) -> Outcome<f64> {
    let root = 1.0 / exponent;
    match (base, exponent) {
        (0.0, 0.0) => Err(ErrorCode::Number.into()),
        (0.0, ..0.0) => Err(ErrorCode::DivideByZero.into()),
        // An odd root of a negative number is real.
        (..0.0, _) if root.abs() % 2.0 == 1.0 => Ok(-(-base).powf(exponent)),
        _ => Ok(base.powf(exponent)),
    }
}

impl Scope<'_> {
    pub(crate) fn to_number(&self, value: &Value) -> Outcome<f64> {
        match value {
            Value::Number(number) => Ok(*number),
            Value::Empty => Ok(0.0),
            Value::Bool(flag) => Ok(f64::from(*flag)),
            Value::Text(text) => {
                Ok(number::from_text(text, self.evaluator.book.epoch).ok_or(ErrorCode::Value)?)
            }
            Value::Error(code) => Err((*code).into()),
        }
    }

    pub(super) fn operate(
        &self,
        operator: Operator,
        left: &Value,
        right: &Value,
    ) -> Outcome<Value> {
        let numbers = || Outcome::Ok((self.to_number(left)?, self.to_number(right)?));
        Ok(match operator {
            Operator::Add => numbers().map(|(left, right)| number::add(left, right))?.into(),
            Operator::Subtract => numbers().map(|(left, right)| number::add(left, -right))?.into(),
            Operator::Multiply => numbers().map(|(left, right)| left * right)?.into(),
            Operator::Divide => match numbers()? {
                (_, 0.0) => ErrorCode::DivideByZero.into(),
                (left, right) => (left / right).into(),
            },
            Operator::Power => numbers().and_then(|(left, right)| power(left, right))?.into(),
            Operator::Join => checked_text([left.checked_text()?, right.checked_text()?].concat())?,
            _ => holds(operator, left.checked()?.compare(right.checked()?)).into(),
        })
    }
}

impl Value {
    /// The value, unless it is an error.
    pub(crate) fn checked(&self) -> Outcome<&Self> {
        self.as_error().map_or(Ok(self), |code| Err(code.into()))
    }

    pub(crate) fn checked_text(&self) -> Outcome<Cow<'_, str>> {
        self.checked().map(Self::to_text)
    }

    pub(crate) fn to_flag(&self) -> Outcome<bool> {
        match self.checked()? {
            Self::Bool(flag) => Ok(*flag),
            Self::Text(text) => {
                Ok(text.to_ascii_lowercase().parse().map_err(|_| ErrorCode::Value)?)
            }
            other => Ok(other.as_number().is_some_and(|number| number != 0.0)),
        }
    }
}
