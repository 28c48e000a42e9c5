//! The built-in functions. Each file has a table of them, with a signature for each.
//!
//! A signature has a letter for each [`Parameter`]. Those after `|` are optional, and those in
//! brackets may repeat: `SUMIFS` is `rrv(rv)`. A leading `*` marks a function that returns arrays.

mod aggregate;
mod arrays;
mod call;
mod conditional;
mod criteria;
mod dates;
mod distributions;
mod engineering;
mod finance;
mod hypothesis;
mod information;
mod least_squares;
mod logic;
mod lookup;
mod math;
mod matrix;
mod patterns;
mod reference;
mod regression;
mod solve;
mod statistics;
mod text;
mod workdays;

use std::sync::LazyLock;

use bottega_docs_core::{Error, Result};
use rustc_hash::FxHashMap;

pub(crate) use self::call::Call;
pub(crate) use self::text::checked_text;
use crate::engine::{Operand, Outcome};
use crate::syntax::NEWER_FUNCTIONS;
use crate::{Area, Axis, ErrorCode, Range, Value};

/// A smaller range is quicker to go over again than to look up.
const MIN_REMEMBERED_CELLS: usize = 64;

const TABLES: [&[Function]; 20] = [
    aggregate::FUNCTIONS,
    arrays::FUNCTIONS,
    conditional::FUNCTIONS,
    dates::FUNCTIONS,
    distributions::FUNCTIONS,
    engineering::FUNCTIONS,
    finance::FUNCTIONS,
    hypothesis::FUNCTIONS,
    information::FUNCTIONS,
    least_squares::FUNCTIONS,
    logic::FUNCTIONS,
    lookup::FUNCTIONS,
    math::FUNCTIONS,
    matrix::FUNCTIONS,
    patterns::FUNCTIONS,
    reference::FUNCTIONS,
    regression::FUNCTIONS,
    statistics::FUNCTIONS,
    text::FUNCTIONS,
    workdays::FUNCTIONS,
];

/// The functions of Excel 2007 that are not built in.
const LACKING: &str = "ACCRINT ACCRINTM AMORDEGRC AMORLINC ASC BAHTTEXT BESSELI BESSELJ BESSELK \
     BESSELY COMPLEX CONVERT COUPDAYBS COUPDAYS COUPDAYSNC COUPNCD COUPNUM COUPPCD CUBEKPIMEMBER \
     CUBEMEMBER CUBEMEMBERPROPERTY CUBERANKEDMEMBER CUBESET CUBESETCOUNT CUBEVALUE DBCS DISC \
     DURATION FINDB GETPIVOTDATA IMABS IMAGINARY IMARGUMENT IMCONJUGATE IMCOS IMDIV IMEXP IMLN \
     IMLOG10 IMLOG2 IMPOWER IMPRODUCT IMREAL IMSIN IMSQRT IMSUB IMSUM INFO INTRATE JIS LEFTB \
     LENB MDURATION MIDB ODDFPRICE ODDFYIELD ODDLPRICE ODDLYIELD PHONETIC PRICE PRICEDISC \
     PRICEMAT RECEIVED REPLACEB RIGHTB RTD SEARCHB TBILLEQ TBILLPRICE TBILLYIELD VDB YIELD \
     YIELDDISC YIELDMAT";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    /// `v`: one value. Given an array, the function runs for each of its values.
    Value,
    /// `r`: a reference, an array or a value, as it comes.
    Reference,
    /// `a`: like `r`, but worked out for all cells even in a plain formula.
    Array,
    /// `l`: evaluated only if the function asks for it.
    Lazy,
}

pub(crate) struct Function {
    pub(crate) name: &'static str,
    signature: &'static str,
    body: Body,
}

enum Body {
    General(fn(&Call) -> Outcome),
    Number(fn(&Call) -> Outcome<f64>),
    /// Of all the arguments as numbers, with zeros for those left out. NaN means `#NUM!`.
    Arithmetic(fn([f64; 6]) -> f64),
    /// Of all the numbers in the arguments.
    Summary(Summary),
}

type Summary = fn(Vec<f64>) -> Outcome<f64>;

const fn general(
    name: &'static str,
    signature: &'static str,
    body: fn(&Call) -> Outcome,
) -> Function {
    Function { name, signature, body: Body::General(body) }
}

const fn numeric(
    name: &'static str,
    signature: &'static str,
    body: fn(&Call) -> Outcome<f64>,
) -> Function {
    Function { name, signature, body: Body::Number(body) }
}

const fn arithmetic(
    name: &'static str,
    signature: &'static str,
    body: fn([f64; 6]) -> f64,
) -> Function {
    Function { name, signature, body: Body::Arithmetic(body) }
}

const fn summary(name: &'static str, body: Summary) -> Function {
    Function { name, signature: "r(r)", body: Body::Summary(body) }
}

impl Function {
    /// The required, the optional and the repeating letters.
    fn letters(&self) -> (&'static str, &'static str, &'static str) {
        let letters = self.signature.trim_start_matches('*').trim_end_matches(')');
        let (fixed, repeated) = letters.split_once('(').unwrap_or((letters, ""));
        let (required, optional) = fixed.split_once('|').unwrap_or((fixed, ""));
        (required, optional, repeated)
    }

