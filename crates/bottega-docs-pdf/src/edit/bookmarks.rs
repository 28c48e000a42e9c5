//! Bookmarks and links, which must follow their pages from one file to another.

use std::collections::{BTreeMap, BTreeSet};

use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};

use super::Editor;
use super::objects::Lookup;

/// An entry, and how deep it is.
pub(super) type Bookmark = (usize, ObjectId);

pub(super) fn read(document: &Document) -> Vec<Bookmark> {
    let link = |node: &Dictionary, key: &str| node.get(key.as_bytes()).ok()?.as_reference().ok();
    let first = document
        .catalog()
        .ok()
        .and_then(|catalog| link(document.dictionary(catalog, "Outlines")?, "First"));
    let mut pending = Vec::from_iter(first.map(|id| (0, id)));
    let mut seen = BTreeSet::new();
    let mut all = Vec::new();
    while let Some((depth, id)) = pending.pop() {
        if let Some(node) = document.get_dictionary(id).ok().filter(|_| seen.insert(id)) {
            all.push((depth, id));
            pending.extend(
                link(node, "Next")
                    .map(|next| (depth, next))
                    .into_iter()
                    .chain(link(node, "First").map(|child| (depth + 1, child))),
            );
        }
    }
    all
}

/// The places that have names.
pub(super) struct Destinations(BTreeMap<Vec<u8>, Object>);

impl Destinations {
    pub(super) fn new(document: &Document) -> Self {
        let old = document.catalog().ok().and_then(|catalog| document.dictionary(catalog, "Dests"));
        let old = old
            .into_iter()
            .flat_map(Dictionary::iter)
            .map(|(name, place)| (name.clone(), place.clone()));
        Self(old.chain(document.named("Dests")).collect())
    }

    /// The page and the view that a bookmark or a link leads to, if it leads into the file.
    pub(super) fn of(&self, document: &Document, holder: &Dictionary) -> Option<Vec<Object>> {
        let is_jump = |action: &&Dictionary| {
            document
                .value(action, "S")
                .is_some_and(|kind| kind.as_name().is_ok_and(|kind| kind == b"GoTo"))
        };
        let place = document
            .value(holder, "Dest")
            .or_else(|| document.value(document.dictionary(holder, "A").filter(is_jump)?, "D"))?;
        let place = match place {
            Object::Name(name) | Object::String(name, _) => {
                document.dereference(self.0.get(name)?).ok()?.1
            }
            explicit => explicit,
        };
        place
            .as_dict()
            .ok()
            .and_then(|entry| document.value(entry, "D"))
            .unwrap_or(place)
            .as_array()
            .ok()
            .cloned()
    }
}

/// The page that a place is on.
pub(super) fn page_of(place: &[Object]) -> Option<ObjectId> {
    place.first()?.as_reference().ok()
}

/// A line for each bookmark.
pub(crate) fn describe(document: &Document) -> Vec<String> {
    let destinations = Destinations::new(document);
    let numbers = document.page_iter().zip(1..).collect::<BTreeMap<ObjectId, usize>>();
    let line = |(depth, id): Bookmark| {
        let node = document.get_dictionary(id).ok()?;
        let page = destinations.of(document, node).and_then(|place| numbers.get(&page_of(&place)?));
        let page = page.map(|number| format!(" (page {number})")).unwrap_or_default();
        Some(format!(
            "{}{}{page}",
            "  ".repeat(depth.min(20)),
            document.text(node.get(b"Title").ok()?)?.trim()
        ))
    };
    read(document).into_iter().filter_map(line).collect()
}

impl Editor {
    /// Makes these the file's bookmarks. One whose parent is not among them moves up.
    pub(super) fn set_bookmarks(&mut self, bookmarks: &[Bookmark]) {
        let root = self.document.add_object(dictionary! {"Type" => "Outlines"});
        self.set_in_catalog("Outlines", (!bookmarks.is_empty()).then_some(root.into()));
        let mut open = Vec::<Bookmark>::new();
        let mut children = BTreeMap::<ObjectId, Vec<ObjectId>>::new();
        for &(depth, id) in bookmarks {
            open.truncate(open.partition_point(|&(outer, _)| outer < depth));
            children.entry(open.last().map_or(root, |&(_, parent)| parent)).or_default().push(id);
            open.push((depth, id));
            for key in ["First", "Last", "Prev", "Next", "Count", "SE"] {
                self.unset(id, key);
            }
        }
        for (parent, own) in children {
            // A negative count leaves an entry closed.
            let count = i64::try_from(own.len()).unwrap_or(i64::MAX);
            self.set(parent, "Count", if parent == root { count } else { -count });
            self.set(parent, "First", own[0]);
            self.set(parent, "Last", own[own.len() - 1]);
            for &child in &own {
                self.set(child, "Parent", parent);
            }
            for pair in own.windows(2) {
                self.set(pair[0], "Next", pair[1]);
                self.set(pair[1], "Prev", pair[0]);
            }
        }
    }
}
