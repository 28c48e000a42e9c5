//! The letters of spreadsheet columns, which charts in every format refer to.

/// Appends the letters of the column with an index from 0.
pub fn push_column(output: &mut String, column: u32) {
    if column >= 26 {
        push_column(output, column / 26 - 1);
    }
    output.extend(char::from_u32(u32::from('A') + column % 26));
}

pub fn column_name(column: u32) -> String {
    let mut name = String::new();
    push_column(&mut name, column);
    name
}
