//! From the parser's events to blocks.

use std::mem::take;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::tidy::{with_line_feeds, with_plain_markers};
use super::{Block, Document, Footnotes, Span, SpanStyle, Table, plain_text};
use crate::chart::Chart;
use crate::{Align, Error, Result, input};

/// How deep lists and quotes may nest. Everything that walks blocks recurses.
const MAX_DEPTH: usize = 32;

/// Parses Markdown that has no front matter.
pub fn parse(text: &str) -> Result<Document> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let text = with_line_feeds(text);
    let text = with_plain_markers(&text);
    let mut reader = Reader {
        events: Parser::new_ext(&text, options),
        footnotes: Footnotes::default(),
        charts: 0,
    };
    let blocks = reader.blocks(0)?;
    Ok(Document { blocks, footnotes: reader.footnotes })
}

/// Parses the text of a table's cell: emphasis and links, but no blocks, so `1.` or `-` stays text.
pub fn parse_inline(text: &str) -> Vec<Span> {
    // After a word, nothing can start a block.
    const LEAD: &str = "x ";
    let line = format!("{LEAD}{}", with_line_feeds(text.trim()).replace('\n', "<br>"));
    let mut inline = Inline::default();
    for event in Parser::new_ext(&line, Options::ENABLE_STRIKETHROUGH) {
        inline.accept(event);
    }
    if let Some(first) = inline.spans.first_mut() {
        first.text = first.text.get(LEAD.len()..).unwrap_or_default().to_owned();
    }
    inline.spans.retain(|span| !span.text.is_empty());
    inline.spans
}

struct Reader<'a> {
    events: Parser<'a>,
    footnotes: Footnotes,
    charts: usize,
}

impl Reader<'_> {
    /// Reads to the end of the enclosing container.
    fn blocks(&mut self, depth: usize) -> Result<Vec<Block>> {
        if depth > MAX_DEPTH {
            return Err(Error::input(format!("lists and quotes nest more than {MAX_DEPTH} deep")));
        }
        let mut blocks = Vec::new();
        // The items of a tight list hold text without a paragraph around it.
        let mut inline = Inline::default();
        while let Some(event) = self.events.next() {
            let Some(event) = inline.accept(event) else { continue };
            if let Event::End(TagEnd::Heading(level)) = event {
                blocks.push(Block::Heading { level: level as u8, spans: take(&mut inline.spans) });
            }
            inline.flush(&mut blocks);
            match event {
                Event::Start(Tag::List(start)) => {
                    let mut items = Vec::new();
                    while let Some(Event::Start(Tag::Item)) = self.events.next() {
                        items.push(self.blocks(depth + 1)?);
                    }
                    blocks.push(Block::List { start, items });
                }
                Event::Start(Tag::BlockQuote(_)) => {
                    blocks.push(Block::Quote(self.blocks(depth + 1)?));
                }
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    let text = self.blocks(depth + 1)?;
                    self.footnotes.define(&label, text);
                }
                Event::Start(Tag::CodeBlock(kind)) => blocks.push(self.code(kind)?),
                Event::Start(Tag::HtmlBlock) => push_html(&self.verbatim(), &mut blocks),
                Event::Start(Tag::Table(alignments)) => self.table(&alignments, &mut blocks),
                Event::Rule => blocks.push(Block::Rule),
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_) | TagEnd::FootnoteDefinition) => {
                    break;
                }
                _ => {}
            }
        }
        Ok(blocks)
    }

    fn verbatim(&mut self) -> String {
        let mut all = String::new();
        while let Some(Event::Text(text) | Event::Html(text)) = self.events.next() {
            all.push_str(&text);
        }
        all.trim_end().to_owned()
    }

    fn code(&mut self, kind: CodeBlockKind) -> Result<Block> {
        let text = self.verbatim();
        let language = match kind {
            CodeBlockKind::Fenced(language) => language.trim().to_owned(),
            CodeBlockKind::Indented => String::new(),
        };
        if language != "chart" {
            return Ok(Block::Code { language, text });
        }
        self.charts += 1;
        let chart = input::parse::<Chart>(&text).and_then(|chart| chart.validate().map(|()| chart));
        Ok(Block::Chart(Box::new(
            chart.map_err(|error| error.at(format!("chart {}", self.charts)))?,
        )))
    }

    fn table(&mut self, alignments: &[Alignment], blocks: &mut Vec<Block>) {
        let align = |alignment: &Alignment| match alignment {
            Alignment::None => None,
            Alignment::Left => Some(Align::Left),
            Alignment::Center => Some(Align::Center),
            Alignment::Right => Some(Align::Right),
        };
        let mut table =
            Table { alignments: alignments.iter().map(align).collect(), rows: Vec::new() };
        let (mut inline, mut row) = (Inline::default(), Vec::new());
        for event in self.events.by_ref() {
            match inline.accept(event) {
                Some(Event::End(TagEnd::TableCell)) => row.push(take(&mut inline.spans)),
                Some(Event::End(TagEnd::TableHead | TagEnd::TableRow)) => {
                    table.rows.push(take(&mut row));
                }
                Some(Event::End(TagEnd::Table)) => break,
                _ => {}
            }
        }
        blocks.push(Block::Table(table));
        inline.flush(blocks);
    }
}

