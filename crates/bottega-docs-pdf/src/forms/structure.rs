//! Flattening a form, and keeping it whole when pages come and go.

use std::collections::BTreeSet;

use bottega_docs_core::{Output, Result, Source};
use bottega_docs_render::Transform;
use lopdf::{Dictionary, Document, Object, ObjectId, text_string};

use super::is_widget;
use crate::edit::Editor;
use crate::edit::objects::Lookup;

/// The bits of an annotation's flags that keep it off the screen.
const HIDDEN: i64 = 1 << 1 | 1 << 5;

/// Makes the values of a form part of its pages, and removes its fields.
pub fn flatten(source: &Source) -> Result<Output> {
    let mut editor = Editor::open(source)?;
    editor.draw_fields(&BTreeSet::new())?;
    editor.flatten();
    editor.save()
}

/// The drawing that a widget shows, and what puts it in its place (ISO 32000-1, 12.5.5).
fn shown(document: &Document, widget: &Dictionary) -> Option<(ObjectId, Transform)> {
    let flags = document.value(widget, "F").and_then(|flags| flags.as_i64().ok()).unwrap_or(0);
    let mut normal =
        document.dictionary(widget, "AP").filter(|_| flags & HIDDEN == 0)?.get(b"N").ok()?;
    if let Ok((_, Object::Dictionary(states))) = document.dereference(normal) {
        normal = states.get(document.value(widget, "AS")?.as_name().ok()?).ok()?;
    }
    let id = normal.as_reference().ok()?;
    let drawing = &document.get_object(id).ok()?.as_stream().ok()?.dict;
    let own = document
        .value(drawing, "Matrix")
        .and_then(|matrix| document.numbers(matrix).try_into().ok())
        .map_or(Transform::IDENTITY, Transform);
    let [x0, y0, x1, y1] = document.rectangle(document.value(drawing, "BBox")?)?;
    let corners = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|corner| own.apply(corner));
    let least =
        corners.into_iter().reduce(|one, other| (one.0.min(other.0), one.1.min(other.1)))?;
    let most = corners.into_iter().reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)))?;
    let [left, bottom, right, top] = document.rectangle(document.value(widget, "Rect")?)?;
    let scale =
        Transform::scale((right - left) / (most.0 - least.0), (top - bottom) / (most.1 - least.1));
    let place = Transform::translate(-least.0, -least.1)
        .then(scale)
        .then(Transform::translate(left, bottom));
    place.0.iter().all(|number| number.is_finite()).then_some((id, place))
}

impl Editor {
    pub(super) fn flatten(&mut self) {
        for page in self.pages() {
            let document = &self.document;
            let as_widget = |note: &Object| {
                document
                    .dereference(note)
                    .ok()?
                    .1
                    .as_dict()
                    .ok()
                    .filter(|note| is_widget(document, note))
                    .cloned()
            };
            let all =
                document.get_dictionary(page).map_or(&[][..], |page| document.list(page, "Annots"));
            let drawings: Vec<_> =
                all.iter().filter_map(|note| shown(document, &as_widget(note)?)).collect();
            let (widgets, others): (Vec<Object>, Vec<Object>) =
                all.iter().cloned().partition(|note| as_widget(note).is_some());
            if widgets.is_empty() {
                continue;
            }
            for &(id, _) in &drawings {
                // Viewers do not ask this of a widget's drawing, but they do of a page's.
                self.document
                    .get_object_mut(id)
                    .and_then(Object::as_stream_mut)
                    .map(|drawing| drawing.dict.set("Subtype", "Form"))
                    .ok();
            }
            for id in widgets.iter().filter_map(|widget| widget.as_reference().ok()) {
                self.document.objects.remove(&id);
            }
            self.set(page, "Annots", others);
            self.draw_over(page, &drawings);
        }
        self.set_in_catalog("AcroForm", None);
    }

    pub(crate) fn drop_fields_without_widgets(&mut self) {
        let Some(mut form) = self.catalog_entry("AcroForm") else { return };
        let fields = self.living(self.document.ids(&form, "Fields"), &mut BTreeSet::new());
        form.remove(b"XFA");
        form.remove(b"CO");
        form.set("Fields", fields);
        self.set_in_catalog("AcroForm", Some(form.into()));
    }

    /// The fields that still exist, and have no children or some that do.
    fn living(&mut self, ids: Vec<ObjectId>, seen: &mut BTreeSet<ObjectId>) -> Vec<Object> {
        let mut living = Vec::new();
        for id in ids {
            let Some(field) = self.document.get_dictionary(id).ok().filter(|_| seen.insert(id))
            else {
                continue;
            };
            if field.has(b"Kids") {
                let children = self.living(self.document.ids(field, "Kids"), seen);
                if children.is_empty() {
                    continue;
                }
                self.set(id, "Kids", children);
            }
            living.push(id.into());
        }
        living
    }

    /// Adds another file's form, whose objects are here already. Fields of one name would share
    /// their value, so a name that is taken gets a number.
    pub(crate) fn add_form(&mut self, other: &Dictionary) {
        let Some(mut form) = self.catalog_entry("AcroForm") else {
            return self.set_in_catalog("AcroForm", Some(other.clone().into()));
        };
        let name_of = |document: &Document, id| {
            document.text(document.get_dictionary(id).ok()?.get(b"T").ok()?)
        };
        let names_in = |form| -> BTreeSet<String> {
            let ids = self.document.ids(form, "Fields").into_iter();
            ids.filter_map(|id| name_of(&self.document, id)).collect()
        };
        let (own, added) = (names_in(&form), names_in(other));
        for id in self.document.ids(other, "Fields") {
            let name = name_of(&self.document, id).filter(|name| own.contains(name));
            let free = name.and_then(|name| {
                (2..=own.len() + added.len() + 2)
                    .map(|number| format!("{name}_{number}"))
                    .find(|new| !own.contains(new) && !added.contains(new))
            });
            if let Some(name) = free {
                self.set(id, "T", text_string(&name));
            }
        }
        self.extend_list(&mut form, other, "Fields");
        other
            .get(b"NeedAppearances")
            .into_iter()
            .filter(|flag| flag.as_bool().unwrap_or(false))
            .for_each(|flag| form.set("NeedAppearances", flag.clone()));
        form.remove(b"XFA");
        self.set_in_catalog("AcroForm", Some(form.into()));
    }
}
