//! A document as Markdown.

mod blocks;
mod inline;
mod math;

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use bottega_docs_core::markdown::escape;
use bottega_docs_core::{ReadOptions, Result, counted};
use bottega_docs_office::Links;
use bottega_docs_office::xml::Element;

use self::blocks::join;
use crate::address::{Addresses, Span, is_real_note, is_within, paragraph_number};
use crate::document::{Document, Kind, Story};
use crate::numbering::Counter;
use crate::revisions::{Resolver, has_changes};
use crate::styles::Styles;
use crate::text::Fields;
use crate::{comments, text};

struct Reader<'a> {
    document: &'a Document,
    styles: &'a Styles,
    counter: Counter<'a>,
    /// Those of the story that is being read.
    links: Links,
    fields: Fields,
    shows_addresses: bool,
    span: Option<Span>,
    /// The labels of the notes and comments that the text so far refers to.
    references: HashSet<String>,
    /// The comments whose ranges are open, and the text that each comment is about.
    open_comments: Vec<String>,
    quotes: HashMap<String, String>,
}

pub(crate) fn to_markdown(mut document: Document, options: &ReadOptions) -> Result<String> {
    let shows_addresses = options.addresses || options.outline || options.range.is_some();
    let addresses =
        if shows_addresses { Addresses::stamp(&mut document) } else { Addresses::default() };
    let span = options
        .range
        .as_ref()
        .map(|range| addresses.parse(range))
        .transpose()?
        .map(|target| target.span);
    let mut resolver =
        Resolver { accepts: options.changes.as_deref() != Some("reject"), ..Resolver::default() };
    if options.changes.as_deref() != Some("mark") {
        let tracked = document.stories.iter_mut().filter(|story| has_changes(&story.root));
        tracked.for_each(|story| resolver.resolve(&mut story.root));
    }
    let styles = Styles::read(&document)?;
    let numbering = document.linked("numbering")?;
    let mut reader = Reader {
        document: &document,
        styles: &styles,
        counter: Counter::new(numbering.as_ref()),
        links: Links::default(),
        fields: Fields::default(),
        shows_addresses,
        span,
        references: HashSet::new(),
        open_comments: Vec::new(),
        quotes: HashMap::new(),
    };
    let mut sections =
        if options.outline { vec![reader.outline(&addresses)] } else { reader.stories()? };
    if resolver.count > 0 && options.changes.is_none() {
        let notice =
            "<!-- Tracked changes are shown as accepted. See them with --changes mark. -->";
        sections.insert(0, notice.into());
    }
    sections.retain(|section| !section.is_empty());
    Ok(sections.join("\n\n") + "\n")
}

