//! Keeping a table's part in step with its cells. Excel offers a repair if they disagree.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{
    Area, Axis, Formula, FormulaKind, Position, Range, Shift, Table, rewrite,
};
use bottega_docs_office::xml::Element;

use super::content::Record;
use super::shift::band;
use super::shift_markup::{change_areas, shift_placed};
use super::tables::{column_name, formula_element, make_unique};
use super::{Editor, Mark};
use crate::render::anchor_cell;
use crate::workbook::{Workbook, escape_text, recount};

fn columns_mut(root: &mut Element) -> &mut Element {
    root.ensure("tableColumns", &[])
}

impl Workbook {
    /// Renames the columns whose header cells have changed, and fills those that are empty.
    pub(crate) fn sync_table_headers(&mut self) -> Result<()> {
        for index in 0..self.book.tables.len() {
            let table = self.book.tables[index].clone();
            let Range { sheet, area } = table.range;
            let header: Vec<Position> = area.positions().take(table.columns.len()).collect();
            let mut names: Vec<String> =
                header.iter().map(|&position| self.text_at(sheet, position)).collect();
            let is_text =
                |position: &Position| self.grid(sheet).value(*position).as_text().is_some();
            if !table.has_header || (names == table.columns && header.iter().all(is_text)) {
                continue;
            }
            make_unique(&mut names);
            for (&position, name) in header.iter().zip(&names) {
                if self.grid(sheet).value(position).as_text() != Some(name) {
                    self.write(sheet, position, name.as_str().into(), None);
                }
            }
            self.package.edit_xml(&self.table_parts[index], |root| {
                columns_mut(root)
                    .elements_mut()
                    .zip(&names)
                    .for_each(|(entry, name)| entry.set("name", column_name(name)));
            })?;
            let names: Vec<Option<String>> = names.into_iter().map(Some).collect();
            self.rewrite_formulas(|formula, _| rewrite::change_columns(formula, &table, &names))?;
        }
        Ok(())
    }

    /// The formula of each of a table's columns, written for its first row.
    fn column_formulas(&self, index: usize) -> Result<Vec<Option<Formula>>> {
        let root = self.package.read_xml(&self.table_parts[index])?;
        let table = &self.book.tables[index];
        let first = table.body().unwrap_or(table.range.area).first;
        let formula = |(column, entry): (u32, &Element)| {
            let stored = entry.child("calculatedColumnFormula")?;
            let origin = Position { column, ..first };
            let kind = if stored.flag("array") == Some(true) {
                FormulaKind::Array(origin.into())
            } else {
                FormulaKind::Plain
            };
            Some(Formula { text: stored.text().into(), origin, kind })
                .filter(|formula| !formula.text.is_empty())
        };
        Ok((first.column..)
            .zip(root.child("tableColumns").into_iter().flat_map(Element::elements))
            .map(formula)
            .collect())
    }

    fn remove_table(&mut self, sheet: usize, part: &str) -> Result<()> {
        let source = self.sheets[sheet].part.clone().unwrap_or_default();
        for link in self.package.relationships(&source)?.iter().filter(|link| link.target == part) {
            let list = self.sheets[sheet].ensure("tableParts");
            list.retain(|entry| entry.get("r:id") != Some(&link.id));
            recount(list);
            self.package.unrelate(&source, &link.id)?;
        }
        self.sheets[sheet]
            .root
            .retain(|list| list.name != "tableParts" || list.elements().next().is_some());
        Ok(())
    }
}

