//! Tables without a grid: rows whose fragments keep to the same columns.

use super::Table;
use super::lines::{Fragment, Row, text_of};

/// The most that rows lie apart, and the most that the lines of one cell do, in sizes of their
/// type.
const ROW_GAP: f32 = 3.3;
const LINE_GAP: f32 = 1.45;

type Span = (f32, f32);

/// The columns with a row's fragments added, unless one of those would join two columns.
fn joined(columns: &[Span], row: &Row) -> Option<Vec<Span>> {
    let mut columns = columns.to_vec();
    for fragment in &row.fragments {
        let first = columns.partition_point(|column| column.1 < fragment.left);
        match columns[first..].iter().take_while(|column| column.0 <= fragment.right).count() {
            _ if fragment.table.is_some() => return None,
            0 => columns.insert(first, (fragment.left, fragment.right)),
            1 => {
                columns[first] =
                    (columns[first].0.min(fragment.left), columns[first].1.max(fragment.right));
            }
            _ => return None,
        }
    }
    Some(columns)
}

/// A bullet, or the number of an item, a heading or a line.
fn is_marker(text: &str) -> bool {
    let core = text.trim_matches(['(', ')', '[', ']', '.']);
    core.chars().count() <= 1
        || core.split('.').all(|part| part.len() <= 2 && part.parse::<u8>().is_ok())
        || (core.len() < text.len() && core.len() <= 3)
}

/// Whether rows are the items of a list or the numbered lines of a text, a few of which have wide
/// gaps.
fn is_list(rows: &[&Row]) -> bool {
    let is_item = |row: &&&Row| match &row.fragments[..] {
        [marker, _] => is_marker(&marker.text),
        [marker, text, ..] => is_marker(&marker.text) && text.text.len() > 40,
        _ => false,
    };
    let items = rows.iter().filter(is_item).count();
    let is_counted =
        rows.iter().all(|row| row.fragments[0].text.parse::<u8>().is_ok()) && items > 0;
    (is_counted || items * 5 > rows.len() * 3)
        && rows.first().is_some_and(|first| is_marker(&first.fragments[0].text))
}

/// The table that starts with the first of these rows, and how many of them it takes.
pub(super) fn table_at(rows: &[Row]) -> Option<(Table, usize)> {
    let mut columns = joined(&[], rows.first().filter(|first| first.fragments.len() > 1)?)?;
    let (mut count, mut settled) = (1, columns.clone());
    for (index, pair) in rows.windows(2).enumerate() {
        let step = (pair[1].baseline - pair[0].baseline) / pair[0].size.max(pair[1].size);
        let is_single = pair[1].fragments.len() == 1;
        // A heading in larger type, or a stretch of lone lines, comes after the table.
        let ends = step > ROW_GAP
            || (is_single && (pair[1].size > rows[0].size * 1.15 || index + 1 > count + 3));
        let Some(more) = joined(&columns, &pair[1]).filter(|_| !ends) else { break };
        columns = more;
        if !is_single
            || (step < LINE_GAP && count == index + 1 && pair[1].fragments[0].left > columns[0].1)
        {
            (count, settled) = (index + 2, columns.clone());
        }
    }
    let (rows, columns) = (&rows[..count], merge_staggered(settled, &rows[..count]));
    let full: Vec<&Row> = rows.iter().filter(|row| row.fragments.len() > 1).collect();
    let filled: usize = full.iter().map(|row| row.fragments.len()).sum();
    let is_table = columns.len() >= 2
        && full.len() + columns.len() >= 5
        && full.len() >= 2
        && filled * 5 >= full.len() * columns.len() * 2;
    (is_table && !is_list(&full) && filled > columns.len() + 1)
        .then(|| (Table { rows: cells(rows, &columns), is_ruled: false }, count))
}

fn column_of(columns: &[Span], fragment: &Fragment) -> usize {
    columns.partition_point(|column| column.1 < fragment.left).min(columns.len() - 1)
}

/// A header that is not aligned as its values are makes a column of its own, which belongs to
/// theirs.
fn merge_staggered(mut columns: Vec<Span>, rows: &[Row]) -> Vec<Span> {
    let mut index = 0;
    while index + 1 < columns.len() && rows.len() > 2 {
        let has = |rows: &[Row], column| {
            rows.iter()
                .flat_map(|row| &row.fragments)
                .any(|fragment| column_of(&columns, fragment) == column)
        };
        let uses = |column| (has(&rows[..1], column), has(&rows[1..], column));
        if matches!([uses(index), uses(index + 1)], [(true, false), (false, true)])
            || (index > 0
                && matches!([uses(index), uses(index + 1)], [(false, true), (true, false)]))
        {
            columns[index].1 = columns.remove(index + 1).1;
        }
        index += 1;
    }
    columns
}

fn cells(rows: &[Row], columns: &[Span]) -> Vec<Vec<String>> {
    let steps: Vec<f32> =
        rows.windows(2).map(|pair| (pair[1].baseline - pair[0].baseline) / pair[1].size).collect();
    let widest = steps.iter().copied().fold(0.0, f32::max);
    let mut table: Vec<Vec<String>> = Vec::new();
    for (row, step) in rows.iter().zip([f32::MAX].into_iter().chain(steps)) {
        let mut cells = vec![String::new(); columns.len()];
        for run in row
            .fragments
            .chunk_by(|one, other| column_of(columns, one) == column_of(columns, other))
        {
            cells[column_of(columns, &run[0])] = text_of(run);
        }
        // A line that is set more closely than the rows are, or is only words after a gap, goes on
        // a cell.
        let has_gaps = cells.iter().any(String::is_empty);
        let is_words =
            cells.iter().all(|cell| cell.is_empty() || cell.contains(char::is_alphabetic));
        let goes_on = step < LINE_GAP
            && has_gaps
            && is_words
            && (step * 1.2 < widest || (cells[0].is_empty() && row.fragments.len() == 1));
        match table.last_mut().filter(|_| goes_on) {
            Some(above) => {
                above.iter_mut().zip(cells).filter(|(_, more)| !more.is_empty()).for_each(
                    |(cell, more)| {
                        cell.extend((!cell.is_empty()).then_some('\n'));
                        cell.push_str(&more);
                    },
                );
            }
            None => table.push(cells),
        }
    }
    table
}
