//! A workbook as Markdown: a table for each sheet, with the letters and numbers of its addresses.

mod extras;
mod outline;

use std::fmt::Write;

use bottega_docs_core::a1::column_name;
use bottega_docs_core::markdown::{escape, push_cell};
use bottega_docs_core::{Error, ReadOptions, Result, Selection};
use bottega_docs_formula::{
    Area, Axis, Cell, FormulaKind, Position, Range, Value, number, rewrite,
};

use crate::import::Origin;
use crate::workbook::Workbook;

pub(crate) fn to_markdown(workbook: &Workbook, options: &ReadOptions) -> Result<String> {
    let ranges = match (&options.range, &options.pages) {
        (Some(_), Some(_)) => return Err(Error::usage("give `--range` or `--pages`, not both")),
        (Some(address), None) => vec![workbook.locate(address)?],
        (None, pages) => {
            let sheets = Selection::indices(pages.as_ref(), workbook.sheets.len())?;
            sheets.into_iter().map(|sheet| Range { sheet, area: Area::ALL }).collect()
        }
    };
    let mut output = String::new();
    for range in ranges {
        let hidden = if workbook.is_hidden(range.sheet) { " (hidden)" } else { "" };
        let _ = writeln!(output, "## {}{hidden}\n", escape(workbook.name(range.sheet)));
        if options.outline {
            outline::push_summary(&mut output, workbook, range);
        } else {
            push_cells(&mut output, workbook, range, options.formulas)?;
        }
        extras::push_list(&mut output, &extras::of_sheet(workbook, range, options.outline)?);
    }
    let names = extras::names(workbook);
    if !names.is_empty() && options.range.is_none() && (options.outline || options.formulas) {
        output.push_str("## Defined names\n\n");
        extras::push_list(&mut output, &names);
    }
    for note in &workbook.notes {
        let _ = writeln!(output, "[{note}]\n");
    }
    output.pop();
    Ok(output)
}

/// The columns that have anything in them, in order.
fn filled_columns(workbook: &Workbook, Range { sheet, area }: Range) -> Vec<u32> {
    let mut is_filled = vec![false; Axis::Columns.limit() as usize];
    for (position, cell) in workbook.grid(sheet).cells(area) {
        is_filled[position.column as usize] |= cell.has_content();
    }
    (0..).zip(is_filled).filter(|&(_, is_filled)| is_filled).map(|(column, _)| column).collect()
}

/// Empty rows and columns are left out.
fn push_cells(
    output: &mut String,
    workbook: &Workbook,
    range: Range,
    shows_formulas: bool,
) -> Result<()> {
    let rows = workbook.grid(range.sheet).rows_in(range.area);
    let columns = filled_columns(workbook, range);
    if columns.is_empty() {
        output.push_str("No values.\n\n");
        return Ok(());
    }
    workbook.check_printable(range, rows.len().saturating_mul(columns.len()))?;
    output.push_str("| |");
    for &column in &columns {
        push_cell(output, &column_name(column));
    }
    output.extend(["\n", &"|---".repeat(columns.len() + 1), "|\n"]);
    for row in rows {
        let mut cells =
            row.cells_in(range.area).iter().filter(|cell| cell.has_content()).peekable();
        if cells.peek().is_none() {
            continue;
        }
        let _ = write!(output, "| {} |", row.index + 1);
        for &column in &columns {
            match cells.next_if(|cell| cell.column == column) {
                None => output.push_str(" |"),
                Some(cell) if shows_formulas && cell.formula.is_some() => {
                    push_cell(
                        output,
                        &with_formula(workbook, cell, Position::new(row.index, column)),
                    );
                }
                Some(cell) => push_value(output, workbook, cell),
            }
        }
        output.push('\n');
    }
    output.push('\n');
    Ok(())
}

fn push_value(output: &mut String, workbook: &Workbook, cell: &Cell) {
    let Value::Number(amount) = cell.value else {
        return push_cell(output, &escape(&cell.value.to_text()));
    };
    // In a text file, a number's unit was part of what was written.
    let code = if workbook.origin == Origin::Delimited {
        workbook.styles.format_code(cell.style)
    } else {
        ""
    };
    let text = match code.split('"').nth(1) {
        _ if code.ends_with('%') => number::to_text(amount * 100.0) + "%",
        Some(currency) => [currency, &number::to_text(amount)].concat(),
        None => workbook.plain_text(&cell.value, cell.style).into(),
    };
    output.extend([" ", &text, " |"]);
}

/// Text that has no need of escapes, between more backticks than it has in a row.
fn code(text: &str) -> String {
    let fence = "`".repeat(text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", text.replace(['\r', '\n'], " "))
}

fn with_formula(workbook: &Workbook, cell: &Cell, position: Position) -> String {
    let value = workbook.plain_text(&cell.value, cell.style);
    let Some(formula) = &cell.formula else { return escape(&value).into() };
    let typed = code(&rewrite::to_typed(&formula.text_at(position)));
    let reach = match formula.kind {
        FormulaKind::Spill(area) if !area.is_cell() => format!(" (spills over {area})"),
        FormulaKind::Array(area) | FormulaKind::DataTable(area) => format!(" (array over {area})"),
        _ => String::new(),
    };
    format!("{typed}{reach} → {}", escape(&value))
}
