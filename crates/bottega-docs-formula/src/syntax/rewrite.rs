//! Changes to the text of a formula. All that they do not concern stays as it was written.

use std::borrow::Cow;

use super::lexer::{Kind, Token, is_name_part, tokens};
pub use super::spelling::{to_stored, to_typed};
use super::{NEWER_FUNCTIONS, Reference, TableReference, quote_sheet};
use crate::book::is_same_name;
use crate::{Area, Book, Position, Shift, Table, Value};

const BROKEN: &str = "#REF!";

/// Replaces the tokens for which `change` has new text. It is told the sheet that precedes one.
fn replace_tokens(
    formula: &str,
    mut change: impl FnMut(Option<&str>, &Kind, &str) -> Option<String>,
) -> Cow<'_, str> {
    let mut rewritten = String::with_capacity(formula.len() + 4);
    let mut sheet = None;
    for Token { kind, text } in tokens(formula) {
        rewritten.push_str(change(sheet.as_deref(), &kind, text).as_deref().unwrap_or(text));
        sheet = if let Kind::Sheet(name) = kind { Some(name) } else { None };
    }
    if rewritten == formula { Cow::Borrowed(formula) } else { Cow::Owned(rewritten) }
}

fn written(reference: Option<Reference>) -> String {
    reference.map_or_else(|| BROKEN.into(), |reference| reference.to_string())
}

/// The formula as it reads when it is copied by some rows and columns.
pub fn copy(formula: &str, offset: [i64; 2]) -> Cow<'_, str> {
    replace_tokens(formula, |_, kind, _| {
        let Kind::Cells(reference) = kind else { return None };
        let (copied, stays) = reference.copied(offset);
        Some(written(stays.then_some(copied)))
    })
}

/// The formula after cells have moved on `sheet`. `is_local` says whether it stands on that sheet.
pub fn shift<'a>(formula: &'a str, sheet: &str, is_local: bool, shift: Shift) -> Cow<'a, str> {
    change_references(formula, sheet, is_local, |reference| {
        Some(reference.with_area(shift.area(reference.area())?))
    })
}

/// The same for a defined name, whose references without dollar signs count from wherever it is
/// used.
pub fn shift_name<'a>(formula: &'a str, sheet: &str, shift: Shift) -> Cow<'a, str> {
    change_references(formula, sheet, false, |reference| {
        Some(if reference.is_fixed(shift.axis) {
            reference.with_area(shift.area(reference.area())?)
        } else {
            reference
        })
    })
}

fn change_references<'a>(
    formula: &'a str,
    sheet: &str,
    is_local: bool,
    change: impl Fn(Reference) -> Option<Reference>,
) -> Cow<'a, str> {
    replace_tokens(formula, |named, kind, _| match kind {
        Kind::Cells(reference) if named.map_or(is_local, |named| is_same_name(named, sheet)) => {
            Some(change(*reference)).filter(|new| *new != Some(*reference)).map(written)
        }
        _ => None,
    })
}

fn sheet_prefix(names: &[&str]) -> String {
    let joined = names.join(":");
    let is_plain = names.iter().all(|name| quote_sheet(name) == *name);
    format!("{}!", if is_plain { Cow::Borrowed(&*joined) } else { quote_sheet(&joined) })
}

pub fn rename_sheet<'a>(formula: &'a str, old: &str, new: &str) -> Cow<'a, str> {
    replace_tokens(formula, |_, kind, _| {
        let Kind::Sheet(names) = kind else { return None };
        let renamed: Vec<&str> =
            names.split(':').map(|name| if is_same_name(name, old) { new } else { name }).collect();
        names.split(':').any(|name| is_same_name(name, old)).then(|| sheet_prefix(&renamed))
    })
}

