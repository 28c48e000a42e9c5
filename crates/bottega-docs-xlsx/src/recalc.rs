//! Calculating a workbook, and saying what came of it.

use std::collections::BTreeMap;

use bottega_docs_core::{Output, Result, Source, counted};
use bottega_docs_formula::{Area, Book, Position, Sheet, Uncalculated, Value, calculate};

use crate::import::Origin;
use crate::workbook::{WORKBOOK_ORDER, Workbook};

/// How many cells a message names for each cause.
const MAX_LISTED: usize = 20;

/// The workbook with the result of each formula stored.
pub fn recalc(source: &Source) -> Result<Output> {
    let mut workbook = Workbook::open_to_change(source)?;
    workbook.recalculate()?;
    workbook.refresh_charts()?;
    workbook.save()
}

impl Workbook {
    /// Calculates a book that has this workbook's sheets. See [`calculate`].
    pub(crate) fn calculate(&self, book: &mut Book) -> Result<(Vec<Uncalculated>, Vec<bool>)> {
        book.sheets.extend(self.linked_sheets()?);
        let outcome = calculate(book);
        book.sheets.truncate(self.sheets.len());
        Ok(outcome)
    }

    /// Stores all results, and returns the formulas that have no new one.
    pub(crate) fn store_results(&mut self) -> Result<Vec<Uncalculated>> {
        let mut book = std::mem::take(&mut self.book);
        let outcome = self.calculate(&mut book);
        self.book = book;
        let (uncalculated, has_changed) = outcome?;
        for (sheet, has_changed) in self.sheets.iter_mut().zip(has_changed) {
            sheet.has_new_cells |= has_changed;
        }
        Ok(uncalculated)
    }

    /// Stores all results, and notes the errors and what could not be calculated.
    pub(crate) fn recalculate(&mut self) -> Result<()> {
        let uncalculated = self.store_results()?;
        let count: usize = self.book.sheets.iter().map(|sheet| sheet.grid.formulas().count()).sum();
        if count > 0 {
            self.notes
                .push(format!("Calculated {}", counted(count - uncalculated.len(), "formula")));
        }
        let errors = self
            .formula_errors()
            .map(|(sheet, position, value)| (value.to_text().into(), sheet, position));
        let errors = self
            .by_cause(errors)
            .map(|(error, cells)| format!("warning: {error} in {cells}"))
            .collect::<Vec<_>>();
        self.notes.extend(errors);
        self.leave_to_excel(&uncalculated);
        Ok(())
    }

    /// Notes the formulas that keep their old values, and has Excel calculate on opening.
    pub(crate) fn leave_to_excel(&mut self, uncalculated: &[Uncalculated]) {
        if !uncalculated.is_empty() {
            self.root.ensure("calcPr", WORKBOOK_ORDER).set("fullCalcOnLoad", 1);
            self.note_obstacles(uncalculated, "the old value, if any, stays in");
        }
    }

    /// Gives values to the formulas of a file that was saved without them, or with stand-ins.
    pub(crate) fn ensure_results(&mut self) -> Result<()> {
        let is_solved =
            |sheet: &Sheet| sheet.grid.formulas().all(|(_, cell, _)| !cell.value.is_empty());
        // Some libraries store 0 for every result, and ask Excel to calculate on opening.
        let is_trusted =
            self.root.child("calcPr").and_then(|settings| settings.flag("fullCalcOnLoad"))
                != Some(true);
        if self.origin != Origin::Package || (is_trusted && self.book.sheets.iter().all(is_solved))
        {
            return Ok(());
        }
        let uncalculated = self.store_results()?;
        if self.sheets.iter().any(|sheet| sheet.has_new_cells) {
            self.notes.push(
                "The file lacks the results of formulas, so they were calculated; `recalc` \
                 stores them."
                    .into(),
            );
        }
        self.note_obstacles(&uncalculated, "the stored value, if any, is shown for");
        Ok(())
    }

    fn note_obstacles(&mut self, uncalculated: &[Uncalculated], consequence: &str) {
        let cells = uncalculated
            .iter()
            .map(|formula| (formula.obstacle.to_string(), formula.sheet, formula.position));
        let notes: Vec<String> = self
            .by_cause(cells)
            .map(|(cause, cells)| format!("warning: {cause}, so {consequence} {cells}"))
            .collect();
        self.notes.extend(notes);
    }

    /// The cells of formulas whose result is an error.
    pub(crate) fn formula_errors(&self) -> impl Iterator<Item = (usize, Position, &Value)> {
        (0..self.sheets.len()).flat_map(move |sheet| {
            let grid = self.grid(sheet);
            let areas = grid
                .formulas()
                .map(|(position, _, formula)| formula.kind.area().unwrap_or(Area::from(position)));
            let cells = areas.flat_map(|area| grid.cells(area));
            cells
                .filter(|(_, cell)| cell.value.as_error().is_some())
                .map(move |(position, cell)| (sheet, position, &cell.value))
        })
    }

    /// For each cause, its first cells and how many more there are.
    fn by_cause(
        &self,
        cells: impl Iterator<Item = (String, usize, Position)>,
    ) -> impl Iterator<Item = (String, String)> {
        let mut causes = BTreeMap::<String, (Vec<String>, usize)>::new();
        for (cause, sheet, position) in cells {
            let (listed, more) = causes.entry(cause).or_default();
            if listed.len() < MAX_LISTED {
                listed.push(self.book.address(sheet, position));
            } else {
                *more += 1;
            }
        }
        causes.into_iter().map(|(cause, (listed, more))| match more {
            0 => (cause, listed.join(", ")),
            _ => (cause, format!("{} and {more} more", listed.join(", "))),
        })
    }
}
