//! Writing CSV in which text stays text when a spreadsheet opens it.

/// Appends one row.
pub fn push_row(output: &mut String, fields: impl IntoIterator<Item = impl AsRef<str>>) {
    for (index, field) in fields.into_iter().enumerate() {
        let field = field.as_ref();
        let guard = if would_be_formula(field) { "'" } else { "" };
        output.extend((index > 0).then_some(','));
        if field.contains(['"', ',', ';', '\t', '\n', '\r']) {
            output.extend(["\"", guard, &field.replace('"', "\"\""), "\""]);
        } else {
            output.extend([guard, field]);
        }
    }
    output.push('\n');
}

/// A signed figure, such as `-1,200.50` or `+3%`, is harmless.
fn would_be_formula(field: &str) -> bool {
    let field = field.trim_start();
    let is_figure = field.parse::<f64>().is_ok() || !field.contains(char::is_alphabetic);
    field.starts_with(['=', '@']) || (field.starts_with(['+', '-']) && !is_figure)
}
