//! Edits to an existing deck.

mod address;
mod content;
mod slides;

use std::collections::BTreeMap;

use bottega_docs_core::chart::Chart;
use bottega_docs_core::input::{Text, apply_edits, parse_edits};
use bottega_docs_core::{Length, Output, Result, Source};
use bottega_docs_office::replace::{Occurrences, Placeholders, Search, in_drawing, in_graphics};
use bottega_docs_office::xml::Element;
use schemars::JsonSchema;
use serde::Deserialize;

use self::address::Target;
use self::content::ChartData;
use crate::deck::Deck;
use crate::plan::{ContentInput, SlideInput};
use crate::shapes::{self, role};
use crate::stage::listed;
use crate::write::Builder;

/// One edit. Addresses are those that `read --addresses` printed before the first edit: `s3` is a
/// slide, `s3-s5` several, `s3.4` a shape, and `s3.4.r2.c1` a cell of a table. For a shape's
/// number, you may write `title`, `subtitle`, `body`, `table`, `chart`, `image` or `notes`.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Replaces every occurrence of a text, at an address or else everywhere.
    Replace { old: String, new: Text, at: Option<String> },
    /// Fills `{{name}}` placeholders, on some slides or else everywhere.
    Fill { values: BTreeMap<String, Text>, at: Option<String> },
    /// Gives a shape, a cell or the notes new content, in the look of the old. Give one key.
    Set {
        at: String,
        /// Markdown: paragraphs and lists.
        text: Option<Text>,
        /// The path of a picture.
        image: Option<String>,
        /// All rows of a table, with its header.
        table: Option<Vec<Vec<Text>>>,
        /// New figures for a chart, which keeps its type and its look.
        data: Option<ChartData>,
        /// A new chart in place of the shape.
        chart: Option<Chart>,
    },
    /// Adds a text box, a picture, a table or a chart to a slide.
    Add {
        at: String,
        x: Length,
        y: Length,
        width: Length,
        height: Length,
        text: Option<Text>,
        image: Option<String>,
        table: Option<Vec<Vec<Text>>>,
        chart: Option<Chart>,
    },
    /// Moves or resizes a shape.
    Place {
        at: String,
        x: Option<Length>,
        y: Option<Length>,
        width: Option<Length>,
        height: Option<Length>,
    },
    /// Inserts slides after a slide, or else at the end. Give `markdown` or `slide`.
    Insert {
        markdown: Option<String>,
        slide: Option<SlideInput>,
        at: Option<String>,
        #[serde(default)]
        before: bool,
        /// An address for the first new slide, for later edits to use.
        name: Option<String>,
    },
    /// Copies a slide, with its notes and charts, and puts the copy after it and its other copies.
    Duplicate {
        at: String,
        /// An address for the copy, for later edits to use.
        name: Option<String>,
    },
    /// Moves slides to just after the slide `to`, or before it.
    Move {
        at: String,
        to: String,
        #[serde(default)]
        before: bool,
    },
    /// Deletes slides or a shape.
    Delete { at: String },
}

/// Applies a JSON list of [`Edit`]s, whole or not at all.
pub fn edit(source: &Source, edits: &Source) -> Result<Output> {
    let list: Vec<Edit> = parse_edits(&edits.text()?)?;
    let mut builder = Builder::new(Deck::open(source)?, edits.folder())?;
    apply_edits(list, |edit| builder.apply(edit))?;
    builder.finish()
}

impl Builder<'_> {
    fn apply(&mut self, edit: Edit) -> Result<()> {
        match edit {
            Edit::Replace { old, new, at } => {
                let mut occurrences = Occurrences::new(&old, &new.0);
                let count = self.change_text(at.as_deref(), &mut |text| occurrences.find(text))?;
                self.notes.push(occurrences.finish(count)?);
                Ok(())
            }
            Edit::Fill { values, at } => {
                let mut placeholders = Placeholders::new(values);
                self.change_text(at.as_deref(), &mut |text| placeholders.find(text))?;
                self.notes.extend(placeholders.finish()?);
                Ok(())
            }
            Edit::Set { at, text, image, table, data, chart } => {
                self.set(&at, ContentInput { text, image, table, chart }, data)
            }
            Edit::Add { at, x, y, width, height, text, image, table, chart } => self.add_shape(
                &at,
                [x, y, width, height],
                ContentInput { text, image, table, chart },
            ),
            Edit::Place { at, x, y, width, height } => self.place(&at, [x, y, width, height]),
            Edit::Insert { markdown, slide, at, before, name } => {
                self.insert(markdown, slide, at.as_deref(), before, name)
            }
            Edit::Duplicate { at, name } => self.duplicate(&at, name),
            Edit::Move { at, to, before } => self.move_slides(&at, &to, before),
            Edit::Delete { at } => self.delete(&at),
        }
    }

    fn change_text(&mut self, at: Option<&str>, search: &mut Search) -> Result<usize> {
        let indices = match at.map(|at| self.target(at)).transpose()? {
            None => (0..self.deck.slides.len()).collect(),
            Some(Target::Slides(indices)) => indices,
            Some(Target::Notes(index)) => return in_notes(&mut self.deck, index, search),
            Some(Target::Shape(place)) => return Ok(in_drawing(self.element_mut(&place)?, search)),
        };
        let mut count = if at.is_none() { in_masters(&mut self.deck, search)? } else { 0 };
        for index in indices {
            let own = in_slide(&mut self.deck, index, search)?;
            self.touched.extend((own > 0).then(|| self.deck.slides[index].part.clone()));
            count += own;
        }
        Ok(count)
    }
}

pub(crate) fn change_everywhere(deck: &mut Deck, search: &mut Search) -> Result<usize> {
    let in_slides: Result<usize> =
        (0..deck.slides.len()).map(|index| in_slide(deck, index, search)).sum();
    Ok(in_slides? + in_masters(deck, search)?)
}

fn in_slide(deck: &mut Deck, index: usize, search: &mut Search) -> Result<usize> {
    let slide = &mut deck.slides[index];
    let own = slide.change(|root| in_drawing(root, search))
        + in_graphics(&mut deck.package, &slide.part, search)?;
    Ok(own + in_notes(deck, index, search)?)
}

fn in_notes(deck: &mut Deck, index: usize, search: &mut Search) -> Result<usize> {
    let part = deck.package.related(&deck.slides[index].part, "notesSlide")?;
    part.map_or(Ok(0), |part| deck.package.edit_xml(&part, |root| in_drawing(root, search)))
}

/// Masters and layouts hold text that shows on slides, and prompts, which do not and are left.
fn in_masters(deck: &mut Deck, search: &mut Search) -> Result<usize> {
    let mut parts = listed(&deck.package, &deck.main, &deck.presentation, "p:sldMasterIdLst")?;
    for master in parts.clone() {
        parts.extend(deck.package.all_related(&master, "slideLayout")?);
    }
    let mut count = 0;
    for part in parts {
        let mut root = deck.package.read_xml(&part)?;
        let is_shown = |shape: &&mut Element| role(shape).is_none_or(|role| role == "ftr");
        let own: usize = shapes::tree_mut(&mut root)
            .elements_mut()
            .filter(is_shown)
            .map(|shape| in_drawing(shape, search))
            .sum();
        if own > 0 {
            deck.package.write_xml(&part, &root);
        }
        count += own;
    }
    Ok(count)
}
