//! Looking things up in a document's objects, where anything may be missing or of another type.

use std::collections::BTreeSet;

use lopdf::{Dictionary, Document, Object, ObjectId};

use crate::open::decode;

/// How far a chain of parents is followed.
const MAX_DEPTH: usize = 64;

pub(crate) trait Lookup {
    /// The value of a key, with references followed.
    fn value<'a>(&'a self, dictionary: &'a Dictionary, key: &str) -> Option<&'a Object>;

    /// A dictionary and its parents.
    fn lineage<'a>(&'a self, dictionary: &'a Dictionary) -> impl Iterator<Item = &'a Dictionary> {
        std::iter::successors(Some(dictionary), |child| self.dictionary(child, "Parent"))
            .take(MAX_DEPTH)
    }

    fn inherited<'a>(&'a self, dictionary: &'a Dictionary, key: &str) -> Option<&'a Object> {
        self.lineage(dictionary).find_map(|node| self.value(node, key))
    }

    fn dictionary<'a>(&'a self, dictionary: &'a Dictionary, key: &str) -> Option<&'a Dictionary> {
        self.value(dictionary, key)?.as_dict().ok()
    }

    fn list<'a>(&'a self, dictionary: &'a Dictionary, key: &str) -> &'a [Object] {
        self.value(dictionary, key).and_then(|list| list.as_array().ok()).map_or(&[], Vec::as_slice)
    }

    fn ids(&self, dictionary: &Dictionary, key: &str) -> Vec<ObjectId> {
        self.list(dictionary, key).iter().filter_map(|entry| entry.as_reference().ok()).collect()
    }

    /// A string or a name.
    fn text(&self, object: &Object) -> Option<String>;

    fn numbers(&self, list: &Object) -> Vec<f32>;

    /// Left, bottom, right and top.
    fn rectangle(&self, list: &Object) -> Option<[f32; 4]> {
        let [x0, y0, x1, y1] = self.numbers(list)[..] else { return None };
        Some([x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1)])
    }

    /// The entries of one of the catalog's trees of names, such as `Dests`.
    fn named(&self, tree: &str) -> Vec<(Vec<u8>, Object)>;
}

impl Lookup for Document {
    fn value<'a>(&'a self, dictionary: &'a Dictionary, key: &str) -> Option<&'a Object> {
        dictionary.get_deref(key.as_bytes(), self).ok().filter(|value| !value.is_null())
    }

    fn text(&self, object: &Object) -> Option<String> {
        match self.dereference(object).ok()?.1 {
            Object::String(bytes, _) => Some(decode(bytes)),
            Object::Name(bytes) => {
                Some(String::from_utf8(bytes.clone()).unwrap_or_else(|_| decode(bytes)))
            }
            _ => None,
        }
    }

    fn numbers(&self, list: &Object) -> Vec<f32> {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|number| self.dereference(number).ok()?.1.as_float().ok())
            .collect()
    }

    fn named(&self, tree: &str) -> Vec<(Vec<u8>, Object)> {
        let root = self
            .catalog()
            .ok()
            .and_then(|catalog| self.dictionary(self.dictionary(catalog, "Names")?, tree));
        let mut pending = Vec::from_iter(root);
        let mut seen = BTreeSet::new();
        let mut entries = Vec::new();
        while let Some(node) = pending.pop() {
            let pairs = self.list(node, "Names").chunks_exact(2);
            entries.extend(
                pairs.filter_map(|pair| Some((pair[0].as_str().ok()?.to_vec(), pair[1].clone()))),
            );
            pending.extend(
                self.ids(node, "Kids")
                    .into_iter()
                    .filter(|id| seen.insert(*id))
                    .filter_map(|id| self.get_dictionary(id).ok()),
            );
        }
        entries
    }
}

/// Visits every object inside another, and then that one.
pub(crate) fn visit(object: &mut Object, change: &mut impl FnMut(&mut Object)) {
    match object {
        Object::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
        Object::Dictionary(entries) | Object::Stream(lopdf::Stream { dict: entries, .. }) => {
            entries.iter_mut().for_each(|(_, value)| visit(value, change));
        }
        _ => {}
    }
    change(object);
}
