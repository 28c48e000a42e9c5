//! Edits to an existing document.

mod comment;
mod delete;
mod fill;
mod format;
mod insert;
mod runs;
mod tidy;
mod track;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use bottega_docs_core::input::{Text, apply_edits, parse_edits};
use bottega_docs_core::{Error, Output, Result, Source, counted};
use bottega_docs_office::Ids;
use bottega_docs_office::replace::{Change, Occurrences, Search, in_attribute, in_graphics};
use bottega_docs_office::xml::Element;
use schemars::JsonSchema;
use serde::Deserialize;

use self::comment::Comment;
use self::format::Style;
pub(crate) use self::tidy::Inventory;
use self::track::Tracker;
use crate::address::{Addresses, Span};
use crate::document::{Document, Kind};
use crate::numbering::LEVELS;
use crate::revisions::Resolver;
use crate::write::Draft;

/// One edit. Addresses are those that `read --addresses` printed before the first edit: `p12` is a
/// paragraph, `t2` a table, `t2.r3` a row, `c1` a comment, and `p3-p9` a range.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Replaces every occurrence of a text, at an address or else everywhere.
    Replace { old: String, new: Text, at: Option<String> },
    /// Rewords a paragraph. Only the words that differ change, and the rest keep their format.
    Set { at: String, text: Text },
    /// Inserts Markdown after an address, or else at the end.
    Insert {
        markdown: String,
        at: Option<String>,
        /// Inserts before the address.
        #[serde(default)]
        before: bool,
        /// The paragraph whose look plain paragraphs take on. The default is the one at `at`.
        like: Option<String>,
    },
    /// Inserts rows that look like the row at an address, after it or after the whole table.
    InsertRows {
        at: String,
        /// The cells' texts, as Markdown.
        rows: Vec<Vec<Text>>,
        #[serde(default)]
        before: bool,
    },
    /// Deletes paragraphs, rows, a table or a comment.
    Delete { at: String },
    /// Changes the style or the format of paragraphs, rows or some words.
    Style(Style),
    /// Fills `{{name}}` placeholders, content controls (by tag or title) and merge fields.
    Fill { values: BTreeMap<String, Text> },
    /// Comments on a paragraph or on some words, or replies to a comment.
    Comment(Comment),
    /// Accepts tracked changes: all, or those of an author or at an address.
    Accept { author: Option<String>, at: Option<String> },
    /// Rejects tracked changes: all, or those of an author or at an address.
    Reject { author: Option<String>, at: Option<String> },
}

/// Who edits.
pub struct Reviewer {
    pub author: String,
    /// Whether the edits are recorded as tracked changes.
    pub tracks: bool,
}

struct Editor<'a> {
    draft: Draft,
    addresses: Addresses,
    tracker: Tracker,
    /// What the document held before anything was removed from it.
    inventory: Option<Inventory>,
    /// Read once an insertion needs to know which lists have bullets.
    bulleted: OnceCell<HashMap<String, [bool; LEVELS]>>,
    /// The highest id that a comment has had.
    last_comment: u64,
    folder: &'a Path,
    notes: Vec<String>,
}

/// Applies a JSON list of [`Edit`]s, whole or not at all.
pub fn edit(source: &Source, edits: &Source, reviewer: Reviewer) -> Result<Output> {
    let list: Vec<Edit> = parse_edits(&edits.text()?)?;
    let mut document = Document::open(source)?;
    let addresses = Addresses::stamp(&mut document);
    let comments =
        document.story(Kind::Comments).into_iter().flat_map(|story| story.root.elements());
    let mut editor = Editor {
        last_comment: comments
            .filter_map(|comment| comment.parsed::<u32>("w:id"))
            .max()
            .map_or(0, u64::from),
        draft: Draft::new(document)?,
        addresses,
        tracker: Tracker::new(reviewer),
        inventory: None,
        bulleted: OnceCell::new(),
        folder: edits.folder(),
        notes: Vec::new(),
    };
    apply_edits(list, |edit| editor.apply(edit))?;
    let Editor { mut draft, tracker, inventory, notes, .. } = editor;
    draft.link_headings(&mut |entry, ids| tracker.mark_inserted(entry, ids))?;
    inventory.map_or(Ok(()), |inventory| inventory.tidy(&mut draft.document))?;
    Ok(Output { bytes: draft.save()?, notes })
}

/// Replaces a text in all stories, charts and diagrams, and returns how often it occurred.
pub(crate) fn replace_everywhere(document: &mut Document, old: &str, new: &str) -> Result<usize> {
    let mut occurrences = Occurrences::new(old, new);
    change_everywhere(document, &mut |text| occurrences.find(text))
}

