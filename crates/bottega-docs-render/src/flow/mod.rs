//! Blocks, one below the other, in a box or over pages.

mod columns;
mod pages;
mod pieces;
mod row;

use bottega_docs_core::Color;

pub use self::columns::fit_columns;
pub use self::pages::{PageSetup, paginate, paginate_section};
use crate::{Frame, Paragraph, Sides, Stroke};

/// A picture or a chart is a paragraph with an [`crate::Inline::Object`].
#[derive(Clone, Debug)]
pub enum Block {
    Paragraph(Paragraph),
    Table(Table),
    PageBreak,
}

/// A table of one cell also makes a shaded or bordered paragraph, a quote or a code block.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The columns' widths.
    pub columns: Vec<f32>,
    pub rows: Vec<Row>,
    /// How many of the first rows are repeated on each page.
    pub header_rows: usize,
    /// The distance from the column's left.
    pub left: f32,
    pub space_before: f32,
    pub space_after: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// From left to right, without those that a cell above reaches into.
    pub cells: Vec<Cell>,
    pub min_height: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub blocks: Vec<Block>,
    /// How many more columns it covers.
    pub extra_columns: usize,
    /// How many more rows it covers.
    pub extra_rows: usize,
    pub fill: Option<Color>,
    pub borders: Sides<Option<Stroke>>,
    pub padding: Sides<f32>,
    pub vertical_align: VerticalAlign,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VerticalAlign {
    #[default]
    Top,
    Middle,
    Bottom,
}

impl VerticalAlign {
    /// How much of the spare room goes above the content.
    pub fn share(self) -> f32 {
        match self {
            Self::Top => 0.0,
            Self::Middle => 0.5,
            Self::Bottom => 1.0,
        }
    }
}

/// Sets blocks in a column, in a frame as high as they need. No space is left above the first
/// or below the last.
pub fn stack(blocks: &[Block], width: f32) -> Frame {
    let mut pieces = pieces::of(blocks, width);
    if let Some(first) = pieces.front_mut() {
        first.space_before = 0.0;
    }
    pieces::join(pieces, width)
}
