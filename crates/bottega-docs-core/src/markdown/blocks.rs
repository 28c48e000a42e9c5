//! A parsed Markdown document.

use std::collections::HashMap;

use crate::Align;
use crate::chart::Chart;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub blocks: Vec<Block>,
    pub footnotes: Footnotes,
}

/// The text of each footnote, by its label, whose case does not count.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footnotes(HashMap<String, Vec<Block>>);

impl Footnotes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, label: &str) -> Option<&[Block]> {
        self.0.get(&label.to_lowercase()).map(Vec::as_slice)
    }

    /// Of two with one label, the first counts.
    pub(super) fn define(&mut self, label: &str, text: Vec<Block>) {
        self.0.entry(label.to_lowercase()).or_insert(text);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Heading {
        level: u8,
        spans: Vec<Span>,
    },
    Paragraph(Vec<Span>),
    /// `start` is the first number of a numbered list.
    List {
        start: Option<u64>,
        items: Vec<Vec<Block>>,
    },
    Quote(Vec<Block>),
    Code {
        language: String,
        text: String,
    },
    Table(Table),
    /// A picture. One that was written inside a paragraph follows that paragraph.
    Image {
        path: String,
        alt: String,
    },
    Chart(Box<Chart>),
    Contents,
    Rule,
    PageBreak,
    /// The trimmed text of any other HTML comment, to which a format may give a meaning.
    Comment(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// For each column, the alignment that was asked for.
    pub alignments: Vec<Option<Align>>,
    /// Rows of cells, of which the first is the header.
    pub rows: Vec<Vec<Vec<Span>>>,
}

impl Table {
    /// A column's alignment: as written, or else right for figures and left for the rest.
    pub fn alignment(&self, column: usize) -> Align {
        if let Some(&Some(written)) = self.alignments.get(column) {
            return written;
        }
        let is_figure = |text: &String| {
            text.chars().any(|character| character.is_ascii_digit())
                && text.chars().filter(|character| character.is_alphabetic()).count() <= 1
        };
        let texts =
            self.rows.iter().skip(1).filter_map(|row| row.get(column)).map(|cell| plain_text(cell));
        let mut filled = texts.filter(|text| text.chars().any(char::is_alphanumeric)).peekable();
        let holds_figures =
            column > 0 && filled.peek().is_some() && filled.all(|text| is_figure(&text));
        if holds_figures { Align::Right } else { Align::Left }
    }
}

/// Text in one style. A line break is `\n`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub text: String,
    pub style: SpanStyle,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they combine freely")]
pub struct SpanStyle {
    pub bold: bool,
    pub italic: bool,
    pub underline: bool,
    pub strike: bool,
    pub code: bool,
    pub superscript: bool,
    pub subscript: bool,
    pub link: Option<String>,
    /// The span is a reference to a footnote, and its text is that footnote's label.
    pub footnote: bool,
}

pub fn plain_text(spans: &[Span]) -> String {
    spans.iter().map(|span| span.text.as_str()).collect()
}
