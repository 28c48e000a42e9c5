//! The faults of a workbook: those that make Excel offer a repair, and formulas that fail.

use std::collections::HashSet;

use bottega_docs_core::{Finding, Result, Source, counted};
use bottega_docs_formula::{Area, Obstacle, Position, Value, rewrite};
use bottega_docs_office::rules::{check_order, check_unique};
use bottega_docs_office::xml::Element;

use crate::edit::check_sheet_name;
use crate::import::{self, Origin};
use crate::styles::STYLES_ORDER;
use crate::workbook::{SHEET_ORDER, WORKBOOK_ORDER, Workbook};

/// How many cells are reported for each kind of fault.
const MAX_CELLS: usize = 200;

pub(crate) fn check(source: &Source) -> Result<Vec<Finding>> {
    let mut workbook = match import::open(source) {
        Ok(workbook) => workbook,
        // The package's own faults say best what is damaged.
        Err(error) => {
            return import::package(source)
                .and_then(|package| package.check())
                .ok()
                .filter(|faults| !faults.is_empty())
                .ok_or(error);
        }
    };
    let mut findings = Vec::new();
    if workbook.origin == Origin::Package {
        // The cells have been read already, and a tree of them would take ten times the memory.
        for sheet in &workbook.sheets {
            sheet.part.iter().for_each(|part| workbook.package.write_xml(part, &sheet.root));
        }
        findings = workbook.package.check()?;
        workbook.check_names(&mut findings);
        (0..workbook.sheets.len()).for_each(|sheet| workbook.check_sheet(sheet, &mut findings));
        workbook.check_tables(&mut findings)?;
        workbook.check_formulas(&mut findings)?;
    }
    let errors = workbook.formula_errors().map(|(sheet, position, error)| {
        let formula = workbook.grid(sheet).cell(position).and_then(|cell| cell.formula.as_ref());
        let typed = formula.map_or("an array formula".into(), |formula| {
            rewrite::to_typed(&formula.text_at(position))
        });
        (sheet, position, format!("{} from {typed}", error.to_text()))
    });
    workbook.report("formula-error", errors, &mut findings);
    Ok(findings)
}

impl Workbook {
    fn report(
        &self,
        code: &'static str,
        mut cells: impl Iterator<Item = (usize, Position, String)>,
        findings: &mut Vec<Finding>,
    ) {
        let finding = |(sheet, position, message)| {
            Finding::new(code, self.book.address(sheet, position), message)
        };
        findings.extend(cells.by_ref().take(MAX_CELLS).map(finding));
        let more = cells.count();
        findings.extend((more > 0).then(|| {
            Finding::new(code, "workbook", format!("and {}", counted(more, "more cell")))
        }));
    }

    fn check_names(&self, findings: &mut Vec<Finding>) {
        check_order(&self.part, &self.root, &[("workbook", WORKBOOK_ORDER)], findings);
        check_order("styles", &self.styles.root, &[("styleSheet", STYLES_ORDER)], findings);
        let ids = (0..self.sheets.len()).filter_map(|sheet| self.entry(sheet)?.get("sheetId"));
        check_unique(&self.part, "sheets", ids, findings);
        let mut report =
            |code, message: String| findings.push(Finding::new(code, &self.part, message));
        if (0..self.sheets.len()).all(|sheet| self.is_hidden(sheet)) {
            report("no-visible-sheet", "a workbook needs a sheet that is not hidden".into());
        }
        for sheet in 0..self.sheets.len() {
            if let Err(error) = check_sheet_name(&self.book, self.name(sheet), Some(sheet)) {
                report("sheet-name", error.message);
            }
        }
        let mut seen = HashSet::new();
        let names = self.book.names.iter().map(|name| (&name.name, name.sheet));
        for (name, sheet) in names.chain(self.book.tables.iter().map(|table| (&table.name, None))) {
            if !seen.insert((name.to_lowercase(), sheet)) {
                report("duplicate-name", format!("two tables or names are called `{name}`"));
            } else if sheet.is_some_and(|sheet| sheet >= self.sheets.len()) {
                report(
                    "dangling-name",
                    format!("the name `{name}` belongs to a sheet that is missing"),
                );
            }
        }
    }

