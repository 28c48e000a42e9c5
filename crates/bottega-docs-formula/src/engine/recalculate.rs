//! Calculating a whole book, and storing the results in its cells.

use std::cell::{Cell as Slot, OnceCell};
use std::sync::LazyLock;

use super::{Answer, Evaluator, Obstacle, Task};
use crate::{Area, Book, FormulaKind, Grid, Position, Value};

/// Each pass lets spilled ranges take their size, which may change the size of others.
const MAX_PASSES: usize = 32;
/// The most cells that one array formula fills.
const MAX_ARRAY_CELLS: usize = 4_000_000;

/// A formula that keeps the value that it had.
#[derive(Clone, Debug)]
pub struct Uncalculated {
    pub sheet: usize,
    pub position: Position,
    pub obstacle: Obstacle,
}

#[derive(Default)]
struct Pass {
    values: Vec<(usize, Position, Value)>,
    /// The spilling formulas whose results have another size than their areas.
    resized: Vec<(usize, Area, (usize, usize))>,
    uncalculated: Vec<Uncalculated>,
}

/// Calculates all formulas. Returns those that it cannot, and for each sheet whether it changed.
pub fn calculate(book: &mut Book) -> (Vec<Uncalculated>, Vec<bool>) {
    let mut has_changed = vec![false; book.sheets.len()];
    let mut pass = Pass::default();
    for _ in 0..MAX_PASSES {
        assign_tasks(book);
        pass = run(book);
        let mut is_settled = true;
        for &(sheet, area, size) in &pass.resized {
            if resize(&mut book.sheets[sheet].grid, area, size) {
                (is_settled, has_changed[sheet]) = (false, true);
            }
        }
        if is_settled {
            break;
        }
    }
    for (sheet, position, value) in pass.values {
        book.sheets[sheet].grid.entry(position).value = value;
        has_changed[sheet] = true;
    }
    (pass.uncalculated, has_changed)
}

/// Tells each cell which formula gives its value.
fn assign_tasks(book: &mut Book) {
    let mut count = 0;
    for sheet in &mut book.sheets {
        let mut arrays = Vec::new();
        for (_, cell) in sheet.grid.cells_mut(Area::ALL) {
            cell.task = 0;
            if let Some(formula) = &cell.formula {
                count += 1;
                cell.task = count;
                let area = formula.kind.area().filter(|area| area.cell_count() <= MAX_ARRAY_CELLS);
                arrays.extend(area.map(|area| (area, count)));
            }
        }
        for (area, task) in arrays {
            for position in area.positions() {
                let cell = sheet.grid.entry(position);
                if cell.formula.is_none() {
                    cell.task = task;
                }
            }
        }
    }
}

fn run(book: &Book) -> Pass {
    // Each pass draws the same random numbers, so that results differ only where inputs do.
    static SEED: LazyLock<u64> = LazyLock::new(|| fastrand::u64(..));
    fastrand::seed(*SEED);
    let tasks = book.sheets.iter().enumerate().flat_map(|(sheet, contents)| {
        contents.grid.formulas().map(move |(position, cell, formula)| Task {
            sheet,
            position,
            cell,
            formula,
            is_underway: Slot::new(false),
            result: OnceCell::new(),
        })
    });
    let evaluator = Evaluator { tasks: tasks.collect(), ..Evaluator::new(book) };
    let mut pass = Pass::default();
    for (index, task) in evaluator.tasks.iter().enumerate() {
        evaluator.finish(index);
        match task.result.get() {
            Some(Ok(answer)) => pass.record(book, task, answer),
            Some(Err(obstacle)) => pass.uncalculated.push(Uncalculated {
                sheet: task.sheet,
                position: task.position,
                obstacle: Obstacle::clone(obstacle),
            }),
            None => {}
        }
    }
    pass
}

impl Pass {
    fn record(&mut self, book: &Book, task: &Task, answer: &Answer) {
        let area = task.formula.kind.area().unwrap_or(task.position.into());
        for (position, cell) in book.sheets[task.sheet].grid.cells(area) {
            let value = answer.at(task, position);
            if cell.task == task.cell.task && cell.value != *value {
                self.values.push((task.sheet, position, value.clone()));
            }
        }
        let size = if let Answer::Many(array) = answer { array.size() } else { (1, 1) };
        if matches!(task.formula.kind, FormulaKind::Spill(_)) && size != area.size() {
            self.resized.push((task.sheet, area, size));
        }
    }
}

/// Gives a spilling formula an area of a size, or just its own cell if others are in the way.
fn resize(grid: &mut Grid, old: Area, (rows, columns): (usize, usize)) -> bool {
    let is_free = |new: &Area| {
        let mut others = grid.cells(*new).filter(|(position, _)| !old.contains(*position));
        new.cell_count() <= MAX_ARRAY_CELLS
            && others.all(|(_, cell)| !cell.has_content() && cell.task == 0)
    };
    let new = Area::sized(old.first, rows, columns).filter(is_free).unwrap_or(old.first.into());
    for (_, cell) in grid.cells_mut(old).filter(|(position, _)| !new.contains(*position)) {
        (cell.value, cell.task) = (Value::Empty, 0);
    }
    let anchor = grid.entry(old.first);
    let (task, style) = (anchor.task, anchor.style);
    anchor.formula.iter_mut().for_each(|formula| formula.kind = FormulaKind::Spill(new));
    for position in new.positions() {
        let cell = grid.entry(position);
        cell.task = task;
        if cell.style == 0 {
            cell.style = style;
        }
    }
    new != old
}
