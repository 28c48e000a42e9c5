//! The one input language.
//!
//! - Prose is Markdown (see [`crate::markdown`]); everything else is JSON.
//! - Edits are a list of objects, each with an `op`. They apply in order, and whole or not at all.
//! - `at` says where, with an address as `read` prints it. Counting starts at 1.
//! - Names are `snake_case`. An unknown key is an error, so each type has `deny_unknown_fields`.
//! - A colour is a [`crate::Color`], a size a [`crate::Length`], a chart a [`crate::chart::Chart`].
//! - A path is relative to the file that it is written in.
//! - Doc comments on input types become the descriptions in the JSON Schema.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result, Source};

/// Opens a JSON argument: the JSON itself, a file's path, or `-` for standard input.
pub fn open(argument: &str) -> Result<Source> {
    if argument.trim_start().starts_with(['{', '[']) && !Path::new(argument).exists() {
        return Ok(Source::from_bytes("", argument.into()));
    }
    Source::open(Path::new(argument))
}

/// Parses JSON, naming the key that is wrong.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    from_value(parse_value(json)?)
}

/// Parses a list of edits, or a single one, naming the edit that is wrong.
pub fn parse_edits<T: DeserializeOwned>(json: &str) -> Result<Vec<T>> {
    let edits = match parse_value(json)? {
        Value::Array(edits) => edits,
        edit => vec![edit],
    };
    let parse = |(index, edit)| from_value(edit).map_err(|error| error.at(edit_name(index)));
    edits.into_iter().enumerate().map(parse).collect()
}

/// Applies edits in order, naming the one that fails.
pub fn apply_edits<T>(
    edits: impl IntoIterator<Item = T>,
    mut apply: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    edits
        .into_iter()
        .enumerate()
        .try_for_each(|(index, edit)| apply(edit).map_err(|error| error.at(edit_name(index))))
}

fn edit_name(index: usize) -> String {
    format!("edit {}", index + 1)
}

fn parse_value(json: &str) -> Result<Value> {
    serde_json::from_str(json)
        .map_err(|error| Error::input(format!("the JSON is not valid: {error}")))
}

pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let plain = Error::input(error.inner().to_string());
        if error.path().iter().next().is_some() {
            plain.at(format!("`{}`", error.path()))
        } else {
            plain
        }
    })
}

/// Parses one of an enum's names, as on a command line.
pub fn from_name<T: DeserializeOwned>(name: &str) -> Result<T> {
    from_value(name.into())
}

/// The JSON Schema of an input type.
pub fn schema<T: JsonSchema>() -> String {
    format!("{:#}\n", schemars::schema_for!(T).as_value())
}

/// A string, number or boolean, as text. A label such as a year is often written without quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq, JsonSchema)]
#[schemars(inline)]
pub struct Text(#[schemars(extend("type" = ["string", "number", "boolean"]))] pub String);

impl<'de> serde::Deserialize<'de> for Text {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            value @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(value.to_string())),
            other => Err(serde::de::Error::custom(format!("expected text, not `{other}`"))),
        }
    }
}