impl Reader<'_> {
    fn stories(&mut self) -> Result<Vec<String>> {
        let mut sections = Vec::new();
        for story in &self.document.stories {
            (self.links, self.fields) =
                (self.document.package.links(&story.part)?, Fields::default());
            match story.kind {
                Kind::Body => sections.push(join(&self.blocks(story.content(), false)?)),
                Kind::Header | Kind::Footer => {
                    let text = join(&self.blocks(story.content(), false)?);
                    let section = format!("<!-- {} -->\n{text}", story.kind.name());
                    if !text.is_empty() && !sections.contains(&section) {
                        sections.push(section);
                    }
                }
                Kind::Footnotes | Kind::Endnotes => sections.extend(self.notes(story)?),
                Kind::Comments => sections.extend(self.comments(story)?),
            }
        }
        Ok(sections)
    }

    /// A note or a comment as one line. It is shown whole if the text in range refers to it.
    fn annotation(&mut self, annotation: &Element, label: &str) -> Result<Option<String>> {
        let span = self.span.take_if(|_| self.references.contains(label));
        let lines = self.blocks(annotation, true)?;
        self.span = self.span.take().or(span);
        let texts: Vec<&str> = lines.iter().map(|line| line.markdown.as_str()).collect();
        Ok((!texts.is_empty() || self.references.contains(label)).then(|| texts.join("<br>")))
    }

    fn notes(&mut self, story: &Story) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for note in story.root.elements().filter(|note| is_real_note(note)) {
            let label = inline::label(note);
            // A note whose reference is tracked as deleted is not part of the text.
            if self.references.contains(&label) || self.span.is_some() {
                notes.extend(
                    self.annotation(note, &label)?.map(|text| format!("[^{label}]: {text}")),
                );
            }
        }
        Ok(notes)
    }

    fn comments(&mut self, story: &Story) -> Result<Vec<String>> {
        let threads = self.document.linked(comments::THREADS)?.unwrap_or_default();
        let entries: HashMap<_, _> = threads
            .elements()
            .filter_map(|entry| Some((entry.get("w15:paraId")?, entry)))
            .collect();
        let by_paragraph: HashMap<_, _> = story
            .root
            .elements()
            .filter_map(|comment| Some((comments::paragraph_id(comment)?, comment)))
            .collect();
        let mut found = Vec::new();
        for comment in story.root.all("w:comment") {
            let label = comments::address(comment);
            let Some(text) = self.annotation(comment, &label)? else { continue };
            let entry = comments::paragraph_id(comment).and_then(|id| entries.get(id));
            let parent = entry.and_then(|entry| by_paragraph.get(entry.get("w15:paraIdParent")?));
            let quote =
                self.quotes.get(&label).filter(|_| parent.is_none()).map(|quote| shortened(quote));
            let details = [
                comment.get("w:date").and_then(|date| date.get(..10)).map(String::from),
                parent.map(|parent| format!("in reply to {}", comments::address(parent))),
                quote.map(|quote| format!("on “{quote}”")),
                entry
                    .filter(|entry| entry.flag("w15:done") == Some(true))
                    .map(|_| "resolved".into()),
            ];
            let author = comment.get("w:author").unwrap_or_default().to_owned();
            let about: Vec<String> =
                [author].into_iter().chain(details.into_iter().flatten()).collect();
            found.push(format!(
                "[^{label}]: Comment by {}: {text}",
                escape(&about.join(", ").replace('\n', " "))
            ));
        }
        Ok(found)
    }

    /// Each heading, with the range of its section.
    fn outline(&mut self, addresses: &Addresses) -> String {
        let body = self.document.body();
        let mut headings = Vec::new();
        let (mut last, mut tables) = (0, 0);
        for element in body.current_descendants() {
            tables += usize::from(element.name == "w:tbl");
            let Some(number) = paragraph_number(element) else { continue };
            last = number;
            let marker = self.counter.next(&self.styles.of_paragraph(element));
            let level =
                self.heading_level(element).filter(|_| is_within(element, self.span.as_ref()));
            let title =
                level.map(|_| text::of(element).replace(['\n', '\t'], " ")).unwrap_or_default();
            if let Some(level) = level.filter(|_| !title.trim().is_empty()) {
                let marker = marker.map(|marker| marker.text).unwrap_or_default();
                headings.push((number, level, format!("{marker} {}", title.trim())));
            }
        }
        let comments =
            self.document.story(Kind::Comments).map_or(0, |story| story.root.elements().count());
        let mut outline = format!(
            "The body has {} and {}, with {}. Headers, footers and notes have {} more.\n",
            counted(last, "paragraph"),
            counted(tables, "table"),
            counted(comments, "comment"),
            addresses.paragraphs() - last,
        );
        for (index, (number, level, title)) in headings.iter().enumerate() {
            let end = headings[index + 1..]
                .iter()
                .find(|next| next.1 <= *level)
                .map_or(last, |next| next.0 - 1);
            let _ = write!(
                outline,
                "\n{} [p{number}-p{end}] {}",
                "#".repeat(*level.min(&6)),
                escape(title.trim())
            );
        }
        outline.trim_end().to_owned()
    }

    fn heading_level(&self, paragraph: &Element) -> Option<usize> {
        let is_title = self.styles.style_name(paragraph).eq_ignore_ascii_case("title");
        if is_title { Some(1) } else { self.styles.heading_level(paragraph) }
    }
}

const MAX_QUOTED: usize = 100;

fn shortened(quote: &str) -> String {
    let shown: String = quote.chars().take(MAX_QUOTED).collect();
    format!("{}{}", shown.trim(), if shown.len() < quote.len() { "…" } else { "" })
}
