//! Filling a template: its `{{name}}` placeholders, content controls and merge fields.

use std::collections::BTreeMap;

use bottega_docs_core::Result;
use bottega_docs_core::input::Text;
use bottega_docs_office::Ids;
use bottega_docs_office::replace::Placeholders;
use bottega_docs_office::xml::Element;

use super::Editor;
use super::runs::untracked;
use super::track::Tracker;
use crate::address::detach;
use crate::document::is_mirror;
use crate::markup::{into_elements, map_children, run, run_content, value};
use crate::text::{self, argument};

impl Editor<'_> {
    pub(super) fn fill(&mut self, values: BTreeMap<String, Text>) -> Result<()> {
        let mut placeholders = Placeholders::new(values);
        self.expect_removals();
        let everywhere = self.tracker.is_on().then(|| 1..=self.addresses.paragraphs());
        self.change_text(everywhere.as_ref(), &mut |text| placeholders.find(text))?;
        for story in &mut self.draft.document.stories {
            let mut filler = Filler {
                placeholders: &mut placeholders,
                tracker: &self.tracker,
                ids: &mut self.draft.ids,
                count: 0,
            };
            filler.visit(&mut story.root);
            story.is_changed |= filler.count > 0;
        }
        self.notes.extend(placeholders.finish()?);
        Ok(())
    }
}

struct Filler<'a> {
    placeholders: &'a mut Placeholders,
    tracker: &'a Tracker,
    ids: &'a mut Ids,
    count: usize,
}

impl Filler<'_> {
    fn visit(&mut self, element: &mut Element) {
        if element.name == "w:sdt" && self.control(element).is_some() {
            return;
        }
        if element.name == "w:p" {
            self.merge_fields(element);
        }
        element
            .elements_mut()
            .filter(|child| !is_mirror(child))
            .for_each(|child| self.visit(child));
    }

    /// What takes the place of `old`: a run of new text, after the old if that is tracked.
    fn replacement(
        &mut self,
        old: Vec<Element>,
        format: Option<&Element>,
        text: &str,
    ) -> Vec<Element> {
        self.count += 1;
        let mut new =
            Element::default().with_child(run(format.map(untracked).as_ref(), run_content(text)));
        self.tracker.mark_inserted(&mut new, self.ids);
        let mut old =
            Element::default().with_children(old.into_iter().filter(|_| self.tracker.is_on()));
        self.tracker.mark("w:del", &mut old, self.ids);
        into_elements(old).into_iter().chain(into_elements(new)).collect()
    }

    fn control(&mut self, control: &mut Element) -> Option<()> {
        let properties = control.child("w:sdtPr")?;
        let names: Vec<&str> = ["w:tag", "w:alias"]
            .into_iter()
            .filter_map(|name| value(properties, name))
            .filter(|name| !name.is_empty())
            .collect();
        let is_text = control.find("w:tr").is_none() && properties.child("w:picture").is_none();
        let name = names
            .iter()
            .find(|name| self.placeholders.has(name))
            .or(names.first())
            .filter(|_| is_text)?;
        let mut text = self.placeholders.value(name)?;
        // The prompt of an empty control has a grey style, which its value must not keep.
        let shown = control
            .child("w:sdtContent")?
            .descendants()
            .find(|inner| inner.name == "w:r")
            .and_then(|run| run.child("w:rPr"));
        let format = if properties.child("w:showingPlcHdr").is_some() {
            properties.child("w:rPr")
        } else {
            shown
        }
        .cloned();
        detach(control);
        if let Some(state) =
            control.child_mut("w:sdtPr")?.find_mut(&|inner| inner.name == "w14:checked")
        {
            let is_checked = ["true", "yes", "x", "1", "☒"].contains(&text.to_lowercase().as_str());
            state.set("w14:val", u8::from(is_checked));
            text = if is_checked { "☒" } else { "☐" }.into();
        }
        let content = control.child_mut("w:sdtContent")?;
        let mut text = Some(text);
        let mut fill = |line: &mut Element| {
            let (kept, old): (Vec<_>, Vec<_>) = into_elements(std::mem::take(line))
                .into_iter()
                .partition(|child| child.name != "w:r" && !text::holds_runs(child));
            (kept, self.replacement(old, format.as_ref(), &text.take().unwrap_or_default()))
        };
        let name = if content.find("w:p").is_some() { "w:p" } else { "w:sdtContent" };
        content.visit_mut(&mut |line| {
            if line.name == name {
                let shell = super::runs::shell(line);
                let (kept, new) = fill(line);
                *line = shell.with_children(kept).with_children(new);
            }
        });
        Some(())
    }

    /// A merge field is one element, or the runs from one that begins it to one that ends it.
    fn merge_fields(&mut self, paragraph: &mut Element) {
        let mut field: Vec<Element> = Vec::new();
        let mut depth = 0;
        map_children(paragraph, |child| {
            depth += if child.name == "w:r" { crate::check::open_fields(&child) } else { 0 };
            if field.is_empty() && depth <= 0 && child.name != "w:fldSimple" {
                depth = 0;
                return vec![child];
            }
            field.push(child);
            if depth > 0 { Vec::new() } else { self.merge_field(std::mem::take(&mut field)) }
        });
        paragraph.children.extend(field.into_iter().map(Into::into));
    }

    fn merge_field(&mut self, field: Vec<Element>) -> Vec<Element> {
        let all = || field.iter().flat_map(Element::descendants);
        let piece = |inner: &Element| {
            if inner.name == "w:instrText" {
                inner.text()
            } else {
                inner.get("w:instr").unwrap_or_default().into()
            }
        };
        let code: String = all().map(piece).collect();
        let Some(text) =
            argument(&code, "MERGEFIELD").and_then(|name| self.placeholders.value(name))
        else {
            return field;
        };
        let format = all()
            .find(|inner| inner.child("w:t").is_some())
            .and_then(|run| run.child("w:rPr"))
            .cloned();
        self.replacement(field, format.as_ref(), &text)
    }
}
