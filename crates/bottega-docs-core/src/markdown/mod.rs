//! Markdown: what `read` writes, and what reports, documents and decks are made from.
//!
//! Input is standard Markdown with GitHub's tables, task lists, strike-through and footnotes, and:
//! - settings as `key: value` lines between two `---` lines at the top;
//! - a chart as JSON in a code block whose language is `chart`;
//! - `[TOC]` alone in a paragraph for the contents, and `<!-- pagebreak -->` for a new page;
//! - `<br>` for a line break, as in a table's cell; `<sub>`, `<sup>` and `<u>`.

mod anchors;
mod blocks;
mod front_matter;
mod parse;
mod spans;
mod tidy;
mod write;

pub use anchors::Anchors;
pub use blocks::{Block, Document, Footnotes, Span, SpanStyle, Table, plain_text};
pub use front_matter::split_front_matter;
pub use parse::{parse, parse_inline};
pub use spans::{picture, push_spans};
pub use write::{escape, escape_line, escape_start, push_cell, push_table};
