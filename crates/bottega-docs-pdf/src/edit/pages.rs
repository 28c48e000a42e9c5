//! Choosing, turning and joining pages.

use std::collections::BTreeSet;

use bottega_docs_core::{Error, Output, Result, Selection, Source};
use lopdf::{Dictionary, Object, ObjectId, dictionary};

use super::Editor;
use super::bookmarks::{self, Bookmark, Destinations, page_of};
use super::objects::Lookup;

/// What a page may get from the tree above it.
const INHERITED: [&str; 4] = ["Resources", "MediaBox", "CropBox", "Rotate"];

/// Turns pages clockwise by a multiple of 90 degrees.
pub fn rotate(source: &Source, selection: Option<&Selection>, degrees: i64) -> Result<Output> {
    if degrees % 90 != 0 {
        return Err(Error::usage("pages turn by 90, 180 or 270 degrees"));
    }
    let mut editor = Editor::open(source)?;
    for page in editor.selected(selection)?.into_iter().collect::<BTreeSet<_>>() {
        let turned = editor.rotation(page) + degrees % 360;
        editor.set(page, "Rotate", turned.rem_euclid(360));
    }
    editor.save()
}

/// A file of some pages, in the order given.
pub fn select(source: &Source, selection: &Selection) -> Result<Output> {
    let editor = Editor::open(source)?;
    let pages = editor.selected(Some(selection))?;
    editor.with_only(&pages).save()
}

/// Hands `save` a file for each run of `length` pages, with its first and last page's number and
/// the total.
pub fn split(
    source: &Source,
    length: usize,
    mut save: impl FnMut([usize; 3], Output) -> Result<()>,
) -> Result<()> {
    let whole = Editor::open(source)?;
    let length = length.max(1);
    let total = whole.pages().len();
    // Halving copies each object a few times, where cutting off runs would copy all of them for
    // each.
    let mut pending = vec![(1, whole)];
    while let Some((first, editor)) = pending.pop() {
        let pages = editor.pages();
        if pages.len() <= length {
            save([first, first + pages.len() - 1, total], editor.save()?)?;
            continue;
        }
        let (front, back) = pages.split_at(pages.len().div_ceil(length) / 2 * length);
        pending.push((first + front.len(), editor.clone().with_only(back)));
        pending.push((first, editor.with_only(front)));
    }
    Ok(())
}

/// The files one after the other, with their bookmarks, links, forms, layers and attachments.
pub fn merge(first: &Source, others: &[Source]) -> Result<Output> {
    let mut whole = Editor::open(first)?;
    let mut pages = whole.pages();
    let mut bookmarks = whole.detach(&pages);
    for source in others {
        let mut part = Editor::open(source)?;
        whole.make_room_for(&mut part.document);
        let own = part.pages();
        bookmarks.extend(part.detach(&own));
        pages.extend(own);
        whole.absorb(part);
    }
    whole.attach(&pages, &bookmarks);
    whole.save()
}

impl Editor {
    pub(crate) fn selected(&self, selection: Option<&Selection>) -> Result<Vec<ObjectId>> {
        let pages = self.pages();
        Ok(Selection::indices(selection, pages.len())?
            .into_iter()
            .map(|index| pages[index])
            .collect())
    }

    pub(crate) fn rotation(&self, page: ObjectId) -> i64 {
        let own = self
            .document
            .get_dictionary(page)
            .ok()
            .and_then(|page| self.document.inherited(page, "Rotate")?.as_float().ok());
        (own.unwrap_or(0.0) as i64).rem_euclid(360)
    }

    fn with_only(mut self, pages: &[ObjectId]) -> Self {
        let bookmarks = self.detach(pages);
        let kept = pages.iter().collect::<BTreeSet<_>>();
        let dropped: Vec<ObjectId> =
            self.pages().into_iter().filter(|page| !kept.contains(page)).collect();
        if !dropped.is_empty() {
            // Nothing of the other pages may stay behind: not their notes, their fields or their
            // tags.
            let own = |page: &ObjectId| {
                self.document
                    .get_dictionary(*page)
                    .map(|page| self.document.ids(page, "Annots"))
                    .unwrap_or_default()
            };
            let shown: BTreeSet<ObjectId> = pages.iter().flat_map(own).collect();
            let notes: Vec<ObjectId> =
                dropped.iter().flat_map(own).filter(|note| !shown.contains(note)).collect();
            for id in dropped.iter().chain(&notes) {
                self.document.objects.remove(id);
            }
            self.drop_fields_without_widgets();
            for key in ["StructTreeRoot", "MarkInfo", "OpenAction", "Threads"] {
                self.set_in_catalog(key, None);
            }
        }
        self.attach(pages, &bookmarks);
        self.compacted()
    }

