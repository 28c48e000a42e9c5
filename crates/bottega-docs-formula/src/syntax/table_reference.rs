//! Structured references, such as `Sales[[#This Row],[Price]]`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TableRows {
    All,
    Headers,
    Data,
    Totals,
    ThisRow,
}

const ROW_NAMES: [(TableRows, &str); 5] = [
    (TableRows::All, "#All"),
    (TableRows::Headers, "#Headers"),
    (TableRows::Data, "#Data"),
    (TableRows::Totals, "#Totals"),
    (TableRows::ThisRow, "#This Row"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TableReference {
    /// Without one, the table in which the formula stands.
    pub(crate) table: Option<String>,
    /// None means the data.
    pub(crate) rows: Vec<TableRows>,
    /// None, one, or the first and the last.
    pub(crate) columns: Vec<String>,
}

/// The length of the brackets with which `text` starts, in which `'` escapes a character.
pub(super) fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\'' => drop(characters.next()),
            '[' => depth += 1,
            ']' if depth == 1 => return Some(index + 1),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}

impl TableReference {
    /// Reads what stands between the outer brackets.
    pub(super) fn parse(table: &str, inside: &str) -> Option<Self> {
        let mut reference =
            Self { table: (!table.is_empty()).then(|| table.into()), ..Self::default() };
        let mut rest = inside;
        if let Some(after) = rest.strip_prefix('@') {
            reference.rows.push(TableRows::ThisRow);
            rest = after;
        }
        if !rest.trim_start().starts_with('[') {
            return reference.add(rest).map(|()| reference);
        }
        while let Some(start) = rest.find('[') {
            let end = start + bracketed_length(&rest[start..])?;
            reference.add(&rest[start + 1..end - 1])?;
            rest = &rest[end..];
        }
        // Some libraries leave a last, plain name without its brackets.
        reference.add(rest.trim_start_matches([',', ' ']))?;
        (reference.columns.len() <= 2).then_some(reference)
    }

    fn add(&mut self, item: &str) -> Option<()> {
        if item.starts_with('#') {
            let (rows, _) = ROW_NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(item))?;
            self.rows.push(*rows);
        } else if !item.is_empty() {
            let mut characters = item.chars();
            let unescaped = std::iter::from_fn(|| match characters.next()? {
                '\'' => characters.next(),
                other => Some(other),
            });
            self.columns.push(unescaped.collect());
        }
        Some(())
    }
}

/// As files spell it, without `@`.
impl fmt::Display for TableReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |name: &String| {
            let escaped = ['\'', '[', ']', '#', '@']
                .iter()
                .fold(name.clone(), |name, &special| name.replace(special, &format!("'{special}")));
            format!("[{escaped}]")
        };
        let mut items: Vec<String> =
            self.rows.iter().map(|&rows| format!("[{}]", ROW_NAMES[rows as usize].1)).collect();
        if !self.columns.is_empty() {
            items.push(self.columns.iter().map(escape).collect::<Vec<_>>().join(":"));
        }
        let table = self.table.as_deref().unwrap_or_default();
        if self.rows.len() + self.columns.len() == 1 {
            write!(formatter, "{table}{}", items[0])
        } else {
            write!(formatter, "{table}[{}]", items.join(","))
        }
    }
}