/// Comments are directives. Other HTML is kept as the text that it is.
fn push_html(html: &str, blocks: &mut Vec<Block>) {
    let mut rest = html.trim();
    while let Some((text, after)) =
        rest.strip_prefix("<!--").and_then(|rest| rest.split_once("-->"))
    {
        blocks.push(comment(text));
        rest = after.trim_start();
    }
    if !rest.is_empty() {
        let text = if is_line_break(rest) { "" } else { rest };
        blocks
            .push(Block::Paragraph(vec![Span { text: text.into(), style: SpanStyle::default() }]));
    }
}

fn comment(text: &str) -> Block {
    match text.trim() {
        "pagebreak" => Block::PageBreak,
        text => Block::Comment(text.into()),
    }
}

fn is_line_break(html: &str) -> bool {
    matches!(html, "<br>" | "<br/>" | "<br />")
}

/// The file or the heading that an address means, in which editors write a space as `%20`.
fn decoded(address: &str) -> String {
    percent_decode_str(address).decode_utf8().unwrap_or(address.into()).into_owned()
}

/// The text of the paragraph, heading or cell that is being read.
#[derive(Default)]
struct Inline {
    spans: Vec<Span>,
    style: SpanStyle,
    /// The styles to return to, and how many spans there were, at each open tag.
    open: Vec<(SpanStyle, usize)>,
    image_paths: Vec<String>,
    /// Pictures and comments, which come after the text that they were written in.
    following: Vec<Block>,
}

impl Inline {
    /// Takes an inline event, and hands back any other.
    fn accept<'a>(&mut self, event: Event<'a>) -> Option<Event<'a>> {
        match event {
            Event::Text(text) => self.push(&text, self.style.clone()),
            Event::Code(text) => self.push(&text, SpanStyle { code: true, ..self.style.clone() }),
            Event::SoftBreak => self.push(" ", self.style.clone()),
            Event::HardBreak => self.push("\n", self.style.clone()),
            Event::TaskListMarker(done) => {
                self.push(if done { "☑ " } else { "☐ " }, self.style.clone());
            }
            Event::FootnoteReference(label) => {
                self.push(&label, SpanStyle { footnote: true, ..SpanStyle::default() });
            }
            Event::InlineHtml(html) => self.html(&html),
            Event::Start(Tag::Strong) => self.enter().bold = true,
            Event::Start(Tag::Emphasis) => self.enter().italic = true,
            Event::Start(Tag::Strikethrough) => self.enter().strike = true,
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let scheme =
                    if link_type == pulldown_cmark::LinkType::Email { "mailto:" } else { "" };
                self.enter().link = Some(if dest_url.starts_with('#') {
                    decoded(&dest_url)
                } else {
                    format!("{scheme}{dest_url}")
                });
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                // A style of its own keeps the description from joining the span before it.
                self.enter().link = Some(String::new());
                self.image_paths.push(decoded(&dest_url));
            }
            Event::End(TagEnd::Image) => {
                let first = self.leave();
                let alt = plain_text(&self.spans.split_off(first));
                self.following
                    .extend(self.image_paths.pop().map(|path| Block::Image { path, alt }));
            }
            Event::End(
                TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link,
            ) => {
                self.leave();
            }
            other => return Some(other),
        }
        None
    }

    fn html(&mut self, html: &str) {
        let is_opening = !html.starts_with("</");
        match html {
            "<u>" | "</u>" => self.style.underline = is_opening,
            "<sup>" | "</sup>" => self.style.superscript = is_opening,
            "<sub>" | "</sub>" => self.style.subscript = is_opening,
            _ if is_line_break(html) => self.push("\n", self.style.clone()),
            _ if html.starts_with("<!--") => push_html(html, &mut self.following),
            _ => self.push(html, self.style.clone()),
        }
    }

    fn enter(&mut self) -> &mut SpanStyle {
        self.open.push((self.style.clone(), self.spans.len()));
        &mut self.style
    }

    /// Returns how many spans there were when the tag opened.
    fn leave(&mut self) -> usize {
        let (style, first) = self.open.pop().unwrap_or_default();
        self.style = style;
        first
    }

    fn push(&mut self, text: &str, style: SpanStyle) {
        match self.spans.last_mut() {
            Some(last) if last.style == style && !style.footnote => last.text.push_str(text),
            _ => self.spans.push(Span { text: text.into(), style }),
        }
    }

    fn flush(&mut self, blocks: &mut Vec<Block>) {
        let Self { spans, following, .. } = take(self);
        match plain_text(&spans).trim() {
            "" => {}
            "[TOC]" if !spans[0].style.code => blocks.push(Block::Contents),
            _ => blocks.push(Block::Paragraph(spans)),
        }
        blocks.extend(following);
    }
}
