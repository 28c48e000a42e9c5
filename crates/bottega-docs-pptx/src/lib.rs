//! Slide decks (ECMA-376 part 1, 19).
//!
//! A slide's shapes fill the placeholders of a layout, which refines a master. Whatever a shape
//! does not say itself, such as its place or its font, it inherits along that chain.
#![expect(clippy::cast_precision_loss, reason = "geometry is approximate")]

mod check;
mod create;
mod deck;
mod edit;
mod plan;
mod read;
mod render;
mod shapes;
mod stage;
mod write;

use bottega_docs_core::{Finding, Format, Output, Pagination, ReadOptions, Result, Source};
use bottega_docs_office::replace::Occurrences;

pub use self::create::create;
use self::deck::Deck;
pub use self::edit::{Edit, edit};
pub use self::plan::{DeckInput, SlideInput};
pub use self::stage::{LayoutSummary, list_layouts};

pub struct Pptx;

impl Format for Pptx {
    fn extensions(&self) -> &'static [&'static str] {
        &["pptx", "pptm", "potx", "potm", "ppsx", "ppsm"]
    }

    fn read(&self, source: &Source, options: &ReadOptions) -> Result<String> {
        options.allow_only(&["--outline", "--pages", "--range", "--addresses"])?;
        read::to_markdown(&Deck::open(source)?, options)
    }

    fn replace(&self, source: &Source, old: &str, new: &str) -> Result<(Output, usize)> {
        let mut deck = Deck::open(source)?;
        let mut occurrences = Occurrences::new(old, new);
        let count = edit::change_everywhere(&mut deck, &mut |text| occurrences.find(text))?;
        Ok((deck.save()?.into(), count))
    }

    fn check(&self, source: &Source) -> Result<Vec<Finding>> {
        check::findings(source)
    }

    fn to_pdf(&self, source: &Source, pagination: Pagination) -> Result<Output> {
        render::to_pdf(&Deck::open(source)?, pagination)
    }
}
