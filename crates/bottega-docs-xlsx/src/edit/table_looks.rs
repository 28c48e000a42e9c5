//! The look of a new table.

use bottega_docs_core::{Align, Result};
use bottega_docs_formula::{Axis, Position, Range};

use super::language::Column;
use super::tables::line;
use super::{Editor, Mark};
use crate::styles::{Preset, Style};

/// A table that starts this high and has more rows than a screen keeps its header in view.
const FREEZES: (u32, usize) = (6, 25);

impl Editor<'_> {
    /// The header and the totals are formatted directly, since only Excel draws a table's own
    /// style.
    pub(super) fn dress_table(&mut self, range: Range, columns: &[Column]) -> Result<()> {
        let has_totals = columns.iter().any(|column| column.total.is_some());
        let mut whole = range;
        whole.area.last.row += u32::from(has_totals);
        self.style(
            line(whole, Axis::Rows, whole.area.first.row),
            &Style::of_preset(Preset::Header),
        )?;
        for (index, column) in range.area.span(Axis::Columns).zip(columns) {
            let all = line(whole, Axis::Columns, index);
            let below = Range {
                area: all.area.with_span(Axis::Rows, all.area.first.row + 1, all.area.last.row),
                ..all
            };
            match &column.format {
                Some(code) => self.style(below, &Style::of_format(code))?,
                None => self.marks.add(Mark::Unformatted, all),
            }
            if let Some(style) = &column.style {
                self.style(
                    Range {
                        area: below.area.with_span(
                            Axis::Rows,
                            below.area.first.row,
                            range.area.last.row,
                        ),
                        ..below
                    },
                    style,
                )?;
            }
            column.width.map_or(Ok(()), |width| self.set_width(all, width))?;
            self.marks.add(Mark::Headed, all);
        }
        if has_totals {
            self.style(
                line(whole, Axis::Rows, whole.area.last.row),
                &Style::of_preset(Preset::Total),
            )?;
        }
        let worksheet = &mut self.workbook.sheets[range.sheet];
        if range.area.first.row < FREEZES.0
            && range.area.size().0 > FREEZES.1
            && worksheet.frozen_corner().is_none()
        {
            worksheet.freeze(Position::new(range.area.first.row + 1, 0));
        }
        Ok(())
    }

    /// Once their values are known, aligns new headers as the cells below them are.
    pub(super) fn align_headers(&mut self) -> Result<()> {
        for Range { sheet, area } in self.marks.of(Mark::Headed).collect::<Vec<_>>() {
            let mut cells =
                self.workbook.grid(sheet).cells(area).filter(|(_, cell)| !cell.value.is_empty());
            let header = cells.next().map(|(_, cell)| cell.style);
            let first = cells.next().map(|(_, cell)| cell);
            let align = |style| {
                self.workbook
                    .styles
                    .entries("cellXfs")
                    .nth(style as usize)?
                    .child("alignment")?
                    .get("horizontal")
            };
            let style = match first.map(|cell| (align(cell.style), cell.value.as_number())) {
                _ if header.and_then(align).is_some() => continue,
                Some((Some("center"), _)) => {
                    Style { align: Some(Align::Center), ..Style::default() }
                }
                // The indent clears the filter's button.
                Some((Some("right"), _) | (None, Some(_))) => Style {
                    align: Some(Align::Right),
                    indent: self.workbook.tables_in(Range { sheet, area }).next().map(|_| 2),
                    ..Style::default()
                },
                _ => continue,
            };
            drop(cells);
            self.style(Range { sheet, area: area.first.into() }, &style)?;
        }
        Ok(())
    }
}
