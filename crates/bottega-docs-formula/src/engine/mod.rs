//! Calculation.
//!
//! A formula is evaluated when its value is first wanted, which finds the right order without a
//! graph of dependencies, even through `INDIRECT` and `OFFSET`. Where a chain of formulas grows too
//! deep for the stack, evaluation unwinds, starts again from further down, and then returns.

mod array;
mod array_need;
mod evaluate;
mod operand;
mod operators;
mod recalculate;
mod references;

use std::cell::{Cell as Slot, OnceCell, RefCell};
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use self::array::Array;
pub use self::array_need::needs_array;
pub(crate) use self::evaluate::{Lambda, Scope};
pub(crate) use self::operand::{Halt, Operand, Outcome};
pub(crate) use self::operators::{holds, power};
pub use self::recalculate::{Uncalculated, calculate};
use crate::syntax::{Expression, parse};
use crate::{Axis, Book, Cell, ErrorCode, Formula, FormulaKind, Position, Range, Value};

/// How deep evaluation may nest before the next formula is put off.
const MAX_CHAIN_DEPTH: usize = 1000;
/// How often one formula may use names and lambdas. Those that use themselves can take forever.
const MAX_JUMPS: usize = 20_000_000;
/// How many values of ranges are kept for the next formula that looks in them.
const MAX_CACHED_VALUES: usize = 8_000_000;

/// Why a formula could not be calculated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// A function or a feature that the engine lacks.
    Unsupported(String),
    Circular,
    /// The text is not a formula.
    Syntax(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(what) => write!(formatter, "{what} is not supported"),
            Self::Circular => formatter.write_str("there is a circular reference"),
            Self::Syntax(cause) => formatter.write_str(cause),
        }
    }
}

/// A formula to calculate.
struct Task<'a> {
    sheet: usize,
    position: Position,
    cell: &'a Cell,
    formula: &'a Formula,
    is_underway: Slot<bool>,
    result: OnceCell<Result<Answer, Rc<Obstacle>>>,
}

enum Answer {
    One(Value),
    Many(Rc<Array>),
}

