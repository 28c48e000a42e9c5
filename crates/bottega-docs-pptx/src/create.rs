//! A new deck from Markdown or JSON.

use std::path::Path;

use bottega_docs_core::markdown::split_front_matter;
use bottega_docs_core::settings::BYLINE_SEPARATOR;
use bottega_docs_core::{Error, Output, Result, Source, Theme, input};
use bottega_docs_office::properties;

use crate::deck::Deck;
use crate::plan::{self, Aspect, Content, DeckInput, Line, Plan};
use crate::write::{Builder, Margins, blank};

/// Makes a deck. `template` goes before the one that the file names.
pub fn create(source: &Source, template: Option<&Path>) -> Result<Output> {
    let text = source.text()?;
    let (settings, mut plans) =
        if text.trim_start().starts_with('{') || source.extension() == "json" {
            let mut deck = input::parse::<DeckInput>(&text)?;
            let plans = deck.take_plans()?;
            (deck, plans)
        } else {
            let (settings, text) = split_front_matter::<DeckInput>(&text)?;
            (settings, plan::from_markdown(&text)?)
        };
    match (settings.title_slide(), plans.first_mut()) {
        (Some(title), _) => plans.insert(0, title),
        (None, Some(first)) if first.layout.as_deref() == Some("section") => {
            first.layout = Some("title".into());
        }
        (None, Some(_)) => {}
        (None, None) => {
            return Err(Error::input("there are no slides")
                .hint("start each with a heading, such as `## Results`"));
        }
    }
    let template = template
        .map(Path::to_owned)
        .or_else(|| Some(source.folder().join(settings.template.as_ref()?)));
    let mut builder = match template {
        Some(_) if settings.theme.is_some() || settings.aspect.is_some() => {
            return Err(Error::input("a template has a theme and a size of its own")
                .hint("leave out `theme` and `aspect`"));
        }
        Some(path) => Builder::new(emptied(Deck::open(&Source::open(&path)?)?)?, source.folder())?,
        None => {
            let width = if let Some(Aspect::Standard) = settings.aspect { 720.0 } else { 960.0 };
            let mut builder = Builder::new(
                blank(&Theme::named(settings.theme.unwrap_or_default()), (width, 540.0))?,
                source.folder(),
            )?;
            builder.add_usual_layouts()?;
            builder
        }
    };
    let margins =
        Margins { footer: settings.footer.clone().or(settings.title.clone()), has_number: true };
    for plan in plans {
        let index = builder.deck.slides.len();
        builder
            .add(plan, index, &margins)
            .map_err(|error| error.at(format!("slide {}", index + 1)))?;
    }
    properties::write(
        &mut builder.deck.package,
        settings.title.as_deref(),
        settings.author.as_deref(),
    )?;
    builder.finish()
}

fn emptied(mut deck: Deck) -> Result<Deck> {
    deck.removed = std::mem::take(&mut deck.slides);
    deck.presentation.remove("p:custShowLst");
    deck.presentation.visit_mut(&mut |list| {
        list.retain(|extension| {
            extension.elements().all(|child| child.local_name() != "sectionLst")
        });
    });
    deck.package.make_plain("pptx")?;
    // Saved and opened again, so that the new slides get the names of the old.
    Deck::open(&Source::from_bytes("template", deck.save()?))
}

impl DeckInput {
    fn title_slide(&self) -> Option<Plan> {
        let texts = [self.subtitle.clone(), self.byline(BYLINE_SEPARATOR)]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty());
        let lines: Vec<Line> =
            texts.map(|text| Line { spans: plan::spans(&text), ..Line::default() }).collect();
        Some(Plan {
            layout: Some("title".into()),
            title: plan::spans(self.title.as_ref()?),
            contents: (!lines.is_empty()).then_some(Content::Text(lines)).into_iter().collect(),
            ..Plan::default()
        })
    }
}
