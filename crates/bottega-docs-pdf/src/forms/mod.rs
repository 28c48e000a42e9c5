//! Interactive forms (ISO 32000-1, 12.7). A field has a value, and widgets that show it on pages.

mod appearance;
mod fill;
mod structure;

use std::collections::{BTreeMap, BTreeSet};

use bottega_docs_core::{Output, Result, Source};
use lopdf::{Dictionary, Document, Object, ObjectId};
use serde::Serialize;
use serde_json::Value;

pub use self::fill::fill;
pub use self::structure::flatten;
use crate::edit::Editor;
use crate::edit::objects::Lookup;
use crate::open;

/// The bits of a field's flags.
const READ_ONLY: i64 = 1;
const REQUIRED: i64 = 1 << 1;
const MULTILINE: i64 = 1 << 12;
const PASSWORD: i64 = 1 << 13;
const RADIO: i64 = 1 << 15;
const PUSH_BUTTON: i64 = 1 << 16;
const EDITABLE: i64 = 1 << 18;
const MULTISELECT: i64 = 1 << 21;
const COMB: i64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Text,
    Checkbox,
    Radio,
    Choice,
    Button,
    Signature,
}

#[derive(Serialize)]
pub struct Field {
    name: String,
    #[serde(rename = "type")]
    kind: Kind,
    value: Value,
    /// What the form tells its user about the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    options: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<&'static str>,
    page: Option<usize>,
    /// The left and the top of its first widget, in points from the top left of the page.
    position: Option<[i32; 2]>,
    #[serde(skip)]
    id: ObjectId,
    #[serde(skip)]
    bits: i64,
    #[serde(skip)]
    widgets: Vec<ObjectId>,
    /// What the file stores for each option.
    #[serde(skip)]
    stored_options: Vec<Object>,
}

pub fn fields(source: &Source) -> Result<Vec<Field>> {
    Ok(list(&open::for_editing(source)?))
}

/// The fields, in the order of their widgets. They are found from the pages, as some forms list
/// none.
pub(crate) fn list(document: &Document) -> Vec<Field> {
    let mut fields = Vec::<Field>::new();
    let mut places = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for (number, page) in (1..)
        .zip(document.page_iter())
        .filter_map(|(number, id)| Some((number, document.get_dictionary(id).ok()?)))
    {
        for id in document.ids(page, "Annots").into_iter().filter(|id| seen.insert(*id)) {
            let Some(widget) =
                document.get_dictionary(id).ok().filter(|widget| is_widget(document, widget))
            else {
                continue;
            };
            let parent = widget.get(b"Parent").and_then(Object::as_reference).ok();
            let own = parent.filter(|_| !widget.has(b"T")).unwrap_or(id);
            let place = *places.entry(own).or_insert(fields.len());
            if place == fields.len() {
                fields.push(Field {
                    page: Some(number),
                    position: position(document, page, widget),
                    ..Field::new(document, own, widget)
                });
            }
            fields[place].widgets.push(id);
        }
    }
    for field in &mut fields {
        field.read_value(document);
    }
    fields
}

fn is_widget(document: &Document, annotation: &Dictionary) -> bool {
    document
        .value(annotation, "Subtype")
        .is_some_and(|kind| kind.as_name().is_ok_and(|kind| kind == b"Widget"))
}

fn position(document: &Document, page: &Dictionary, widget: &Dictionary) -> Option<[i32; 2]> {
    let paper = document.rectangle(document.inherited(page, "MediaBox")?)?;
    let own = document.rectangle(document.value(widget, "Rect")?)?;
    Some([own[0] - paper[0], paper[3] - own[3]].map(|points| points.round() as i32))
}

/// The name of the state in which a box or a button is marked.
fn on_state(document: &Document, widget: ObjectId) -> Option<Vec<u8>> {
    let states = document
        .dictionary(document.dictionary(document.get_dictionary(widget).ok()?, "AP")?, "N")?;
    states.iter().map(|(name, _)| name.clone()).find(|name| name != b"Off")
}

