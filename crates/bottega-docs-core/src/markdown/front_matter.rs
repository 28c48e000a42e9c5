//! The settings at the top of a Markdown file.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::tidy::with_line_feeds;
use crate::{Error, Result, input};

/// Parses the `key: value` lines between two `---` lines, and returns them with the rest.
///
/// A value is text to the end of its line, or `true` or `false`, so a title needs no quotes.
pub fn split_front_matter<T: DeserializeOwned>(text: &str) -> Result<(T, String)> {
    let text = with_line_feeds(text);
    let (lines, body) = split(&text).unwrap_or(("", &text));
    let mut settings = Map::new();
    for line in
        lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (key, value) = line.split_once(':').ok_or_else(|| {
            Error::input(format!("the setting `{line}` is not of the form `key: value`"))
        })?;
        settings.insert(key.trim().to_owned(), scalar(value.trim()));
    }
    let settings =
        input::from_value(Value::Object(settings)).map_err(|error| error.at("front matter"))?;
    Ok((settings, body.to_owned()))
}

fn split(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    if first.trim_end() != "---" {
        return None;
    }
    let mut offset = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == "---" {
            return Some((&rest[..offset], &rest[offset + line.len()..]));
        }
        offset += line.len();
    }
    None
}

fn scalar(text: &str) -> Value {
    if let Ok(value @ (Value::Bool(_) | Value::String(_))) = serde_json::from_str(text) {
        return value;
    }
    let single_quoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    single_quoted.map_or_else(|| text.into(), |text| text.replace("''", "'").into())
}
