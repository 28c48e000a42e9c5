//! Evaluating one expression.

use std::rc::Rc;

use super::array::broadcast;
use super::{Array, Evaluator, Halt, Operand, Outcome};
use crate::book::is_same_name;
use crate::functions::{Call, Function, Parameter};
use crate::syntax::{Expression, OPTIONAL_PREFIX, Operator, PARAMETER_PREFIX};
use crate::{Area, Axis, ErrorCode, Formula, FormulaKind, Position, Range, Value};

/// Only names and lambdas that call themselves nest this deep.
const MAX_DEPTH: usize = 12_000;

/// Where an expression is evaluated, and how.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub(crate) evaluator: &'a Evaluator<'a>,
    pub(crate) sheet: usize,
    /// The cell that holds the formula, or all those of an array formula.
    pub(crate) caller: Area,
    /// How far the formula was copied from where its text was written.
    pub(super) offset: [i64; 2],
    /// Whether a range where one value is wanted gives all its values, or the one beside the cell.
    pub(crate) is_array: bool,
    variables: Option<Rc<Variable>>,
}

struct Variable {
    name: String,
    value: Operand,
    outer: Option<Rc<Variable>>,
}

pub(crate) struct Lambda {
    /// The parameters, and then the body.
    parts: Rc<[Expression]>,
    offset: [i64; 2],
    variables: Option<Rc<Variable>>,
}

impl<'a> Scope<'a> {
    pub(super) fn of_sheet(evaluator: &'a Evaluator<'a>, sheet: usize) -> Self {
        let caller = Area::default();
        Self { evaluator, sheet, caller, offset: [0; 2], is_array: true, variables: None }
    }

    pub(super) fn new(
        evaluator: &'a Evaluator<'a>,
        sheet: usize,
        position: Position,
        formula: &Formula,
    ) -> Self {
        Self {
            caller: if let FormulaKind::Array(area) = formula.kind {
                area
            } else {
                position.into()
            },
            offset: position.offset_from(formula.origin),
            is_array: formula.kind != FormulaKind::Plain,
            ..Self::of_sheet(evaluator, sheet)
        }
    }

    /// An error comes back as a value.
    pub(crate) fn evaluate(&self, expression: &Expression) -> Outcome {
        let depth = self.evaluator.depth.get();
        if depth > MAX_DEPTH {
            return Err(Halt::unsupported("recursion of this depth"));
        }
        self.evaluator.depth.set(depth + 1);
        let outcome = match expression {
            Expression::Missing => Ok(Operand::Missing),
            Expression::Literal(value) => Ok(value.clone().into()),
            Expression::Array(array) => Ok(Operand::Array(array.clone())),
            Expression::Cells(sheet, reference) => self.cells(sheet.as_deref(), *reference),
            Expression::Table(reference) => self.table_cells(reference).map(Operand::Range),
            Expression::Name(sheet, name) => self.name(sheet.as_deref(), name),
            Expression::Function(name) => self.defined(self.sheet, name).unwrap_or_else(|| {
                Err(Halt::unsupported(format!(
                    "the function {}",
                    name.trim_start_matches("_xlfn.")
                )))
            }),
            Expression::Binary(operator, sides) => self.binary(*operator, sides),
            Expression::Call(function, arguments) => self.call(function, arguments),
            Expression::Apply(callee, arguments) => self.apply_expressions(callee, arguments),
        };
        self.evaluator.depth.set(depth);
        outcome.or_else(Halt::into_value)
    }

    pub(crate) fn in_array_mode(&self) -> Self {
        Self { is_array: true, ..self.clone() }
    }

    fn binary(&self, operator: Operator, [left, right]: &[Expression; 2]) -> Outcome {
        let left = self.evaluate(left)?;
        let right = self.evaluate(right)?;
        if operator.takes_references() {
            return super::references::combine(operator, &left, &right);
        }
        match (self.narrow(left)?, self.narrow(right)?) {
            (Operand::Value(left), Operand::Value(right)) => {
                self.operate(operator, &left, &right).map(Operand::Value)
            }
            (left, right) => {
                let sides = [&*self.array(&left)?, &*self.array(&right)?];
                let operate = |pair: &[&Value]| {
                    self.operate(operator, pair[0], pair[1]).or_else(Halt::into_value)
                };
                broadcast(&sides, operate).map(Operand::from)
            }
        }
    }

    fn call(&self, function: &Function, expressions: &Rc<[Expression]>) -> Outcome {
        let mut operands = Vec::with_capacity(expressions.len());
        let mut has_arrays = false;
        for (expression, parameter) in expressions.iter().zip(function.parameters()) {
            operands.push(match parameter {
                Parameter::Value => self.narrow(self.evaluate(expression)?)?,
                Parameter::Reference => self.evaluate(expression)?,
                Parameter::Array => self.in_array_mode().evaluate(expression)?,
                Parameter::Lazy => Operand::Missing,
            });
            has_arrays |=
                parameter == Parameter::Value && matches!(operands.last(), Some(Operand::Array(_)));
        }
        if !has_arrays {
            return function.run(&Call {
                scope: self,
                expressions,
                operands: &operands,
                is_lifted: false,
            });
        }
        // An array where one value is wanted makes the function run for each of its values.
        let (mut places, mut arrays) = (Vec::new(), Vec::new());
        for (index, parameter) in function.parameters().enumerate().take(operands.len()) {
            if parameter == Parameter::Lazy {
                let scope = self.in_array_mode();
                operands[index] = scope.narrow(scope.evaluate(&expressions[index])?)?;
            }
            if let (Parameter::Value | Parameter::Lazy, Operand::Array(array)) =
                (parameter, &operands[index])
            {
                places.push(index);
                arrays.push(array.clone());
            }
        }
        let arrays: Vec<&Array> = arrays.iter().map(|array| &**array).collect();
        let run = |values: &[&Value]| {
            for (&index, &value) in places.iter().zip(values) {
                operands[index] = value.clone().into();
            }
            let result = function.run(&Call {
                scope: self,
                expressions,
                operands: &operands,
                is_lifted: true,
            });
            match result {
                Ok(Operand::Range(range)) if !range.area.is_cell() && function.name != "INDEX" => {
                    Err(Halt::unsupported("an array of references"))
                }
                _ => result.and_then(|result| self.first_value(&result)).or_else(Halt::into_value),
            }
        };
        broadcast(&arrays, run).map(Operand::from)
    }

