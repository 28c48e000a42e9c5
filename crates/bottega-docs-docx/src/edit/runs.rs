//! Changing and splitting the runs of one paragraph.

use bottega_docs_office::Ids;
use bottega_docs_office::replace::{Change, Hit, Search, Segment, cut, rewrite};
use bottega_docs_office::xml::Element;

use crate::address::detach;
use crate::markup::{into_elements, map_children, run, run_content};
use crate::revisions::adds;
use crate::text::{self, characters, holds_runs};

/// Replaces each run by what `change` makes of it, which is nothing if it leaves the run alone.
/// Returns whether any was replaced.
fn map_runs(
    parent: &mut Element,
    change: &mut dyn FnMut(&Element) -> Option<Vec<Element>>,
) -> bool {
    let mut is_changed = false;
    map_children(parent, |mut child| {
        if child.name == "w:r" {
            let new = change(&child);
            is_changed |= new.is_some();
            return new.unwrap_or_else(|| vec![child]);
        }
        if holds_runs(&child) && map_runs(&mut child, change) {
            is_changed = true;
            detach(&mut child);
        }
        vec![child]
    });
    is_changed
}

/// Makes the changes that `search` asks for, without tracking them, and returns their number.
pub(super) fn change(paragraph: &mut Element, search: &mut Search) -> usize {
    let changes = search(&text::of(paragraph));
    let count = changes.len();
    if count == 0 {
        return 0;
    }
    if let Some(run) = first_run(paragraph, &changes) {
        paragraph.push(run);
        return count;
    }
    let runs = text::runs(paragraph).into_iter();
    let segments = runs.flat_map(|run| {
        run.elements().map(|child| Segment { text: characters(child), format: run.child("w:rPr") })
    });
    let mut texts = rewrite(&segments.collect::<Vec<_>>(), changes).into_iter();
    map_runs(paragraph, &mut |run| {
        let own: Vec<Option<String>> = texts.by_ref().take(run.elements().count()).collect();
        own.iter().flatten().next()?;
        let content = |(child, text): (&Element, Option<String>)| {
            text.map_or_else(|| vec![child.clone()], |text| run_content(&text))
        };
        let run = shell(run).with_children(run.elements().zip(own).flat_map(content));
        let is_empty = run.elements().all(|child| child.name == "w:rPr");
        Some(if is_empty { Vec::new() } else { vec![run] })
    });
    count
}

/// For a paragraph without text, a run with the new text in the format of the paragraph's mark.
pub(super) fn first_run(paragraph: &Element, changes: &[Change]) -> Option<Element> {
    let change =
        changes.first().filter(|change| change.range.end == 0 && text::of(paragraph).is_empty())?;
    Some(run(
        paragraph.path(&["w:pPr", "w:rPr"]).map(untracked).as_ref(),
        run_content(&change.text),
    ))
}

/// Properties without the record of who changed them, for new content to take on.
pub(super) fn untracked(properties: &Element) -> Element {
    let mut copy = properties.clone();
    copy.visit_mut(&mut |element| {
        element.retain(|child| adds(child).is_none() && !child.name.ends_with("Change"));
    });
    copy
}

/// An element with its attributes, but no children.
pub(super) fn shell(element: &Element) -> Element {
    Element {
        name: element.name.clone(),
        attributes: element.attributes.clone(),
        children: Vec::new(),
    }
}

/// Splits runs where the changes begin and end, and replaces each run inside one by what `mark`
/// makes of it. Whatever has no text, such as a footnote's reference, stays outside.
pub(super) fn split(
    paragraph: &mut Element,
    changes: &[Change],
    mark: &mut dyn FnMut(Element, Hit) -> Vec<Element>,
) {
    let mut offset = 0;
    map_runs(paragraph, &mut |original| {
        let blank = || shell(original).with_children(original.child("w:rPr").cloned());
        let (mut runs, mut outside) = (Vec::new(), Vec::new());
        let mut is_split = false;
        for child in original.elements().filter(|child| child.name != "w:rPr") {
            let text = characters(child);
            let pieces = cut(&text, offset, changes);
            offset += text.len();
            outside.extend(pieces.is_empty().then(|| child.clone()));
            for piece in pieces {
                let content =
                    if piece.text == text { vec![child.clone()] } else { run_content(piece.text) };
                let Some(hit) = piece.hit else {
                    outside.extend(content);
                    continue;
                };
                is_split = true;
                runs.extend(
                    (!outside.is_empty()).then(|| blank().with_children(outside.drain(..))),
                );
                runs.extend(mark(blank().with_children(content), hit));
            }
        }
        runs.extend((!outside.is_empty()).then(|| blank().with_children(outside)));
        is_split.then_some(runs)
    });
}

/// Ends an insertion before each new one inside it, and resumes it after, since they cannot nest.
pub(super) fn unnest_insertions(parent: &mut Element) {
    map_children(parent, |mut child| {
        if !holds_runs(&child) {
            return vec![child];
        }
        unnest_insertions(&mut child);
        if adds(&child) != Some(true) || child.child("w:ins").is_none() {
            return vec![child];
        }
        let outer = shell(&child);
        let inner = into_elements(child);
        let stretch = |stretch: &[Element]| {
            if stretch[0].name == "w:ins" {
                stretch.to_vec()
            } else {
                vec![outer.clone().with_children(stretch.to_vec())]
            }
        };
        inner
            .chunk_by(|one, other| (one.name == "w:ins") == (other.name == "w:ins"))
            .flat_map(stretch)
            .collect()
    });
}

/// Gives new ids to the tracked changes that splitting has copied.
pub(super) fn renumber_copies(paragraph: &mut Element, ids: &mut Ids) {
    let mut seen = std::collections::HashSet::new();
    paragraph.visit_mut(&mut |element| {
        if (adds(element).is_some() || element.name == "w:rPrChange")
            && !seen.insert(element.get("w:id").map(String::from))
        {
            element.set("w:id", ids.take());
        }
    });
}
