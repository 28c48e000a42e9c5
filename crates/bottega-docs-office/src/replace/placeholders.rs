//! Filling the `{{name}}` placeholders of a template.

use std::collections::{BTreeMap, BTreeSet};

use bottega_docs_core::input::Text;
use bottega_docs_core::{Error, Result};

use super::Change;

/// Values by name, and the names that the file has asked for so far.
pub struct Placeholders {
    values: BTreeMap<String, Text>,
    seen: BTreeSet<String>,
}

impl Placeholders {
    pub fn new(values: BTreeMap<String, Text>) -> Self {
        Self { values, seen: BTreeSet::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// The value for a placeholder that the file has.
    pub fn value(&mut self, name: &str) -> Option<String> {
        self.seen.insert(name.to_owned());
        self.values.get(name).map(|value| value.0.clone())
    }

    pub fn find(&mut self, text: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut searched = 0;
        for (closing, _) in text.match_indices("}}") {
            if let Some(opening) = text[searched..closing].rfind("{{").map(|index| searched + index)
                && let Some(value) = self.value(text[opening + 2..closing].trim())
            {
                changes.push(Change { range: opening..closing + 2, text: value });
            }
            searched = closing + 2;
        }
        changes
    }

    /// Refuses a value that had no place, and returns a note on the places that had no value.
    pub fn finish(self) -> Result<Option<String>> {
        if let Some(name) = self.values.keys().find(|name| !self.seen.contains(*name)) {
            return Err(Error::unknown("placeholder", name, &self.seen));
        }
        let left: Vec<&str> =
            self.seen.iter().map(String::as_str).filter(|name| !self.has(name)).collect();
        Ok((!left.is_empty()).then(|| format!("Not filled: {}", left.join(", "))))
    }
}
