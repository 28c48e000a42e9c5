//! Inserting and deleting rows and columns: the cells, and all that refers to them.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Area, Axis, FormulaKind, Position, Range, Shift, rewrite};

use super::{Editor, Mark, shift_markup};
use crate::workbook::Workbook;

/// The rows or columns that a shift inserts or deletes.
pub(super) fn band(shift: Shift) -> Area {
    Area::ALL.with_span(shift.axis, shift.start, shift.start + shift.count - 1)
}

/// Whether a shift takes some of an area's rows or columns, or comes between them.
fn cuts(shift: Shift, area: Area) -> bool {
    shift.area(area).is_some_and(|moved| moved.size() != area.size())
}

impl Editor<'_> {
    pub(super) fn shift_at(&mut self, at: &str, axis: Axis, is_insertion: bool) -> Result<()> {
        let Range { sheet, area } = self.locate(at)?;
        if area.has_all(axis) {
            let example = if axis == Axis::Rows {
                "rows, as in Sales!3:5"
            } else {
                "columns, as in Sales!C:D"
            };
            return Err(Error::input(format!("`{at}` does not name {example}")));
        }
        self.shift(
            sheet,
            Shift {
                axis,
                start: area.first.along(axis),
                count: area.count(axis) as u32,
                is_insertion,
            },
        )
    }

    pub(super) fn shift(&mut self, sheet: usize, shift: Shift) -> Result<()> {
        self.refuse_cuts(sheet, shift)?;
        self.write_anchors()?;
        self.shift_tables(sheet, shift)?;
        let workbook = &mut self.workbook;
        let name = workbook.name(sheet).to_owned();
        shift_markup::rebase_rules(&mut workbook.sheets[sheet].root, shift);
        workbook.rewrite_formulas(|formula, own| match own {
            Some(own) => rewrite::shift(formula, &name, own == sheet, shift),
            None => rewrite::shift_name(formula, &name, shift),
        })?;
        workbook.move_cells(sheet, shift);
        workbook.shift_surroundings(sheet, shift)?;
        self.marks.retain_mut(|range| {
            range.sheet != sheet || shift.area(range.area).map(|area| range.area = area).is_some()
        });
        if shift.is_insertion {
            self.workbook.inherit_formats(sheet, shift);
            self.fill_calculated_columns(Range { sheet, area: band(shift) })?;
        } else {
            // Whatever lay on both sides has changed, as a pivot table of it must know.
            let seam = Area::ALL.with_span(shift.axis, shift.start.saturating_sub(1), shift.start);
            self.marks.add(Mark::Cut, Range { sheet, area: seam });
        }
        self.workbook.sync_table_headers()
    }

    /// Excel refuses these too.
    fn refuse_cuts(&self, sheet: usize, shift: Shift) -> Result<()> {
        let (workbook, grid) = (&self.workbook, self.workbook.grid(sheet));
        if shift.is_insertion
            && grid.used(Area::ALL).is_some_and(|used| shift.position(used.last).is_none())
        {
            return Err(Error::input("the insertion would push values off the end of the sheet"));
        }
        let fixed =
            grid.formulas().filter(|(.., formula)| !matches!(formula.kind, FormulaKind::Spill(_)));
        if let Some(area) =
            fixed.filter_map(|(.., formula)| formula.kind.area()).find(|&area| cuts(shift, area))
        {
            return Err(Error::input(format!(
                "the change would cut through the array formula in {area}"
            )));
        }
        for part in workbook.parts_of(sheet, "pivotTable")? {
            let root = workbook.package.read_xml(&part)?;
            let area =
                root.child("location").and_then(|location| Area::parse(location.get("ref")?));
            if let Some(area) = area.filter(|&area| cuts(shift, area) || shift.area(area).is_none())
            {
                return Err(Error::input(format!(
                    "the change would cut through the pivot table in {area}"
                )));
            }
        }
        Ok(())
    }
}

impl Workbook {
    fn move_cells(&mut self, sheet: usize, shift: Shift) {
        self.has_moved_formulas = true;
        let grid = self.grid_mut(sheet);
        let mut spills = Vec::new();
        for (position, cell) in grid.cells_mut(Area::ALL) {
            let Some(formula) = &mut cell.formula else { continue };
            let moved = shift.position(position).unwrap_or(position);
            // The text is right as it reads now, wherever the cell goes.
            if moved != position {
                if position != formula.origin {
                    formula.text = formula.text_at(position).into();
                }
                formula.origin = moved;
            }
            match &mut formula.kind {
                FormulaKind::Plain => {}
                FormulaKind::Spill(area) => spills.push(std::mem::replace(area, moved.into())),
                FormulaKind::Array(area) | FormulaKind::DataTable(area) => {
                    *area = shift.area(*area).unwrap_or(*area);
                }
            }
        }
        // They spill anew when they are calculated.
        for area in spills {
            grid.cells_mut(area)
                .skip(1)
                .for_each(|(_, cell)| cell.value = bottega_docs_formula::Value::Empty);
        }
        grid.shift(shift);
    }

    /// New rows look like the one above, unless that is a table's header, and new columns like the
    /// one before.
    fn inherit_formats(&mut self, sheet: usize, shift: Shift) {
        let Some(mut model) = shift.start.checked_sub(1) else { return };
        let is_header = |row| {
            self.book.tables.iter().any(|table| {
                table.range.sheet == sheet && table.has_header && table.range.area.first.row == row
            })
        };
        if shift.axis == Axis::Rows && is_header(model) {
            model = shift.start + shift.count;
        }
        let grid = self.grid_mut(sheet);
        let formatted = grid
            .cells(Area::ALL.with_span(shift.axis, model, model))
            .filter(|(_, cell)| cell.style != 0);
        let styles: Vec<(Position, u32)> =
            formatted.map(|(position, cell)| (position, cell.style)).collect();
        let row_markup = grid
            .row(model)
            .map(|row| row.markup)
            .filter(|&markup| markup != 0 && shift.axis == Axis::Rows);
        for index in band(shift).span(shift.axis) {
            for &(position, style) in &styles {
                grid.entry(position.with(shift.axis, index)).style = style;
            }
            if let Some(markup) = row_markup {
                grid.row_entry(index).markup = markup;
            }
        }
    }
}
