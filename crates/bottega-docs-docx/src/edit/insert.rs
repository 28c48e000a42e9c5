//! Inserting paragraphs, tables and rows.

use bottega_docs_core::input::Text;
use bottega_docs_core::{Error, Result, counted, markdown};
use bottega_docs_office::xml::{Element, Node};

use super::Editor;
use super::runs::untracked;
use crate::address::{Place, STAMP};
use crate::layout::text_area;
use crate::markup::{self, members};
use crate::numbering::{bulleted, membership};
use crate::text;
use crate::write::{List, Model, Writer};

impl Editor<'_> {
    fn place(&self, at: &str, before: bool) -> Result<Place> {
        let target = self.addresses.parse(at)?;
        Place::of(&self.draft.document, if before { &target.first } else { &target.last })
    }

    pub(super) fn insert(
        &mut self,
        text: &str,
        at: Option<&str>,
        before: bool,
        like: Option<&str>,
    ) -> Result<()> {
        let content = markdown::parse(text)?;
        let document = &self.draft.document;
        let place = at.map(|at| self.place(at, before)).transpose()?;
        let lineage = place.as_ref().map(|place| place.lineage(document)).unwrap_or_default();
        let model = match (like, lineage.last()) {
            (_, Some(anchor)) if anchor.name == "w:tr" => {
                return Err(Error::input("only rows can stand beside a row")
                    .hint("use `insert_rows`, or a paragraph's address"));
            }
            (Some(like), _) => self.model(self.place(like, true)?.element(document)),
            (None, Some(anchor)) => {
                self.model(self.body_text_near(anchor, lineage[lineage.len() - 2]))
            }
            (None, None) => Model::default(),
        };
        let mut size = text_area(self.section_at(place.as_ref()));
        let cell = lineage
            .iter()
            .rfind(|ancestor| ancestor.name == "w:tc")
            .and_then(|cell| cell.path(&["w:tcPr", "w:tcW"]));
        if let Some(width) = cell
            .filter(|width| width.get("w:type") == Some("dxa"))
            .and_then(|width| markup::points(width, "w:w"))
        {
            size.0 = (width - 11.0).max(36.0);
        }
        let story = place.as_ref().map_or(0, |place| place.story);
        let mut writer = Writer {
            draft: &mut self.draft,
            story,
            folder: self.folder,
            size,
            model,
            footnotes: &content.footnotes,
        };
        let blocks = writer.write(&content.blocks)?;
        if blocks.is_empty() {
            return Err(
                Error::input("the Markdown is empty").hint("write `<br>` for an empty paragraph")
            );
        }
        // A table needs a paragraph after it at the end of a cell, which tidying sees to.
        self.expect_removals();
        self.splice(blocks, place.as_ref(), before);
        Ok(())
    }

    /// The section properties that govern a place: the first that come after it.
    fn section_at(&self, place: Option<&Place>) -> &Element {
        let body = self.draft.document.body();
        let lineage =
            place.filter(|place| place.story == 0).map(|place| place.lineage(&self.draft.document));
        let block = lineage.and_then(|lineage| lineage.get(2).copied());
        let mut following = body
            .elements()
            .skip_while(|other| block.is_none_or(|block| !std::ptr::eq(*other, block)));
        following
            .find_map(|block| block.path(&["w:pPr", "w:sectPr"]))
            .or(body.child("w:sectPr"))
            .unwrap_or(body)
    }

    /// The anchor, or if it is a heading or a table, the next paragraph of ordinary text.
    fn body_text_near<'a>(&self, anchor: &'a Element, parent: &'a Element) -> &'a Element {
        let styles = &self.draft.styles;
        let is_ordinary = |block: &&Element| {
            block.name == "w:p"
                && styles.heading_level(block).is_none()
                && !styles.style_name(block).to_lowercase().ends_with("title")
        };
        let mut following =
            parent.elements().skip_while(|block| !std::ptr::eq(*block, anchor)).take(2);
        following.find(is_ordinary).unwrap_or(parent)
    }

    /// The look of a paragraph, with the format that most of its text has.
    fn model(&self, paragraph: &Element) -> Model {
        if paragraph.name != "w:p" {
            return Model::default();
        }
        let length = |run: &&Element| {
            run.elements().map(|child| text::characters(child).len()).sum::<usize>()
        };
        let longest = text::runs(paragraph).into_iter().max_by_key(length);
        let mut run = longest
            .map_or(paragraph.path(&["w:pPr", "w:rPr"]), |run| run.child("w:rPr"))
            .map(untracked);
        if let Some(run) = run.as_mut().filter(|_| paragraph.child("w:hyperlink").is_some()) {
            run.remove("w:rStyle");
        }
        let mut properties = paragraph.child("w:pPr").map(untracked);
        if let Some(properties) = &mut properties {
            properties.retain(|property| {
                !matches!(property.name.as_str(), "w:sectPr" | "w:pageBreakBefore")
            });
        }
        let inherited = self.draft.styles.of_paragraph(paragraph);
        let list = membership(&inherited).and_then(|(id, depth)| {
            let read = || bulleted(self.draft.document.linked("numbering").ok().flatten().as_ref());
            let has_bullets = self.bulleted.get_or_init(read).get(id)?[depth];
            Some(List { id: id.into(), depth, has_bullets })
        });
        Model { paragraph: properties, run, list }
    }

    /// Puts new elements beside a place, and after any that an earlier edit put there.
    fn splice(&mut self, mut new: Vec<Element>, place: Option<&Place>, before: bool) {
        for element in &mut new {
            self.tracker.mark_inserted(element, &mut self.draft.ids);
        }
        let is = |node: &Node, names: &[&str]| {
            node.as_element().is_some_and(|element| {
                names.contains(&element.name.as_str()) && element.get(STAMP).is_none()
            })
        };
        let (parent, index) = if let Some(place) = place {
            let parent = place.parent_mut(&mut self.draft.document);
            let earlier = parent.children[place.index() + 1..]
                .iter()
                .take_while(|node| is(node, &["w:p", "w:tbl", "w:tr"]))
                .count();
            (parent, place.index() + if before { 0 } else { 1 + earlier })
        } else {
            let body = self.draft.document.stories[0].content_mut();
            let end = body
                .children
                .iter()
                .position(|node| is(node, &["w:sectPr"]))
                .unwrap_or(body.children.len());
            (body, if before { 0 } else { end })
        };
        parent.children.splice(index..index, new.into_iter().map(Node::from));
    }

    pub(super) fn insert_rows(&mut self, at: &str, rows: &[Vec<Text>], before: bool) -> Result<()> {
        let mut place = self.place(at, before)?;
        let anchor = place.element(&self.draft.document);
        if anchor.name == "w:tbl" {
            let rows = members(anchor, "w:tr");
            let mut stamps = rows.iter().filter_map(|row| row.get(STAMP));
            let edge = if before { stamps.next() } else { stamps.next_back() };
            place = Place::of(&self.draft.document, edge.unwrap_or(at))?;
        }
        let pattern = place.element(&self.draft.document).clone();
        if pattern.name != "w:tr" {
            return Err(Error::input(format!("`{at}` is not a table or a row"))
                .hint("give an address such as t1 or t1.r3"));
        }
        let rows = rows
            .iter()
            .map(|texts| self.row_like(&pattern, texts, place.story))
            .collect::<Result<_>>()?;
        self.splice(rows, Some(&place), before);
        Ok(())
    }

    fn row_like(&mut self, pattern: &Element, texts: &[Text], story: usize) -> Result<Element> {
        let cells = members(pattern, "w:tc");
        if texts.len() != cells.len() {
            return Err(Error::input(format!(
                "{} for a row of {}",
                counted(texts.len(), "text"),
                counted(cells.len(), "cell")
            ))
            .hint(r#"write "" for an empty cell"#));
        }
        let own = ["w:tblPrEx", "w:trPr"].into_iter().filter_map(|name| pattern.child(name));
        let mut row = Element::new("w:tr").with_children(own.map(untracked));
        for (cell, Text(text)) in cells.into_iter().zip(texts) {
            let model = self.model(members(cell, "w:p").first().unwrap_or(&cell));
            let mut properties = cell.child("w:tcPr").map(untracked);
            // A cell with text starts its own merge, or the text would be hidden.
            if let Some(merge) =
                properties.as_mut().and_then(|properties| properties.child_mut("w:vMerge"))
            {
                merge.set("w:val", if text.is_empty() { "continue" } else { "restart" });
            }
            let mut writer = Writer {
                draft: &mut self.draft,
                story,
                folder: self.folder,
                size: (0.0, 0.0),
                model,
                footnotes: &markdown::Footnotes::default(),
            };
            let paragraph = writer.modelled(&markdown::parse_inline(text))?;
            row.push(Element::new("w:tc").with_children(properties).with_child(paragraph));
        }
        row.visit_mut(&mut |element| {
            element.retain(|child| !matches!(child.name.as_str(), "w:tblHeader" | "w:cnfStyle"));
        });
        Ok(row)
    }
}
