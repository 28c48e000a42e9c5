//! Changing a PDF. It is written anew, without the objects that nothing uses.

pub(crate) mod bookmarks;
mod encryption;
pub(crate) mod objects;
mod pages;
mod stamp;

use std::collections::BTreeSet;

use bottega_docs_core::{Error, Output, Result, Source};
use lopdf::xref::XrefType;
use lopdf::{Dictionary, Document, Object, ObjectId};

pub use self::encryption::{decrypt, encrypt};
use self::objects::{Lookup, visit};
pub use self::pages::{merge, rotate, select, split};
pub use self::stamp::{Stamp, Watermark, stamp, watermark};
use crate::open;

#[derive(Clone)]
pub(crate) struct Editor {
    pub(crate) document: Document,
    pub(crate) notes: Vec<String>,
}

impl Editor {
    pub(crate) fn open(source: &Source) -> Result<Self> {
        let document = open::for_editing(source)?;
        let readable = open::for_reading(source)?.pages().len();
        let editable = document.page_iter().count();
        if readable != editable {
            return Err(Error::input(format!(
                "`{}` is damaged: only {editable} of its {readable} pages can be copied",
                source.path.display()
            ))
            .hint("repair it first, as with qpdf"));
        }
        let is_signature = |object: &Object| {
            object
                .as_dict()
                .is_ok_and(|entries| entries.has(b"ByteRange") && entries.has(b"Contents"))
        };
        let signed = document.objects.values().any(is_signature).then(|| {
            "warning: the file's digital signature does not hold for the changed copy".into()
        });
        Ok(Self { document, notes: signed.into_iter().collect() })
    }

    pub(crate) fn pages(&self) -> Vec<ObjectId> {
        self.document.page_iter().collect()
    }

    /// Sets a key of the dictionary with an id.
    pub(crate) fn set(&mut self, id: ObjectId, key: &str, value: impl Into<Object>) {
        if let Ok(dictionary) = self.document.get_dictionary_mut(id) {
            dictionary.set(key, value);
        }
    }

    pub(crate) fn unset(&mut self, id: ObjectId, key: &str) {
        if let Ok(dictionary) = self.document.get_dictionary_mut(id) {
            dictionary.remove(key.as_bytes());
        }
    }

    /// A copy of one of the catalog's dictionaries, to change and to [`Self::set_in_catalog`].
    pub(crate) fn catalog_entry(&self, key: &str) -> Option<Dictionary> {
        self.document.dictionary(self.document.catalog().ok()?, key).cloned()
    }

    pub(crate) fn set_in_catalog(&mut self, key: &str, value: Option<Object>) {
        if let Ok(catalog) = self.document.catalog_mut() {
            match value {
                Some(value) => catalog.set(key, value),
                None => drop(catalog.remove(key.as_bytes())),
            }
        }
    }

    /// Gives another document's objects numbers that this one does not use.
    pub(crate) fn make_room_for(&mut self, other: &mut Document) {
        let offset = self.document.max_id;
        let mut renumber = |object: &mut Object| {
            if let Object::Reference((number, _)) = object {
                *number = number.saturating_add(offset);
            }
        };
        other
            .objects
            .values_mut()
            .chain(other.trailer.iter_mut().map(|(_, value)| value))
            .for_each(|object| visit(object, &mut renumber));
        let objects = std::mem::take(&mut other.objects).into_iter();
        other.objects = objects
            .map(|((number, generation), object)| {
                ((number.saturating_add(offset), generation), object)
            })
            .collect();
        other.max_id = other.objects.keys().next_back().map_or(offset, |&(number, _)| number);
        self.document.max_id = other.max_id;
    }

    /// The document with only the objects that it uses, under new numbers.
    fn compacted(mut self) -> Self {
        let mut document = Document::with_version(self.document.version.clone());
        for key in ["Root", "Info", "ID"] {
            if let Ok(value) = self.document.trailer.get(key.as_bytes()) {
                document.trailer.set(key, value.clone());
            }
        }
        move_used(&mut self.document, &mut document);
        document.encryption_state = self.document.encryption_state;
        Self { document, notes: self.notes }
    }

    /// The file, encrypted as it was.
    pub(crate) fn save(mut self) -> Result<Output> {
        // A reader's extra rights are signed, and a broken signature locks the form.
        self.set_in_catalog("Perms", None);
        let failed =
            |cause: &dyn std::fmt::Display| Error::input(format!("cannot write the PDF: {cause}"));
        let Self { mut document, notes } = self.compacted();
        let mut bytes = Vec::new();
        document.reference_table.cross_reference_type = XrefType::CrossReferenceTable;
        if let Some(state) = document.encryption_state.take() {
            document.encrypt(&state).map_err(|cause| failed(&cause))?;
        }
        document.save_to(&mut bytes).map_err(|cause| failed(&cause))?;
        Ok(Output { bytes, notes })
    }
}

/// Moves the objects that `to`'s trailer leads to, numbered from 1. What is missing becomes null.
fn move_used(from: &mut Document, to: &mut Document) {
    let present: BTreeSet<ObjectId> = from.objects.keys().copied().collect();
    let mut numbers = std::collections::BTreeMap::new();
    let mut pending = Vec::new();
    let mut renumber = |object: &mut Object, pending: &mut Vec<(ObjectId, u32)>| {
        visit(object, &mut |inner| match *inner {
            Object::Reference(old) if present.contains(&old) => {
                let next = numbers.len() as u32 + 1;
                let number = *numbers.entry(old).or_insert_with(|| {
                    pending.push((old, next));
                    next
                });
                *inner = Object::Reference((number, 0));
            }
            Object::Reference(_) => *inner = Object::Null,
            _ => {}
        });
    };
    to.trailer.iter_mut().for_each(|(_, value)| renumber(value, &mut pending));
    while let Some((old, number)) = pending.pop() {
        let mut object = from.objects.remove(&old).unwrap_or(Object::Null);
        renumber(&mut object, &mut pending);
        to.objects.insert((number, 0), object);
    }
    to.max_id = to.objects.len() as u32;
}
