//! Resizing, hiding and merging.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Axis, Range, Visibility};
use bottega_docs_office::xml::Element;

use super::cells::check_bounded;
use super::language::Resize;
use super::{Editor, Mark};
use crate::workbook::recount;

impl Editor<'_> {
    pub(super) fn resize(&mut self, Resize { at, width, height, hidden }: &Resize) -> Result<()> {
        let range @ Range { sheet, area } = self.locate(at)?;
        let is_columns = area.has_all(Axis::Rows);
        let is_rows = area.has_all(Axis::Columns);
        if (hidden.is_some() && is_columns == is_rows) || (height.is_some() && is_columns) {
            return Err(Error::input(format!("`{at}` is not the rows or the columns to change"))
                .hint("write them as Sales!3:5 or Sales!C:D"));
        }
        if height.is_some_and(|height| height.0 > 409.0) {
            return Err(Error::input("a row's `height` is at most 409 points"));
        }
        width.map_or(Ok(()), |width| self.set_width(range, width))?;
        let worksheet = &mut self.workbook.sheets[sheet];
        if let (Some(hidden), true) = (hidden, is_columns) {
            worksheet.change_columns(area.span(Axis::Columns), |run| {
                run.set("hidden", u8::from(*hidden));
                Ok(())
            })?;
        }
        for index in
            area.span(Axis::Rows).filter(|_| height.is_some() || (hidden.is_some() && is_rows))
        {
            let row = self.workbook.book.sheets[sheet].grid.row_entry(index);
            row.visibility = hidden.map_or(row.visibility, |hidden| {
                if hidden { Visibility::Hidden } else { Visibility::Shown }
            });
            if let Some(height) = height {
                row.markup = worksheet.markups.change(row.markup, |own| {
                    *own = own.clone().with("ht", height.0).with("customHeight", 1);
                })?;
            }
            worksheet.has_new_cells = true;
        }
        Ok(())
    }

    pub(super) fn set_width(&mut self, range: Range, width: f32) -> Result<()> {
        if !(0.0..=254.0).contains(&width) {
            return Err(Error::input("a column's `width` is from 0 to 254 characters"));
        }
        self.marks.add(Mark::Sized, range);
        self.workbook.sheets[range.sheet].set_width(range.area.span(Axis::Columns), width + 0.71)
    }

    pub(super) fn merge(&mut self, at: &str) -> Result<()> {
        let range @ Range { sheet, area } = self.locate(at)?;
        check_bounded(area)?;
        let refuse = |cause: String| Err(Error::input(format!("cannot merge {area}: {cause}")));
        if let Some((position, _)) = self
            .workbook
            .grid(sheet)
            .cells(area)
            .find(|(position, cell)| *position != area.first && cell.has_content())
        {
            return refuse(format!("the value of {position} would be lost"));
        }
        if let Some(other) =
            self.workbook.sheets[sheet].merges().find(|other| other.intersection(area).is_some())
        {
            return refuse(format!("{other} is merged already"));
        }
        if area.is_cell() || self.workbook.tables_in(range).next().is_some() {
            return refuse("it is one cell, or inside a table".into());
        }
        let merges = self.workbook.sheets[sheet].ensure("mergeCells");
        merges.push(Element::new("mergeCell").with("ref", area));
        recount(merges);
        Ok(())
    }

    pub(super) fn unmerge(&mut self, at: &str) -> Result<()> {
        let Range { sheet, area } = self.locate(at)?;
        let worksheet = &mut self.workbook.sheets[sheet];
        let kept: Vec<Element> = worksheet
            .list("mergeCells")
            .filter(|(own, _)| own.intersection(area).is_none())
            .map(|(_, entry)| entry.clone())
            .collect();
        if kept.len() == worksheet.merges().count() {
            return Err(Error::input(format!("no cells are merged in {area}")));
        }
        worksheet.root.remove("mergeCells");
        if !kept.is_empty() {
            *worksheet.ensure("mergeCells") =
                Element::new("mergeCells").with("count", kept.len()).with_children(kept);
        }
        Ok(())
    }
}