/// Evaluates formulas against a book.
pub struct Evaluator<'a> {
    pub(crate) book: &'a Book,
    /// Without tasks, each cell's value is taken as it stands.
    tasks: Vec<Task<'a>>,
    depth: Slot<usize>,
    /// By the address of a text that several cells share.
    parsed: RefCell<FxHashMap<*const u8, Rc<Expression>>>,
    /// A range is listed when it is first read, and kept when it is read again.
    ranges: RefCell<FxHashMap<Range, Option<Rc<Array>>>>,
    cached_values: Slot<usize>,
    /// The results of functions of one large range, such as a total that each row divides by.
    pub(crate) summaries: RefCell<FxHashMap<(&'static str, Range), f64>>,
    jumps: Slot<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(book: &'a Book) -> Self {
        Self {
            book,
            tasks: Vec::new(),
            depth: Slot::new(0),
            parsed: RefCell::default(),
            ranges: RefCell::default(),
            cached_values: Slot::new(0),
            summaries: RefCell::default(),
            jumps: Slot::new(0),
        }
    }

    /// The value of a formula that no cell holds, such as a rule's, as if it stood at `position`.
    pub fn value(&self, formula: &Formula, sheet: usize, position: Position) -> Option<Value> {
        let scope = Scope::new(self, sheet, position, formula);
        let result = scope.evaluate(&parse(&formula.text).ok()?).ok()?;
        scope.first_value(&result).ok()
    }

    /// All the values of a formula that no cell holds, row by row.
    pub fn rows(&self, formula: &str, sheet: usize) -> bottega_docs_core::Result<Vec<Vec<Value>>> {
        let scope = Scope::of_sheet(self, sheet);
        match scope.evaluate(&parse(formula)?).and_then(|result| scope.array(&result)) {
            Ok(array) => Ok(array.values.chunks(array.columns).map(Vec::from).collect()),
            Err(Halt::Blocked(obstacle)) => {
                Err(bottega_docs_core::Error::input(obstacle.to_string()))
            }
            Err(_) => Ok(vec![vec![ErrorCode::Value.into()]]),
        }
    }

    /// The cells that a reference, a name or a table's column stands for.
    pub fn ranges(&self, reference: &str, sheet: usize) -> Option<Vec<Range>> {
        Scope::of_sheet(self, sheet).evaluate(&parse(reference).ok()?).ok()?.ranges().map(Vec::from)
    }

    fn parse(&self, text: &'a str, is_shared: bool) -> Outcome<Rc<Expression>> {
        if let Some(parsed) = self.parsed.borrow().get(&text.as_ptr()) {
            return Ok(parsed.clone());
        }
        let parsed = Rc::new(parse(text).map_err(|error| Obstacle::Syntax(error.message))?);
        if is_shared {
            self.parsed.borrow_mut().insert(text.as_ptr(), parsed.clone());
        }
        Ok(parsed)
    }

    fn count_jump(&self) -> Outcome<()> {
        self.jumps.update(|count| count + 1);
        if self.jumps.get() > MAX_JUMPS {
            Err(Halt::unsupported("a calculation of this length"))
        } else {
            Ok(())
        }
    }

    fn task_of(&self, cell: &Cell) -> Option<(usize, &Task<'a>)> {
        let index = (cell.task as usize).checked_sub(1)?;
        Some((index, self.tasks.get(index)?))
    }

    /// A cell's value, which is calculated first if it has to be.
    #[inline]
    pub(crate) fn cell_value<'b>(
        &'b self,
        position: Position,
        cell: &'b Cell,
    ) -> Outcome<&'b Value> {
        let Some((index, task)) = self.task_of(cell) else { return Ok(&cell.value) };
        match self.run(index)? {
            Ok(answer) => Ok(answer.at(task, position)),
            // An old value is the best there is. With none, whatever depends on it is stuck too.
            Err(obstacle) if cell.value.is_empty() => Err(Halt::Blocked(obstacle.clone())),
            Err(_) => Ok(&cell.value),
        }
    }

    pub(crate) fn value_at(&self, sheet: usize, position: Position) -> Outcome<&Value> {
        let cell = self.book.sheets[sheet].grid.cell(position);
        cell.map_or(Ok(&Value::Empty), |cell| self.cell_value(position, cell))
    }

    fn run(&self, index: usize) -> Outcome<&Result<Answer, Rc<Obstacle>>> {
        let task = &self.tasks[index];
        if let Some(result) = task.result.get() {
            return Ok(result);
        }
        if task.is_underway.get() {
            return Err(Halt::Cycle(index));
        }
        if self.depth.get() > MAX_CHAIN_DEPTH {
            return Err(Halt::TooDeep(index));
        }
        task.is_underway.set(true);
        let outer_jumps = self.jumps.take();
        let answer = self.answer(task);
        self.jumps.set(outer_jumps);
        task.is_underway.set(false);
        let result = match answer {
            Ok(answer) => Ok(answer),
            Err(Halt::Error(code)) => Ok(Answer::One(code.into())),
            Err(Halt::Blocked(obstacle)) => Err(obstacle),
            Err(Halt::Cycle(start)) if start == index => Err(Rc::new(Obstacle::Circular)),
            Err(halt @ Halt::Cycle(_)) => {
                task.result.get_or_init(|| Err(Rc::new(Obstacle::Circular)));
                return Err(halt);
            }
            // Starting again from halfway leaves room for all the cells that the deep end reads.
            Err(Halt::TooDeep(_)) if self.depth.get() > MAX_CHAIN_DEPTH / 2 => {
                return Err(Halt::TooDeep(index));
            }
            Err(halt @ Halt::TooDeep(_)) => return Err(halt),
        };
        Ok(task.result.get_or_init(|| result))
    }

    fn answer(&self, task: &Task<'a>) -> Outcome<Answer> {
        let Formula { text, kind, .. } = task.formula;
        if let FormulaKind::DataTable(_) = kind {
            return Err(Halt::unsupported("a what-if data table"));
        }
        let scope = Scope::new(self, task.sheet, task.position, task.formula);
        let result = scope.evaluate(&*self.parse(text, std::sync::Arc::strong_count(text) > 1)?)?;
        Ok(match scope.narrow(result)? {
            Operand::Array(array) if *kind != FormulaKind::Plain => Answer::Many(array),
            other => Answer::One(scope.first_value(&other)?),
        })
    }

    /// Calculates a formula, however long the chain behind it.
    fn finish(&self, index: usize) {
        let mut waiting = vec![index];
        while let Some(&index) = waiting.last() {
            let task = &self.tasks[index];
            task.is_underway.set(false);
            if let Err(Halt::TooDeep(deeper)) = self.run(index) {
                task.is_underway.set(true);
                waiting.push(deeper);
            } else {
                waiting.pop();
            }
        }
    }

    /// The values of a range. The rows below the last that has a cell take no room.
    pub(crate) fn array_of(&self, range: Range) -> Outcome<Rc<Array>> {
        let was_read = match self.ranges.borrow().get(&range) {
            Some(Some(array)) => return Ok(array.clone()),
            other => other.is_some(),
        };
        let Range { sheet, area } = range;
        let grid = &self.book.sheets[sheet].grid;
        let used_rows = grid.rows_in(area).last().map_or(0, |row| row.index - area.first.row + 1);
        let columns = area.count(Axis::Columns);
        let mut values = vec![Value::Empty; Array::checked_count(used_rows as usize, columns)?];
        for (position, cell) in grid.cells(area) {
            let [row, column] = position.offset_from(area.first).map(|offset| offset as usize);
            values[row * columns + column] = self.cell_value(position, cell)?.clone();
        }
        let count = values.len();
        let array = Rc::new(Array::padded(area.size(), values, Value::Empty));
        if count >= 16 {
            let mut ranges = self.ranges.borrow_mut();
            self.cached_values.update(|total| total + if was_read { count } else { 1 });
            if self.cached_values.get() > MAX_CACHED_VALUES {
                self.cached_values.set(0);
                ranges.clear();
            }
            ranges.insert(range, was_read.then(|| array.clone()));
        }
        Ok(array)
    }
}

impl Answer {
    /// What a cell of the formula's area shows. A blank shows as 0.
    fn at(&self, task: &Task, position: Position) -> &Value {
        let [row, column] = position.offset_from(task.position).map(|offset| offset as usize);
        let value = match self {
            Self::One(value) => value,
            Self::Many(array) => match task.formula.kind {
                // An area of the wrong size stays only where other cells are in the way.
                FormulaKind::Spill(area) if area.is_cell() && array.len() > 1 => {
                    &Value::Error(ErrorCode::Spill)
                }
                _ => array.stretched(row, column),
            },
        };
        if value.is_empty() { &Value::Number(0.0) } else { value }
    }
}
