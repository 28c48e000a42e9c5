//! What an expression evaluates to, and what can stop it.

use std::rc::Rc;

use super::{Array, Lambda, Obstacle};
use crate::{ErrorCode, Range, Value};

pub(crate) type Outcome<T = Operand> = Result<T, Halt>;

#[derive(Clone)]
pub(crate) enum Operand {
    /// An argument that is left out.
    Missing,
    Value(Value),
    Array(Rc<Array>),
    Range(Range),
    /// A union, or the same area on several sheets.
    Ranges(Rc<[Range]>),
    Lambda(Rc<Lambda>),
}

impl Operand {
    /// Rows and columns.
    pub(crate) fn size(&self) -> (usize, usize) {
        match self {
            Self::Array(array) => array.size(),
            Self::Range(range) => range.area.size(),
            _ => (1, 1),
        }
    }

    pub(crate) fn ranges(&self) -> Option<&[Range]> {
        match self {
            Self::Range(range) => Some(std::slice::from_ref(range)),
            Self::Ranges(ranges) => Some(ranges),
            _ => None,
        }
    }

    pub(crate) fn of_ranges(ranges: Vec<Range>) -> Self {
        match ranges[..] {
            [] => ErrorCode::Null.into(),
            [range] => Self::Range(range),
            _ => Self::Ranges(ranges.into()),
        }
    }

    /// The error that an operand gives where a reference is wanted.
    pub(crate) fn not_a_reference(&self) -> Halt {
        match self {
            Self::Value(Value::Error(code)) => (*code).into(),
            // Only a function that was applied to an array of arguments can have made it.
            Self::Array(_) => Halt::unsupported("an array of references"),
            _ => ErrorCode::Value.into(),
        }
    }
}

impl<T: Into<Value>> From<T> for Operand {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl From<Array> for Operand {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// The result is an error value, which `IFERROR` can catch. It cannot catch the others.
    Error(ErrorCode),
    Blocked(Rc<Obstacle>),
    /// The task with this index needs its own value.
    Cycle(usize),
    /// The task with this index must be calculated first, on an empty stack.
    TooDeep(usize),
}

impl Halt {
    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Obstacle::Unsupported(what.into()).into()
    }

    /// Turns an error into its value, and passes on whatever else halts.
    pub(crate) fn into_value<T: From<ErrorCode>>(self) -> Outcome<T> {
        if let Self::Error(code) = self { Ok(code.into()) } else { Err(self) }
    }
}

impl From<ErrorCode> for Halt {
    fn from(code: ErrorCode) -> Self {
        Self::Error(code)
    }
}

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(Rc::new(obstacle))
    }
}
