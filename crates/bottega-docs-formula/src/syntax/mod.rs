//! The text of formulas (ECMA-376 part 1, 18.17), as tokens and as a tree.

mod lexer;
mod parameters;
mod parser;
mod reference;
pub mod rewrite;
mod spelling;
mod table_reference;

use std::borrow::Cow;

use bottega_docs_core::{Error, Result};

pub(crate) use self::parameters::{OPTIONAL_PREFIX, PARAMETER_PREFIX};
pub(crate) use self::parser::{Expression, Operator, parse};
pub(crate) use self::reference::Reference;
pub(crate) use self::spelling::NEWER_FUNCTIONS;
pub(crate) use self::table_reference::{TableReference, TableRows};
use crate::book::is_same_name;
use crate::{Book, functions};

/// A sheet's name as a formula needs it.
pub(crate) fn quote_sheet(name: &str) -> Cow<'_, str> {
    if rewrite::is_name(name) && !name.contains(['.', '\\', '?']) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(format!("'{}'", name.replace('\'', "''")))
    }
}

/// Refuses a formula that Excel would not accept, or that names what the book does not have.
pub fn validate(formula: &str, book: &Book, sheet: usize) -> Result<()> {
    parse(formula)?.walk().try_for_each(|expression| validate_names(expression, book, sheet))
}

fn validate_names(expression: &Expression, book: &Book, own_sheet: usize) -> Result<()> {
    let find_sheet = |name: &str| {
        let known = book.sheets.iter().map(|sheet| &sheet.name);
        book.sheet_index(name).ok_or_else(|| Error::unknown("sheet", name, known))
    };
    let is_defined = |name: &str, sheet| {
        parameters::is_parameter(name)
            || book.name_index(name, Some(sheet)).or(book.table_index(name)).is_some()
    };
    match expression {
        Expression::Cells(Some(sheets), _) if !sheets.starts_with('[') => {
            sheets.split(':').try_for_each(|name| find_sheet(name).map(drop))
        }
        Expression::Name(sheet, name) if !sheet.as_ref().is_some_and(|s| s.starts_with('[')) => {
            if is_defined(name, sheet.as_deref().map_or(Ok(own_sheet), find_sheet)?) {
                return Ok(());
            }
            Err(Error::input(format!("there is no name or table `{name}`"))
                .hint("text in a formula needs double quotes, and a name needs `define_name`"))
        }
        Expression::Table(TableReference { table: Some(name), columns, .. }) => {
            let table = book.tables.iter().find(|table| is_same_name(&table.name, name));
            let tables = book.tables.iter().map(|table| &table.name);
            let table = table.ok_or_else(|| Error::unknown("table", name, tables))?;
            match columns.iter().find(|column| table.column(column).is_none()) {
                Some(column) => Err(Error::unknown("column", column, &table.columns)),
                None => Ok(()),
            }
        }
        Expression::Apply(callee, _) => match &**callee {
            Expression::Function(name)
                if !is_defined(name, own_sheet) && !functions::is_known_to_excel(name) =>
            {
                Err(Error::input(format!("there is no function `{name}`"))
                    .hint("use the English name; `bottega-docs xlsx functions` lists them"))
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}
