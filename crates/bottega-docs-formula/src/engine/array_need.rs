//! Telling which typed formulas must be stored as array formulas.
//!
//! Today's Excel works out `SUM(A1:A9*B1:B9)` for all rows. Read from a file as a plain formula,
//! the same text uses just the row that it stands in.

use crate::Book;
use crate::functions::Parameter;
use crate::syntax::{Expression, TableRows, parse};

/// Whether a formula would mean something else as a plain one.
pub fn needs_array(formula: &str, book: &Book, sheet: usize) -> bool {
    let survey = Survey { book, sheet };
    parse(formula).is_ok_and(|formula| survey.is_many(&formula) || survey.loses_values(&formula))
}

struct Survey<'a> {
    book: &'a Book,
    sheet: usize,
}

impl Survey<'_> {
    /// Whether an expression may have several values.
    fn is_many(&self, expression: &Expression) -> bool {
        match expression {
            Expression::Missing | Expression::Literal(_) => false,
            Expression::Cells(_, reference) => !reference.area().is_cell(),
            Expression::Table(table) => {
                table.columns.len() != 1
                    || !matches!(
                        table.rows[..],
                        [TableRows::ThisRow | TableRows::Totals | TableRows::Headers]
                    )
            }
            Expression::Name(_, name) => {
                let definition = self.book.name_index(name, Some(self.sheet));
                match definition.map(|index| parse(&self.book.names[index].formula)) {
                    Some(Ok(Expression::Cells(_, cells))) => !cells.area().is_cell(),
                    other => !matches!(other, Some(Ok(Expression::Literal(_)))),
                }
            }
            Expression::Binary(operator, sides) => {
                operator.takes_references() || sides.iter().any(|side| self.is_many(side))
            }
            Expression::Call(function, arguments) => {
                let spreads = |(argument, parameter)| {
                    matches!(parameter, Parameter::Value | Parameter::Lazy)
                        && self.is_many(argument)
                };
                self.returns_many(function.name, arguments).unwrap_or(function.returns_array())
                    || arguments.iter().zip(function.parameters()).any(spreads)
            }
            Expression::Array(_) | Expression::Function(_) | Expression::Apply(..) => true,
        }
    }

    /// For the functions that mostly give one value, whether these arguments make them give more.
    fn returns_many(&self, function: &str, arguments: &[Expression]) -> Option<bool> {
        let is_block = |argument: &Expression| match argument {
            Expression::Cells(_, cells) => matches!(cells.area().size(), (2.., 2..)),
            Expression::Table(table) => table.columns.len() != 1,
            _ => true,
        };
        let means_all = |argument: &Expression| match argument {
            Expression::Literal(value) => value.as_number() == Some(0.0),
            other => matches!(other, Expression::Missing),
        };
        match function {
            "INDEX" => Some(
                arguments[1..].iter().any(means_all)
                    || (arguments.len() < 3 && is_block(&arguments[0])),
            ),
            "XLOOKUP" => Some(is_block(&arguments[2])),
            "ROW" | "COLUMN" => Some(arguments.first().is_some_and(|cells| self.is_many(cells))),
            "OFFSET" => Some(arguments.len() > 3 || self.is_many(&arguments[0])),
            _ => None,
        }
    }

    /// Whether several values come to a place that a plain formula takes only one from.
    fn loses_values(&self, expression: &Expression) -> bool {
        match expression {
            Expression::Binary(operator, sides) => sides.iter().any(|side| {
                (!operator.takes_references() && self.is_many(side)) || self.loses_values(side)
            }),
            Expression::Call(function, arguments) => {
                // `IF` picks one value even inside `SUMPRODUCT`.
                let picks_one = |inner: &Expression| {
                    matches!(inner, Expression::Call(function, _)
                        if function.parameters().take(3).any(|parameter| parameter == Parameter::Lazy)
                            || function.returns_array())
                };
                let loses = |(argument, parameter): (&Expression, Parameter)| match parameter {
                    Parameter::Array => argument.walk().any(picks_one) && self.is_many(argument),
                    Parameter::Value => self.is_many(argument) || self.loses_values(argument),
                    Parameter::Reference | Parameter::Lazy => self.loses_values(argument),
                };
                function.returns_array()
                    || (matches!(function.name, "ROW" | "COLUMN") && self.is_many(expression))
                    || arguments.iter().zip(function.parameters()).any(loses)
            }
            _ => matches!(expression, Expression::Apply(..)),
        }
    }
}
