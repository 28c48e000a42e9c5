//! From plans to slides, on the deck's layouts.

mod designs;
mod layouts;
mod master;
mod notes;
mod shape;
mod table;
mod text;

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use bottega_docs_core::markdown::plain_text;
use bottega_docs_core::{Error, Output, Result, counted};
use bottega_docs_office::xml::Element;

use self::layouts::Design;
pub(crate) use self::master::blank;
pub(crate) use self::shape::{Slot, fit_picture};
pub(crate) use self::table::table_style;
pub(crate) use self::text::Typist;
use crate::check::layout_faults;
use crate::deck::{self, Deck};
use crate::plan::{self, Content, Plan};
use crate::shapes::{self, role};
use crate::stage::{Stage, Stages};

const MAX_SLIDES: usize = 5000;

/// A deck that is being added to.
pub(crate) struct Builder<'a> {
    pub(crate) deck: Deck,
    pub(crate) stages: Stages,
    /// What the paths of pictures are relative to.
    pub(crate) folder: &'a Path,
    pub(crate) notes: Vec<String>,
    /// The parts of the slides whose looks are to be checked at the end.
    pub(crate) touched: HashSet<String>,
    /// Read once a slide needs one.
    layouts: Vec<Stage>,
}

/// What the foot of a new slide shows, if its layout has room for it.
pub(crate) struct Margins {
    pub(crate) footer: Option<String>,
    pub(crate) has_number: bool,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(deck: Deck, folder: &'a Path) -> Result<Self> {
        Ok(Self {
            stages: Stages::new(&deck)?,
            deck,
            folder,
            notes: Vec::new(),
            touched: HashSet::new(),
            layouts: Vec::new(),
        })
    }

    /// The file, with a warning for each fault in the looks of a slide that was touched.
    pub(crate) fn finish(mut self) -> Result<Output> {
        for (index, slide) in self
            .deck
            .slides
            .iter()
            .enumerate()
            .filter(|(_, slide)| self.touched.contains(&slide.part))
        {
            let faults =
                layout_faults(&self.deck, &self.stages.of_slide(&self.deck.package, slide)?, index);
            self.notes.extend(faults.iter().map(|fault| format!("warning: {fault}")));
        }
        Ok(Output { bytes: self.deck.save()?, notes: self.notes })
    }

    /// Adds a slide at an index, and after it as many as its content needs. Returns their number.
    pub(crate) fn add(&mut self, mut plan: Plan, index: usize, margins: &Margins) -> Result<usize> {
        let mut title = plan.title.clone();
        title.extend(plan::spans(" (continued)").into_iter().filter(|_| !plan.title.is_empty()));
        let mut count = 0;
        loop {
            let contents = self.add_one(plan, index + count, margins)?;
            count += 1;
            if contents.is_empty() {
                break;
            }
            plan = Plan { title: title.clone(), contents, ..Plan::default() };
        }
        if count > 1 {
            self.notes.push(format!(
                "Slide {} did not fit, and goes on over {}",
                index + 1,
                counted(count - 1, "more slide")
            ));
        }
        Ok(count)
    }