    /// Without end, if some repeat.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = Parameter> + use<> {
        let signature = self.signature.as_bytes();
        let repeated =
            signature.iter().position(|&letter| letter == b'(').unwrap_or(signature.len());
        signature.iter().chain(signature[repeated..].iter().cycle()).filter_map(|letter| {
            match letter {
                b'v' => Some(Parameter::Value),
                b'r' => Some(Parameter::Reference),
                b'a' => Some(Parameter::Array),
                b'l' => Some(Parameter::Lazy),
                _ => None,
            }
        })
    }

    pub(crate) fn returns_array(&self) -> bool {
        self.signature.starts_with('*')
    }

    pub(crate) fn check_count(&self, count: usize) -> Result<()> {
        let (required, optional, repeated) = self.letters();
        let (least, fixed) = (required.len(), required.len() + optional.len());
        let most = if repeated.is_empty() { fixed } else { 255 };
        let is_paired = repeated.len() < 2 || count.saturating_sub(fixed).is_multiple_of(2);
        if (least..=most).contains(&count) && is_paired {
            return Ok(());
        }
        let wanted = match repeated.len() {
            0 if least == most => least.to_string(),
            2 => format!("{least}, {}, …", least + 2),
            _ => format!("{least} to {most}"),
        };
        Err(Error::input(format!("{} takes {wanted} arguments, not {count}", self.name)))
    }

    pub(crate) fn run(&self, call: &Call) -> Outcome {
        match call.operands {
            [Operand::Range(range)]
                if range.area.cell_count() >= MIN_REMEMBERED_CELLS
                    && !matches!(self.body, Body::General(_)) =>
            {
                self.summarize(call, *range).map(Operand::from)
            }
            _ => self.run_body(call),
        }
    }

    fn run_body(&self, call: &Call) -> Outcome {
        match self.body {
            Body::General(body) => body(call),
            Body::Number(body) => body(call).map(Operand::from),
            Body::Arithmetic(body) => Ok(body(call.all_numbers()?).into()),
            Body::Summary(body) => body(call.numbers(0..call.count())?).map(Operand::from),
        }
    }

    /// Goes over a range once, however many formulas ask. A running total builds on the one above.
    fn summarize(&self, call: &Call, range: Range) -> Outcome<f64> {
        let summaries = &call.scope.evaluator.summaries;
        let known = |area| summaries.borrow().get(&(self.name, Range { area, ..range })).copied();
        let of = |area| {
            let result = self.run_body(&Call {
                operands: &[Operand::Range(Range { area, ..range })],
                ..*call
            })?;
            call.scope.to_number(&call.scope.first_value(&result)?)
        };
        let (area, Area { first, last }) = (range.area, range.area);
        let adds_up = matches!(self.name, "SUM" | "COUNT" | "COUNTA") && last.row > first.row;
        let result = match (
            known(area),
            adds_up.then(|| known(area.with_span(Axis::Rows, first.row, last.row - 1))).flatten(),
        ) {
            (Some(result), _) => result,
            (None, Some(above)) => {
                crate::number::add(above, of(area.with_span(Axis::Rows, last.row, last.row))?)
            }
            (None, None) => of(area)?,
        };
        summaries.borrow_mut().insert((self.name, range), result);
        Ok(result)
    }
}

fn all() -> impl Iterator<Item = &'static Function> {
    TABLES.into_iter().flatten()
}

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Function>> =
        LazyLock::new(|| all().map(|function| (function.name, function)).collect());
    BY_NAME.get(name).or_else(|| BY_NAME.get(&*name.to_ascii_uppercase())).copied()
}

/// Whether Excel has a function, though the engine may not.
pub(crate) fn is_known_to_excel(name: &str) -> bool {
    let mut others =
        LACKING.split_ascii_whitespace().chain(NEWER_FUNCTIONS.split_ascii_whitespace());
    name.starts_with('_')
        || find(name).is_some()
        || others.any(|other| other.eq_ignore_ascii_case(name))
}

/// The functions that are calculated, in the order of the alphabet.
pub fn function_names() -> Vec<&'static str> {
    let mut names: Vec<&str> = all().map(|function| function.name).collect();
    names.sort_unstable();
    names
}

fn ensure(condition: bool, otherwise: ErrorCode) -> Outcome<()> {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

/// `result` if the arguments are valid, or else what becomes `#NUM!`.
fn provided(are_valid: bool, result: f64) -> f64 {
    if are_valid { result } else { f64::NAN }
}

fn divide(dividend: f64, divisor: f64) -> Outcome<f64> {
    ensure(divisor != 0.0, ErrorCode::DivideByZero).map(|()| dividend / divisor)
}

fn column_of(values: impl IntoIterator<Item = impl Into<Value>>) -> Operand {
    crate::engine::Array::new(1, values.into_iter().map(Into::into).collect()).into()
}
