//! Inserting, copying, moving and deleting slides.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::Package;
use bottega_docs_office::xml::Element;

use super::address::Target;
use super::content::forget_animations;
use crate::plan::{self, SlideInput};
use crate::shapes::{self, is_shape};
use crate::write::{Builder, Margins};

/// What a copy shares with its original. It gets its own of all else, such as charts and notes.
const SHARED: [&str; 8] =
    ["slideLayout", "notesMaster", "slide", "image", "media", "video", "audio", "hdphoto"];
/// Ends a circle of links. A chart's workbook, the deepest that a slide owns, is two links away.
const MAX_DEPTH: usize = 4;

impl Builder<'_> {
    /// The index after a slide, and after those that earlier edits have put there.
    fn after(&self, index: usize) -> usize {
        index + 1 + self.deck.slides[index + 1..].iter().take_while(|slide| slide.is_new).count()
    }

    fn name(&mut self, index: usize, name: Option<String>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        if name.is_empty() || name.contains(['.', '[', ']']) || self.deck.indices(&name).is_ok() {
            return Err(Error::input(format!(
                "the name `{name}` is taken, or is not a word such as `summary`"
            )));
        }
        self.deck.slides[index].name = Some(name);
        Ok(())
    }

    pub(super) fn insert(
        &mut self,
        markdown: Option<String>,
        slide: Option<SlideInput>,
        at: Option<&str>,
        before: bool,
        name: Option<String>,
    ) -> Result<()> {
        let plans = match (markdown, slide) {
            (Some(text), None) => plan::from_markdown(&text)?,
            (None, Some(slide)) => vec![slide.into_plan()?],
            _ => Vec::new(),
        };
        if plans.is_empty() {
            return Err(Error::input(
                "`insert` takes either `markdown` or `slide`, with some content",
            ));
        }
        let first = match (at.map(|at| self.slide_index(at)).transpose()?, before) {
            (index, true) => index.unwrap_or(0),
            (index, false) => index.map_or(self.deck.slides.len(), |index| self.after(index)),
        };
        // New slides show a footer and a number if the others do.
        let marginal = |role| {
            self.deck.slides.iter().rev().find_map(|slide| shapes::with_role(&slide.root, role))
        };
        let margins = Margins {
            footer: marginal("ftr").map(shapes::text),
            has_number: marginal("sldNum").is_some(),
        };
        plans.into_iter().try_fold(first, |index, plan| {
            Ok::<_, Error>(index + self.add(plan, index, &margins)?)
        })?;
        self.name(first, name)
    }

    pub(super) fn duplicate(&mut self, at: &str, name: Option<String>) -> Result<()> {
        let index = self.slide_index(at)?;
        let original = self.deck.slides[index].part.clone();
        let mut root = self.deck.slides[index].root.clone();
        let package = &mut self.deck.package;
        let part = package.unused_name("ppt/slides/slide{}.xml");
        copy(package, &original, &part, (&original, &part), 0)?;
        // Comments are about the original.
        for link in
            package.relationships(&part)?.into_iter().filter(|link| link.kind() == "comments")
        {
            root.visit_mut(&mut |list| {
                list.retain(|child| {
                    child.name != "p:ext" || child.relationship_ids().all(|id| id != link.id)
                });
            });
            package.unrelate(&part, &link.id)?;
            package.remove(&link.target)?;
        }
        let index = self.after(index);
        self.deck.insert(index, part, root)?;
        self.deck.slides[index].root_mut();
        self.name(index, name)
    }

    pub(super) fn move_slides(&mut self, at: &str, to: &str, before: bool) -> Result<()> {
        let indices = self.deck.indices(at)?;
        if indices.contains(&self.slide_index(to)?) {
            return Err(Error::input(format!("`{to}` is among the slides that move")));
        }
        let moved = self.deck.take(&indices);
        let anchor = self.slide_index(to)?;
        let section = self.deck.slides[anchor].section;
        for (slide, index) in moved.into_iter().zip(anchor + usize::from(!before)..) {
            self.deck.slides.insert(index, slide);
            self.deck.slides[index].section = section;
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, at: &str) -> Result<()> {
        match self.target(at)? {
            Target::Slides(indices) => {
                let removed = self.deck.take(&indices);
                self.deck.removed.extend(removed);
            }
            Target::Notes(index) => self.set_notes(index, "")?,
            Target::Shape(place) if place.cell.is_some() => {
                return Err(Error::input("a cell cannot be deleted")
                    .hint("`set` its text, or the whole `table`"));
            }
            Target::Shape(place) => {
                let shape = self.element_mut(&place)?.clone();
                let ids: Vec<&str> =
                    [&shape].into_iter().chain(shapes::all(&shape)).map(shapes::id).collect();
                let is_it =
                    |element: &Element| is_shape(element) && shapes::id(element) == place.id;
                let stays = |child: &Element| match child.name.as_str() {
                    "mc:AlternateContent" => {
                        !child.elements().flat_map(Element::elements).any(is_it)
                    }
                    "a:stCxn" | "a:endCxn" => child.get("id").is_none_or(|id| !ids.contains(&id)),
                    _ => !is_it(child),
                };
                let root = self.deck.slides[place.slide].root_mut();
                root.visit_mut(&mut |element| element.retain(|child| stays(child)));
                forget_animations(root, &ids);
            }
        }
        Ok(())
    }
}

/// Copies a part and all that it owns. `slides` are the original slide and its copy.
fn copy(
    package: &mut Package,
    original: &str,
    name: &str,
    slides: (&str, &str),
    depth: usize,
) -> Result<()> {
    package.copy(original, name, &mut |package, link| {
        if link.target == slides.0 {
            return Ok(Some(slides.1.to_owned()));
        }
        if SHARED.contains(&link.kind()) || depth >= MAX_DEPTH || !package.contains(&link.target) {
            return Ok(None);
        }
        let (stem, extension) = link.target.rsplit_once('.').unwrap_or((&link.target, "bin"));
        let name = package.unused_name(&format!(
            "{}{{}}.{extension}",
            stem.trim_end_matches(|digit: char| digit.is_ascii_digit())
        ));
        copy(package, &link.target, &name, slides, depth + 1).map(|()| Some(name))
    })
}
