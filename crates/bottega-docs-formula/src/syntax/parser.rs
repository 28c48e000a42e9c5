//! From tokens to a tree, by precedence climbing.

use std::rc::Rc;

use bottega_docs_core::{Error, Result};

use super::lexer::{Kind, Token, tokens};
use super::{Reference, TableReference, spelling};
use crate::Value;
use crate::engine::Array;
use crate::functions::{self, Function};

/// Twice what Excel lets one type, since files spell some names longer.
const MAX_LENGTH: usize = 16_384;
const MAX_DEPTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Join,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Union,
    Intersection,
    Span,
}

const SIGN_PRECEDENCE: u8 = 7;

impl Operator {
    pub(crate) fn parse(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "=" => Self::Equal,
            "<>" => Self::NotEqual,
            "<" => Self::Less,
            "<=" => Self::LessOrEqual,
            ">" => Self::Greater,
            ">=" => Self::GreaterOrEqual,
            "&" => Self::Join,
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "^" => Self::Power,
            ":" => Self::Span,
            _ => return None,
        })
    }

    fn precedence(self) -> u8 {
        match self {
            Self::Join => 2,
            Self::Add | Self::Subtract => 3,
            Self::Multiply | Self::Divide => 4,
            Self::Power => 5,
            Self::Union | Self::Intersection => 8,
            Self::Span => 9,
            _ => 1,
        }
    }

    pub(crate) fn takes_references(self) -> bool {
        matches!(self, Self::Union | Self::Intersection | Self::Span)
    }
}

#[derive(Clone)]
pub(crate) enum Expression {
    /// An argument that is left out.
    Missing,
    Literal(Value),
    Array(Rc<Array>),
    Cells(Option<String>, Reference),
    Name(Option<String>, String),
    Table(TableReference),
    Binary(Operator, Box<[Expression; 2]>),
    Call(&'static Function, Rc<[Expression]>),
    /// A function that is not built in: a named `LAMBDA`, or one that the engine lacks.
    Function(String),
    Apply(Box<Expression>, Vec<Expression>),
}

impl Expression {
    /// This expression and all inside it.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let expression = pending.pop()?;
            match expression {
                Self::Binary(_, sides) => pending.extend(sides.iter()),
                Self::Call(_, arguments) => pending.extend(arguments.iter()),
                Self::Apply(callee, arguments) => {
                    pending.extend(arguments.iter().chain([&**callee]));
                }
                _ => {}
            }
            Some(expression)
        })
    }

    fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }
}

