//! Adding, answering and deleting comments.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::replace::Occurrences;
use bottega_docs_office::xml::{Element, Node, namespaces};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Editor, runs};
use crate::address::paragraph_number;
use crate::comments::{self, THREADS};
use crate::document::Kind;
use crate::markup::{self, map_children, run, run_content};
use crate::text;

const WORD_2010: &str = "http://schemas.microsoft.com/office/word/2010/wordml";
const WORD_2012: &str = "http://schemas.microsoft.com/office/word/2012/wordml";
const THREADS_LINK: &str =
    "http://schemas.microsoft.com/office/2011/relationships/commentsExtended";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    text: String,
    /// Paragraphs, or a comment such as `c1` to reply to.
    at: Option<String>,
    /// The words to comment on, which must occur once, at `at` or else in the whole document.
    find: Option<String>,
    /// With a reply, marks the thread as resolved.
    #[serde(default)]
    resolve: bool,
}

/// The start of a comment's range, its end, and the run that refers to the comment.
fn anchors(id: &str) -> [Element; 3] {
    let [start, end, reference] =
        ["w:commentRangeStart", "w:commentRangeEnd", "w:commentReference"]
            .map(|name| Element::new(name).with("w:id", id));
    [start, end, run(None, [reference])]
}

impl Editor<'_> {
    pub(super) fn comment(&mut self, comment: &Comment) -> Result<()> {
        let parent = comment
            .at
            .as_deref()
            .filter(|at| at.starts_with('c'))
            .map(|at| self.comment_id(at))
            .transpose()?;
        let id = self.add_comment(&comment.text)?;
        match (parent, &comment.find) {
            (Some(parent), None) => self.reply(&parent, &id, comment.resolve),
            (Some(_), Some(_)) => Err(Error::input("a reply takes no `find`")),
            _ if comment.resolve => Err(Error::input("`resolve` goes with a reply")
                .hint(r#"give "at" a comment's address, such as c1"#)),
            (None, Some(words)) => self.anchor_to_words(comment.at.as_deref(), words, &id),
            (None, None) => self.anchor_to_paragraphs(comment.at.as_deref(), &id),
        }?;
        let is_anchor = |element: &Element| {
            element.name == "w:commentReference" && element.get("w:id") == Some(&id)
        };
        let mut margins = self
            .draft
            .document
            .stories
            .iter()
            .filter(|story| matches!(story.kind, Kind::Header | Kind::Footer));
        if margins.any(|story| story.root.descendants().any(is_anchor)) {
            return Err(Error::input("Word allows no comment in a header or a footer"));
        }
        Ok(())
    }

    fn comment_id(&self, address: &str) -> Result<String> {
        let all = || {
            self.draft
                .document
                .story(Kind::Comments)
                .into_iter()
                .flat_map(|story| story.root.elements())
                .map(comments::address)
        };
        all()
            .find(|known| known == address)
            .map(|known| known[1..].to_owned())
            .ok_or_else(|| Error::unknown("comment", address, all()))
    }

    fn comments_mut(&mut self) -> Result<&mut Element> {
        let document = &mut self.draft.document;
        let index = match document.stories.iter().position(|story| story.kind == Kind::Comments) {
            Some(index) => index,
            None => document.add_story(Kind::Comments, markup::root("w:comments"))?.0,
        };
        Ok(document.stories[index].content_mut())
    }

    fn add_comment(&mut self, text: &str) -> Result<String> {
        if text.trim().is_empty() {
            return Err(Error::input("the comment's `text` is empty"));
        }
        let style = self.draft.style("annotation text")?;
        let paragraph = |(index, line)| {
            let mark = (index == 0).then(|| run(None, [Element::new("w:annotationRef")]));
            markup::paragraph(&style).with_children(mark).with_child(run(None, run_content(line)))
        };
        self.last_comment += 1;
        let comment =
            self.tracker.signed("w:comment", &mut self.draft.ids).with("w:id", self.last_comment);
        self.comments_mut()?.push(comment.with_children(text.lines().enumerate().map(paragraph)));
        Ok(self.last_comment.to_string())
    }

    fn anchor_to_words(&mut self, at: Option<&str>, words: &str, id: &str) -> Result<()> {
        let mut occurrences = Occurrences::new(words, "");
        let mut places = Vec::new();
        let count = self.change_paragraphs(self.span(at)?.as_ref(), &mut |paragraph, _, ids| {
            let found = occurrences.find(&text::of(paragraph));
            if !found.is_empty() {
                places.extend(paragraph_number(paragraph).map(|number| format!("p{number}")));
                runs::split(paragraph, &found, &mut |run, hit| {
                    let [start, end, reference] = anchors(id);
                    let closing = [end, reference].into_iter().filter(|_| hit.is_last);
                    hit.is_first.then_some(start).into_iter().chain([run]).chain(closing).collect()
                });
                runs::renumber_copies(paragraph, ids);
            }
            found.len()
        });
        match count {
            0 => Err(occurrences.not_found()),
            1 => Ok(()),
            _ => Err(Error::input(format!(
                "`{words}` occurs {count} times, in {}",
                places[..places.len().min(20)].join(", ")
            ))
            .hint("say which with `at`, or give more of the words")),
        }
    }

    fn anchor_to_paragraphs(&mut self, at: Option<&str>, id: &str) -> Result<()> {
        let span = self
            .span(at)?
            .ok_or_else(|| Error::input("`comment` needs `at` or `find`, to say where"))?;
        let [start, end, reference] = anchors(id);
        let started = self.change_paragraphs(
            Some(&(*span.start()..=*span.start())),
            &mut |paragraph, _, _| {
                let index = paragraph
                    .children
                    .iter()
                    .position(|node| node.as_element().is_some_and(|child| child.name != "w:pPr"));
                paragraph
                    .children
                    .insert(index.unwrap_or(paragraph.children.len()), start.clone().into());
                1
            },
        );
        let ended =
            self.change_paragraphs(Some(&(*span.end()..=*span.end())), &mut |paragraph, _, _| {
                paragraph.children.extend([end.clone(), reference.clone()].map(Node::from));
                1
            });
        if started + ended == 2 {
            Ok(())
        } else {
            Err(Error::input("the paragraph was removed by an earlier edit"))
        }
    }

    /// A reply has the range of its parent, and an entry that ties it to the thread.
    fn reply(&mut self, parent: &str, id: &str, resolves: bool) -> Result<()> {
        let [start, end, reference] = anchors(id);
        let is_own = |element: &Element, name: &str| {
            element.name == name && element.get("w:id") == Some(parent)
        };
        for story in &mut self.draft.document.stories {
            story.root.visit_mut(&mut |element| {
                let follower = |child: &Element| {
                    let is_reference = child.name == "w:r"
                        && child.elements().any(|inner| is_own(inner, "w:commentReference"));
                    [
                        (is_own(child, "w:commentRangeStart"), &start),
                        (is_own(child, "w:commentRangeEnd"), &end),
                        (is_reference, &reference),
                    ]
                    .into_iter()
                    .find_map(|(follows, anchor)| follows.then(|| anchor.clone()))
                };
                if element.elements().any(|child| follower(child).is_some()) {
                    story.is_changed = true;
                    map_children(element, |child| {
                        let next = follower(&child);
                        [child].into_iter().chain(next).collect()
                    });
                }
            });
        }
        let [parent, own] = [self.thread_id(parent)?, self.thread_id(id)?];
        let document = &mut self.draft.document;
        let mut threads = document
            .linked(THREADS)?
            .unwrap_or_else(|| Element::new("w15:commentsEx").with("xmlns:w15", WORD_2012));
        let entry_of = |id: &str| Element::new("w15:commentEx").with("w15:paraId", id);
        // Threads are flat: a reply to a reply belongs to the first comment.
        let known = threads.elements().find(|entry| entry.get("w15:paraId") == Some(&parent));
        let first =
            known.and_then(|entry| entry.get("w15:paraIdParent")).unwrap_or(&parent).to_owned();
        if known.is_none() {
            threads.push(entry_of(&parent));
        }
        threads.push(entry_of(&own).with("w15:paraIdParent", &first));
        for entry in threads.elements_mut().filter(|_| resolves) {
            if [entry.get("w15:paraId"), entry.get("w15:paraIdParent")].contains(&Some(&first)) {
                entry.set("w15:done", 1);
            }
        }
        document.write_linked(THREADS_LINK, &threads)
    }

    /// The id by which threads name a comment, which gets one if it has none.
    fn thread_id(&mut self, id: &str) -> Result<String> {
        // Word's own ids are random, and all must be below 0x80000000.
        let fresh = format!("{:08X}", 0x7B00_0000 + self.draft.ids.take());
        let root = self.comments_mut()?;
        let ignorable = root.get("mc:Ignorable").unwrap_or_default().to_owned();
        if !ignorable.split(' ').any(|prefix| prefix == "w14") {
            root.declare("w14", WORD_2010);
            root.declare("mc", namespaces::COMPATIBILITY);
            root.set("mc:Ignorable", format!("{ignorable} w14").trim());
        }
        let comment = root.elements_mut().find(|comment| comment.get("w:id") == Some(id));
        let last = comment
            .and_then(|comment| comment.elements_mut().filter(|child| child.name == "w:p").last());
        let paragraph = last
            .ok_or_else(|| Error::input(format!("the comment `c{id}` has no text to reply to")))?;
        let thread_id = paragraph.get("w14:paraId").map_or(fresh, String::from);
        paragraph.set("w14:paraId", &thread_id);
        Ok(thread_id)
    }

    pub(super) fn delete_comment(&mut self, address: &str) -> Result<()> {
        let id = self.comment_id(address)?;
        self.expect_removals();
        let is_own = |child: &Element| {
            matches!(child.name.as_str(), "w:commentReference" | "w:comment")
                && child.get("w:id") == Some(&id)
        };
        for story in &mut self.draft.document.stories {
            story.is_changed |= story.root.descendants().any(is_own);
            story.root.visit_mut(&mut |element| element.retain(|child| !is_own(child)));
        }
        Ok(())
    }
}