impl Field {
    fn new(document: &Document, id: ObjectId, widget: &Dictionary) -> Self {
        let text = |key| document.text(document.inherited(widget, key)?);
        let bits =
            document.inherited(widget, "Ff").and_then(|bits| bits.as_i64().ok()).unwrap_or(0);
        let mut names: Vec<String> = document
            .lineage(widget)
            .filter_map(|node| document.text(node.get(b"T").ok()?))
            .collect();
        names.reverse();
        let flags = [
            (READ_ONLY, "read_only"),
            (REQUIRED, "required"),
            (MULTILINE, "multiline"),
            (MULTISELECT, "multiselect"),
            (EDITABLE, "editable"),
        ];
        Self {
            name: names.join("."),
            kind: match text("FT").as_deref() {
                Some("Btn") if bits & PUSH_BUTTON != 0 => Kind::Button,
                Some("Btn") if bits & RADIO != 0 => Kind::Radio,
                Some("Btn") => Kind::Checkbox,
                Some("Ch") => Kind::Choice,
                Some("Sig") => Kind::Signature,
                _ => Kind::Text,
            },
            value: Value::Null,
            label: text("TU").filter(|label| !label.trim().is_empty()),
            options: Vec::new(),
            max_length: document
                .inherited(widget, "MaxLen")
                .and_then(|length| usize::try_from(length.as_i64().ok()?).ok())
                .filter(|&length| length > 0),
            flags: flags
                .into_iter()
                .filter(|(bit, _)| bits & bit != 0)
                .map(|(_, name)| name)
                .collect(),
            page: None,
            position: None,
            id,
            bits,
            widgets: Vec::new(),
            stored_options: Vec::new(),
        }
    }

    fn read_value(&mut self, document: &Document) {
        let Ok(node) = document.get_dictionary(self.id) else { return };
        let listed = document
            .inherited(node, "Opt")
            .and_then(|list| list.as_array().ok())
            .map_or(&[][..], Vec::as_slice);
        // An option is a text, or a pair of what is stored and what is shown.
        let pair = |option: &Object| match document.dereference(option).ok()?.1 {
            Object::Array(pair) => Some((pair.first()?.clone(), document.text(pair.last()?)?)),
            text => Some((text.clone(), document.text(text)?)),
        };
        let state = |(index, &widget): (usize, &ObjectId)| {
            let state = Object::Name(on_state(document, widget).unwrap_or_else(|| b"Yes".into()));
            let name = listed
                .get(index)
                .and_then(|name| document.text(name))
                .or_else(|| document.text(&state))?;
            Some((state, name))
        };
        (self.stored_options, self.options) = match self.kind {
            Kind::Choice => listed.iter().filter_map(pair).unzip(),
            Kind::Checkbox | Kind::Radio => {
                self.widgets.iter().enumerate().filter_map(state).unzip()
            }
            _ => Default::default(),
        };
        // Boxes of one name but different states exclude each other, as radio buttons do.
        if self.kind == Kind::Checkbox
            && self.stored_options.iter().any(|state| *state != self.stored_options[0])
        {
            self.kind = Kind::Radio;
        }
        let shown = |stored: &Object| {
            let text = document.text(stored)?;
            let place = self
                .stored_options
                .iter()
                .position(|option| document.text(option).as_ref() == Some(&text));
            place
                .map(|place| self.options[place].clone())
                .or((self.kind != Kind::Radio).then_some(text))
        };
        self.value = match (self.kind, document.inherited(node, "V")) {
            (Kind::Checkbox, value) => value
                .and_then(|state| document.text(state))
                .is_some_and(|state| !matches!(&*state, "" | "Off"))
                .into(),
            (Kind::Signature, value) => value.is_some().into(),
            (_, Some(Object::Array(several))) => several.iter().filter_map(shown).collect(),
            (_, value) => value.and_then(shown).filter(|text| !text.is_empty()).into(),
        };
        if self.kind == Kind::Checkbox {
            self.options.clear();
        }
    }

    /// Whether it has a value that some widget has no drawing of.
    fn is_unseen(&self, document: &Document) -> bool {
        let is_drawn = |&id: &ObjectId| {
            document
                .get_dictionary(id)
                .is_ok_and(|widget| document.dictionary(widget, "AP").is_some())
        };
        !matches!(self.kind, Kind::Button | Kind::Signature)
            && !matches!(self.value, Value::Null | Value::Bool(false))
            && !self.widgets.iter().all(is_drawn)
    }
}

/// The names of the fields whose values do not show.
pub(crate) fn unseen(document: &Document) -> impl Iterator<Item = String> {
    list(document).into_iter().filter(|field| field.is_unseen(document)).map(|field| field.name)
}

/// The file with the values drawn that it leaves to its viewer to draw, if there are any.
pub(crate) fn with_appearances(source: &Source) -> Option<Output> {
    let pdf = open::for_reading(source).ok()?;
    open::catalog(&pdf)?.contains_key("AcroForm").then_some(())?;
    let mut editor = Editor::open(source).ok()?;
    (editor.draw_fields(&BTreeSet::new()).ok()? > 0)
        .then(|| editor.save().ok().map(|output| output.bytes.into()))?
}
