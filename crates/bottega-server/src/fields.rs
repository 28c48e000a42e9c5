//! Reading a request's object a field at a time, where absent, null and unknown all differ.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Error;
use crate::error::{invalid, parse, unsupported};

pub(crate) type Metadata = BTreeMap<String, String>;

pub(crate) struct Fields {
    /// Where the object is in the request, for messages. Empty at the top.
    place: String,
    unread: Map<String, Value>,
}

impl From<Map<String, Value>> for Fields {
    fn from(unread: Map<String, Value>) -> Self {
        Self { place: String::new(), unread }
    }
}

impl Fields {
    pub(crate) fn at(place: String, value: Value) -> Result<Self, Error> {
        match value {
            Value::Object(unread) => Ok(Self { place, unread }),
            _ => invalid(format!("{place}: expected an object")),
        }
    }

    pub(crate) fn path(&self, name: &str) -> String {
        if self.place.is_empty() { name.to_owned() } else { format!("{}.{name}", self.place) }
    }

    pub(crate) fn fault<T>(&self, name: &str, message: impl std::fmt::Display) -> Result<T, Error> {
        invalid(format!("{}: {message}", self.path(name)))
    }

    pub(crate) fn peek(&self, name: &str) -> Option<&Value> {
        self.unread.get(name)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<Value> {
        self.unread.shift_remove(name)
    }

    /// None if the field is absent or null.
    pub(crate) fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Error> {
        parse(&self.path(name), &self.take(name).unwrap_or_default())
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Error> {
        self.optional(name)?.map_or_else(|| self.fault(name, "this field is required"), Ok)
    }

    /// Replaces `slot` if the field is there. Null clears it.
    pub(crate) fn update<T: DeserializeOwned + Default>(
        &mut self,
        name: &str,
        slot: &mut T,
    ) -> Result<(), Error> {
        if self.unread.contains_key(name) {
            *slot = self.optional(name)?.unwrap_or_default();
        }
        Ok(())
    }

    /// As [`Self::update`], for text of at most `limit` characters. Empty text clears it too.
    pub(crate) fn update_text(
        &mut self,
        name: &str,
        slot: &mut Option<String>,
        limit: usize,
    ) -> Result<(), Error> {
        self.update(name, slot)?;
        slot.take_if(|text| text.is_empty());
        match slot.as_deref().map_or(0, |text| text.chars().count()) {
            length if length > limit => {
                self.fault(name, format_args!("it has {length} characters, and may have {limit}"))
            }
            _ => Ok(()),
        }
    }

    /// Sets the `name` that every agent and environment has.
    pub(crate) fn update_name(&mut self, slot: &mut String) -> Result<(), Error> {
        if let Some(name) = self.optional("name")? {
            *slot = name;
        }
        if slot.trim().is_empty() || slot.chars().count() > 256 {
            return self.fault("name", "expected 1 to 256 characters");
        }
        Ok(())
    }

    /// Merges `metadata` by key. A null value removes its key.
    pub(crate) fn update_metadata(&mut self, metadata: &mut Metadata) -> Result<(), Error> {
        for (key, value) in
            self.optional::<BTreeMap<String, Option<String>>>("metadata")?.unwrap_or_default()
        {
            match value {
                Some(value) => metadata.insert(key, value),
                None => metadata.remove(&key),
            };
        }
        let fits = |(key, value): (&String, &String)| {
            key.chars().count() <= 64 && value.chars().count() <= 512
        };
        if metadata.len() > 16 || !metadata.iter().all(fits) {
            return self
                .fault("metadata", "expected up to 16 keys of 64 characters, with values of 512");
        }
        Ok(())
    }

    /// None if the field is absent or null.
    pub(crate) fn object(&mut self, name: &str) -> Result<Option<Self>, Error> {
        let value = self.take(name).filter(|value| !value.is_null());
        value.map(|value| Self::at(self.path(name), value)).transpose()
    }

    /// The items of a list, each with its place. Absent and null are empty.
    pub(crate) fn items(&mut self, name: &str) -> Result<Vec<(String, Value)>, Error> {
        match self.take(name).unwrap_or_default() {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => {
                let place = |(index, item)| (format!("{}[{index}]", self.path(name)), item);
                Ok(items.into_iter().enumerate().map(place).collect())
            }
            _ => self.fault(name, "expected a list"),
        }
    }

    pub(crate) fn objects(&mut self, name: &str) -> Result<Vec<Self>, Error> {
        self.items(name)?.into_iter().map(|(place, item)| Self::at(place, item)).collect()
    }

    /// The object's `type`.
    pub(crate) fn kind(&mut self) -> Result<String, Error> {
        self.required("type")
    }

    pub(crate) fn unknown_kind<T>(&self, kind: &str, known: &str) -> Result<T, Error> {
        self.fault("type", format_args!("`{kind}` is unknown; expected {known}"))
    }

    /// Refuses a field that asks for a feature of the hosted API. An empty one asks for nothing.
    pub(crate) fn refuse(&mut self, name: &str, feature: &str) -> Result<(), Error> {
        match self.take(name).unwrap_or_default() {
            Value::Null => Ok(()),
            Value::Array(items) if items.is_empty() => Ok(()),
            _ => self.lacks(name, feature),
        }
    }

    /// Refuses an object whose `type` is any but `harmless`.
    pub(crate) fn refuse_unless(
        &mut self,
        name: &str,
        harmless: &str,
        feature: &str,
    ) -> Result<(), Error> {
        match self.take(name) {
            Some(value) if !value.is_null() && value["type"] != harmless => {
                self.lacks(name, feature)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn lacks<T>(&self, name: &str, feature: &str) -> Result<T, Error> {
        unsupported(format!("{feature} (`{}`)", self.path(name)))
    }

    /// Refuses whatever was not read, since a misspelt field would otherwise do nothing.
    pub(crate) fn finish(self) -> Result<(), Error> {
        self.unread.keys().next().map_or(Ok(()), |name| self.fault(name, "there is no such field"))
    }
}
