//! Restyling paragraphs, rows and words.

use bottega_docs_core::{Align, Color, Error, Result};
use bottega_docs_office::replace::{Change, Occurrences};
use bottega_docs_office::xml::Element;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Editor, runs};
use crate::address::{Span, is_within};
use crate::markup::{
    CELL_PROPERTIES, PARAGRAPH_PROPERTIES, RUN_PROPERTIES, justification, members, properties_mut,
    valued,
};
use crate::text;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Style {
    at: Option<String>,
    /// Only the occurrences of this text, and the paragraphs that they are in.
    find: Option<String>,
    /// The name of a paragraph style, such as `Heading 2`.
    #[serde(rename = "style")]
    name: Option<String>,
    align: Option<Align>,
    bold: Option<bool>,
    italic: Option<bool>,
    underline: Option<bool>,
    color: Option<Color>,
    /// The background: of the cells for a row or a table, and otherwise of the text.
    fill: Option<Color>,
    font: Option<String>,
    /// In points.
    size: Option<f32>,
}

fn shading(color: Color) -> Element {
    valued("w:shd", "clear").with("w:color", "auto").with("w:fill", color)
}

impl Style {
    fn of_text(&self, is_filled: bool) -> Vec<Element> {
        let switch = |name, is_on: Option<bool>| is_on.map(|is_on| valued(name, u8::from(is_on)));
        let size = |name| self.size.map(|points| valued(name, (points * 2.0).round()));
        let properties = [
            switch("w:b", self.bold),
            switch("w:i", self.italic),
            self.underline.map(|is_on| valued("w:u", if is_on { "single" } else { "none" })),
            self.color.map(|color| valued("w:color", color)),
            self.fill.filter(|_| is_filled).map(shading),
            self.font
                .as_ref()
                .map(|font| Element::new("w:rFonts").with("w:ascii", font).with("w:hAnsi", font)),
            size("w:sz"),
            size("w:szCs"),
        ];
        properties.into_iter().flatten().collect()
    }
}

fn set_all(properties: &mut Element, new: &[Element], order: &[&str]) {
    for property in new {
        properties.replace_ordered(property.clone(), order);
    }
}

impl Editor<'_> {
    pub(super) fn style(&mut self, style: &Style) -> Result<()> {
        if style.at.is_none() && style.find.is_none() {
            return Err(Error::input("`style` needs `at` or `find`, to say where"));
        }
        if style.size.is_some_and(|size| !(1.0..=1638.0).contains(&size)) {
            return Err(Error::input("`size` must be from 1 to 1638 points"));
        }
        let target = style.at.as_ref().map(|at| self.addresses.parse(at)).transpose()?;
        let cells = target
            .as_ref()
            .filter(|target| target.is_tabular() && style.find.is_none())
            .zip(style.fill);
        let named = style.name.as_ref().map(|name| self.draft.paragraph_style(name)).transpose()?;
        let of_paragraph: Vec<Element> = named
            .map(|id| valued("w:pStyle", id))
            .into_iter()
            .chain(style.align.map(justification))
            .collect();
        let of_text = style.of_text(cells.is_none());
        if let Some((target, color)) = cells {
            self.fill_cells(&target.span, color);
        } else if of_paragraph.is_empty() && of_text.is_empty() {
            return Err(Error::input("`style` has nothing to set")
                .hint(r#"add a key such as "style": "Heading 2" or "bold": true"#));
        }
        let mut occurrences = style.find.as_ref().map(|text| Occurrences::new(text, ""));
        let span = target.map(|target| target.span);
        let count = self.change_paragraphs(span.as_ref(), &mut |paragraph, tracker, ids| {
            let text = text::of(paragraph);
            let whole = || vec![Change { range: 0..text.len(), text: String::new() }];
            let ranges =
                occurrences.as_mut().map_or_else(whole, |occurrences| occurrences.find(&text));
            if !ranges.is_empty() && !of_paragraph.is_empty() {
                tracker.reformat(properties_mut(paragraph, "w:pPr"), ids, |own| {
                    set_all(own, &of_paragraph, PARAGRAPH_PROPERTIES);
                });
            }
            if !ranges.is_empty() && !of_text.is_empty() {
                runs::split(paragraph, &ranges, &mut |mut run, _| {
                    tracker.reformat(properties_mut(&mut run, "w:rPr"), ids, |own| {
                        set_all(own, &of_text, RUN_PROPERTIES);
                    });
                    vec![run]
                });
                runs::renumber_copies(paragraph, ids);
            }
            ranges.len()
        });
        match occurrences {
            Some(occurrences) if count == 0 => Err(occurrences.not_found()),
            None if count == 0 => {
                Err(Error::input("the paragraphs were removed by an earlier edit"))
            }
            _ => Ok(()),
        }
    }

    fn fill_cells(&mut self, span: &Span, color: Color) {
        for story in &mut self.draft.document.stories {
            story.root.visit_mut(&mut |cell| {
                if cell.name == "w:tc"
                    && members(cell, "w:p").iter().any(|paragraph| is_within(paragraph, Some(span)))
                {
                    let properties = properties_mut(cell, "w:tcPr");
                    self.tracker.reformat(properties, &mut self.draft.ids, |own| {
                        set_all(own, &[shading(color)], CELL_PROPERTIES);
                    });
                }
            });
        }
    }
}