/// The formula once a sheet, which `book` still has, is gone with its tables.
pub fn delete_sheet<'a>(formula: &'a str, book: &Book, sheet: usize) -> Cow<'a, str> {
    let is_gone = |name: &str| book.sheet_index(name) == Some(sheet);
    let is_gone_table = |name: &str| {
        book.table_index(name).is_some_and(|index| book.tables[index].range.sheet == sheet)
    };
    replace_tokens(formula, |named, kind, text| match kind {
        Kind::Sheet(name) if is_gone(name) => Some(String::new()),
        Kind::Sheet(names) => {
            // A span of sheets that loses an end draws in.
            let (first, last) = names.split_once(':')?;
            let first = book.sheet_index(first)?;
            let last = book.sheet_index(last)?;
            let ends =
                [first + usize::from(first == sheet), last.checked_sub((last == sheet).into())?];
            let mut ends: Vec<&str> =
                ends.iter().filter_map(|&end| Some(&*book.sheets.get(end)?.name)).collect();
            ends.dedup();
            (first == sheet || last == sheet).then(|| sheet_prefix(&ends))
        }
        Kind::Table(TableReference { table: Some(name), .. }) if is_gone_table(name) => {
            Some(BROKEN.into())
        }
        _ => (named.is_some_and(is_gone) || (*kind == Kind::Name && is_gone_table(text)))
            .then(|| BROKEN.into()),
    })
}

/// The formula after a table's columns were renamed or deleted. `columns` has the new name for each
/// of the table's old ones.
pub fn change_columns<'a>(
    formula: &'a str,
    table: &Table,
    columns: &[Option<String>],
) -> Cow<'a, str> {
    replace_tokens(formula, |_, kind, _| {
        let Kind::Table(reference) = kind else { return None };
        reference.table.as_ref().filter(|name| is_same_name(name, &table.name))?;
        let index = |name| Some((table.column(name)? - table.range.area.first.column) as usize);
        let one = index(reference.columns.first()?)?;
        let other = index(reference.columns.last()?)?;
        let mut left = columns.get(one.min(other)..=one.max(other))?.iter().flatten().cloned();
        let columns: Vec<String> = left.next().into_iter().chain(left.next_back()).collect();
        if columns.is_empty() {
            return Some(BROKEN.into());
        }
        (columns != reference.columns)
            .then(|| TableReference { columns, ..reference.clone() }.to_string())
    })
}

/// The formula with `old` replaced inside its quoted texts, and how often it was.
pub fn replace_text<'a>(formula: &'a str, old: &str, new: &str) -> (Cow<'a, str>, usize) {
    let mut count = 0;
    let replaced = replace_tokens(formula, |_, kind, _| {
        let Kind::Literal(Value::Text(text)) = kind else { return None };
        count += text.matches(old).count();
        Some(format!("\"{}\"", text.replace(old, new).replace('"', "\"\"")))
    });
    (replaced, count)
}

/// The formula with the areas that `change` makes of its ranges on `sheet`. A range that grows as
/// it is filled down, such as `$A$2:A9`, stays as it is.
pub fn change_ranges<'a>(
    formula: &'a str,
    sheet: &str,
    is_local: bool,
    change: impl Fn(Area) -> Area,
) -> Cow<'a, str> {
    change_references(formula, sheet, is_local, |reference| {
        Some(if reference.is_rigid_range() {
            reference.with_area(change(reference.area()))
        } else {
            reference
        })
    })
}

/// The first function that lacks the prefix that Excel wants it to have in a file.
pub fn unprefixed_function(formula: &str) -> Option<&str> {
    let is_newer = |name: &str| NEWER_FUNCTIONS.split_ascii_whitespace().any(|newer| newer == name);
    tokens(formula)
        .into_iter()
        .find(|token| token.kind == Kind::Function && is_newer(token.text))
        .map(|token| token.text)
}

pub fn has_table_reference(formula: &str) -> bool {
    tokens(formula).iter().any(|token| matches!(token.kind, Kind::Table(_)))
}

/// Whether the text after an `=` looks like a formula, if perhaps a faulty one.
pub fn is_formula(text: &str) -> bool {
    super::parse(text).is_ok()
        || tokens(text)
            .first()
            .is_some_and(|first| matches!(first.kind, Kind::Function | Kind::Cells(_)))
}

/// A reference to a table's column, such as `Sales[Price]`.
pub fn table_column(table: &str, column: &str) -> String {
    TableReference { table: Some(table.into()), rows: Vec::new(), columns: vec![column.into()] }
        .to_string()
}

/// Whether a text can name a table or a range: one word that cannot be taken for a cell.
pub fn is_name(text: &str) -> bool {
    let upper = text.to_ascii_uppercase();
    let shape: String = upper.chars().filter(|letter| !letter.is_ascii_digit()).collect();
    text.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '\\')
        && text.chars().all(is_name_part)
        && text.chars().count() <= 255
        && Position::parse(text).is_none()
        && !matches!(&*shape, "R" | "C" | "RC")
        && !matches!(&*upper, "TRUE" | "FALSE")
}
