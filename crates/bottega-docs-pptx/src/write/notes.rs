//! The speaker's notes, which are a page of their own on a master of their own.

use bottega_docs_core::{Result, Theme};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{drawing, theme};
use bottega_docs_render::Rect;

use super::Builder;
use super::master::{Placeholder, color_map};
use crate::deck::{self, PRESENTATION, content_type};
use crate::shapes::{self, canvas, role, text_body};

impl Builder<'_> {
    pub(crate) fn set_notes(&mut self, index: usize, text: &str) -> Result<()> {
        let slide = self.deck.slides[index].part.clone();
        let part = match self.deck.package.related(&slide, "notesSlide")? {
            Some(part) => part,
            None => self.add_notes_page(&slide)?,
        };
        let paragraphs = text
            .lines()
            .map(|line| Element::new("a:p").with_children(drawing::runs(line.trim(), None)));
        let body = text_body("p:txBody", paragraphs.collect());
        self.deck.package.edit_xml(&part, |page| {
            if shapes::with_role(page, "body").is_none() {
                let shape = inheriting("body", 1, shapes::next_id(page));
                shapes::tree_mut(page).insert_ordered(shape, &["p:sp", "p:extLst"]);
            }
            if let Some(shape) =
                page.find_mut(&|shape| shape.name == "p:sp" && role(shape) == Some("body"))
            {
                shape.replace_ordered(body, shapes::SHAPE);
            }
        })
    }

    fn add_notes_page(&mut self, slide: &str) -> Result<String> {
        let master = match self.deck.package.related(&self.deck.main, "notesMaster")? {
            Some(master) => master,
            None => self.add_notes_master()?,
        };
        let package = &mut self.deck.package;
        let part = package.unused_name("ppt/notesSlides/notesSlide{}.xml");
        let page = deck::root("p:notes").with_child(canvas(None, [inheriting("sldImg", 2, 2)]));
        package.add_xml(&part, &content_type("notesSlide"), &page)?;
        package.relate(&part, "notesMaster", &master)?;
        package.relate(&part, "slide", slide)?;
        package.relate(slide, "notesSlide", &part)?;
        Ok(part)
    }

    fn add_notes_master(&mut self) -> Result<String> {
        let (width, height) = self.deck.size();
        let picture = Placeholder::new(
            "sldImg",
            2,
            Rect::new(54.0, 54.0, 432.0, 432.0 * (height / width).min(0.75)),
        );
        let text =
            Placeholder::new("body", 1, Rect::new(54.0, 396.0, 432.0, 280.0)).font(12.0, "tx1");
        let root = deck::root("p:notesMaster")
            .with_children([canvas(Some("bg1"), [picture.write(2), text.write(3)]), color_map()]);
        let package = &mut self.deck.package;
        let part = package.unused_name("ppt/notesMasters/notesMaster{}.xml");
        package.add_xml(&part, &content_type("notesMaster"), &root)?;
        theme::add(
            package,
            &part,
            &package.unused_name("ppt/theme/theme{}.xml"),
            &Theme::default(),
        )?;
        let entry = Element::new("p:notesMasterId")
            .with("r:id", package.relate(&self.deck.main, "notesMaster", &part)?);
        self.deck
            .presentation
            .replace_ordered(Element::new("p:notesMasterIdLst").with_child(entry), PRESENTATION);
        Ok(part)
    }
}

fn inheriting(role: &str, index: u32, id: u64) -> Element {
    let link = Element::new("p:ph").with("type", role).with("idx", index);
    shapes::start("Sp", id, &format!("Notes {id}"), Some(link)).with_child(Element::new("p:spPr"))
}
