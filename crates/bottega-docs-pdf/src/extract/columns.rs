//! Finding columns of running text, by the gutters between them.

use std::ops::Range;

use super::lines::{self, FRAGMENT_GAP, Fragment, Row};
use super::{Block, push_column};

const MAX_DEPTH: usize = 24;
/// How many gutters are tried in one part of a page.
const MAX_GUTTERS: usize = 2000;
/// A blank band of this many sizes of type across the page ends its columns.
const SECTION_GAP: f32 = 3.2;

/// A strip without text.
#[derive(Clone)]
struct Gutter {
    left: f32,
    right: f32,
    rows: Range<usize>,
}

/// Adds the blocks of some rows: what is above the tallest columns, those in turn, and what is
/// below.
pub(super) fn arrange(mut rows: Vec<Row>, depth: usize, blocks: &mut Vec<Block>) {
    let Some(gutter) = (depth < MAX_DEPTH).then(|| tallest_gutter(&rows)).flatten() else {
        return push_column(&rows, blocks);
    };
    let below = rows.split_off(gutter.rows.end);
    let beside = rows.split_off(gutter.rows.start).into_iter().flat_map(|row| row.fragments);
    let (mut first, mut second): (Vec<Fragment>, Vec<Fragment>) =
        beside.partition(|fragment| fragment.left < gutter.right);
    if second.iter().filter(|fragment| fragment.text.contains(lines::is_right_to_left)).count() * 2
        > second.len()
    {
        std::mem::swap(&mut first, &mut second);
    }
    for part in [rows, lines::rows(first), lines::rows(second), below] {
        arrange(part, depth + 1, blocks);
    }
}

fn tallest_gutter(rows: &[Row]) -> Option<Gutter> {
    let mut gutters: Vec<Gutter> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        // The lines of two columns need not be level, so the next row's start counts too.
        let next = rows.get(index + 1).and_then(|next| next.fragments.first());
        for (before, after) in row.fragments.iter().zip(row.fragments.iter().skip(1).chain(next)) {
            let seed = Gutter { left: before.right, right: after.left, rows: index..index + 1 };
            let is_known = |known: &Gutter| {
                known.rows.contains(&index) && known.left < seed.right && known.right > seed.left
            };
            if seed.right - seed.left >= FRAGMENT_GAP * row.size
                && gutters.len() < MAX_GUTTERS
                && !gutters.iter().rev().any(is_known)
            {
                gutters.push(seed.grown(rows));
            }
        }
    }
    gutters
        .into_iter()
        .filter(|gutter| gutter.parts_prose(rows))
        .rev()
        .max_by_key(|gutter| gutter.rows.len())
}

impl Gutter {
    /// Reaches down and up for as long as the rows leave it wide enough.
    fn grown(mut self, rows: &[Row]) -> Self {
        let is_near = |upper: usize| {
            rows[upper + 1].baseline - rows[upper].baseline
                < SECTION_GAP * rows[upper].size.max(rows[upper + 1].size)
                || rows[upper].fragments.iter().any(|fragment| fragment.table.is_some())
        };
        let least = FRAGMENT_GAP * rows[self.rows.start].size * 0.9;
        while self.rows.end < rows.len()
            && is_near(self.rows.end - 1)
            && self.narrow(&rows[self.rows.end], least)
        {
            self.rows.end += 1;
        }
        while self.rows.start > 0
            && is_near(self.rows.start - 1)
            && self.narrow(&rows[self.rows.start - 1], least)
        {
            self.rows.start -= 1;
        }
        self
    }

    /// Keeps the part that a row leaves free, if any is wide enough: the last, as columns start
    /// evenly.
    fn narrow(&mut self, row: &Row, least: f32) -> bool {
        let (mut start, mut free) = (self.left, None);
        for fragment in row
            .fragments
            .iter()
            .filter(|fragment| fragment.right > self.left && fragment.left < self.right)
        {
            free = (fragment.left - start >= least).then_some((start, fragment.left)).or(free);
            start = start.max(fragment.right);
        }
        free = (self.right - start >= least).then_some((start, self.right)).or(free);
        free.map(|free| (self.left, self.right) = free).is_some()
    }

    /// Whether running text stands on both sides, or on one while the other keeps no step with it.
    fn parts_prose(&self, rows: &[Row]) -> bool {
        let (mut counts, mut long, mut level) = ([0; 2], [0; 2], 0);
        for row in &rows[self.rows.clone()] {
            let split = row.fragments.partition_point(|fragment| fragment.left < self.right);
            let sides = [row.fragments[..split].last(), row.fragments.get(split)];
            for (side, fragment) in
                sides.into_iter().enumerate().filter_map(|(side, fragment)| Some((side, fragment?)))
            {
                counts[side] += 1;
                long[side] += usize::from(is_prose(fragment));
            }
            level += usize::from(
                matches!(sides, [Some(one), Some(other)] if (one.baseline - other.baseline).abs() < 0.5),
            );
        }
        let is_column = |side: usize| long[side] >= 3 && long[side] * 2 > counts[side];
        let fewer = counts[0].min(counts[1]);
        (is_column(0) && is_column(1))
            || ((is_column(0) || is_column(1)) && fewer >= 3 && level * 2 < fewer)
    }
}

fn is_prose(fragment: &Fragment) -> bool {
    let letters = fragment.text.chars().filter(|letter| letter.is_alphabetic()).count();
    fragment.right - fragment.left > 8.0 * fragment.size
        && letters * 2 > fragment.text.chars().count()
}
