//! Setting the values of fields.

use std::collections::BTreeSet;

use bottega_docs_core::input::{self, Text};
use bottega_docs_core::{Error, Output, Result, Source, counted};
use lopdf::{Object, text_string};
use serde_json::{Map, Value};

use super::{EDITABLE, Field, Kind, MULTILINE, MULTISELECT, READ_ONLY, list};
use crate::edit::Editor;

/// Fills a form from a JSON object of names and values, whole or not at all.
pub fn fill(source: &Source, values: &Source, flattens: bool) -> Result<Output> {
    let values: Map<String, Value> = input::parse(&values.text()?).map_err(|error| {
        error.hint(r#"write an object such as {"Name": "text", "Agreed": true}"#)
    })?;
    let mut editor = Editor::open(source)?;
    let (fields, mut changed) = (list(&editor.document), BTreeSet::new());
    if fields.is_empty() {
        let is_dynamic = editor.catalog_entry("AcroForm").is_some_and(|form| form.has(b"XFA"));
        return Err(Error::input(if is_dynamic {
            "the form is a dynamic XFA form, which only Adobe's programs fill"
        } else {
            "the file has no form fields"
        })
        .hint("`pdf stamp` writes text at places on a page"));
    }
    for (name, value) in &values {
        let named: Vec<&Field> = fields.iter().filter(|field| field.name == *name).collect();
        if named.is_empty() {
            return Err(Error::unknown("field", name, fields.iter().map(|field| &field.name)));
        }
        for field in named {
            editor.set_value(field, value).map_err(|error| error.at(format!("`{name}`")))?;
            changed.insert(field.id);
        }
    }
    editor.draw_fields(&changed)?;
    editor.notes.push(format!("Filled {}", counted(values.len(), "field")));
    if flattens {
        editor.flatten();
    }
    editor.save()
}

impl Field {
    /// What the file stores for an option, which may be given as it is shown or as it is stored.
    fn option(&self, wanted: &str) -> Result<Object> {
        let is_stored_so = |option: &Object| {
            option.as_str().or(option.as_name()).is_ok_and(|bytes| bytes == wanted.as_bytes())
        };
        let place = (self.options.iter().position(|option| option == wanted))
            .or_else(|| self.stored_options.iter().position(is_stored_so))
            .or_else(|| {
                self.options
                    .iter()
                    .position(|option| option.trim().eq_ignore_ascii_case(wanted.trim()))
            });
        match place {
            Some(place) => Ok(self.stored_options[place].clone()),
            None if self.kind == Kind::Choice && self.bits & EDITABLE != 0 => {
                Ok(text_string(wanted))
            }
            None => Err(Error::unknown("option", wanted, &self.options)),
        }
    }

    fn stored(&self, value: &Value) -> Result<Object> {
        let text = |value: &Value| input::from_value(value.clone()).map(|Text(text)| text);
        Ok(match (self.kind, value) {
            _ if self.bits & READ_ONLY != 0 => return Err(Error::input("the field is read-only")),
            (Kind::Button | Kind::Signature, _) => {
                return Err(Error::input("a button or a signature cannot be filled"));
            }
            (Kind::Checkbox, Value::Bool(true)) => self.stored_options[0].clone(),
            (Kind::Checkbox | Kind::Radio, Value::Bool(false) | Value::Null) => "Off".into(),
            (Kind::Checkbox, _) => return Err(Error::input("a checkbox takes true or false")),
            (_, Value::Null) => text_string(""),
            (Kind::Choice, Value::Array(several)) if self.bits & MULTISELECT != 0 => Object::Array(
                several.iter().map(|one| self.option(&text(one)?)).collect::<Result<_>>()?,
            ),
            (Kind::Choice | Kind::Radio, _) => self.option(&text(value)?)?,
            (Kind::Text, _) => {
                let text = text(value)?.replace("\r\n", "\n");
                if let Some(limit) = self.max_length.filter(|&limit| text.chars().count() > limit) {
                    return Err(Error::input(format!(
                        "the field takes at most {}",
                        counted(limit, "character")
                    )));
                }
                if text.contains('\n') && self.bits & MULTILINE == 0 {
                    return Err(Error::input("the field has one line, and the text has several"));
                }
                text_string(&text)
            }
        })
    }
}

impl Editor {
    fn set_value(&mut self, field: &Field, value: &Value) -> Result<()> {
        let stored = field.stored(value)?;
        for (index, &widget) in field.widgets.iter().enumerate() {
            // Formatted text, chosen indices and a widget's own value would all win over the new
            // one.
            for (id, key) in [(field.id, "RV"), (field.id, "I"), (widget, "V")] {
                self.unset(id, key);
            }
            if matches!(field.kind, Kind::Checkbox | Kind::Radio) {
                self.set(
                    widget,
                    "AS",
                    if field.stored_options.get(index) == Some(&stored) {
                        stored.clone()
                    } else {
                        "Off".into()
                    },
                );
            }
        }
        self.set(field.id, "V", stored);
        Ok(())
    }
}