    /// Returns what there was no room for.
    fn add_one(&mut self, mut plan: Plan, index: usize, margins: &Margins) -> Result<Vec<Content>> {
        if self.deck.slides.len() >= MAX_SLIDES {
            return Err(Error::input(format!("the deck would have more than {MAX_SLIDES} slides")));
        }
        let design = Design::of(&plan)?;
        let later = design
            .and_then(Design::capacity)
            .map(|room| plan.contents.split_off(room.min(plan.contents.len())))
            .unwrap_or_default();
        let stage = self.layout(design, plan.layout.as_deref(), index)?;
        let part = self.deck.package.unused_name("ppt/slides/slide{}.xml");
        self.deck.package.relate(&part, "slideLayout", &stage.layout.part)?;

        let has_figure = plan
            .contents
            .iter()
            .any(|content| matches!(content, Content::Chart(_) | Content::Image { .. }));
        let centers_text = has_figure && design == Some(Design::TwoColumns);
        let figures = plan.figures.into_iter().flatten().map(Content::line);
        let mut filled = assign(&stage, figures.chain(plan.contents).collect())?;
        if !plain_text(&plan.title).trim().is_empty() {
            let slot = shapes::with_role(&stage.layout.root, "title");
            let slot = slot.ok_or_else(|| {
                Error::input(format!(
                    "the layout `{}` has no place for a title",
                    stage.layout.name()
                ))
            })?;
            filled.push_front((slot, Content::line(plan.title)));
        }
        let (mut written, mut rest) = (Vec::new(), Vec::new());
        for ((placeholder, content), id) in filled.into_iter().zip(2..) {
            let (mut shape, left) =
                self.shape(&stage, &part, &Slot::of(&stage, placeholder, id), content)?;
            if centers_text
                && role(placeholder) != Some("title")
                && let Some(settings) = shape.find_mut(&|element| element.name == "a:bodyPr")
            {
                settings.set("anchor", "ctr");
            }
            written.push(shape);
            rest.extend(left);
        }
        if design != Some(Design::Title) {
            written.extend(marginal_shapes(&stage, margins, index + 1, written.len() as u64 + 2));
        }
        let root = deck::root("p:sld").with_child(shapes::canvas(None, written));
        self.deck.package.add_xml(&part, &deck::content_type("slide"), &root)?;
        self.touched.insert(part.clone());
        self.deck.insert(index, part, root)?;
        plan.notes.map_or(Ok(()), |notes| self.set_notes(index, &notes))?;
        Ok(rest.into_iter().chain(later).collect())
    }
}

fn takes(slot: &Element, content: &Content) -> bool {
    let wanted = match content {
        Content::Text(_) => return matches!(role(slot), Some("obj" | "body" | "subTitle")),
        Content::Table(_) => "tbl",
        Content::Chart(_) => "chart",
        Content::Image { .. } => "pic",
    };
    role(slot).is_some_and(|role| role == "obj" || role == wanted)
}

/// Pairs contents with placeholders: in order if they suit, and otherwise by what each takes.
fn assign(stage: &Stage, mut contents: Vec<Content>) -> Result<VecDeque<(&Element, Content)>> {
    let mut slots = stage.slots();
    if contents.len() > slots.len() {
        let message = format!(
            "the layout `{}` has {} for {}",
            stage.layout.name(),
            counted(slots.len(), "placeholder"),
            counted(contents.len(), "block")
        );
        return Err(Error::input(message)
            .hint("choose another layout, or move some content to a slide of its own"));
    }
    if stage.layout.root.get("type") == Some("twoObj") {
        let left = |slot| stage.bounds(slot).unwrap_or_default().x;
        slots.sort_by(|one, other| left(one).total_cmp(&left(other)));
    }
    if !slots.iter().zip(&contents).all(|(slot, content)| takes(slot, content)) {
        contents.sort_by_key(|content| matches!(content, Content::Text(_)));
    }
    let pair = |content| {
        (slots.remove(slots.iter().position(|slot| takes(slot, &content)).unwrap_or(0)), content)
    };
    Ok(contents.into_iter().map(pair).collect())
}

fn marginal_shapes(stage: &Stage, margins: &Margins, number: usize, first_id: u64) -> Vec<Element> {
    let footer = margins
        .footer
        .as_deref()
        .filter(|text| !text.is_empty())
        .map(|text| bottega_docs_office::drawing::runs(text, None));
    let number = margins.has_number.then(|| vec![text::slide_number(&number.to_string())]);
    let shape = |((role, runs), id): ((&str, Option<Vec<Element>>), u64)| {
        let slot = Slot::of(stage, shapes::with_role(&stage.layout.root, role)?, id);
        Some(slot.text_shape(vec![Element::new("a:p").with_children(runs?)]))
    };
    [("ftr", footer), ("sldNum", number)].into_iter().zip(first_id..).filter_map(shape).collect()
}
