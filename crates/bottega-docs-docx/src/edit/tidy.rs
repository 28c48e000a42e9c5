//! Clearing away what removed content leaves behind: its notes, comments and pictures, and the
//! other halves of its bookmarks. Text that was deleted must not linger in the file.

use std::collections::HashSet;

use bottega_docs_core::Result;
use bottega_docs_office::xml::Element;

use crate::comments::{THREADS, paragraph_id};
use crate::document::{Document, Kind};
use crate::markup::{contents, members};

/// An element, and one that goes when the first of the same id has gone.
const DEPENDENTS: [(&str, &str); 9] = [
    ("w:footnoteReference", "w:footnote"),
    ("w:endnoteReference", "w:endnote"),
    ("w:commentReference", "w:comment"),
    ("w:commentReference", "w:commentRangeStart"),
    ("w:commentReference", "w:commentRangeEnd"),
    ("w:commentRangeStart", "w:commentRangeEnd"),
    ("w:commentRangeEnd", "w:commentRangeStart"),
    ("w:bookmarkStart", "w:bookmarkEnd"),
    ("w:bookmarkEnd", "w:bookmarkStart"),
];

/// What a document refers to.
pub(crate) struct Inventory {
    /// Indices into [`DEPENDENTS`], each with the id of an element that keeps another alive.
    kept: HashSet<(usize, String)>,
    /// Each part, with the id of a relationship that it uses.
    links: HashSet<(String, String)>,
}

impl Inventory {
    pub(crate) fn of(document: &Document) -> Self {
        let (mut kept, mut links) = (HashSet::new(), HashSet::new());
        for story in &document.stories {
            for (element, id) in
                story.root.descendants().filter_map(|element| Some((element, element.get("w:id")?)))
            {
                let pairs =
                    DEPENDENTS.iter().enumerate().filter(|(_, (name, _))| *name == element.name);
                kept.extend(pairs.map(|(pair, _)| (pair, id.to_owned())));
            }
            links.extend(
                story.root.relationship_ids().map(|id| (story.part.clone(), id.to_owned())),
            );
        }
        Self { kept, links }
    }

    /// Removes what the document has stopped referring to since this was taken.
    pub(crate) fn tidy(self, document: &mut Document) -> Result<()> {
        let now = Self::of(document);
        let orphans: HashSet<(&str, &str)> = self
            .kept
            .difference(&now.kept)
            .map(|(pair, id)| (DEPENDENTS[*pair].1, id.as_str()))
            .collect();
        let is_orphan = |element: &Element| {
            element.get("w:id").is_some_and(|id| orphans.contains(&(element.name.as_str(), id)))
        };
        for story in &mut document.stories {
            story.is_changed |= story.root.descendants().any(is_orphan);
            if story.is_changed {
                story.root.visit_mut(&mut |element| {
                    element.retain(|child| {
                        !is_orphan(child)
                            && (child.name != "w:tbl" || !members(child, "w:tr").is_empty())
                    });
                    end_with_paragraph(element);
                });
            }
        }
        if let Some(story) = document.story(Kind::Comments).filter(|story| story.is_changed) {
            let alive: HashSet<String> =
                story.root.elements().filter_map(paragraph_id).map(String::from).collect();
            if let Some(part) = document.package.related(document.main(), THREADS)? {
                document.package.edit_xml(&part, |root| forget_comments(root, &alive))?;
            }
        }
        let unused: Vec<_> = self.links.difference(&Self::of(document).links).cloned().collect();

        document.package.unrelate_all(&unused)?;
        document.stories.retain(|story| document.package.contains(&story.part));
        Ok(())
    }
}

fn forget_comments(threads: &mut Element, alive: &HashSet<String>) {
    threads.retain(|entry| {
        if entry.get("w15:paraIdParent").is_some_and(|parent| !alive.contains(parent)) {
            entry.unset("w15:paraIdParent");
        }
        entry.get("w15:paraId").is_some_and(|id| alive.contains(id))
    });
}

/// Word calls a file corrupt in which a cell, a note or a header has no paragraph at its end.
fn end_with_paragraph(element: &mut Element) {
    let holds_blocks = matches!(
        element.name.as_str(),
        "w:tc" | "w:txbxContent" | "w:hdr" | "w:ftr" | "w:footnote" | "w:endnote"
    );
    let last = || {
        contents(element).into_iter().rfind(|child| matches!(child.name.as_str(), "w:p" | "w:tbl"))
    };
    if holds_blocks && last().is_none_or(|last| last.name == "w:tbl") {
        element.push(Element::new("w:p"));
    }
}