    /// Makes some pages independent of their tree and of named places, and returns their bookmarks.
    fn detach(&mut self, pages: &[ObjectId]) -> Vec<Bookmark> {
        let destinations = Destinations::new(&self.document);
        let kept = pages.iter().copied().collect::<BTreeSet<_>>();
        let mut bookmarks = bookmarks::read(&self.document);
        // Whether a bookmark or an annotation stays, which it does unless it leads to another page.
        let resolve = |editor: &mut Self, id: ObjectId| {
            let Some(place) = editor
                .document
                .get_dictionary(id)
                .ok()
                .and_then(|holder| destinations.of(&editor.document, holder))
            else {
                return true;
            };
            let stays = page_of(&place).is_none_or(|page| kept.contains(&page));
            editor.unset(id, "A");
            editor.set(id, "Dest", place);
            stays
        };
        bookmarks.retain(|&(_, id)| resolve(self, id));
        for &id in &kept {
            let Ok(page) = self.document.get_dictionary(id) else { continue };
            let from_above = |key: &'static str| {
                Some((
                    key,
                    self.document
                        .lineage(page)
                        .find_map(|node| node.get(key.as_bytes()).ok())?
                        .clone(),
                ))
            };
            let (inherited, notes): (Vec<_>, _) = (
                INHERITED.into_iter().filter_map(from_above).collect(),
                self.document.list(page, "Annots").to_vec(),
            );
            for (key, value) in inherited {
                self.set(id, key, value);
            }
            let mut ids: Vec<ObjectId> = notes
                .into_iter()
                .map(|note| note.as_reference().unwrap_or_else(|_| self.document.add_object(note)))
                .collect();
            if !ids.is_empty() {
                ids.retain(|&note| resolve(self, note));
                self.set(id, "Annots", ids.into_iter().map(Object::from).collect::<Vec<_>>());
            }
        }
        bookmarks
    }

    /// Makes these the file's pages and bookmarks.
    fn attach(&mut self, pages: &[ObjectId], bookmarks: &[Bookmark]) {
        let tree = self.document.new_object_id();
        let mut seen = BTreeSet::new();
        let mut kids = Vec::new();
        for &page in pages {
            self.set(page, "Parent", tree);
            // A page has one place in the tree, so a repeat is a copy.
            let copy = self.document.get_object(page).ok().filter(|_| !seen.insert(page)).cloned();
            kids.push(Object::from(copy.map_or(page, |copy| self.document.add_object(copy))));
        }
        let count = i64::try_from(kids.len()).unwrap_or(i64::MAX);
        self.document
            .set_object(tree, dictionary! {"Type" => "Pages", "Count" => count, "Kids" => kids});
        self.set_in_catalog("Pages", Some(tree.into()));
        self.set_in_catalog("PageLabels", None);
        self.set_bookmarks(bookmarks);
    }

    fn absorb(&mut self, mut part: Self) {
        let attachments = part.document.named("EmbeddedFiles");
        let form = part.catalog_entry("AcroForm");
        let layers = part.catalog_entry("OCProperties");
        self.document.version = self.document.version.clone().max(part.document.version.clone());
        // What was secret stays so. Older keys depend on the file's id.
        if self.document.encryption_state.is_none() && part.document.was_encrypted() {
            self.document.encryption_state = part.document.encryption_state.take();
            part.document
                .trailer
                .get(b"ID")
                .into_iter()
                .for_each(|id| self.document.trailer.set("ID", id.clone()));
            self.notes.push("The result is encrypted, as one of its parts was".into());
        }
        self.document.objects.extend(part.document.objects);
        self.notes.append(&mut part.notes);
        if let Some(form) = form {
            self.add_form(&form);
        }
        if let Some(layers) = layers {
            let mut own = self.catalog_entry("OCProperties").unwrap_or_default();
            let [mut settings, other] = [&own, &layers]
                .map(|layers| self.document.dictionary(layers, "D").cloned().unwrap_or_default());
            self.extend_list(&mut settings, &other, "OFF");
            self.extend_list(&mut settings, &other, "Order");
            self.extend_list(&mut own, &layers, "OCGs");
            own.set("D", settings);
            self.set_in_catalog("OCProperties", Some(own.into()));
        }
        if !attachments.is_empty() {
            let mut all =
                std::collections::BTreeMap::from_iter(self.document.named("EmbeddedFiles"));
            for (mut name, file) in attachments {
                while all.contains_key(&name) {
                    name.extend(b"\0_");
                }
                all.insert(name, file);
            }
            let list: Vec<Object> = all
                .into_iter()
                .flat_map(|(name, file)| [Object::string_literal(name), file])
                .collect();
            let mut names = self.catalog_entry("Names").unwrap_or_default();
            names.set("EmbeddedFiles", dictionary! {"Names" => list});
            self.set_in_catalog("Names", Some(names.into()));
        }
    }

    pub(crate) fn extend_list(&self, own: &mut Dictionary, other: &Dictionary, key: &str) {
        own.set(key, [self.document.list(own, key), self.document.list(other, key)].concat());
    }
}
