//! What an edit puts into one cell. A string is never a formula, so data cannot smuggle one in.

use std::borrow::Cow;

use bottega_docs_core::{Error, Result, input};
use bottega_docs_formula::{Value, rewrite};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

/// Beyond this, a double would change a whole number's last digits.
const MAX_EXACT: u64 = 999_999_999_999_999;

#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Json")]
pub enum Content {
    #[default]
    Empty,
    Value(Value),
    /// A date if it is one as in ISO 8601, and otherwise text.
    String(String),
    Formula(String),
    Link {
        text: String,
        target: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelled {
    text: Option<input::Text>,
    formula: Option<String>,
    link: Option<String>,
}

impl TryFrom<Json> for Content {
    type Error = Error;

    fn try_from(json: Json) -> Result<Self> {
        Ok(match json {
            Json::Null => Self::Empty,
            Json::Bool(flag) => Self::Value(flag.into()),
            Json::Number(number)
                if number.as_i128().is_some_and(|whole| {
                    whole.unsigned_abs() > MAX_EXACT.into() && whole % 1000 != 0
                }) =>
            {
                return Err(Error::input(format!(
                    "{number} has more digits than a cell keeps: put it in quotes"
                )));
            }
            Json::Number(number) => Self::Value(number.as_f64().unwrap_or_default().into()),
            Json::String(text) if text.strip_prefix('=').is_some_and(rewrite::is_formula) => {
                let text = Json::String(text);
                return Err(Error::input(format!(
                    r#"{text} may be meant as a formula or as text: write {{"formula": {text}}} or {{"text": {text}}}"#
                )));
            }
            Json::String(text) => Self::String(text),
            Json::Array(_) => return Err(Error::input("a cell holds one value, not a list")),
            object @ Json::Object(_) => match input::from_value(object)? {
                Spelled { text: Some(text), formula: None, link: None } => {
                    Self::Value(text.0.into())
                }
                Spelled { text: None, formula: Some(formula), link: None } => {
                    Self::Formula(formula)
                }
                Spelled { text, formula: None, link: Some(target) } => {
                    Self::Link { text: text.map_or(target.clone(), |text| text.0), target }
                }
                _ => {
                    return Err(Error::input(
                        "a cell has a `formula`, or a `text` with or without a `link`",
                    ));
                }
            },
        })
    }
}

impl JsonSchema for Content {
    fn schema_name() -> Cow<'static, str> {
        "Content".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A cell. A string such as 2025-01-31 is a date, and any other is text.",
            "type": ["number", "string", "boolean", "null", "object"],
            "additionalProperties": false,
            "properties": {
                "formula": {"type": "string"},
                "text": {"type": "string", "description": "Text, whatever it looks like."},
                "link": {"type": "string", "description": "A URL, or # and an address such as #Sales!A1."}
            }
        })
    }
}

/// Tells `"value": null`, which empties a cell, from no value at all.
pub(super) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Content>, D::Error> {
    Content::deserialize(deserializer).map(Some)
}

/// A table's row: a list of cells, with or without those of formula columns, or an object by
/// column.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Json", untagged)]
#[schemars(!try_from)]
pub enum Record {
    List(Vec<Content>),
    Named(#[schemars(with = "std::collections::BTreeMap<String, Content>")] Vec<(String, Content)>),
}

impl TryFrom<Json> for Record {
    type Error = Error;

    fn try_from(json: Json) -> Result<Self> {
        match json {
            Json::Array(cells) => {
                cells.into_iter().map(Content::try_from).collect::<Result<_>>().map(Self::List)
            }
            Json::Object(cells) => cells
                .into_iter()
                .map(|(name, cell)| Ok((name, cell.try_into()?)))
                .collect::<Result<_>>()
                .map(Self::Named),
            other => Err(Error::input(format!("a row is a list of cells, not `{other}`"))),
        }
    }
}