pub(crate) fn parse(text: &str) -> Result<Expression> {
    if text.len() > MAX_LENGTH && text.chars().count() > MAX_LENGTH {
        return Err(Error::input("the formula is longer than Excel allows"));
    }
    let mut parser = Parser { tokens: tokens(text), next: 0, depth: 0 };
    let expression = parser.union()?;
    if parser.peek().is_some() { Err(parser.unexpected()) } else { Ok(expression) }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<&Token<'a>> {
        self.next += usize::from(self.tokens.get(self.next)?.kind == Kind::Space);
        self.tokens.get(self.next)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.peek().is_some_and(|token| token.text == symbol);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&mut self) -> Error {
        let Some(text) = self.peek().map(|token| token.text) else {
            return Error::input("the formula ends early").hint("is a closing bracket missing?");
        };
        let before: String = self.tokens[..self.next].iter().map(|token| token.text).collect();
        let place =
            if before.is_empty() { "at the start".into() } else { format!("after `{before}`") };
        let error = Error::input(format!("the formula has an unexpected `{text}` {place}"));
        match text {
            ";" => error.hint("separate arguments with commas, and write decimals with a point"),
            "'" | "“" | "”" | "\"" => error.hint("put text between straight double quotes"),
            _ if text.ends_with('!') => error.hint("quote a sheet's name, as in 'My sheet'!A1"),
            _ => error,
        }
    }

    /// Expressions with commas between them, which make one reference.
    fn union(&mut self) -> Result<Expression> {
        let mut left = self.expression(0)?;
        while self.eat(",") {
            left = Expression::binary(Operator::Union, left, self.expression(0)?);
        }
        Ok(left)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Expression> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::input("the formula is nested more deeply than Excel allows"));
        }
        let mut left = self.operand()?;
        loop {
            if floor < SIGN_PRECEDENCE && self.eat("%") {
                let hundred = Expression::Literal(100.0.into());
                left = Expression::binary(Operator::Divide, left, hundred);
                continue;
            }
            let Some(operator) = self.operator(&left).filter(|next| next.precedence() > floor)
            else {
                break;
            };
            self.next += usize::from(operator != Operator::Intersection);
            left = Expression::binary(operator, left, self.expression(operator.precedence())?);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operator(&mut self, left: &Expression) -> Option<Operator> {
        let next = self.peek()?;
        if next.kind == Kind::Symbol && next.text != "(" {
            return Operator::parse(next.text);
        }
        // In `My sheet!A1`, the quotes are missing.
        let are_references = !matches!(
            (left, &next.kind),
            (Expression::Literal(_), _)
                | (_, Kind::Literal(_))
                | (Expression::Name(..), Kind::Sheet(_))
        );
        (are_references && self.tokens[self.next - 1].kind == Kind::Space)
            .then_some(Operator::Intersection)
    }

    fn operand(&mut self) -> Result<Expression> {
        if self.eat("-") {
            let minus_one = Expression::Literal((-1.0).into());
            let operand = self.expression(SIGN_PRECEDENCE)?;
            return Ok(Expression::binary(Operator::Multiply, minus_one, operand));
        }
        if self.eat("+") {
            return self.expression(SIGN_PRECEDENCE);
        }
        if self.eat("@") {
            return call("SINGLE", vec![self.expression(SIGN_PRECEDENCE)?]);
        }
        let mut operand = self.primary()?;
        while let Some(Token { text: symbol @ ("(" | "#"), .. }) = self.tokens.get(self.next) {
            operand = match (*symbol, operand) {
                ("#", cell) => {
                    self.next += 1;
                    call("ANCHORARRAY", vec![cell])?
                }
                (_, Expression::Literal(_) | Expression::Cells(..) | Expression::Binary(..)) => {
                    return Err(self.unexpected().hint("to multiply, write `*`"));
                }
                (_, callee) => Expression::Apply(Box::new(callee), self.arguments()?),
            };
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Expression> {
        if self.eat("(") {
            let inner = self.union()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("{") {
            return self.array();
        }
        let mut sheet = None;
        if let Some(Token { kind: Kind::Sheet(name), .. }) = self.peek() {
            sheet = Some(name.to_string());
            self.next += 1;
        }
        let Some(Token { kind, text }) =
            self.peek().filter(|token| token.kind != Kind::Symbol).cloned()
        else {
            return Err(self.unexpected());
        };
        self.next += 1;
        Ok(match kind {
            // What is left of a reference to a deleted sheet is `#REF!A1`.
            Kind::Literal(value) => {
                let rest = self.tokens.get(self.next).map(|token| &token.kind);
                let is_remnant =
                    matches!(rest, Some(Kind::Cells(_) | Kind::Literal(Value::Error(_))));
                self.next += usize::from(value.as_error().is_some() && is_remnant);
                Expression::Literal(value)
            }
            Kind::Cells(reference) => Expression::Cells(sheet, reference),
            Kind::Table(table) if sheet.as_ref().is_none_or(|sheet| !sheet.starts_with('[')) => {
                Expression::Table(table)
            }
            Kind::Function
                if sheet.is_none() && functions::find(spelling::bare(text)).is_some() =>
            {
                call(spelling::bare(text), self.arguments()?)?
            }
            Kind::Function => Expression::Function(text.into()),
            _ => Expression::Name(sheet, text.into()),
        })
    }

    fn arguments(&mut self) -> Result<Vec<Expression>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        if self.eat(")") {
            return Ok(arguments);
        }
        loop {
            let is_missing = self.peek().is_some_and(|token| matches!(token.text, "," | ")"));
            arguments.push(if is_missing { Expression::Missing } else { self.expression(0)? });
            if !self.eat(",") {
                return self.expect(")").map(|()| arguments);
            }
        }
    }

    fn array(&mut self) -> Result<Expression> {
        let mut rows = vec![Vec::new()];
        loop {
            let sign = if self.eat("-") { -1.0 } else { 1.0 };
            let Some(Token { kind: Kind::Literal(value), .. }) = self.peek() else {
                return Err(self.unexpected().hint("between braces, only constants may stand"));
            };
            let value = value.as_number().map_or(value.clone(), |number| (sign * number).into());
            self.next += 1;
            rows.last_mut().into_iter().for_each(|row| row.push(value.clone()));
            if self.eat(";") {
                rows.push(Vec::new());
            } else if !self.eat(",") {
                break;
            }
        }
        self.expect("}")?;
        if rows.iter().any(|row| row.len() != rows[0].len()) {
            return Err(Error::input("the rows between braces differ in length"));
        }
        Ok(Expression::Array(Rc::new(Array::new(rows[0].len(), rows.concat()))))
    }
}

fn call(name: &str, arguments: Vec<Expression>) -> Result<Expression> {
    let function =
        functions::find(name).ok_or_else(|| Error::unknown("function", name, [""; 0]))?;
    function.check_count(arguments.len())?;
    Ok(Expression::Call(function, arguments.into()))
}
