//! From references, names and tables to the cells that they mean.

use super::{Halt, Operand, Outcome, Scope};
use crate::syntax::{Operator, Reference, TableReference, TableRows};
use crate::{Area, Axis, ErrorCode, Range};

impl Scope<'_> {
    fn sheet_named(&self, name: &str) -> Outcome<usize> {
        self.evaluator.book.sheet_index(name).ok_or_else(|| {
            if name.contains('[') {
                Halt::unsupported("a link to another workbook")
            } else {
                ErrorCode::Reference.into()
            }
        })
    }

    pub(super) fn cells(&self, sheets: Option<&str>, reference: Reference) -> Outcome {
        let area = reference.copied(self.offset).0.area();
        let on = |sheet| Range { sheet, area };
        let Some(sheets) = sheets else { return Ok(Operand::Range(on(self.sheet))) };
        let Some((first, last)) = sheets.split_once(':') else {
            return Ok(Operand::Range(on(self.sheet_named(sheets)?)));
        };
        let first = self.sheet_named(first)?;
        let last = self.sheet_named(last)?;
        Ok(Operand::of_ranges((first.min(last)..=first.max(last)).map(on).collect()))
    }

    /// The cells that a text names, for `INDIRECT`.
    pub(crate) fn cells_named(&self, text: &str) -> Outcome {
        use crate::syntax::Expression::{Cells, Name, Table};
        let Ok(expression @ (Cells(..) | Name(..) | Table(_))) = crate::syntax::parse(text) else {
            return Err(ErrorCode::Reference.into());
        };
        let mut scope = self.clone();
        scope.offset = [0; 2];
        let cells = scope.evaluate(&expression)?;
        if cells.ranges().is_some() { Ok(cells) } else { Err(ErrorCode::Reference.into()) }
    }

    pub(super) fn name(&self, sheet: Option<&str>, name: &str) -> Outcome {
        if let Some(function) = name.strip_prefix("_xleta.") {
            return Err(Halt::unsupported(format!("passing {function} without a LAMBDA")));
        }
        let sheet = sheet.filter(|sheet| *sheet != "[0]");
        if sheet.is_some_and(|sheet| sheet.contains('[')) {
            return Err(Halt::unsupported("a name in another workbook"));
        }
        let sheet = sheet.map_or(Ok(self.sheet), |sheet| self.sheet_named(sheet))?;
        self.defined(sheet, name).unwrap_or_else(|| {
            let table = TableReference { table: Some(name.into()), ..TableReference::default() };
            self.table_cells(&table).map(Operand::Range).map_err(|_| ErrorCode::Name.into())
        })
    }

    /// The value of a variable or a defined name, if there is one.
    pub(super) fn defined(&self, sheet: usize, name: &str) -> Option<Outcome> {
        if let Some(value) = self.variable(name) {
            return Some(Ok(value));
        }
        let book = self.evaluator.book;
        let formula = &book.names[book.name_index(name, Some(sheet))?].formula;
        let parsed = self.evaluator.count_jump().and_then(|()| self.evaluator.parse(formula, true));
        Some(parsed.and_then(|parsed| self.for_name().evaluate(&parsed)))
    }

    pub(super) fn table_cells(&self, reference: &TableReference) -> Outcome<Range> {
        let book = self.evaluator.book;
        let here = self.caller.first;
        let table = match &reference.table {
            Some(name) => book.table_index(name).map(|index| &book.tables[index]),
            None => book
                .tables
                .iter()
                .find(|table| table.range.sheet == self.sheet && table.range.area.contains(here)),
        };
        let table = table.ok_or(ErrorCode::Reference)?;
        let whole = table.range.area;
        let row = |index| whole.with_span(Axis::Rows, index, index);
        let part = |rows: &TableRows| match rows {
            TableRows::All => Some(whole),
            TableRows::Headers => table.has_header.then(|| row(whole.first.row)),
            TableRows::Data => table.body(),
            TableRows::Totals => table.has_totals.then(|| row(whole.last.row)),
            TableRows::ThisRow => table.body()?.intersection(row(here.row)),
        };
        let rows = if reference.rows.is_empty() { &[TableRows::Data] } else { &reference.rows[..] };
        let missing =
            if rows == [TableRows::ThisRow] { ErrorCode::Value } else { ErrorCode::Reference };
        let mut area = rows.iter().filter_map(part).reduce(Area::hull).ok_or(missing)?;
        if let (Some(first), Some(last)) = (reference.columns.first(), reference.columns.last()) {
            let (first, last) =
                table.column(first).zip(table.column(last)).ok_or(ErrorCode::Reference)?;
            area = area.with_span(Axis::Columns, first.min(last), first.max(last));
        }
        Ok(Range { area, ..table.range })
    }
}

/// Applies `:`, a space or a comma to two references.
pub(super) fn combine(operator: Operator, left: &Operand, right: &Operand) -> Outcome {
    let left = left.ranges().ok_or_else(|| left.not_a_reference())?;
    let right = right.ranges().ok_or_else(|| right.not_a_reference())?;
    let (all, sheet) = (left.iter().chain(right), left[0].sheet);
    if operator == Operator::Union {
        return Ok(Operand::of_ranges(all.copied().collect()));
    }
    if all.clone().any(|range| range.sheet != sheet) {
        return Err(ErrorCode::Value.into());
    }
    let areas: Vec<Area> = if operator == Operator::Span {
        all.map(|range| range.area).reduce(Area::hull).into_iter().collect()
    } else {
        let shared = |one: &Range| {
            let area = one.area;
            right.iter().filter_map(move |other| area.intersection(other.area))
        };
        left.iter().flat_map(shared).collect()
    };
    Ok(Operand::of_ranges(areas.into_iter().map(|area| Range { sheet, area }).collect()))
}
