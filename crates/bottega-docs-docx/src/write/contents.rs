//! What can be written only once all headings are known: tables of contents, and links to headings.
//!
//! The contents are a field that Word can update. Their page numbers come from the preview's
//! layout, so that they show at once and Word need not ask to update them.

use std::collections::HashMap;

use bottega_docs_core::markdown::Anchors;
use bottega_docs_core::{Error, Result};
use bottega_docs_office::Ids;
use bottega_docs_office::xml::Element;

use super::Draft;
use crate::markup::{
    self, field, field_mark, field_start, map_children, run, run_content, set_paragraph_property,
    twips, valued,
};
use crate::numbering::Counter;
use crate::{layout, text};

/// The element that stands for the contents until they are written.
pub(super) const CONTENTS: &str = "bottega:contents";
/// The attribute that holds the `#name` of a link until its heading has a bookmark.
pub(super) const HEADING_LINK: &str = "bottega:heading";
/// The attribute of a text that is to be a bookmark's page number.
const PAGE_OF: &str = "bottega:page-of";
const LISTED_LEVELS: usize = 3;

struct Heading {
    level: usize,
    number: Option<String>,
    title: String,
    bookmark: String,
    /// Its name in a link.
    anchor: String,
}

impl Draft {
    /// Writes the contents and the links. `finish` gets each new paragraph.
    pub(crate) fn link_headings(
        &mut self,
        finish: &mut dyn FnMut(&mut Element, &mut Ids),
    ) -> Result<()> {
        let is_waiting =
            |element: &Element| element.name == CONTENTS || element.get(HEADING_LINK).is_some();
        if !self
            .document
            .stories
            .iter()
            .any(|story| story.is_changed && story.root.descendants().any(is_waiting))
        {
            return Ok(());
        }
        self.flush()?;
        let headings = self.bookmark_headings()?;
        let styles = (1..=LISTED_LEVELS)
            .map(|level| self.style(&format!("toc {level}")))
            .collect::<Result<Vec<_>>>()?;
        let by_anchor: HashMap<&String, &Heading> =
            headings.iter().map(|heading| (&heading.anchor, heading)).collect();
        let mut outcome = Ok(());
        for story in self.document.stories.iter_mut().filter(|story| story.is_changed) {
            story.root.visit_mut(&mut |element| {
                if let Some(name) = element.get(HEADING_LINK).map(String::from) {
                    element.unset(HEADING_LINK);
                    match by_anchor.get(&name.to_lowercase()) {
                        Some(heading) => element.set("w:anchor", &heading.bookmark),
                        None => {
                            outcome = Err(Error::unknown(
                                "heading to link to as",
                                &name,
                                headings.iter().map(|heading| &heading.anchor),
                            ));
                        }
                    }
                }
                if element.child(CONTENTS).is_some() {
                    map_children(element, |child| {
                        let Some(width) = child.parsed("width").filter(|_| child.name == CONTENTS)
                        else {
                            return vec![child];
                        };
                        let mut entries = entries(&headings, &styles, width);
                        for entry in &mut entries {
                            finish(entry, &mut self.ids);
                        }
                        entries
                    });
                }
            });
        }
        outcome?;
        let pages = layout::pages_of_bookmarks(&self.document, &self.styles)?;
        for story in self.document.stories.iter_mut().filter(|story| story.is_changed) {
            story.root.visit_mut(&mut |element| {
                if let Some(page) =
                    element.get(PAGE_OF).map(|bookmark| pages.get(bookmark).cloned())
                {
                    element.unset(PAGE_OF);
                    element.set_text(page.unwrap_or_default());
                }
            });
        }
        Ok(())
    }

    fn bookmark_headings(&mut self) -> Result<Vec<Heading>> {
        let numbering = self.document.linked("numbering")?;
        let mut counter = Counter::new(numbering.as_ref());
        let (mut headings, mut anchors) = (Vec::new(), Anchors::default());
        self.document.stories[0].change_paragraphs(None, &mut |paragraph| {
            let number =
                counter.next(&self.styles.of_paragraph(paragraph)).map(|marker| marker.text);
            let Some(level) = self.styles.heading_level(paragraph) else { return 0 };
            let title = text::of(paragraph).replace('\n', " ");
            if !title.trim().is_empty() {
                let id = self.ids.take();
                let bookmark = format!("_Toc{id:010}");
                let start =
                    Element::new("w:bookmarkStart").with("w:id", id).with("w:name", &bookmark);
                let properties = paragraph
                    .children
                    .iter()
                    .position(|node| node.as_element().is_some_and(|child| child.name == "w:pPr"));
                paragraph.children.insert(properties.map_or(0, |index| index + 1), start.into());
                paragraph.push(Element::new("w:bookmarkEnd").with("w:id", id));
                headings.push(Heading {
                    anchor: anchors.add(&title),
                    level,
                    number,
                    title,
                    bookmark,
                });
            }
            0
        });
        self.document.stories[0].is_changed = true;
        Ok(headings)
    }
}

fn entries(headings: &[Heading], styles: &[String], width: f32) -> Vec<Element> {
    let listed: Vec<&Heading> =
        headings.iter().filter(|heading| heading.level <= LISTED_LEVELS).collect();
    let entry = |(index, Heading { level, number, title, bookmark, .. }): (usize, &&Heading)| {
        let mut paragraph = markup::paragraph(&styles[level - 1]);
        let after_number =
            number.as_ref().map(|_| valued("w:tab", "left").with("w:pos", level * 420));
        let before_page =
            valued("w:tab", "right").with("w:leader", "dot").with("w:pos", twips(width));
        set_paragraph_property(
            &mut paragraph,
            Element::new("w:tabs").with_children(after_number).with_child(before_page),
        );
        let number = number.as_ref().map(|number| format!("{number}\t")).unwrap_or_default();
        let mut link = Element::new("w:hyperlink")
            .with("w:anchor", bookmark)
            .with_children(field(&format!(r"PAGEREF {bookmark} \h"), "1"));
        if let Some(page) = link.find_mut(&|element| element.name == "w:t") {
            page.set(PAGE_OF, bookmark);
        }
        link.children.insert(0, run(None, run_content(&format!("{number}{title}\t"))).into());
        let opening =
            (index == 0).then(|| field_start(&format!(r#"TOC \o "1-{LISTED_LEVELS}" \h \z \u"#)));
        paragraph
            .with_children(opening.into_iter().flatten())
            .with_child(link)
            .with_children((index + 1 == listed.len()).then(|| field_mark("end")))
    };
    listed.iter().enumerate().map(entry).collect()
}
