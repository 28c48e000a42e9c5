//! Choosing the widths of a table's columns.

use bottega_docs_core::Color;
use bottega_docs_core::markdown::{Span, Table, plain_text};

use crate::{Font, TextStyle};

/// Widths that fill `total`, for a table in a font and size, with `padding` beside each text.
pub fn fit_columns(table: &Table, (font, size): (&str, f32), padding: f32, total: f32) -> Vec<f32> {
    // In bold throughout, which leaves some slack for a font that is wider than its stand-in.
    let style = TextStyle::new(Font::named(font, true, false), size, Color::BLACK);
    let widest = |cell: &Vec<Span>, separators: &[char]| {
        plain_text(cell).split(separators).map(|piece| style.width(piece)).fold(size, f32::max)
            + 2.0 * padding
            + 1.0
    };
    let need = |column: usize| {
        let cells = table.rows.iter().filter_map(|row| row.get(column));
        let (least, most) = cells.fold((size, size), |(least, most), cell| {
            (widest(cell, &[' ', '\n']).max(least), widest(cell, &['\n']).max(most))
        });
        (least.min(total / 2.0), most)
    };
    let columns = table.rows.iter().map(Vec::len).max().unwrap_or(0);
    share(&(0..columns).map(need).collect::<Vec<_>>(), total)
}

/// Shares `total` among columns, given the least and the most that each one's text needs.
fn share(needs: &[(f32, f32)], total: f32) -> Vec<f32> {
    let (least, most) =
        needs.iter().fold((0.0, 0.0), |sums, need| (sums.0 + need.0, sums.1 + need.1));
    if most <= total || least >= total {
        let basis = |need: &(f32, f32)| if most <= total { need.1 / most } else { need.0 / least };
        return needs.iter().map(|need| basis(need) * total).collect();
    }
    // Every column grows by the same amount until it needs no more, so short texts do not wrap.
    let mut wants: Vec<f32> = needs.iter().map(|need| need.1 - need.0).collect();
    wants.sort_by(f32::total_cmp);
    let (mut spare, mut growth) = (total - least, 0.0);
    for (index, want) in wants.iter().enumerate() {
        growth = want.min(spare / (wants.len() - index) as f32);
        spare -= growth;
    }
    needs.iter().map(|need| need.1.min(need.0 + growth)).collect()
}
