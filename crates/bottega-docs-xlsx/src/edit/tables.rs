//! Making tables.

use bottega_docs_core::input::Text;
use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{
    Area, Axis, Formula, FormulaKind, Position, Range, is_same_name, rewrite,
};
use bottega_docs_office::xml::Element;

use super::Editor;
use super::cells::sized;
use super::content::{Content, Record};
use super::language::{Column, NewTable};
use crate::workbook::{Workbook, content_type, escape_text, new_root, recount};

/// Each total's name, and its code in `SUBTOTAL`.
const TOTALS: [(&str, u8); 5] =
    [("sum", 109), ("average", 101), ("count", 103), ("min", 105), ("max", 104)];

/// A row's cells by column. `has_formula` says which columns a list may leave out.
fn arrange(record: Record, names: &[String], has_formula: &[bool]) -> Result<Vec<Content>> {
    let mut cells = vec![Content::Empty; names.len()];
    match record {
        Record::List(list) if list.len() == names.len() => cells = list,
        Record::List(list) => {
            let places: Vec<usize> =
                (0..names.len()).filter(|&place| !has_formula[place]).collect();
            if list.len() != places.len() {
                let wanted: Vec<&str> = places.iter().map(|&place| &*names[place]).collect();
                return Err(Error::input(format!(
                    "{} cells for the columns {}",
                    list.len(),
                    wanted.join(", ")
                ))
                .hint("write `null` for an empty cell"));
            }
            places.into_iter().zip(list).for_each(|(place, content)| cells[place] = content);
        }
        Record::Named(entries) => {
            for (name, content) in entries {
                let place = names.iter().position(|known| is_same_name(known, &name));
                cells[place.ok_or_else(|| Error::unknown("column", &name, names))?] = content;
            }
        }
    }
    Ok(cells)
}

pub(super) fn line(Range { sheet, area }: Range, axis: Axis, index: u32) -> Range {
    Range { sheet, area: area.with_span(axis, index, index) }
}

