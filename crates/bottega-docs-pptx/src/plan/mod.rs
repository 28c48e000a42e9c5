//! What slides are to hold, whether that was written as Markdown or as JSON.

mod json;
mod markdown;

use bottega_docs_core::chart::Chart;
use bottega_docs_core::markdown::{Block, Span, SpanStyle, Table, parse, plain_text};
use bottega_docs_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::json::ContentInput;
pub use self::json::{DeckInput, SlideInput};
pub(crate) use self::markdown::slides as from_markdown;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub(crate) enum Aspect {
    #[default]
    #[serde(rename = "16:9")]
    Wide,
    #[serde(rename = "4:3")]
    Standard,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// A built-in kind such as `section`, or the name of one of the deck's layouts.
    pub(crate) layout: Option<String>,
    pub(crate) title: Vec<Span>,
    pub(crate) contents: Vec<Content>,
    /// Whether the contents were asked to stand side by side.
    pub(crate) has_columns: bool,
    /// Each key figure, and what it measures.
    pub(crate) figures: Vec<[Vec<Span>; 2]>,
    pub(crate) notes: Option<String>,
}

/// What one placeholder holds.
#[derive(Clone)]
pub(crate) enum Content {
    Text(Vec<Line>),
    Table(Table),
    Chart(Box<Chart>),
    Image { path: String, description: String },
}

/// A paragraph.
#[derive(Clone, Default)]
pub(crate) struct Line {
    pub(crate) spans: Vec<Span>,
    pub(crate) level: usize,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Plain,
    Heading,
    Code,
    Bullet,
    Number(u64),
}

impl Content {
    /// One plain paragraph.
    pub(crate) fn line(spans: Vec<Span>) -> Self {
        Self::Text(vec![Line { spans, ..Line::default() }])
    }

    /// Whether it is a sentence or two, which can go above or below a wide chart.
    pub(crate) fn is_remark(&self) -> bool {
        matches!(self, Self::Text(lines) if matches!(&lines[..], [line] if line.kind == Kind::Plain && plain_text(&line.spans).chars().count() <= 200))
    }
}

pub(crate) fn spans(text: &str) -> Vec<Span> {
    vec![Span { text: text.into(), style: SpanStyle::default() }]
}

/// The blocks of Markdown that is meant for slides.
fn parse_blocks(text: &str) -> Result<Vec<Block>> {
    let document = parse(text)?;
    if !document.footnotes.is_empty() {
        return Err(Error::input("a slide cannot have footnotes")
            .hint("write the remark on the slide, or in its notes"));
    }
    Ok(document.blocks)
}

/// Appends blocks. Text joins the text before it, unless that lies before the index `from`.
pub(crate) fn push_blocks(
    contents: &mut Vec<Content>,
    from: usize,
    blocks: Vec<Block>,
    level: usize,
) -> Result<()> {
    let push = |contents: &mut Vec<Content>, line: Line| match contents[from..].last_mut() {
        Some(Content::Text(lines)) => lines.push(line),
        _ => contents.push(Content::Text(vec![line])),
    };
    for block in blocks {
        match block {
            Block::Paragraph(spans) => push(contents, Line { spans, level, kind: Kind::Plain }),
            Block::Heading { spans, .. } => {
                push(contents, Line { spans, level, kind: Kind::Heading });
            }
            Block::Code { text, .. } => text.lines().for_each(|line| {
                push(contents, Line { spans: spans(line), level, kind: Kind::Code });
            }),
            Block::Quote(mut blocks) => {
                for block in &mut blocks {
                    if let Block::Paragraph(spans) = block {
                        for span in spans {
                            span.style.italic = true;
                        }
                    }
                }
                push_blocks(contents, from, blocks, level)?;
            }
            Block::List { start, items } => {
                for (mut item, offset) in items.into_iter().zip(0..) {
                    let spans = if let Some(Block::Paragraph(spans)) = item.first_mut() {
                        std::mem::take(spans)
                    } else {
                        Vec::new()
                    };
                    let rest = item.split_off(usize::from(!spans.is_empty()));
                    push(
                        contents,
                        Line {
                            spans,
                            level,
                            kind: start.map_or(Kind::Bullet, |start| Kind::Number(start + offset)),
                        },
                    );
                    push_blocks(contents, from, rest, (level + 1).min(8))?;
                }
            }
            Block::Table(table) => contents.push(Content::Table(table)),
            Block::Chart(chart) => contents.push(Content::Chart(chart)),
            Block::Image { path, alt } => contents.push(Content::Image { path, description: alt }),
            Block::Contents => {
                return Err(
                    Error::input("a deck has no `[TOC]`").hint("write the agenda as a list")
                );
            }
            Block::Rule | Block::PageBreak | Block::Comment(_) => {}
        }
    }
    Ok(())
}
