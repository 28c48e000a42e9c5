//! Number formats and widths that suit what was written.

use std::collections::BTreeMap;

use bottega_docs_core::Result;
use bottega_docs_formula::{Area, Axis, Cell, Position, Range, Value};

use super::{Editor, Mark};
use crate::styles::{Colors, Looks};
use crate::workbook::Workbook;

/// In characters. Longer text is cut off, or runs on into empty cells.
const MAX_WIDTH: f32 = 60.0;
/// The room for a filter's button, in characters.
const BUTTON_WIDTH: f32 = 2.0;
/// After this many cells of a column, only those that are longer than all before are measured.
const SAMPLE: usize = 500;
/// A column whose name ends in one of these holds labels, even if they are digits.
const LABELS: [&str; 9] = ["id", "no", "no.", "number", "code", "zip", "year", "#", "phone"];

/// What a column needs, in characters.
#[derive(Default)]
struct Need {
    /// For its numbers not to show as `####`.
    numbers: f32,
    text: f32,
    measured: usize,
    longest: (f64, usize),
}

impl Editor<'_> {
    /// Gives the columns of new tables thousands separators and even decimals.
    pub(super) fn choose_formats(&mut self) -> Result<()> {
        for Range { sheet, area } in self.marks.of(Mark::Unformatted).collect::<Vec<_>>() {
            let name = self.workbook.text_at(sheet, area.first).to_lowercase();
            if name.rsplit([' ', '_']).next().is_some_and(|word| LABELS.contains(&word)) {
                continue;
            }
            let Workbook { book, styles, .. } = &mut self.workbook;
            let numbers = || {
                book.sheets[sheet].grid.cells(area).filter_map(|(_, cell)| cell.value.as_number())
            };
            let largest = numbers().map(f64::abs).fold(0.0, f64::max);
            let has_fractions = numbers().any(|number| number.fract() != 0.0);
            let loses_digits = numbers().any(|number| number != 0.0 && number.abs() < 0.1);
            let code = match has_fractions {
                true if largest >= 10.0 && !loses_digits => "#,##0.00",
                false if largest >= 3000.0 => "#,##0",
                _ => continue,
            };
            for (_, cell) in book.sheets[sheet].grid.cells_mut(area) {
                cell.style = self.formats.apply(styles, cell.style, Some(code))?;
            }
        }
        Ok(())
    }

    pub(super) fn fit_columns(&mut self) -> Result<()> {
        let looks = Looks::new(
            &self.workbook.styles,
            Colors::new(&self.workbook.styles, self.theme.clone()),
        );
        for sheet in 0..self.workbook.sheets.len() {
            let areas = |mark| {
                self.marks
                    .of(mark)
                    .filter(|range| range.sheet == sheet)
                    .map(|range| range.area)
                    .collect::<Vec<_>>()
            };
            let written = areas(Mark::Written);
            let styled = areas(Mark::Styled);
            let sized = areas(Mark::Sized);
            let mut needs = self.workbook.needs(sheet, &written, &looks);
            for (column, need) in self.workbook.needs(sheet, &styled, &looks) {
                let own = needs.entry(column).or_default();
                own.numbers = own.numbers.max(need.numbers);
            }
            needs.retain(|column, _| {
                !sized.iter().any(|area| area.span(Axis::Columns).contains(column))
            });
            self.workbook.widen(sheet, needs)?;
        }
        Ok(())
    }
}

impl Workbook {
    pub(crate) fn fit_all_columns(&mut self, looks: &Looks) -> Result<()> {
        (0..self.sheets.len())
            .try_for_each(|sheet| self.widen(sheet, self.needs(sheet, &[Area::ALL], looks)))
    }

    /// A column that someone gave a width grows only for its numbers.
    fn widen(&mut self, sheet: usize, needs: BTreeMap<u32, Need>) -> Result<()> {
        let worksheet = &mut self.sheets[sheet];
        for (column, need) in needs {
            let is_chosen =
                worksheet.column(column).is_some_and(|run| run.flag("customWidth") == Some(true));
            let width = if is_chosen { need.numbers } else { need.numbers.max(need.text) };
            let old = worksheet.width(column);
            // Figures that only just fit look crowded, but a chosen width is left alone if it can
            // be.
            if width + f32::from(!is_chosen) > old && old > 0.0 {
                worksheet.set_width(column..=column, (width + 1.5).ceil().min(MAX_WIDTH))?;
            }
        }
        Ok(())
    }

    fn needs(&self, sheet: usize, areas: &[Area], looks: &Looks) -> BTreeMap<u32, Need> {
        let grid = self.grid(sheet);
        let merged: rustc_hash::FxHashSet<Position> =
            self.sheets[sheet].merges().map(|area| area.first).collect();
        let tables: Vec<Area> = self
            .tables_in(Range { sheet, area: Area::ALL })
            .map(|(_, table)| table.range.area)
            .collect();
        let mut needs = BTreeMap::<u32, Need>::new();
        let with_spills = |&area| {
            let spills =
                grid.cells(area).filter_map(|(_, cell)| cell.formula.as_ref()?.kind.area());
            [area].into_iter().chain(spills.filter(|spill| !spill.is_cell()))
        };
        for (position, cell) in areas.iter().flat_map(with_spills).flat_map(|area| grid.cells(area))
        {
            let need = needs.entry(position.column).or_default();
            if merged.contains(&position) || !need.is_worth_measuring(cell) {
                continue;
            }
            let look = looks.get(cell.style);
            let text = self.styles.display(&cell.value, cell.style, self.book.epoch);
            let style = look.text_style();
            let pieces = text.split(|letter| letter == '\n' || (look.wraps && letter == ' '));
            let width = (pieces.map(|piece| style.width(piece)).fold(0.0, f32::max) + look.indent)
                / looks.digit_width
                + 0.8;
            let table = tables.iter().find(|table| table.contains(position));
            let has_neighbour =
                !grid.value(Position { column: position.column + 1, ..position }).is_empty();
            match cell.value {
                // Without a format, Excel drops decimals to fit.
                Value::Number(amount)
                    if amount.fract() != 0.0 && self.styles.is_general(cell.style) =>
                {
                    need.text = need.text.max(width);
                }
                Value::Number(_) => need.numbers = need.numbers.max(width),
                _ if table.is_some_and(|table| table.first.row == position.row) => {
                    need.text =
                        need.text.max(width + if look.indent > 0.0 { 0.0 } else { BUTTON_WIDTH });
                }
                _ if look.wraps => {
                    need.text = need
                        .text
                        .max(width)
                        .max((style.width(&text) / looks.digit_width / 2.0).min(40.0));
                }
                // A title runs on into the empty cells beside it.
                _ if table.is_some()
                    || has_neighbour
                    || look.align.is_some()
                    || look.fill.is_some() =>
                {
                    need.text = need.text.max(width);
                }
                _ => {}
            }
        }
        needs
    }
}

impl Need {
    fn is_worth_measuring(&mut self, cell: &Cell) -> bool {
        let size = (
            cell.value.as_number().map_or(0.0, f64::abs),
            cell.value.as_text().map_or(0, str::len),
        );
        let is_longest = size.0 > self.longest.0 || size.1 > self.longest.1;
        self.longest = (self.longest.0.max(size.0), self.longest.1.max(size.1));
        self.measured += 1;
        !cell.value.is_empty() && (is_longest || self.measured <= SAMPLE)
    }
}