impl Editor<'_> {
    pub(super) fn add_table(
        &mut self,
        NewTable { at, name, columns, rows }: NewTable,
    ) -> Result<()> {
        let Range { sheet, area } = self.locate(&at)?;
        let Some(rows) = rows else {
            let used = self.workbook.grid(sheet).used(area).filter(|_| !area.is_cell());
            let used = used.ok_or_else(|| {
                Error::input("the table has no `rows`, and `at` is not a range with values")
            })?;
            let is_open = area.has_all(Axis::Rows) || area.has_all(Axis::Columns);
            return self.make_table(
                Range { sheet, area: if is_open { used } else { area } },
                &name,
                columns,
            );
        };
        if columns.is_empty() {
            return Err(Error::input("the table has `rows`, so it needs `columns`")
                .hint(r#"write "columns": [{"name": "Item"}, …]"#));
        }
        let range = Range { sheet, area: sized(area.first, rows.len().max(1) + 1, columns.len())? };
        self.claim(range)?;
        self.define_table(range, &name, &columns)?;
        let (names, has_formula): (Vec<String>, Vec<bool>) =
            columns.iter().map(|column| (column.name.0.clone(), column.formula.is_some())).unzip();
        self.write_records(
            sheet,
            Position { row: area.first.row + 1, ..area.first },
            rows,
            &names,
            &has_formula,
        )?;
        self.dress_table(range, &columns)
    }

    pub(super) fn write_records(
        &mut self,
        sheet: usize,
        first: Position,
        rows: Vec<Record>,
        names: &[String],
        has_formula: &[bool],
    ) -> Result<()> {
        for (number, record) in (0..).zip(rows) {
            let cells = arrange(record, names, has_formula)
                .map_err(|error| error.at(format!("row {}", number + 1)))?;
            for (column, content) in (first.column..)
                .zip(cells)
                .filter(|(_, content)| !matches!(content, Content::Empty))
            {
                self.fill(
                    Range { sheet, area: Position::new(first.row + number, column).into() },
                    &content,
                )?;
            }
        }
        Ok(())
    }

    /// Takes cells for a table, which must not overwrite anything.
    pub(super) fn claim(&mut self, range: Range) -> Result<()> {
        if let Some(used) = self.workbook.grid(range.sheet).used(range.area) {
            return Err(Error::input(format!("{} is needed, but {used} is not empty", range.area))
                .hint("choose another place, or `clear` it first"));
        }
        self.open_for_writing(range)
    }

    /// Makes a table of cells that have their values, with the first row as its header.
    pub(super) fn make_table(
        &mut self,
        mut range: Range,
        name: &str,
        settings: Vec<Column>,
    ) -> Result<()> {
        let header = range.area.positions().take(range.area.size().1);
        let mut names: Vec<String> =
            header.map(|position| self.workbook.text_at(range.sheet, position)).collect();
        make_unique(&mut names);
        let mut columns: Vec<Column> = names
            .iter()
            .map(|name| Column { name: Text(name.clone()), ..Column::default() })
            .collect();
        range.area.last.row = range.area.last.row.max(range.area.first.row + 1);
        for column in settings {
            match names.iter().position(|name| is_same_name(name, &column.name.0)) {
                Some(place) => columns[place] = column,
                None if column.formula.is_none() => {
                    return Err(Error::unknown("column", &column.name.0, &names));
                }
                None => {
                    range.area = sized(range.area.first, range.area.size().0, columns.len() + 1)?;
                    self.claim(line(range, Axis::Columns, range.area.last.column))?;
                    columns.push(column);
                }
            }
        }
        self.open_for_writing(range)?;
        self.define_table(range, name, &columns)?;
        self.dress_table(range, &columns)
    }

    /// Adds the table's part, and writes its header, formulas and totals. `range` is without the
    /// totals.
    fn define_table(&mut self, range: Range, name: &str, columns: &[Column]) -> Result<()> {
        let mut whole = range;
        if columns.iter().any(|column| column.total.is_some()) {
            whole.area = sized(range.area.first, range.area.size().0 + 1, columns.len())?;
            self.claim(line(whole, Axis::Rows, whole.area.last.row))?;
        }
        self.check_table(whole, name, columns)?;
        let entry = |(id, column): (u32, &Column)| {
            Element::new("tableColumn").with("id", id).with("name", column_name(&column.name.0))
        };
        let mut entries: Vec<Element> = (1..).zip(columns).map(entry).collect();
        let part = self.workbook.register_table(whole, range.area, name, &entries)?;
        for ((index, column), entry) in
            range.area.span(Axis::Columns).zip(columns).zip(&mut entries)
        {
            let mut cells = line(range, Axis::Columns, index);
            self.put(range.sheet, cells.area.first, column.name.0.as_str().into(), None)?;
            cells.area.first.row += 1;
            if let Some(typed) = &column.formula {
                let formula = self.formula(typed, cells);
                self.fill_formula(cells, &formula);
                entry.push(formula_element("calculatedColumnFormula", &formula));
            }
            let total = Range { area: Position::new(whole.area.last.row, index).into(), ..range };
            match &column.total {
                Some(kind) => self.write_total(
                    total,
                    kind,
                    &rewrite::table_column(name, &column.name.0),
                    entry,
                )?,
                None if whole != range && index == range.area.first.column => {
                    self.put(range.sheet, total.area.first, "Total".into(), None)?;
                    entry.set("totalsRowLabel", "Total");
                }
                None => {}
            }
        }
        self.workbook.package.edit_xml(&part, |root| {
            root.ensure("tableColumns", &[]).children =
                entries.into_iter().map(Into::into).collect();
        })
    }

    fn check_table(&self, range: Range, name: &str, columns: &[Column]) -> Result<()> {
        self.check_name(name)?;
        let workbook = &self.workbook;
        if workbook.book.name_index(name, None).is_some() {
            return Err(Error::input(format!("there is already a name `{name}`")));
        }
        let (mut names, worksheet): (Vec<String>, _) = (
            columns.iter().map(|column| column.name.0.clone()).collect(),
            &workbook.sheets[range.sheet],
        );
        make_unique(&mut names);
        if let Some((column, _)) =
            columns.iter().zip(&names).find(|(column, name)| column.name.0 != **name)
        {
            return Err(Error::input(format!(
                "the column name `{}` is empty, too long or used twice",
                column.name.0
            )));
        }
        let filter =
            worksheet.root.child("autoFilter").and_then(|filter| Area::parse(filter.get("ref")?));
        let mut others = workbook
            .tables_in(range)
            .map(|(_, table)| table.range.area)
            .chain(worksheet.merges())
            .chain(filter);
        match others.find(|other| other.intersection(range.area).is_some()) {
            Some(other) => Err(Error::input(format!(
                "{} overlaps the table, the filter or the merged cells in {other}",
                range.area
            ))),
            None => Ok(()),
        }
    }

    fn write_total(
        &mut self,
        cell: Range,
        kind: &str,
        column: &str,
        entry: &mut Element,
    ) -> Result<()> {
        let formula = match TOTALS.iter().find(|(name, ..)| *name == kind) {
            Some((_, code)) => {
                entry.set("totalsRowFunction", kind);
                self.formula(&format!("SUBTOTAL({code},{column})"), cell)
            }
            None if kind.starts_with('=') => {
                let formula = self.formula(kind, cell);
                entry.set("totalsRowFunction", "custom");
                entry.push(formula_element("totalsRowFormula", &formula));
                formula
            }
            None => {
                return Err(Error::unknown(
                    "total",
                    kind,
                    TOTALS.map(|(name, ..)| name).into_iter().chain(["=FORMULA"]),
                ));
            }
        };
        self.fill_formula(cell, &formula);
        Ok(())
    }
}

impl Workbook {
    /// Adds a table's part, and returns its name. `filtered` is the header and the body.
    fn register_table(
        &mut self,
        range: Range,
        filtered: Area,
        name: &str,
        columns: &[Element],
    ) -> Result<String> {
        let look = Element::new("tableStyleInfo")
            .with("name", "TableStyleMedium2")
            .with("showRowStripes", 1);
        let list = Element::new("tableColumns")
            .with("count", columns.len())
            .with_children(columns.to_vec());
        let mut root = new_root("table")
            .with("id", self.last_table_id + 1)
            .with("name", name)
            .with("displayName", name)
            .with("ref", range.area);
        if range.area != filtered {
            root.set("totalsRowCount", 1);
        }
        let part = self.package.unused_name("xl/tables/table{}.xml");
        let root =
            root.with_children([Element::new("autoFilter").with("ref", filtered), list, look]);
        self.package.add_xml(&part, &content_type("table"), &root)?;
        let worksheet = &mut self.sheets[range.sheet];
        let link = worksheet.relate(&mut self.package, "table", &part)?;
        let list = worksheet.ensure("tableParts");
        list.push(Element::new("tablePart").with("r:id", link));
        recount(list);
        self.index_table(&root, range.sheet, part.clone());
        Ok(part)
    }
}

/// As an attribute holds it, where even a line break is escaped.
pub(super) fn column_name(name: &str) -> String {
    escape_text(name).replace('\n', "_x000a_")
}

pub(super) fn formula_element(name: &str, formula: &Formula) -> Element {
    let element = Element::new(name).with_text(&*formula.text);
    if formula.kind == FormulaKind::Plain { element } else { element.with("array", 1) }
}

/// Excel wants a name of its own for each column, and numbers those that lack one.
pub(super) fn make_unique(names: &mut [String]) {
    let mut taken = std::collections::HashSet::new();
    let given: std::collections::HashSet<String> =
        names.iter().map(|name| name.to_lowercase()).collect();
    for name in names {
        let stem: String =
            if name.trim().is_empty() { "Column".into() } else { name.chars().take(250).collect() };
        let mut number = u32::from(!name.trim().is_empty());
        let mut is_own = !name.trim().is_empty() && name.chars().count() <= 255;
        while !(is_own && taken.insert(name.to_lowercase())) {
            number += 1;
            *name = format!("{stem}{number}");
            is_own = !given.contains(&name.to_lowercase());
        }
    }
}
