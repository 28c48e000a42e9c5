//! Markdown as a flat list that a page builds elements from, so that no markup is ever sent.
//!
//! A string is text, an object opens an element, and null closes the last one.

use axum::Json;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::Error;
use crate::api::extract::Object;
use crate::fields::Fields;
use crate::tasks::blocking;

/// A longer text is shown as it is.
const MAX_BYTES: usize = 1 << 20;

pub(super) async fn render_markdown(Object(body): Object) -> Result<Json<Value>, Error> {
    let text: String = Fields::from(body).required("text")?;
    blocking(move || Ok::<_, Error>(Json(render(&text).into()))).await
}

pub(super) fn render(text: &str) -> Vec<Value> {
    let leaf = |tag: &str, text: &str| [json!({"tag": tag}), text.into(), Value::Null];
    if text.len() > MAX_BYTES {
        return leaf("pre", text).into();
    }
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let (mut parts, mut cell) = (Vec::new(), "td");
    for event in Parser::new_ext(text, options) {
        match event {
            Event::Start(tag) => {
                match tag {
                    Tag::TableHead => cell = "th",
                    Tag::TableRow => cell = "td",
                    _ => {}
                }
                parts.push(open(&tag, cell));
            }
            Event::End(_) => parts.push(Value::Null),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                parts.push((*text).into());
            }
            Event::Code(text) => parts.extend(leaf("code", &text)),
            Event::HardBreak => parts.extend(leaf("br", "")),
            Event::Rule => parts.extend(leaf("hr", "")),
            _ => parts.push(" ".into()),
        }
    }
    parts
}

fn open(tag: &Tag, cell: &str) -> Value {
    let name = match tag {
        // The page has the first level.
        Tag::Heading { level, .. } => &format!("h{}", (*level as usize + 1).min(6)),
        Tag::List(Some(start)) => return json!({"tag": "ol", "start": start}),
        Tag::Link { dest_url, .. }
            if dest_url.starts_with("https://") || dest_url.starts_with("http://") =>
        {
            return json!({"tag": "a", "href": **dest_url, "rel": "noreferrer", "target": "_blank"});
        }
        Tag::Link { dest_url, .. } => return json!({"tag": "span", "data-path": **dest_url}),
        Tag::Image { .. } => return json!({"tag": "span", "class": "unloaded-image"}),
        Tag::Paragraph => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => cell,
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => "span",
    };
    json!({"tag": name})
}