    fn check_sheet(&self, sheet: usize, findings: &mut Vec<Finding>) {
        let worksheet = &self.sheets[sheet];
        check_order(self.name(sheet), &worksheet.root, &[("worksheet", SHEET_ORDER)], findings);
        let mut report = |code, area: Area, message: &str| {
            findings.push(Finding::new(code, self.book.address(sheet, area), message));
        };
        if let Some(position) = worksheet.misplaced {
            report("cell-order", position.into(), "a row or a cell comes twice, or out of order");
        }
        let mut cells = self.grid(sheet).cells(Area::ALL);
        if let Some((position, _)) =
            cells.find(|(_, cell)| cell.style as usize >= self.styles.count().max(1))
        {
            report("missing-style", position.into(), "the cell's format is not in the workbook");
        }
        if let Some((one, other)) = first_overlap(worksheet.merges().collect()) {
            report("overlap", one, &format!("the merged cells overlap {other}"));
        }
        let tables = self.book.tables.iter().filter(|table| table.range.sheet == sheet);
        if let Some((one, other)) = first_overlap(tables.map(|table| table.range.area).collect()) {
            report("overlap", one, &format!("the table overlaps {other}"));
        }
        let runs = worksheet.column_runs().map(|(span, _)| Area {
            first: Position::new(0, *span.start()),
            last: Position::new(0, *span.end()),
        });
        if let Some((one, _)) = first_overlap(runs.collect()) {
            report("overlap", one.first.into(), "the column's width is set twice");
        }
    }

    fn check_tables(&self, findings: &mut Vec<Finding>) -> Result<()> {
        let roots = self
            .table_parts
            .iter()
            .map(|part| self.package.read_xml(part))
            .collect::<Result<Vec<Element>>>()?;
        check_unique("tables", "tables", roots.iter().filter_map(|root| root.get("id")), findings);
        for table in &self.book.tables {
            let mut report = |message: String| {
                findings.push(Finding::new("table-columns", &table.name, message));
            };
            let (area, mut seen) = (table.range.area, HashSet::new());
            if table.columns.len() != area.size().1 {
                report(format!(
                    "{area} does not have the table's {}",
                    counted(table.columns.len(), "column")
                ));
            }
            for (name, position) in table.columns.iter().zip(area.positions()) {
                let header = self.grid(table.range.sheet).value(position);
                if !seen.insert(name.to_lowercase()) {
                    report(format!("two columns are called `{name}`"));
                } else if table.has_header
                    && header
                        .as_text()
                        .is_none_or(|text| text.replace('\r', "") != name.replace('\r', ""))
                {
                    report(format!("{position} must hold the column's name, `{name}`, as text"));
                }
            }
        }
        Ok(())
    }

    fn check_formulas(&mut self, findings: &mut Vec<Finding>) -> Result<()> {
        let formulas = || {
            (0..self.sheets.len())
                .flat_map(|sheet| self.grid(sheet).formulas().map(move |formula| (sheet, formula)))
        };
        let unsolved = || formulas().filter(|(_, (_, cell, _))| cell.value.is_empty());
        findings.extend(unsolved().next().map(|(sheet, (position, ..))| {
            let message = format!(
                "{} from here on without a stored result; run `recalc`",
                counted(unsolved().count(), "formula")
            );
            Finding::new("missing-value", self.book.address(sheet, position), message)
        }));
        let unprefixed =
            formulas().filter(|(_, (position, _, formula))| *position == formula.origin);
        let unprefixed = unprefixed.filter_map(|(sheet, (position, _, formula))| {
            let name = rewrite::unprefixed_function(&formula.text)?;
            Some((
                sheet,
                position,
                format!("Excel will show #NAME?, as the file has {name} for _xlfn.{name}"),
            ))
        });
        self.report("function-prefix", unprefixed, findings);

        let mut book = self.book.clone();
        let (uncalculated, _) = self.calculate(&mut book)?;
        let iterates =
            self.root.child("calcPr").and_then(|settings| settings.flag("iterate")) == Some(true);
        for (code, is_circular) in [("circular-reference", true), ("formula-syntax", false)] {
            let faulty = uncalculated.iter().filter(|formula| match formula.obstacle {
                Obstacle::Circular => is_circular && !iterates,
                Obstacle::Syntax(_) => !is_circular,
                Obstacle::Unsupported(_) => false,
            });
            self.report(
                code,
                faulty
                    .map(|formula| (formula.sheet, formula.position, formula.obstacle.to_string())),
                findings,
            );
        }
        // Errors that nobody has seen yet count too, and those that files store as #VALUE! get
        // their names.
        for (own, calculated) in self.book.sheets.iter_mut().zip(&book.sheets) {
            for (position, cell) in own.grid.cells_mut(Area::ALL) {
                let result = calculated.grid.value(position);
                if result.as_error().is_some()
                    && matches!(cell.value, Value::Empty | Value::Error(_))
                {
                    cell.value = result.clone();
                }
            }
        }
        Ok(())
    }
}

fn first_overlap(mut areas: Vec<Area>) -> Option<(Area, Area)> {
    areas.sort_by_key(|area| area.first);
    areas.iter().enumerate().find_map(|(index, &one)| {
        let mut below =
            areas[index + 1..].iter().take_while(|other| other.first.row <= one.last.row);
        Some((one, *below.find(|other| one.intersection(**other).is_some())?))
    })
}
