//! Copying the values of another file into a sheet.

use bottega_docs_core::{Epoch, Error, Result, Source};
use bottega_docs_formula::{Axis, Position, Range, Value};

use super::Editor;
use super::cells::sized;
use super::language::Import;
use crate::import::{self, Conventions, header_row};
use crate::styles::NumberKind;

/// From the first day of the 1900 system to that of 1904.
const EPOCH_GAP: f64 = 1462.0;

const TOTAL_LABELS: [&str; 5] = ["total", "totals", "grand total", "sum", "summe"];

impl Editor<'_> {
    pub(super) fn import(&mut self, import: Import) -> Result<()> {
        let Range { sheet, area: target } = self.locate(&import.at)?;
        let source = Source::open(&self.folder.join(&import.path))?;
        let (mut other, doubts) = import::open_with(
            &source,
            Conventions { decimal: import.decimal, dates: import.dates },
        )?;
        if let Some(doubt) = doubts.into_iter().next() {
            return Err(doubt.at(format!("`{}`", import.path)));
        }
        other.ensure_results()?;
        let from = other.locate_or_only_sheet(import.range.as_deref())?;
        let grid = other.grid(from.sheet);
        let used = grid
            .used(from.area)
            .ok_or_else(|| Error::input(format!("`{}` has no values there", import.path)))?;
        let area = sized(target.first, used.size().0, used.size().1)?;
        self.claim(Range { sheet, area })?;
        let days = |epoch| if epoch == Epoch::Year1904 { EPOCH_GAP } else { 0.0 };
        for (position, cell) in grid.cells(used).filter(|(_, cell)| !cell.value.is_empty()) {
            let value = match (&cell.value, other.styles.kind(cell.style)) {
                (Value::Number(serial), NumberKind::Date) => {
                    (serial + days(other.book.epoch) - days(self.workbook.book.epoch)).into()
                }
                (value, _) => value.clone(),
            };
            let place = Position::new(
                area.first.row + position.row - used.first.row,
                area.first.column + position.column - used.first.column,
            );
            let format = (!other.styles.is_general(cell.style))
                .then(|| other.styles.format_code(cell.style));
            self.put(sheet, place, value, format)?;
        }
        let Some(name) = import.table else {
            return if import.columns.is_empty() {
                Ok(())
            } else {
                Err(Error::input("`columns` needs a `table`"))
            };
        };
        let header = header_row(grid, used).ok_or_else(|| {
            Error::input(format!("`{}` has no row of names to head a table", import.path))
                .hint("import it below a header, and then `add_table`")
        })?;
        // Inside the table, the file's own total would be counted along with its parts.
        let label =
            other.text_at(from.sheet, Position { row: used.last.row, ..used.first }).to_lowercase();
        let has_total =
            TOTAL_LABELS.contains(&label.trim_end_matches(':')) && used.last.row > header + 1;
        let area = area.with_span(
            Axis::Rows,
            area.first.row + header - used.first.row,
            area.last.row - u32::from(has_total),
        );
        if has_total && import.columns.iter().any(|column| column.total.is_some()) {
            // The table's own totals take its place.
            self.clear(
                &self.workbook.book.address(
                    sheet,
                    area.with_span(Axis::Rows, area.last.row + 1, area.last.row + 1),
                ),
                false,
            )?;
        }
        self.make_table(Range { sheet, area }, &name, import.columns)
    }
}
