//! A formatted report from Markdown.

mod blocks;
mod furniture;
mod text;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use bottega_docs_core::markdown::{self, Anchors, Block as Source};
use bottega_docs_core::settings::check_margin;
use bottega_docs_core::{Error, Output, Result, Theme, counted, with_page_settings};
use bottega_docs_render::{Block, Metadata, PageSetup, Sides, paginate, write_pdf};
use schemars::JsonSchema;
use serde::Deserialize;

/// The size of the body's type, in points.
const BODY_SIZE: f32 = 11.0;
const DEFAULT_MARGIN: f32 = 64.0;

with_page_settings! {
    /// The `key: value` lines between two `---` lines at the top of the Markdown.
    #[derive(Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct Settings {}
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
    /// The names in links such as `[text](#the-heading)`.
    linked_anchors: BTreeSet<String>,
    /// The labels of the footnotes, in the order in which they are first referred to.
    footnotes: Vec<String>,
    /// The index of each of those, by its label in lower case.
    footnote_indices: HashMap<String, usize>,
    /// The page of each heading, once that is known.
    pages: HashMap<String, usize>,
}

pub fn create(source: &bottega_docs_core::Source) -> Result<Output> {
    let (settings, document) = Settings::read(source)?;
    let size = settings.size.unwrap_or_default().points(settings.landscape.unwrap_or_default());
    let margin = settings.margin.map_or(DEFAULT_MARGIN, |margin| margin.0);
    check_margin(margin, size)?;
    let mut composer = Composer {
        theme: Theme::named(settings.theme.unwrap_or_default()),
        folder: source.folder(),
        setup: PageSetup::new(size, Sides::all(margin)),
        headings: headings(&document.blocks, settings.numbered),
        next_heading: 0,
        linked_anchors: BTreeSet::new(),
        footnotes: Vec::new(),
        footnote_indices: HashMap::new(),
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
    let mut notes = composer.dead_links();
    notes.push(format!("Made {}", counted(pages.len(), "page")));
    Ok(Output { bytes: pdf.bytes, notes })
}

/// The headings that are not inside lists or quotes.
fn headings(blocks: &[Source], are_numbered: bool) -> Vec<Heading> {
    let own = || {
        blocks.iter().filter_map(|block| {
            if let Source::Heading { level, spans } = block { Some((*level, spans)) } else { None }
        })
    };
    let top = own().map(|(level, _)| level).min().unwrap_or(1);
    let mut counts = [0; 6];
    let mut anchors = Anchors::default();
    let heading = |(level, spans): (u8, &Vec<markdown::Span>)| {
        let text = markdown::plain_text(spans);
        let depth = usize::from(level - top);
        counts[depth] += 1;
        counts[depth + 1..].fill(0);
        let number =
            counts[..=depth].iter().map(u32::to_string).collect::<Vec<_>>().join(".") + "  ";
        let number = if are_numbered && depth < 3 { number } else { String::new() };

        Heading {
            level: level - top + 1,
            title: format!("{number}{text}"),
            number,
            anchor: anchors.add(&text),
        }
    };
    own().map(heading).collect()
}

impl Composer<'_> {
    fn width(&self) -> f32 {
        self.setup.column(0).width
    }

    /// A warning for each name that a link has and no heading.
    fn dead_links(&self) -> Vec<String> {
        let known: BTreeSet<String> =
            self.headings.iter().map(|heading| heading.anchor.clone()).collect();
        let warning =
            |name| format!("warning: there is no heading `#{name}`, so links to it lead nowhere");
        self.linked_anchors.difference(&known).map(warning).collect()
    }

    fn pages(&mut self, document: &markdown::Document) -> Result<Vec<bottega_docs_render::Frame>> {
        (self.next_heading, self.footnotes) = (0, Vec::new());
        self.footnote_indices.clear();
        let mut blocks: Vec<Block> =
            if self.settings.cover { Vec::new() } else { self.title_block() };
        blocks.extend(self.blocks(&document.blocks, blocks::Place::body(self))?);
        let mut notes = Vec::new();
        // A footnote may refer to another, so the list grows on the way.
        while let Some(label) = self.footnotes.get(notes.len()) {
            let text = document.footnotes.get(label).unwrap_or_default();
            notes.push(self.footnote(notes.len() + 1, text)?);
        }
        let cover = self.settings.cover.then(|| self.cover());
        Ok(cover.into_iter().chain(paginate(&blocks, &notes, &self.setup)).collect())
    }
}
