//! Functions that make references, or tell where they are.

use bottega_docs_core::a1::column_name;

use super::{Call, Function, ensure, general, numeric};
use crate::engine::{Array, Operand, Outcome};
use crate::syntax::quote_sheet;
use crate::{Area, Axis, ErrorCode, Position, Range};

pub(super) const FUNCTIONS: &[Function] = &[
    general("INDEX", "av|vv", index),
    general("OFFSET", "*rvv|vv", offset),
    general("INDIRECT", "*v|v", indirect),
    general("ADDRESS", "vv|vvv", address),
    general("ROW", "|r", |call| numbers_along(call, Axis::Rows)),
    general("COLUMN", "|r", |call| numbers_along(call, Axis::Columns)),
    numeric("ROWS", "a", |call| Ok(size(call)?.0 as f64)),
    numeric("COLUMNS", "a", |call| Ok(size(call)?.1 as f64)),
    numeric("AREAS", "r", |call| {
        Ok(call.operand(0).ranges().ok_or_else(|| call.operand(0).not_a_reference())?.len() as f64)
    }),
    general("HYPERLINK", "v|v", |call| Ok(call.value(call.count() - 1)?.into())),
    general("SINGLE", "r", |call| match call.operand(0) {
        Operand::Range(range) => call.scope.value_beside(*range).map(Operand::Value),
        _ => call.raw_value(0).map(Operand::Value),
    }),
    general("ANCHORARRAY", "*r", |call| {
        let Range { sheet, area } = call.range(0)?;
        let formula =
            call.book().sheets[sheet].grid.cell(area.first).and_then(|cell| cell.formula.as_ref());
        let area = formula.ok_or(ErrorCode::Reference)?.kind.area().unwrap_or(area);
        Ok(Operand::Range(Range { sheet, area }))
    }),
];

fn size(call: &Call) -> Outcome<(usize, usize)> {
    match call.operand(0) {
        Operand::Value(value) => value.checked().map(|_| (1, 1)),
        Operand::Ranges(_) => Err(ErrorCode::Reference.into()),
        other => Ok(other.size()),
    }
}

fn index(call: &Call) -> Outcome {
    let part = call.count_or(3, 1, 1)?;
    let whole = match call.operand(0).ranges() {
        Some(ranges) => Operand::Range(*ranges.get(part - 1).ok_or(ErrorCode::Reference)?),
        None => Operand::Array(call.array(0)?),
    };
    let (rows, columns) = whole.size();
    let row = call.at_least(1, 0)?;
    let column = call.at_least(2, 0)?;
    let (row, column) = if rows == 1 && call.count() == 2 { (1, row) } else { (row, column) };
    ensure(
        call.count() > 2 || rows == 1 || columns == 1 || whole.ranges().is_none(),
        ErrorCode::Reference,
    )?;
    // Zero means all of them.
    let extent = |place: usize, all: usize| if place == 0 { all } else { 1 };
    let corner = (row.saturating_sub(1), column.saturating_sub(1));
    call.slice(&whole, corner, (extent(row, rows), extent(column, columns)))
}

fn offset(call: &Call) -> Outcome {
    let Range { sheet, mut area } = call.range(0)?;
    for (axis, argument) in [(Axis::Rows, 1), (Axis::Columns, 2)] {
        let start = i64::from(area.first.along(axis)) + call.integer(argument)?;
        let count = call.integer_or(argument + 2, area.count(axis) as i64)?;
        let end = start + count - count.signum();
        let sheet_span = 0..i64::from(axis.limit());
        ensure(
            count != 0 && sheet_span.contains(&start) && sheet_span.contains(&end),
            ErrorCode::Reference,
        )?;
        area = area.with_span(axis, start.min(end) as u32, start.max(end) as u32);
    }
    Ok(Operand::Range(Range { sheet, area }))
}

fn indirect(call: &Call) -> Outcome {
    let text = call.text(0)?;
    if call.count() < 2 || call.flag(1)? {
        return call.scope.cells_named(&text);
    }
    let (sheet, cells) = text.split_at(text.rfind('!').map_or(0, |mark| mark + 1));
    let corners = cells.split(':').map(|corner| from_r1c1(corner, call.scope.caller.first));
    let area = corners.reduce(|one, other| Some(one?.hull(other?))).flatten();
    call.scope.cells_named(&area.map_or(text.clone(), |area| format!("{sheet}{area}")))
}

/// Reads `R2C3`, `R[-1]C`, `R2` or `C3`.
fn from_r1c1(text: &str, here: Position) -> Option<Area> {
    let text = text.to_ascii_uppercase();
    let (row, column) = text.split_at(text.find('C').unwrap_or(text.len()));
    let mut area = (!text.is_empty()).then_some(Area::ALL)?;
    for (axis, letter, part) in [(Axis::Rows, 'R', row), (Axis::Columns, 'C', column)] {
        if part.is_empty() {
            continue;
        }
        let place = part.strip_prefix(letter)?;
        let index = match place.strip_prefix('[') {
            Some(distance) => {
                here.along(axis).checked_add_signed(distance.strip_suffix(']')?.parse().ok()?)?
            }
            None if place.is_empty() => here.along(axis),
            None => place.parse::<u32>().ok()?.checked_sub(1)?,
        };
        area = (index < axis.limit()).then(|| area.with_span(axis, index, index))?;
    }
    Some(area)
}

fn address(call: &Call) -> Outcome {
    let row = call.integer(0)?;
    let column = call.integer(1)?;
    let mode = call.integer_or(2, 1)?;
    ensure((1..=4).contains(&mode), ErrorCode::Value)?;
    let (fixes_row, fixes_column) = (mode <= 2, mode % 2 == 1);
    let place = if call.flag_or(3, true)? {
        let is_on = |place: i64, axis: Axis| (1..=i64::from(axis.limit())).contains(&place);
        ensure(is_on(row, Axis::Rows) && is_on(column, Axis::Columns), ErrorCode::Value)?;
        let dollar = |is_fixed| if is_fixed { "$" } else { "" };
        format!(
            "{}{}{}{row}",
            dollar(fixes_column),
            column_name(column as u32 - 1),
            dollar(fixes_row)
        )
    } else {
        let part = |place: i64, is_fixed| match place {
            _ if is_fixed => place.to_string(),
            0 => String::new(),
            _ => format!("[{place}]"),
        };
        format!("R{}C{}", part(row, fixes_row), part(column, fixes_column))
    };
    Ok(match call.is_given(4).then(|| call.text(4)).transpose()?.as_deref() {
        None => place,
        Some("") => format!("!{place}"),
        Some(sheet) => format!("{}!{place}", quote_sheet(sheet)),
    }
    .into())
}

fn numbers_along(call: &Call, axis: Axis) -> Outcome {
    let area = if call.is_given(0) { call.range(0)?.area } else { call.scope.caller };
    let count = if call.scope.is_array { area.count(axis) } else { 1 };
    let numbers = area.span(axis).take(count).map(|index| f64::from(index + 1).into());
    Ok(Array::new(if axis == Axis::Rows { 1 } else { count }, numbers.collect()).into())
}