impl Editor<'_> {
    /// Records in a table's part what was written to its row of totals.
    pub(super) fn sync_table_totals(&mut self, range: Range) -> Result<()> {
        let totals = self.workbook.tables_in(range).filter(|(_, table)| {
            table.has_totals && range.area.span(Axis::Rows).contains(&table.range.area.last.row)
        });
        for (index, area) in
            totals.map(|(index, table)| (index, table.range.area)).collect::<Vec<_>>()
        {
            let Workbook { package, table_parts, book, .. } = &mut self.workbook;
            package.edit_xml(&table_parts[index], |root| {
                for (column, entry) in
                    area.span(Axis::Columns).zip(columns_mut(root).elements_mut())
                {
                    let position = Position { column, ..area.last };
                    let Some(cell) = book.sheets[range.sheet]
                        .grid
                        .cell(position)
                        .filter(|_| range.area.contains(position))
                    else {
                        continue;
                    };
                    entry.unset("totalsRowLabel");
                    entry.unset("totalsRowFunction");
                    entry.remove("totalsRowFormula");
                    if let Some(formula) = &cell.formula {
                        entry.set("totalsRowFunction", "custom");
                        let order = [
                            "calculatedColumnFormula",
                            "totalsRowFormula",
                            "xmlColumnPr",
                            "extLst",
                        ];
                        let text = formula.text_at(position).into();
                        entry.insert_ordered(
                            formula_element(
                                "totalsRowFormula",
                                &Formula { text, ..Formula::clone(formula) },
                            ),
                            &order,
                        );
                    } else if cell.has_content() {
                        entry.set("totalsRowLabel", escape_text(&cell.value.to_text()));
                    }
                }
            })?;
        }
        Ok(())
    }

    pub(super) fn shift_tables(&mut self, sheet: usize, shift: Shift) -> Result<()> {
        let tables = self.workbook.tables_in(Range { sheet, area: Area::ALL });
        let tables: Vec<(Table, String)> = tables
            .map(|(index, table)| (table.clone(), self.workbook.table_parts[index].clone()))
            .collect();
        for (table, part) in tables {
            let (old, workbook) = (table.range.area, &mut self.workbook);
            let new = shift.area(old);
            let survives = |column| {
                new.is_some() && (shift.axis == Axis::Rows || shift.index(column).is_some())
            };
            let names: Vec<Option<String>> = old
                .span(Axis::Columns)
                .zip(&table.columns)
                .map(|(column, name)| survives(column).then(|| name.clone()))
                .collect();
            if names.contains(&None) {
                workbook.rewrite_formulas(|formula, _| {
                    rewrite::change_columns(formula, &table, &names)
                })?;
            }
            let Some(new) = new else {
                workbook.remove_table(sheet, &part)?;
                continue;
            };
            let loses_header = table.has_header
                && shift.axis == Axis::Rows
                && shift.index(old.first.row).is_none();
            if loses_header || table.body().is_some_and(|body| shift.area(body).is_none()) {
                return Err(Error::input(format!(
                    "the table `{}` would lose its header or all its rows",
                    table.name
                ))
                .hint(format!("delete all of {old}, or `clear` the rows")));
            }
            if new.size().1 != old.size().1
                && !workbook.package.all_related(&part, "queryTable")?.is_empty()
            {
                return Err(Error::input(format!(
                    "the columns of `{}` come from a query, which would break",
                    table.name
                )));
            }
            workbook.package.edit_xml(&part, |root| shift_table(root, &table, shift, new))?;
        }
        self.workbook.index()
    }

    /// Gives new rows the formulas of the tables' columns that they are in.
    pub(super) fn fill_calculated_columns(&mut self, range: Range) -> Result<()> {
        let bodies = self
            .workbook
            .tables_in(range)
            .filter_map(|(index, table)| Some((index, table.body()?.intersection(range.area)?)));
        for (index, area) in bodies.collect::<Vec<_>>() {
            for mut formula in self.workbook.column_formulas(index)?.into_iter().flatten() {
                let Some(cells) = area
                    .with_span(Axis::Columns, formula.origin.column, formula.origin.column)
                    .intersection(area)
                else {
                    continue;
                };
                // Above the row that it was written for, it has moved down with that row.
                if cells.first == formula.origin {
                    formula.origin.row = cells.last.row + 1;
                }
                self.fill_formula(Range { area: cells, ..range }, &formula);
                if cells.first.row < formula.origin.row {
                    self.workbook.package.edit_xml(&self.workbook.table_parts[index], |root| {
                        let place = (cells.first.column
                            - self.workbook.book.tables[index].range.area.first.column)
                            as usize;
                        let stored = columns_mut(root)
                            .elements_mut()
                            .nth(place)
                            .and_then(|entry| entry.child_mut("calculatedColumnFormula"));
                        if let Some(stored) = stored {
                            stored.set_text(formula.text_at(cells.first));
                        }
                    })?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn append_rows(&mut self, name: &str, rows: Vec<Record>) -> Result<()> {
        let book = &self.workbook.book;
        let index = book.table_index(name).ok_or_else(|| {
            Error::unknown("table", name, book.tables.iter().map(|table| &table.name))
        })?;
        let table = book.tables[index].clone();
        let part = self.workbook.table_parts[index].clone();
        let sheet = table.range.sheet;
        let body =
            table.body().ok_or_else(|| Error::input(format!("the table `{name}` has no rows")))?;
        let has_formula: Vec<bool> =
            self.workbook.column_formulas(index)?.iter().map(Option::is_some).collect();
        // A table always has a row, so an empty one is used first.
        let is_empty = body.size().0 == 1
            && self
                .workbook
                .grid(sheet)
                .cells(body)
                .all(|(_, cell)| cell.formula.is_some() || cell.value.is_empty());
        let first = Position { row: body.last.row + u32::from(!is_empty), ..body.first };
        let area = super::cells::sized(first, rows.len(), table.columns.len())?;
        if area.last.row > body.last.row {
            self.grow_table(&table, &part, body, area.last.row - body.last.row)?;
        }
        self.open_for_writing(Range { sheet, area })?;
        self.write_records(sheet, first, rows, &table.columns, &has_formula)
    }

    fn grow_table(&mut self, table: &Table, part: &str, body: Area, count: u32) -> Result<()> {
        let (sheet, last) = (table.range.sheet, body.last.row);
        let added = body.with_span(Axis::Rows, last + 1, last + count);
        let is_merged =
            self.workbook.sheets[sheet].merges().any(|merged| merged.intersection(added).is_some());
        self.write_anchors()?;
        let mut is_covered = false;
        for drawing in self.workbook.parts_of(sheet, "drawing")? {
            is_covered |= self
                .workbook
                .package
                .read_xml(&drawing)?
                .descendants()
                .filter_map(anchor_cell)
                .any(|corner| added.contains(corner));
        }
        if table.has_totals
            || is_merged
            || is_covered
            || self.workbook.grid(sheet).used(added).is_some()
        {
            self.shift(
                sheet,
                Shift { axis: Axis::Rows, start: last + 1, count, is_insertion: true },
            )?;
        }
        let workbook = &mut self.workbook;
        let grow = |area: Area| {
            let covers = area.last.row == last
                && area.first.row <= body.first.row
                && table.range.area.hull(area) == table.range.area;
            if covers { area.with_span(Axis::Rows, area.first.row, last + count) } else { area }
        };
        workbook.package.edit_xml(part, |root| {
            change_areas(root, &|_, area| Some(grow(area)));
            root.get("ref")
                .and_then(Area::parse)
                .into_iter()
                .for_each(|area| root.set("ref", grow(area)));
        })?;
        let is_rule = |name: &str| matches!(name, "conditionalFormatting" | "dataValidation");
        change_areas(&mut workbook.sheets[sheet].root, &|name, area| {
            Some(if is_rule(name) { grow(area) } else { area })
        });
        let name = workbook.name(sheet).to_owned();
        workbook.rewrite_formulas(|formula, own| {
            rewrite::change_ranges(formula, &name, own == Some(sheet), grow)
        })?;
        for position in added.positions() {
            let model = workbook
                .grid(sheet)
                .cell(Position { row: last, ..position })
                .map_or(0, |cell| cell.style);
            workbook.cell_mut(sheet, position).style = model;
        }
        self.marks
            .of_mut(Mark::Unformatted)
            .iter_mut()
            .filter(|range| range.sheet == sheet)
            .for_each(|range| range.area = grow(range.area));
        self.fill_calculated_columns(Range { sheet, area: added })
    }
}

fn shift_table(root: &mut Element, table: &Table, shift: Shift, new: Area) {
    let old = table.range.area;
    root.set("ref", new);
    shift_placed(root, shift);
    if shift.axis == Axis::Rows {
        if table.has_totals && shift.index(old.last.row).is_none() {
            root.unset("totalsRowCount");
        }
        // A column's formula is written for the first row, which may be a different one from now
        // on.
        let first = old.first.row + u32::from(table.has_header);
        let offset =
            if shift.index(first).is_none() { band(shift).last.row + 1 - first } else { 0 };
        return root.visit_mut(&mut |formula| {
            if formula.name == "calculatedColumnFormula" && offset != 0 {
                formula.set_text(rewrite::copy(&formula.text(), [offset.into(), 0]));
            }
        });
    }
    let list = columns_mut(root);
    let mut entries: Vec<Option<Element>> = vec![None; new.size().1];
    for (column, entry) in old.span(Axis::Columns).zip(list.elements()) {
        if let Some(slot) = shift
            .index(column)
            .and_then(|moved| entries.get_mut((moved - new.first.column) as usize))
        {
            *slot = Some(entry.clone());
        }
    }
    let last_id = list.elements().filter_map(|entry| entry.parsed::<u64>("id")).max().unwrap_or(0);
    let blank =
        |id: u64| Element::new("tableColumn").with("id", id).with("name", format!("Column{id}"));
    list.children = (last_id + 1..)
        .zip(entries)
        .map(|(id, entry)| entry.unwrap_or_else(|| blank(id)).into())
        .collect();
    recount(list);
}
