//! What kind of thing a value or a cell is.

use super::{Call, Function, ensure, general, numeric};
use crate::engine::{Halt, Operand, Outcome};
use crate::{Area, ErrorCode, Formula, FormulaKind, Position, Range, Value, rewrite};

pub(super) const FUNCTIONS: &[Function] = &[
    general("ISBLANK", "v", |call| test(call, Value::is_empty)),
    general("ISNUMBER", "v", |call| test(call, |value| value.as_number().is_some())),
    general("ISTEXT", "v", |call| test(call, |value| value.as_text().is_some())),
    general("ISNONTEXT", "v", |call| test(call, |value| value.as_text().is_none())),
    general("ISLOGICAL", "v", |call| test(call, |value| matches!(value, Value::Bool(_)))),
    general("ISERROR", "v", |call| test(call, |value| value.as_error().is_some())),
    general("ISNA", "v", |call| {
        test(call, |value| value.as_error() == Some(ErrorCode::NotAvailable))
    }),
    general("ISERR", "v", |call| {
        test(call, |value| value.as_error().is_some_and(|code| code != ErrorCode::NotAvailable))
    }),
    general("ISEVEN", "v", |call| is_odd(call).map(|is_odd| (!is_odd).into())),
    general("ISODD", "v", |call| is_odd(call).map(Operand::from)),
    general("ISREF", "r", |call| Ok(call.operand(0).ranges().is_some().into())),
    general("ISFORMULA", "r", |call| Ok(formula(call)?.is_some().into())),
    general("FORMULATEXT", "r", |call| {
        let (position, formula) = formula(call)?.ok_or(ErrorCode::NotAvailable)?;
        let typed = rewrite::to_typed(&formula.text_at(position));
        Ok(if let FormulaKind::Array(_) = formula.kind { format!("{{{typed}}}") } else { typed }
            .into())
    }),
    general("NA", "", |_| Ok(ErrorCode::NotAvailable.into())),
    numeric("ERROR.TYPE", "v", |call| {
        Ok(f64::from(call.raw_value(0)?.as_error().ok_or(ErrorCode::NotAvailable)? as u8))
    }),
    numeric("N", "r", |call| match call.value(0)? {
        Value::Text(_) => Ok(0.0),
        other => call.scope.to_number(&other),
    }),
    numeric("TYPE", "r", |call| match call.operand(0).size() {
        (1, 1) => Ok([1.0, 2.0, 4.0, 16.0, 1.0][usize::from(call.raw_value(0)?.rank())]),
        _ => Ok(64.0),
    }),
    numeric("SHEET", "|r", |call| {
        let sheet = match call.operand(0) {
            Operand::Missing => Some(call.scope.sheet),
            Operand::Value(name) => call.book().sheet_index(&name.checked_text()?),
            other => other.ranges().map(|ranges| ranges[0].sheet),
        };
        Ok(sheet.ok_or(ErrorCode::NotAvailable)? as f64 + 1.0)
    }),
    numeric("SHEETS", "|r", |call| match call.operand(0) {
        Operand::Missing => {
            Ok(call.book().sheets.iter().filter(|sheet| !sheet.name.starts_with('[')).count()
                as f64)
        }
        other => Ok(other.ranges().ok_or_else(|| other.not_a_reference())?.len() as f64),
    }),
    general("CELL", "v|r", describe_cell),
];

fn test(call: &Call, holds: fn(&Value) -> bool) -> Outcome {
    Ok(holds(&call.raw_value(0)?).into())
}

fn is_odd(call: &Call) -> Outcome<bool> {
    ensure(!matches!(call.value(0)?, Value::Bool(_)), ErrorCode::Value)?;
    Ok(call.number(0)?.trunc() % 2.0 != 0.0)
}

fn formula<'a>(call: &'a Call) -> Outcome<Option<(Position, &'a Formula)>> {
    let Range { sheet, area } = call.range(0)?;
    if !area.is_cell() && call.scope.is_array {
        return Err(Halt::unsupported("asking for the formulas of a range"));
    }
    let found = call.book().sheets[sheet].grid.cell(area.first);
    Ok(found.and_then(|cell| Some((area.first, cell.formula.as_deref()?))))
}

fn describe_cell(call: &Call) -> Outcome {
    let wanted = call.text(0)?.to_lowercase();
    let unsupported = || Halt::unsupported(format!("CELL(\"{wanted}\")"));
    let Range { sheet, area } =
        call.is_given(1).then(|| call.range(1)).ok_or_else(unsupported)??;
    Ok(match &*wanted {
        "address" if sheet == call.scope.sheet => Area::from(area.first).absolute().into(),
        "row" => f64::from(area.first.row + 1).into(),
        "col" => f64::from(area.first.column + 1).into(),
        "contents" => call.raw_value(1)?.into(),
        "type" => ["v", "l", "v", "v", "b"][usize::from(call.raw_value(1)?.rank())].into(),
        _ => return Err(unsupported()),
    })
}
