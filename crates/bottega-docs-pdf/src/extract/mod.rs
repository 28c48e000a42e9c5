//! From a page's drawing instructions to its paragraphs and tables, in reading order.
//!
//! The glyphs of each direction are turned upright. Those inside ruled grids become tables. The
//! rest become fragments of lines, among which tall gutters show columns, and short ones unruled
//! tables.

mod collect;
mod columns;
mod lines;
mod ruled;
mod unruled;

use std::collections::BTreeMap;

use bottega_docs_core::Result;
use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::page::Page;

use self::collect::{Collector, Glyph};
use self::lines::{Fragment, Row};
use crate::open;

pub(crate) enum Block {
    /// Lines, and the size of their type.
    Paragraph(Vec<String>, f32),
    Table(Table),
}

#[derive(Clone)]
pub(crate) struct Table {
    /// A cell that another one covers is empty. Lines of a cell end in `\n`.
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) is_ruled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Text,
    /// A picture of a page, without text.
    Scan,
    /// A picture of a page, with text that a program recognised in it.
    RecognisedScan,
    /// Much of its text is in fonts that do not say which characters they draw.
    Undecodable,
    /// Without text, but with pictures or shapes, which may be outlines of letters.
    Graphics,
    Blank,
}

pub(crate) struct Content {
    pub(crate) blocks: Vec<Block>,
    pub(crate) nature: Nature,
    pub(crate) pictures: usize,
}

pub(crate) fn content<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    splits_rows: bool,
) -> Result<Content> {
    let mut collector = Collector::new(page);
    open::interpret(page, cache, InterpreterSettings::default(), &mut collector)?;
    let (nature, pictures) = (collector.nature(), collector.pictures);
    let mut by_angle = BTreeMap::<i16, Vec<Glyph>>::new();
    for run in collector.glyphs.chunk_by(|one, other| one.angle == other.angle) {
        by_angle.entry(run[0].angle).or_default().extend_from_slice(run);
    }
    let mut directions: Vec<(i16, Vec<Glyph>)> = by_angle.into_iter().collect();
    directions.sort_by_key(|(_, glyphs)| std::cmp::Reverse(glyphs.len()));
    let main_angle = directions.first().map_or(0, |(angle, _)| *angle);
    let mut grids = ruled::find(&collector.rules, main_angle);
    // Text of any direction may stand in a cell, as the names of narrow columns do.
    grids.retain_mut(|grid| grid.take(&mut directions, splits_rows.then_some(&collector.text)));
    let mut blocks = Vec::new();
    for (_, glyphs) in &directions {
        let mut fragments = lines::fragments(glyphs, &collector.text);
        fragments
            .extend(grids.drain(..).map(|grid| grid.into_fragment(&collector.text, splits_rows)));
        columns::arrange(lines::rows(fragments), 0, &mut blocks);
    }
    Ok(Content { blocks, nature, pictures })
}

/// Adds rows that belong to one column.
fn push_column(rows: &[Row], blocks: &mut Vec<Block>) {
    let leading = usual_leading(rows);
    let mut previous: Option<&Row> = None;
    let mut index = 0;
    while let Some(row) = rows.get(index) {
        if let Some((table, count)) = unruled::table_at(&rows[index..]) {
            blocks.push(Block::Table(table));
            (index, previous) = (index + count, None);
            continue;
        }
        index += 1;
        let line = lines::text_of(&row.fragments);
        let continues = previous.is_some_and(|above| {
            row.baseline - above.baseline < (leading * 1.25).max(1.3) * row.size
                && (row.size / above.size - 1.0).abs() < 0.12
        });
        match blocks.last_mut() {
            _ if line.is_empty() => {}
            Some(Block::Paragraph(lines, _)) if continues => lines.push(line),
            _ => blocks.push(Block::Paragraph(vec![line], row.size)),
        }
        previous = Some(row);
        for table in
            row.fragments.iter().filter_map(|fragment: &Fragment| fragment.table.as_deref())
        {
            blocks.push(Block::Table(table.clone()));
            previous = None;
        }
    }
}

/// The distance between the lines of a paragraph, in sizes of their type.
fn usual_leading(rows: &[Row]) -> f32 {
    let mut steps: Vec<f32> = rows
        .windows(2)
        .map(|pair| (pair[1].baseline - pair[0].baseline) / pair[1].size)
        .filter(|step| *step > 0.9)
        .collect();
    steps.sort_by(f32::total_cmp);
    steps.get(steps.len() / 4).copied().unwrap_or(1.2).min(if steps.len() > 8 { 2.4 } else { 1.4 })
}
