//! Changing the look of cells, rows and columns.

use bottega_docs_core::Result;
use bottega_docs_formula::{Axis, Position, Range};
use rustc_hash::FxHashMap;

use super::cells::check_bounded;
use super::{Editor, Mark};
use crate::styles::{Style, Styles};
use crate::workbook::Workbook;

/// Remembers the styles that number formats were added to, as most cells need the same few.
#[derive(Default)]
pub(crate) struct Formats(FxHashMap<(u32, String), u32>);

impl Formats {
    /// `base` with a number format, unless it has one already.
    pub(crate) fn apply(
        &mut self,
        styles: &mut Styles,
        base: u32,
        code: Option<&str>,
    ) -> Result<u32> {
        let Some(code) = code.filter(|_| styles.is_general(base)) else { return Ok(base) };
        let key = (base, code.to_owned());
        if let Some(&style) = self.0.get(&key) {
            return Ok(style);
        }
        let style = styles.with_format(base, code)?;
        self.0.insert(key, style);
        Ok(style)
    }
}

impl Editor<'_> {
    pub(super) fn style(&mut self, range: Range, style: &Style) -> Result<()> {
        let (Range { sheet, area }, style) = (range, style.themed(&self.theme));
        let is_open = area.has_all(Axis::Rows) || area.has_all(Axis::Columns);
        if !is_open {
            check_bounded(area)?;
            for position in area.positions() {
                self.workbook.cell_mut(sheet, position);
            }
        }
        let Workbook { styles, sheets, book, .. } = &mut self.workbook;
        let worksheet = &mut sheets[sheet];
        let grid = &mut book.sheets[sheet].grid;
        let mut derived = FxHashMap::default();
        let mut derive = |base: u32, edges| -> Result<u32> {
            derived
                .entry((base, edges))
                .or_insert_with(|| styles.derive(base, &style, edges))
                .clone()
        };
        for (Position { row, column }, cell) in grid.cells_mut(area) {
            let edges = [
                column == area.first.column,
                column == area.last.column,
                row == area.first.row,
                row == area.last.row,
            ];
            cell.style = derive(cell.style, edges)?;
        }
        if area.has_all(Axis::Rows) {
            worksheet.change_columns(area.span(Axis::Columns), |run| {
                run.set("style", derive(run.parsed("style").unwrap_or(0), [false; 4])?);
                Ok(())
            })?;
        } else if is_open {
            for index in area.span(Axis::Rows) {
                let row = grid.row_entry(index);
                let style = derive(
                    worksheet.markups.get(row.markup).and_then(|own| own.parsed("s")).unwrap_or(0),
                    [false; 4],
                )?;
                row.markup = worksheet.markups.change(row.markup, |own| {
                    *own = own.clone().with("s", style).with("customFormat", 1);
                })?;
            }
        }
        worksheet.has_new_cells = true;
        self.marks.add(Mark::Styled, range);
        Ok(())
    }
}
