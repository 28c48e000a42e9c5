//! Applying a list of edits to a workbook, new or old.

mod cells;
mod charts;
mod content;
mod copy;
mod drawings;
mod fit;
mod formats;
mod language;
mod links;
mod marks;
mod rules;
mod sheets;
mod shift;
mod shift_markup;
mod sizes;
mod table_changes;
mod table_looks;
mod tables;

use std::collections::BTreeMap;
use std::path::Path;

use bottega_docs_core::input::{self, apply_edits};
use bottega_docs_core::{Error, Output, Result, Source, Theme, ThemeName};
use bottega_docs_formula::{Axis, Range, rewrite, validate};
use bottega_docs_office::xml::Element;

pub(crate) use self::formats::Formats;
pub use self::language::Edit;
use self::marks::{Mark, Marks};
pub(crate) use self::sheets::check_sheet_name;
use crate::workbook::Workbook;

/// A new workbook from a list of edits.
pub fn create(edits: &Source, theme: ThemeName) -> Result<Output> {
    Editor::run(Workbook::blank(&Theme::named(theme))?, edits)
}

/// A workbook after a list of edits, with its formulas calculated.
pub fn edit(source: &Source, edits: &Source) -> Result<Output> {
    Editor::run(Workbook::open_to_change(source)?, edits)
}

struct Editor<'a> {
    workbook: Workbook,
    theme: Theme,
    folder: &'a Path,
    formats: Formats,
    marks: Marks,
    /// New pictures and charts, by the drawing part that they have yet to be written to.
    anchors: BTreeMap<String, Vec<Element>>,
    /// Formulas that name what did not exist when they were written, with their edits' numbers.
    doubtful: Vec<(String, usize)>,
    edit_number: usize,
}

impl Editor<'_> {
    fn run(workbook: Workbook, edits: &Source) -> Result<Output> {
        let arrays = workbook.book.sheets.iter().enumerate().flat_map(|(sheet, contents)| {
            let areas = contents.grid.formulas().filter_map(|(.., formula)| formula.kind.area());
            areas.filter(|area| !area.is_cell()).map(move |area| Range { sheet, area })
        });
        let mut marks = Marks::default();
        marks.of_mut(Mark::Array).extend(arrays);
        let mut editor = Editor {
            theme: workbook.theme()?,
            folder: edits.folder(),
            formats: Formats::default(),
            marks,
            anchors: BTreeMap::new(),
            doubtful: Vec::new(),
            edit_number: 0,
            workbook,
        };
        apply_edits(input::parse_edits(&edits.text()?)?, |edit| editor.apply(edit))?;
        editor.finish()
    }

    fn apply(&mut self, edit: Edit) -> Result<()> {
        self.edit_number += 1;
        match edit {
            Edit::AddSheet { name, position, gridlines } => {
                self.add_sheet(&name.0, position, gridlines)
            }
            Edit::SetSheet(settings) => self.set_sheet(&settings),
            Edit::DeleteSheet { at } => self.delete_sheet(&at),
            Edit::Set(set) => self.set(set),
            Edit::Clear { at, formats } => self.clear(&at, formats),
            Edit::Resize(resize) => self.resize(&resize),
            Edit::Merge { at } => self.merge(&at),
            Edit::Unmerge { at } => self.unmerge(&at),
            Edit::InsertRows { at } => self.shift_at(&at, Axis::Rows, true),
            Edit::InsertColumns { at } => self.shift_at(&at, Axis::Columns, true),
            Edit::DeleteRows { at } => self.shift_at(&at, Axis::Rows, false),
            Edit::DeleteColumns { at } => self.shift_at(&at, Axis::Columns, false),
            Edit::AddTable(table) => self.add_table(table),
            Edit::AppendRows { at, rows } => self.append_rows(&at, rows),
            Edit::Import(import) => self.import(import),
            Edit::AddChart(chart) => self.add_chart(*chart),
            Edit::AddImage { at, path, width, alt } => {
                self.add_image(&at, &path, width, alt.as_deref())
            }
            Edit::DeleteDrawings { at } => self.delete_drawings(&at),
            Edit::AddRule { at, rule, style } => self.add_rule(&at, rule, style),
            Edit::AddValidation { at, allow, prompt, error } => {
                self.add_validation(&at, allow, [prompt, error])
            }
            Edit::DefineName { name, at } => self.define_name(&name, &at),
        }
    }

    /// The cells that an address means, on a sheet that has cells.
    fn locate(&self, address: &str) -> Result<Range> {
        if self.workbook.sheets.is_empty() {
            return Err(no_sheets());
        }
        let range = self.workbook.locate(address)?;
        if !self.workbook.sheets[range.sheet].is_grid() {
            return Err(Error::input(format!(
                "the sheet `{}` has no cells",
                self.workbook.name(range.sheet)
            )));
        }
        Ok(range)
    }

    /// Refuses a faulty formula, but only at the end, since a later edit may add what it names.
    fn validate(&mut self, formula: &str, sheet: usize) {
        if validate(formula, &self.workbook.book, sheet).is_err() {
            self.doubtful.push((formula.into(), self.edit_number));
        }
    }

    fn finish(mut self) -> Result<Output> {
        if self.workbook.sheets.is_empty() {
            return Err(no_sheets());
        }
        for (formula, number) in &self.doubtful {
            validate(formula, &self.workbook.book, 0).map_err(|error| {
                error.at(format!("edit {number}: `{}`", rewrite::to_typed(formula)))
            })?;
        }
        self.write_anchors()?;
        self.drop_replaced_links();
        self.workbook.keep_a_sheet_visible()?;
        self.workbook.check_text_lengths()?;
        self.workbook.recalculate()?;
        self.choose_formats()?;
        self.align_headers()?;
        self.fit_columns()?;
        self.note_stale_pivots()?;
        self.workbook.refresh_charts()?;
        self.workbook.save()
    }

    /// Only Excel can work out a pivot table, so it is told to do so for those whose data was
    /// written to.
    fn note_stale_pivots(&mut self) -> Result<()> {
        let written: Vec<Range> =
            self.marks.of(Mark::Written).chain(self.marks.of(Mark::Cut)).collect();
        for part in
            self.workbook.package.all_related(&self.workbook.part, "pivotCacheDefinition")?
        {
            let root = self.workbook.package.read_xml(&part)?;
            let Some(source) = root.find("worksheetSource") else { continue };
            let cells = source
                .get("sheet")
                .zip(source.get("ref"))
                .map(|(sheet, cells)| format!("{sheet}!{cells}"));
            let Some(address) = cells.or(source.get("name").map(String::from)) else { continue };
            let Ok(data) = self.workbook.locate(&address) else { continue };
            if written.iter().any(|range| {
                range.sheet == data.sheet && range.area.intersection(data.area).is_some()
            }) {
                self.workbook.package.write_xml(&part, &root.with("refreshOnLoad", 1));
                self.workbook.notes.push(format!(
                    "warning: the pivot tables of {address} show old figures until Excel opens \
                     the file"
                ));
            }
        }
        Ok(())
    }
}

fn no_sheets() -> Error {
    Error::input("the workbook has no sheet")
        .hint(r#"start with {"op": "add_sheet", "name": "Sheet1"}"#)
}
