//! Links and bookmarks.

use std::collections::HashMap;

use pdf_writer::types::{ActionType, AnnotationType};
use pdf_writer::{Name, Ref, Str, TextStr};

use super::Writer;
use super::content::PaintedPage;
use crate::Item;

/// A page, and a height on it.
type Place = (Ref, f32);

#[derive(Default)]
pub(super) struct Anchors<'a> {
    by_name: HashMap<&'a str, Place>,
    bookmarks: Vec<(u8, &'a str, Place)>,
}

impl<'a> Anchors<'a> {
    pub(super) fn new(pages: &[PaintedPage<'a>], ids: &[Ref]) -> Self {
        let mut anchors = Self::default();
        for (page, &id) in pages.iter().zip(ids) {
            for &(item, top) in &page.anchors {
                let Item::Anchor { name, bookmark } = item else { continue };
                anchors.by_name.entry(name).or_insert((id, top));
                anchors.bookmarks.extend(
                    bookmark.as_ref().map(|(level, title)| (*level, title.as_str(), (id, top))),
                );
            }
        }
        anchors
    }

    pub(super) fn write_links(
        &self,
        links: &[(pdf_writer::Rect, &str)],
        writer: &mut Writer,
    ) -> Vec<Ref> {
        let write = |&(area, target): &(pdf_writer::Rect, &str)| {
            let place = match target.strip_prefix('#') {
                Some(name) => Some(self.by_name.get(name)?),
                None => None,
            };
            let id = writer.reserve();
            let mut link = writer.file.annotation(id);
            link.subtype(AnnotationType::Link).rect(area).border(0.0, 0.0, 0.0, None);
            let mut action = link.action();
            if let Some(&(page, top)) = place {
                action.action_type(ActionType::GoTo).destination().page(page).xyz(0.0, top, None);
            } else {
                action.action_type(ActionType::Uri).uri(Str(target.as_bytes()));
            }
            Some(id)
        };
        links.iter().filter_map(write).collect()
    }

    pub(super) fn write_bookmarks(&self, writer: &mut Writer) -> Option<Ref> {
        if self.bookmarks.is_empty() {
            return None;
        }
        let root = writer.reserve();
        let (first, last) = write_level(&self.bookmarks, root, writer)?;
        writer.file.outline(root).first(first).last(last).count(count(&self.bookmarks));
        Some(root)
    }
}

fn count<T>(bookmarks: &[T]) -> i32 {
    i32::try_from(bookmarks.len()).unwrap_or(i32::MAX)
}

/// Writes siblings, each with the deeper bookmarks after it. Returns the first and the last.
fn write_level(
    mut bookmarks: &[(u8, &str, Place)],
    parent: Ref,
    writer: &mut Writer,
) -> Option<(Ref, Ref)> {
    let mut families = Vec::new();
    while let Some((head, rest)) = bookmarks.split_first() {
        let (children, later) =
            rest.split_at(rest.iter().take_while(|bookmark| bookmark.0 > head.0).count());
        families.push((writer.reserve(), head, children));
        bookmarks = later;
    }
    for (index, &(id, &(_, title, (page, top)), children)) in families.iter().enumerate() {
        let ends = write_level(children, id, writer);
        let mut item = writer.file.outline_item(id);
        item.title(TextStr(title)).parent(parent).dest().page(page).xyz(0.0, top, None);
        for (key, sibling) in [("Prev", index.wrapping_sub(1)), ("Next", index + 1)] {
            if let Some(&(sibling, ..)) = families.get(sibling) {
                item.pair(Name(key.as_bytes()), sibling);
            }
        }
        if let Some((first, last)) = ends {
            item.first(first).last(last).count(count(children));
        }
    }
    Some((families.first()?.0, families.last()?.0))
}