    /// An operand where one value is wanted: a value, or an array of several.
    pub(crate) fn narrow(&self, operand: Operand) -> Outcome {
        match operand {
            Operand::Missing | Operand::Value(_) => Ok(operand),
            _ if operand.size() == (1, 1) => self.first_value(&operand).map(Operand::Value),
            Operand::Range(range) if self.is_array => {
                self.evaluator.array_of(range).map(Operand::Array)
            }
            Operand::Range(range) => self.value_beside(range).map(Operand::Value),
            _ => Ok(operand),
        }
    }

    /// The value of a range in the formula's own row or column.
    pub(crate) fn value_beside(&self, Range { sheet, area }: Range) -> Outcome<Value> {
        let position = [Axis::Rows, Axis::Columns]
            .into_iter()
            .filter(|&axis| area.count(axis) > 1)
            .fold(area.first, |position, axis| position.with(axis, self.caller.first.along(axis)));
        if !area.contains(position) {
            return Ok(ErrorCode::Value.into());
        }
        self.evaluator.value_at(sheet, position).cloned()
    }

    pub(crate) fn first_value(&self, operand: &Operand) -> Outcome<Value> {
        Ok(match operand {
            Operand::Missing => Value::Empty,
            Operand::Value(value) => value.clone(),
            Operand::Array(array) => array.item(0).clone(),
            Operand::Range(range) => {
                self.evaluator.value_at(range.sheet, range.area.first)?.clone()
            }
            Operand::Ranges(_) => ErrorCode::Value.into(),
            Operand::Lambda(_) => ErrorCode::Calculation.into(),
        })
    }

    pub(crate) fn array(&self, operand: &Operand) -> Outcome<Rc<Array>> {
        match operand {
            Operand::Array(array) => Ok(array.clone()),
            Operand::Range(range) => self.evaluator.array_of(*range),
            _ => Ok(Rc::new(Array::new(1, vec![self.first_value(operand)?]))),
        }
    }

    /// The scope with one more variable, whose name is `declaration`.
    pub(crate) fn with_variable(self, declaration: &Expression, value: Operand) -> Outcome<Self> {
        let name = match declaration {
            Expression::Name(None, name) => name.replacen(OPTIONAL_PREFIX, PARAMETER_PREFIX, 1),
            _ => return Err(ErrorCode::Value.into()),
        };
        Ok(Self {
            variables: Some(Rc::new(Variable { name, value, outer: self.variables })),
            ..self
        })
    }

    pub(super) fn variable(&self, name: &str) -> Option<Operand> {
        std::iter::successors(self.variables.as_deref(), |variable| variable.outer.as_deref())
            .find(|variable| is_same_name(&variable.name, name))
            .map(|variable| variable.value.clone())
    }

    /// The scope in which a defined name is evaluated. Its references count from A1.
    pub(super) fn for_name(&self) -> Self {
        let offset = self.caller.first.offset_from(Position::default());
        Self { offset, variables: None, ..self.in_array_mode() }
    }

    pub(crate) fn lambda(&self, parts: Rc<[Expression]>) -> Operand {
        Operand::Lambda(Rc::new(Lambda {
            parts,
            offset: self.offset,
            variables: self.variables.clone(),
        }))
    }

    fn apply_expressions(&self, callee: &Expression, arguments: &[Expression]) -> Outcome {
        let callee = self.evaluate(callee)?;
        let arguments = arguments.iter().map(|argument| self.in_array_mode().evaluate(argument));
        self.apply(&callee, arguments.collect::<Outcome<_>>()?)
    }

    pub(crate) fn apply(&self, callee: &Operand, arguments: Vec<Operand>) -> Outcome {
        let Operand::Lambda(lambda) = callee else {
            return Err(self.first_value(callee)?.as_error().unwrap_or(ErrorCode::Value).into());
        };
        self.evaluator.count_jump()?;
        let (body, parameters) = lambda.parts.split_last().ok_or(ErrorCode::Value)?;
        let is_optional = |parameter: &Expression| matches!(parameter, Expression::Name(_, name) if name.starts_with(OPTIONAL_PREFIX));
        if !parameters.get(arguments.len()..).is_some_and(|rest| rest.iter().all(is_optional)) {
            return Err(ErrorCode::Value.into());
        }
        let mut scope = Self {
            offset: lambda.offset,
            variables: lambda.variables.clone(),
            ..self.in_array_mode()
        };
        let arguments = arguments.into_iter().chain(std::iter::repeat(Operand::Missing));
        for (parameter, argument) in parameters.iter().zip(arguments) {
            scope = scope.with_variable(parameter, argument)?;
        }
        scope.evaluate(body)
    }
}
