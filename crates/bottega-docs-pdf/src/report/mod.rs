//! A formatted report from Markdown.

mod blocks;
mod furniture;
mod text;

use std::collections::HashMap;
use std::path::Path;

use bottega_docs_core::markdown::{self, Block as Source, split_front_matter};
use bottega_docs_core::{Error, Length, Output, PageSize, Result, Theme, ThemeName, counted};
use bottega_docs_render::{Block, Metadata, PageSetup, Sides, paginate, write_pdf};
use schemars::JsonSchema;
use serde::Deserialize;

/// The size of the body's type, in points.
const BODY_SIZE: f32 = 11.0;
const DEFAULT_MARGIN: f32 = 64.0;

/// The `key: value` lines between two `---` lines at the top of the Markdown.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    title: Option<String>,
    subtitle: Option<String>,
    author: Option<String>,
    date: Option<String>,
    theme: ThemeName,
    /// Whether the title has a page of its own.
    cover: bool,
    /// Whether headings are numbered 1, 1.1 and 1.1.1.
    numbered: bool,
    size: PageSize,
    landscape: bool,
    margin: Option<Length>,
    /// `left`, `left | right` or `left | centre | right`, which may hold `{page}` and `{pages}`.
    header: Option<String>,
    /// Like `header`. The default is the title and the page's number.
    footer: Option<String>,
}

struct Heading {
    level: u8,
    /// With its number.
    title: String,
    number: String,
    anchor: String,
}

/// Sets one report.
struct Composer<'a> {
    settings: &'a Settings,
    theme: Theme,
    folder: &'a Path,
    setup: PageSetup,
    headings: Vec<Heading>,
    next_heading: usize,
    /// The labels of the footnotes, in the order in which they are first referred to.
    footnotes: Vec<String>,
    /// The page of each heading, once that is known.
    pages: HashMap<String, usize>,
}

pub fn create(source: &bottega_docs_core::Source) -> Result<Output> {
    let text = source.text()?;
    let (settings, body) = split_front_matter::<Settings>(&text)?;
    let document = markdown::parse(&body)?;
    let (size, margin) = (
        settings.size.points(settings.landscape),
        settings.margin.map_or(DEFAULT_MARGIN, |margin| margin.0),
    );
    if margin * 3.0 > size.0.min(size.1) {
        return Err(Error::input("the `margin` leaves too little of the page"));
    }
    let mut composer = Composer {
        theme: Theme::named(settings.theme),
        folder: source.folder(),
        setup: PageSetup::new(size, Sides::all(margin)),
        headings: headings(&document.blocks, settings.numbered),
        next_heading: 0,
        footnotes: Vec::new(),
        pages: HashMap::new(),
        settings: &settings,
    };
    let mut pages = composer.pages(&document)?;
    if document.blocks.contains(&Source::Contents) {
        let anchors = (1..).zip(&pages).flat_map(|(number, page)| {
            page.anchors().map(move |anchor| (anchor.to_owned(), number))
        });
        composer.pages = anchors.collect();
        pages = composer.pages(&document)?;
    }
    composer.add_margins(&mut pages)?;
    let title = settings.title.clone().or_else(|| Some(composer.headings.first()?.title.clone()));
    let pdf = write_pdf(&pages, &Metadata { title, author: settings.author.clone() });
    if let Some(fault) = pdf.faults().pop() {
        return Err(Error::input(fault).hint(
            "for characters, install a font that has them, such as Noto, or leave them out",
        ));
    }
    Ok(Output { bytes: pdf.bytes, notes: vec![format!("Made {}", counted(pages.len(), "page"))] })
}

/// The headings that are not inside lists or quotes.
fn headings(blocks: &[Source], are_numbered: bool) -> Vec<Heading> {
    let own = || {
        blocks.iter().filter_map(|block| {
            if let Source::Heading { level, spans } = block { Some((*level, spans)) } else { None }
        })
    };
    let (top, mut counts, mut repeats) =
        (own().map(|(level, _)| level).min().unwrap_or(1), [0; 6], HashMap::<String, usize>::new());
    let heading = |(level, spans): (u8, &Vec<markdown::Span>)| {
        let (text, depth) = (markdown::plain_text(spans), usize::from(level - top));
        counts[depth] += 1;
        counts[depth + 1..].fill(0);
        let number =
            counts[..=depth].iter().map(u32::to_string).collect::<Vec<_>>().join(".") + "  ";
        let number = if are_numbered && depth < 3 { number } else { String::new() };
        // As on GitHub, so that `[text](#the-heading)` leads there.
        let slug = text
            .to_lowercase()
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "");
        let seen = repeats.entry(slug.clone()).and_modify(|seen| *seen += 1).or_default();
        Heading {
            level: level - top + 1,
            title: format!("{number}{text}"),
            number,
            anchor: if *seen == 0 { slug } else { format!("{slug}-{seen}") },
        }
    };
    own().map(heading).collect()
}

impl Composer<'_> {
    fn width(&self) -> f32 {
        self.setup.column(0).width
    }

    fn pages(&mut self, document: &markdown::Document) -> Result<Vec<bottega_docs_render::Frame>> {
        (self.next_heading, self.footnotes) = (0, Vec::new());
        let mut blocks: Vec<Block> =
            if self.settings.cover { Vec::new() } else { self.title_block() };
        blocks.extend(self.blocks(&document.blocks, blocks::Place::body(self))?);
        let mut notes = Vec::new();
        // A footnote may refer to another, so the list grows on the way.
        while let Some(label) = self.footnotes.get(notes.len()) {
            let text = document
                .footnotes
                .iter()
                .find(|(own, _)| own.to_lowercase() == label.to_lowercase());
            notes.push(self.footnote(notes.len() + 1, text.map_or(&[], |(_, text)| text))?);
        }
        let cover = self.settings.cover.then(|| self.cover());
        Ok(cover.into_iter().chain(paginate(&blocks, &notes, &self.setup)).collect())
    }
}
