//! A light layout engine, shared by PDF reports and the previews of all Office formats.
//!
//! Everything is laid out into a [`Frame`]: a box of drawn items, measured in points from its top
//! left corner. A page is a frame too.
//!
//! - [`Paragraph`] breaks styled text into lines, and [`TextStyle::width`] measures it.
//! - [`stack`] sets [`Block`]s (paragraphs, tables, pictures) one below the other, as in a text
//!   box. The frame's height says whether they fit. [`paginate`] flows them over pages.
//! - [`chart::draw`] draws a chart.
//! - [`write_pdf`] writes frames as pages.
#![expect(
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    clippy::cast_possible_truncation,
    reason = "geometry is approximate"
)]

pub mod chart;
mod flow;
mod font;
mod frame;
mod geometry;
mod pdf;
mod text;

pub use flow::{
    Block, Cell, PageSetup, Row, Table, VerticalAlign, fit_columns, paginate, paginate_section,
    stack,
};
pub use font::{Family, Font};
pub use frame::{Frame, Item, Paint, Shape, Stroke};
pub use geometry::{Path, Rect, Segment, Sides, Transform};
pub use pdf::{Metadata, Pdf, write_pdf};
pub use text::{GlyphRun, Inline, LineSpacing, Paragraph, TabStop, TextStyle};
