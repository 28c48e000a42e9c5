//! Writing styled text as Markdown.

use super::{Span, SpanStyle, escape, plain_text};

type Emphasis = (fn(&SpanStyle) -> bool, &'static str, &'static str);

/// From the outermost to the innermost.
const EMPHASES: [Emphasis; 6] = [
    (|style| style.bold, "**", "**"),
    (|style| style.italic, "*", "*"),
    (|style| style.strike, "~~", "~~"),
    (|style| style.underline && style.link.is_none(), "<u>", "</u>"),
    (|style| style.superscript, "<sup>", "</sup>"),
    (|style| style.subscript, "<sub>", "</sub>"),
];

/// Appends spans as one line, in which a line break is `<br>`.
pub fn push_spans(output: &mut String, spans: &[Span]) {
    for spans in spans.chunk_by(|one, other| one.style.link == other.style.link) {
        let text = emphasized(spans, &EMPHASES);
        match &spans[0].style.link {
            Some(link) => output.push_str(&wrapped("[", &text, &format!("]({})", address(link)))),
            None => output.push_str(&text),
        }
    }
}

/// A picture, by its description and its path.
pub fn picture(description: &str, path: &str) -> String {
    let words: Vec<&str> = description.split_whitespace().collect();
    format!("![{}]({})", escape(&words.join(" ").replace(['[', ']'], "")), address(path))
}

fn address(link: &str) -> String {
    link.replace(char::is_whitespace, "%20").replace('(', "%28").replace(')', "%29")
}

fn emphasized(spans: &[Span], emphases: &[Emphasis]) -> String {
    let Some(((is_on, opening, closing), inner)) = emphases.split_first() else {
        return escape(&plain_text(spans)).replace(['\n', '\r'], "<br>");
    };
    let write = |spans: &[Span]| {
        let text = emphasized(spans, inner);
        if is_on(&spans[0].style) { wrapped(opening, &text, closing) } else { text }
    };
    spans.chunk_by(|one, other| is_on(&one.style) == is_on(&other.style)).map(write).collect()
}

/// Markdown ignores a mark that has a space on its inner side, so spaces stay outside.
fn wrapped(opening: &str, text: &str, closing: &str) -> String {
    let core = text.trim();
    if core.is_empty() {
        return text.to_owned();
    }
    let (before, rest) = text.split_at(text.len() - text.trim_start().len());
    format!("{before}{opening}{core}{closing}{}", &rest[core.len()..])
}
