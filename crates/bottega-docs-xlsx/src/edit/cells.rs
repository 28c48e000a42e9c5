//! Writing and clearing cells.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{
    Area, Axis, Cell, Formula, FormulaKind, Position, Range, Value, date, needs_array, rewrite,
};

use super::content::Content;
use super::language::Set;
use super::{Editor, Mark};
use crate::import::{DATE, DATE_AND_TIME};
use crate::styles::{Preset, Style};
use crate::workbook::Workbook;

/// The most cells that one edit may fill.
const MAX_CELLS: usize = 10_000_000;
/// Excel's limit.
const MAX_TEXT_LENGTH: usize = 32_767;

pub(super) fn sized(first: Position, rows: usize, columns: usize) -> Result<Area> {
    Area::sized(first, rows, columns).ok_or_else(|| match rows.min(columns) {
        0 => Error::input("there are no values to write"),
        _ => Error::input(format!(
            "{rows} rows of {columns} cells do not fit on the sheet from {first}"
        )),
    })
}

pub(super) fn check_bounded(area: Area) -> Result<()> {
    if area.has_all(Axis::Rows) || area.has_all(Axis::Columns) || area.cell_count() > MAX_CELLS {
        return Err(Error::input(format!(
            "{area} is whole rows or columns, or has over {MAX_CELLS} cells"
        ))
        .hint("give a range such as B2:B100"));
    }
    Ok(())
}

impl Workbook {
    /// A cell's format, or where there is no cell, that of its row or its column.
    pub(crate) fn style_at(&self, sheet: usize, position: Position) -> u32 {
        let worksheet = &self.sheets[sheet];
        let row = self.grid(sheet).row(position.row);
        let of_row = || {
            worksheet
                .markups
                .get(row?.markup)
                .filter(|row| row.flag("customFormat") == Some(true))?
                .parsed("s")
        };
        let own = row.and_then(|row| row.cell(position.column)).map(|cell| cell.style);
        own.or_else(of_row)
            .or_else(|| worksheet.column(position.column)?.parsed("style"))
            .unwrap_or(0)
    }

    pub(crate) fn cell_mut(&mut self, sheet: usize, position: Position) -> &mut Cell {
        let style = self.style_at(sheet, position);
        let cell = self.grid_mut(sheet).entry(position);
        cell.style = style;
        cell
    }

    pub(crate) fn write(
        &mut self,
        sheet: usize,
        position: Position,
        value: Value,
        formula: Option<Formula>,
    ) {
        let cell = self.cell_mut(sheet, position);
        let moves_formula = cell.formula.is_some() || formula.is_some();
        (cell.value, cell.formula, cell.markup) = (value, formula.map(Box::new), 0);
        self.has_moved_formulas |= moves_formula;
    }

    pub(crate) fn check_text_lengths(&self) -> Result<()> {
        for sheet in 0..self.sheets.len() {
            let is_long = |text: &str| {
                text.len() > MAX_TEXT_LENGTH && text.encode_utf16().count() > MAX_TEXT_LENGTH
            };
            if let Some((position, _)) = self
                .grid(sheet)
                .cells(Area::ALL)
                .find(|(_, cell)| cell.value.as_text().is_some_and(is_long))
            {
                let address = self.book.address(sheet, position);
                return Err(Error::input(format!(
                    "{address} would hold more than Excel's {MAX_TEXT_LENGTH} characters"
                )));
            }
        }
        Ok(())
    }
}