fn change_everywhere(document: &mut Document, search: &mut Search) -> Result<usize> {
    let mut count = 0;
    for story in &mut document.stories {
        count += story.change_paragraphs(None, &mut |paragraph| runs::change(paragraph, search));
        count += in_graphics(&mut document.package, &story.part, search)?;
        story.root.visit_mut(&mut |element| {
            // The text of a watermark.
            let own = if element.name == "v:textpath" {
                in_attribute(element, "string", search)
            } else {
                0
            };
            story.is_changed |= own > 0;
            count += own;
        });
    }
    Ok(count)
}

impl Editor<'_> {
    fn apply(&mut self, edit: Edit) -> Result<()> {
        match edit {
            Edit::Replace { old, new, at } => {
                let mut occurrences = Occurrences::new(&old, &new.0);
                let span = self.span(at.as_deref())?;
                let count = self.change_text(span.as_ref(), &mut |text| occurrences.find(text))?;
                self.notes.push(occurrences.finish(count)?);
                Ok(())
            }
            Edit::Set { at, text } => self.set(&at, &text.0),
            Edit::Insert { markdown, at, before, like } => {
                self.insert(&markdown, at.as_deref(), before, like.as_deref())
            }
            Edit::InsertRows { at, rows, before } => self.insert_rows(&at, &rows, before),
            Edit::Delete { at } if at.starts_with('c') => self.delete_comment(&at),
            Edit::Delete { at } => self.delete(&at),
            Edit::Style(style) => self.style(&style),
            Edit::Fill { values } => self.fill(values),
            Edit::Comment(comment) => self.comment(&comment),
            Edit::Accept { author, at } => self.resolve(true, author.as_deref(), at.as_deref()),
            Edit::Reject { author, at } => self.resolve(false, author.as_deref(), at.as_deref()),
        }
    }

    fn span(&self, at: Option<&str>) -> Result<Option<Span>> {
        at.map(|at| Ok(self.addresses.parse(at)?.span)).transpose()
    }

    fn expect_removals(&mut self) {
        self.inventory.get_or_insert_with(|| Inventory::of(&self.draft.document));
    }

    /// Calls `change` on the paragraphs in a span, or on all but those of comments.
    fn change_paragraphs(
        &mut self,
        span: Option<&Span>,
        change: &mut dyn FnMut(&mut Element, &Tracker, &mut Ids) -> usize,
    ) -> usize {
        let Draft { document, ids, .. } = &mut self.draft;
        let stories = document.stories.iter_mut().filter(|story| story.kind != Kind::Comments);
        stories
            .map(|story| {
                story
                    .change_paragraphs(span, &mut |paragraph| change(paragraph, &self.tracker, ids))
            })
            .sum()
    }

    /// Only an untracked edit without an address reaches charts and comments.
    fn change_text(&mut self, span: Option<&Span>, search: &mut Search) -> Result<usize> {
        if span.is_none() && !self.tracker.is_on() {
            return change_everywhere(&mut self.draft.document, search);
        }
        let document = &self.draft.document;
        if span.is_none()
            && in_graphics(&mut document.package.clone(), document.main(), search)? > 0
        {
            return Err(Error::input(
                "the text is in a chart or a diagram too, where Word cannot track a change",
            )
            .hint(format!(
                r#"to leave those, add "at": "p1-p{}"; to change them, leave out --track"#,
                self.addresses.paragraphs()
            )));
        }
        Ok(self.change_paragraphs(span, &mut |paragraph, tracker, ids| {
            tracker.change(paragraph, search, ids)
        }))
    }

    fn set(&mut self, at: &str, text: &str) -> Result<()> {
        let target = self.addresses.parse(at)?;
        if target.span.start() != target.span.end() {
            return Err(Error::input(format!(
                "`set` rewords one paragraph, and `{at}` has several"
            )));
        }
        crate::address::Place::of(&self.draft.document, &format!("p{}", target.span.start()))?;
        let mut reword =
            |old: &str| Change { range: 0..old.len(), text: text.into() }.narrowed(old);
        self.change_text(Some(&target.span), &mut reword).map(drop)
    }

    fn resolve(&mut self, accepts: bool, author: Option<&str>, at: Option<&str>) -> Result<()> {
        self.expect_removals();
        let span = self.span(at)?;
        let mut resolver = Resolver { accepts, author, span: span.as_ref(), ..Resolver::default() };
        for story in &mut self.draft.document.stories {
            let before = resolver.count;
            resolver.resolve(&mut story.root);
            story.is_changed |= resolver.count > before;
        }
        if let Some(author) = author.filter(|_| resolver.count == 0) {
            return Err(Error::unknown("tracked change by", author, &resolver.authors));
        }
        let verb = if accepts { "Accepted" } else { "Rejected" };
        self.notes.push(format!("{verb} {}", counted(resolver.count, "change")));
        Ok(())
    }
}
