//! A summary of a sheet's columns, for those who cannot read all its rows.

use std::fmt::Write;

use bottega_docs_core::a1::column_name;
use bottega_docs_core::counted;
use bottega_docs_core::markdown::{escape, push_table};
use bottega_docs_formula::{Area, Axis, Cell, Position, Range, Value};
use rustc_hash::FxHashMap;

use super::code;
use crate::import::header_row;
use crate::styles::{NumberKind, general};
use crate::workbook::Workbook;

const HEADINGS: [&str; 7] = ["Column", "Header", "Holds", "Empty", "Distinct", "Values", "Format"];
const EXAMPLES: usize = 3;
const MAX_EXAMPLE_LENGTH: usize = 40;

pub(super) fn push_summary(output: &mut String, workbook: &Workbook, range: Range) {
    let (sheet, grid) = (range.sheet, workbook.grid(range.sheet));
    let Some(used) = grid.used(range.area) else { return output.push_str("No values.\n\n") };
    let formulas = grid.cells(used).filter(|(_, cell)| cell.formula.is_some()).count();
    let _ = writeln!(output, "Values in {used}, with {}.\n", counted(formulas, "formula"));
    let tables = workbook.tables_in(range).filter_map(|(_, table)| {
        Some((
            table.has_header.then_some(table.range.area.first.row),
            table.body()?.intersection(used)?,
        ))
    });
    let mut blocks: Vec<(Option<u32>, Area)> = tables.collect();
    if blocks.is_empty() {
        let header = header_row(grid, used).filter(|&row| row < used.last.row);
        blocks.push((
            header,
            used.with_span(Axis::Rows, header.map_or(used.first.row, |row| row + 1), used.last.row),
        ));
    }
    for (header, body) in blocks {
        let mut columns = std::collections::BTreeMap::<u32, Vec<&Cell>>::new();
        for (position, cell) in grid.cells(body).filter(|(_, cell)| !cell.value.is_empty()) {
            columns.entry(position.column).or_default().push(cell);
        }
        let count = grid
            .rows_in(body)
            .iter()
            .filter(|row| row.cells_in(body).iter().any(Cell::has_content))
            .count();
        let _ = writeln!(output, "{} in {body}:\n", counted(count, "row"));
        let mut rows = vec![HEADINGS.map(String::from).to_vec()];
        for (column, cells) in columns {
            let name = header
                .map(|row| workbook.text_at(sheet, Position::new(row, column)))
                .unwrap_or_default();
            rows.push(
                [column_name(column), escape(&name).into()]
                    .into_iter()
                    .chain(describe(workbook, &cells, count))
                    .collect(),
            );
        }
        push_table(output, &rows);
        output.push('\n');
    }
}

fn kind(workbook: &Workbook, cell: &Cell) -> &'static str {
    match (&cell.value, workbook.styles.kind(cell.style)) {
        (Value::Number(_), NumberKind::Plain) => "number",
        (Value::Number(_), NumberKind::Date) => "date",
        (Value::Number(_), _) => "time",
        (Value::Bool(_), _) => "boolean",
        (Value::Error(_), _) => "error",
        _ => "text",
    }
}

/// The distinct items with their counts, the most frequent first, and then as they came.
fn tally<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = FxHashMap::default();
    for (place, item) in items.enumerate() {
        counts.entry(item).or_insert((0, place)).0 += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(_, (count, place))| (std::cmp::Reverse(count), place));
    counts.into_iter().map(|(item, (count, _))| (item, count)).collect()
}

fn describe(workbook: &Workbook, cells: &[&Cell], rows: usize) -> [String; 5] {
    let kinds = tally(cells.iter().map(|cell| kind(workbook, cell)));
    let main: Vec<&Cell> =
        cells.iter().copied().filter(|cell| kind(workbook, cell) == kinds[0].0).collect();
    let distinct = tally(cells.iter().map(|cell| workbook.plain_text(&cell.value, cell.style)));
    let numbers = || main.iter().filter_map(|cell| cell.value.as_number());
    let values = if let (Some(least), Some(most)) =
        (numbers().reduce(f64::min), numbers().reduce(f64::max))
    {
        let show = |amount: f64| workbook.plain_text(&amount.into(), main[0].style).into_owned();
        let sum: f64 = numbers().sum();
        let totals =
            format!(", sum {}, mean {}", general(sum, 14), general(sum / main.len() as f64, 8));
        format!(
            "{} to {}{}",
            show(least),
            show(most),
            if kinds[0].0 == "number" { &totals } else { "" }
        )
    } else {
        let example = |(text, count): &(std::borrow::Cow<str>, usize)| {
            let short: String = text.chars().take(MAX_EXAMPLE_LENGTH).collect();
            format!(
                "{}{} ({count})",
                escape(&short),
                if short.len() < text.len() { "…" } else { "" }
            )
        };
        let more = (distinct.len() > EXAMPLES).then(|| "…".to_owned());
        distinct.iter().take(EXAMPLES).map(example).chain(more).collect::<Vec<_>>().join(", ")
    };
    let formulas = cells.iter().filter(|cell| cell.formula.is_some()).count();
    let holds =
        kinds.iter().map(|&(kind, count)| counted(count, kind)).collect::<Vec<_>>().join(", ");
    [
        if formulas > 0 { format!("{holds} ({})", counted(formulas, "formula")) } else { holds },
        (rows - cells.len()).to_string(),
        distinct.len().to_string(),
        values,
        if workbook.styles.is_general(main[0].style) {
            String::new()
        } else {
            code(workbook.styles.format_code(main[0].style))
        },
    ]
}