impl Editor<'_> {
    pub(super) fn set(&mut self, Set { at, value, values, formula, style }: Set) -> Result<()> {
        let mut range = self.locate(&at)?;
        match (value, values, formula.map(Content::Formula)) {
            (None, None, None) if style.is_none() => {
                return Err(Error::input(
                    "`set` needs a `value`, `values`, a `formula` or a `style`",
                ));
            }
            (None, None, None) => {}
            (Some(content), None, None) | (None, None, Some(content)) => {
                check_bounded(range.area)?;
                self.open_for_writing(range)?;
                self.fill(range, &content)?;
                self.refuse_covered(range)?;
            }
            (None, Some(rows), None) => range = self.set_rows(range, &rows)?,
            _ => return Err(Error::input("give only one of `value`, `values` and `formula`")),
        }
        if self
            .workbook
            .tables_in(range)
            .any(|(_, table)| range.area.span(Axis::Rows).contains(&table.range.area.first.row))
        {
            self.workbook.sync_table_headers()?;
        }
        self.sync_table_totals(range)?;
        let Some(style) = style else { return Ok(()) };
        if matches!(style.preset, Some(Preset::Header))
            && range.area.size().0 == 1
            && !range.area.has_all(Axis::Columns)
        {
            let columns = range.area.positions().filter_map(|header| Area::sized(header, 2, 1));
            self.marks.of_mut(Mark::Headed).extend(columns.map(|area| Range { area, ..range }));
        }
        self.style(range, &style)
    }

    fn set_rows(&mut self, Range { sheet, area }: Range, rows: &[Vec<Content>]) -> Result<Range> {
        let filled = sized(area.first, rows.len(), rows.iter().map(Vec::len).max().unwrap_or(0))?;
        if !area.is_cell() && !area.contains(filled.last) {
            return Err(Error::input(format!(
                "the values would fill {filled}, which reaches beyond {area}"
            ))
            .hint("each inner list is a row: a column is [[1], [2]]"));
        }
        let range = Range { sheet, area: filled };
        self.open_for_writing(range)?;
        for (row, cells) in (area.first.row..).zip(rows) {
            for (column, content) in (area.first.column..).zip(cells) {
                self.fill(Range { sheet, area: Position::new(row, column).into() }, content)?;
            }
        }
        self.refuse_covered(range).map(|()| range)
    }

    /// Of merged cells only the first shows, so a value in another would be lost from sight.
    fn refuse_covered(&self, Range { sheet, area }: Range) -> Result<()> {
        for merged in self.workbook.sheets[sheet].merges() {
            let mut written = merged
                .intersection(area)
                .into_iter()
                .flat_map(|shared| self.workbook.grid(sheet).cells(shared));
            if let Some((position, _)) =
                written.find(|(position, cell)| *position != merged.first && cell.has_content())
            {
                return Err(Error::input(format!(
                    "{position} is hidden under the merged cells {merged}"
                ))
                .hint(format!("write to {}, or `unmerge` them", merged.first)));
            }
        }
        Ok(())
    }

    /// Takes a range out of the array formulas that fill it, and notes that it is written to.
    pub(super) fn open_for_writing(&mut self, range: Range) -> Result<()> {
        let overlaps = |other: &Range| {
            other.sheet == range.sheet && other.area.intersection(range.area).is_some()
        };
        for array in self.marks.of(Mark::Array).filter(overlaps).collect::<Vec<_>>() {
            let grid = self.workbook.grid_mut(range.sheet);
            match grid.entry(array.area.first).formula.as_mut().map(|formula| &mut formula.kind) {
                Some(FormulaKind::Spill(area)) => *area = area.first.into(),
                _ if range.area.hull(array.area) == range.area => {}
                _ => {
                    return Err(Error::input(format!(
                        "an array formula fills {}, so that range changes as a whole",
                        array.area
                    )));
                }
            }
            grid.cells_mut(array.area).for_each(|(_, cell)| cell.value = Value::Empty);
            self.marks.of_mut(Mark::Array).retain(|&other| other != array);
        }
        self.marks.add(Mark::Written, range);
        Ok(())
    }

    /// A formula as it is stored, for the first cell of a range.
    pub(super) fn formula(&mut self, typed: &str, range: Range) -> Formula {
        let table = self.workbook.tables_in(range).next().map(|(_, table)| table.name.clone());
        let text = rewrite::to_stored(typed, table.as_deref());
        let origin = range.area.first;
        self.validate(&text, range.sheet);
        let kind = match (needs_array(&text, &self.workbook.book, range.sheet), table) {
            (false, _) => FormulaKind::Plain,
            // Nothing spills inside a table.
            (true, Some(_)) => FormulaKind::Array(origin.into()),
            (true, None) => FormulaKind::Spill(origin.into()),
        };
        Formula { text: text.into(), origin, kind }
    }

    pub(super) fn fill_formula(&mut self, Range { sheet, area }: Range, formula: &Formula) {
        for position in area.positions() {
            let mut formula = formula.clone();
            formula.kind.area_mut().into_iter().for_each(|own| *own = position.into());
            self.workbook.write(sheet, position, Value::Empty, Some(formula));
        }
    }

    pub(super) fn fill(&mut self, range: Range, content: &Content) -> Result<()> {
        let (value, format) = match content {
            Content::Formula(typed) => {
                let formula = self.formula(typed, range);
                self.fill_formula(range, &formula);
                return Ok(());
            }
            Content::Link { text, target } => {
                self.link(range, target)?;
                (text.as_str().into(), None)
            }
            Content::Empty => (Value::Empty, None),
            Content::Value(value) => (value.clone(), None),
            Content::String(text) => match date::from_iso(text, self.workbook.book.epoch) {
                Some(serial) => {
                    (serial.into(), Some(if serial.fract() == 0.0 { DATE } else { DATE_AND_TIME }))
                }
                None if text.is_empty() => (Value::Empty, None),
                None => (text.as_str().into(), None),
            },
        };
        for position in range.area.positions() {
            self.put(range.sheet, position, value.clone(), format)?;
        }
        // Excel shows a line break only in a cell that wraps.
        if value.as_text().is_some_and(|text| text.contains('\n')) {
            self.style(range, &Style { wrap: Some(true), ..Style::default() })?;
        }
        Ok(())
    }

    /// Writes a value, with a number format unless the cell has one.
    pub(super) fn put(
        &mut self,
        sheet: usize,
        position: Position,
        value: Value,
        format: Option<&str>,
    ) -> Result<()> {
        self.workbook.write(sheet, position, value, None);
        if format.is_some() {
            let base = self.workbook.cell_mut(sheet, position).style;
            self.workbook.cell_mut(sheet, position).style =
                self.formats.apply(&mut self.workbook.styles, base, format)?;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, at: &str, with_formats: bool) -> Result<()> {
        let range = self.locate(at)?;
        self.open_for_writing(range)?;
        self.workbook.has_moved_formulas = true;
        for (_, cell) in self.workbook.grid_mut(range.sheet).cells_mut(range.area) {
            let style = if with_formats { 0 } else { cell.style };
            *cell = Cell::new(cell.column);
            cell.style = style;
        }
        if with_formats {
            super::shift_markup::remove_within(
                &mut self.workbook.sheets[range.sheet].root,
                range.area,
            );
        }
        self.sync_table_totals(range)?;
        self.workbook.sync_table_headers()
    }
}
