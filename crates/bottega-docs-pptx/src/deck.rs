//! A package with its slides parsed, in their order.

use std::collections::{HashMap, HashSet};

use bottega_docs_core::{Error, Result, Source, counted};
use bottega_docs_office::drawing::points;
use bottega_docs_office::xml::{Element, namespaces};
use bottega_docs_office::{Ids, Package};

#[rustfmt::skip]
pub(crate) const PRESENTATION: &[&str] = &[
    "p:sldMasterIdLst", "p:notesMasterIdLst", "p:handoutMasterIdLst", "p:sldIdLst", "p:sldSz",
    "p:notesSz", "p:smartTags", "p:embeddedFontLst", "p:custShowLst", "p:photoAlbum",
    "p:custDataLst", "p:kinsoku", "p:defaultTextStyle", "p:modifyVerifier", "p:extLst",
];
/// The ids that slides may have.
pub(crate) const SLIDE_IDS: std::ops::Range<u32> = 256..1 << 31;

/// The content type of a part such as `slide` or `presentation.main`.
pub(crate) fn content_type(kind: &str) -> String {
    format!("application/vnd.openxmlformats-officedocument.presentationml.{kind}+xml")
}

/// The root of a new part.
pub(crate) fn root(name: &str) -> Element {
    Element::new(name)
        .with("xmlns:a", namespaces::DRAWING)
        .with("xmlns:r", namespaces::RELATIONSHIPS)
        .with("xmlns:p", namespaces::PRESENTATION)
}

pub(crate) struct Slide {
    pub(crate) part: String,
    pub(crate) root: Element,
    /// Its address: `s3` for the third of the file as it was opened, or a name that an edit gave.
    pub(crate) name: Option<String>,
    pub(crate) is_new: bool,
    /// The index of the section that it is in.
    pub(crate) section: usize,
    /// Its `p:sldId`.
    entry: Element,
    /// Once it has changed, the ids of the links that it used before.
    old_links: Option<HashSet<String>>,
}

impl Slide {
    pub(crate) fn root_mut(&mut self) -> &mut Element {
        self.old_links
            .get_or_insert_with(|| self.root.relationship_ids().map(String::from).collect());
        &mut self.root
    }

    /// Lets `change` count its changes, and marks the slide as changed only if there are any.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Element) -> usize) -> usize {
        let count = change(&mut self.root);
        if count > 0 {
            self.root_mut();
        }
        count
    }
}

pub(crate) struct Deck {
    pub(crate) package: Package,
    pub(crate) main: String,
    pub(crate) presentation: Element,
    pub(crate) slides: Vec<Slide>,
    /// Slides that go when the deck is saved.
    pub(crate) removed: Vec<Slide>,
    as_opened: Element,
    slide_ids: Ids,
}

impl Deck {
    pub(crate) fn open(source: &Source) -> Result<Self> {
        Self::of(Package::open(source)?)
    }

    pub(crate) fn of(package: Package) -> Result<Self> {
        let main = package.main_part()?;
        let presentation = package.read_xml(&main)?;
        if presentation.name != "p:presentation" {
            return Err(Error::input(format!("the file is not a deck: its main part is `{main}`"))
                .hint("give it the extension of what it is, such as .xlsx or .docx"));
        }
        let links = package.links(&main)?;
        let sections: HashMap<&str, usize> = sections(&presentation)
            .enumerate()
            .flat_map(|(index, section)| {
                section.descendants().filter_map(move |member| Some((member.get("id")?, index)))
            })
            .collect();
        let slide = |(index, entry): (usize, &Element)| {
            let part = entry.get("r:id").and_then(|id| links.part(id));
            let part = part.ok_or_else(|| {
                Error::input(format!("the file is damaged: slide {} is missing", index + 1))
            })?;
            Ok(Slide {
                root: package.read_xml(part)?,
                part: part.to_owned(),
                name: Some(format!("s{}", index + 1)),
                is_new: false,
                section: entry.get("id").and_then(|id| sections.get(id)).copied().unwrap_or(0),
                entry: entry.clone(),
                old_links: None,
            })
        };
        let entries =
            presentation.child("p:sldIdLst").into_iter().flat_map(|list| list.all("p:sldId"));
        let slides: Vec<Slide> = entries.enumerate().map(slide).collect::<Result<_>>()?;
        Ok(Self {
            slide_ids: Ids::new(
                SLIDE_IDS.start,
                slides.iter().filter_map(|slide| slide.entry.parsed("id")),
            ),
            package,
            main,
            as_opened: presentation.clone(),
            presentation,
            slides,
            removed: Vec::new(),
        })
    }

    /// A slide's width and height.
    pub(crate) fn size(&self) -> (f32, f32) {
        let size = self
            .presentation
            .child("p:sldSz")
            .and_then(|size| points(size, "cx").zip(points(size, "cy")));
        size.map_or((720.0, 540.0), |(width, height)| {
            (width.clamp(72.0, 4032.0), height.clamp(72.0, 4032.0))
        })
    }

    /// The indices of the slides at an address such as `s3` or `s3-s5`.
    pub(crate) fn indices(&self, address: &str) -> Result<Vec<usize>> {
        let named = self
            .slides
            .iter()
            .enumerate()
            .filter_map(|(index, slide)| Some((slide.name.as_deref()?, index)));
        let by_name: HashMap<&str, usize> = named.rev().collect();
        let number = |name: &str| name.trim().strip_prefix('s')?.parse::<usize>().ok();
        let range =
            address.split_once('-').and_then(|(first, last)| Some(number(first)?..=number(last)?));
        let missing = |name: &str| {
            if self.removed.iter().any(|slide| slide.name.as_deref() == Some(name)) {
                return Error::input(format!("`{name}` was deleted by an earlier edit"));
            }
            Error::input(format!(
                "there is no slide `{name}` in a deck of {}",
                counted(self.slides.len(), "slide")
            ))
            .hint(
                "a slide is s3, several are s3-s5, and a shape is s3.title or s3.4, as `read \
                 --addresses` prints",
            )
        };
        let find = |name: &str| by_name.get(name).copied().ok_or_else(|| missing(name));
        match range.filter(|range| !range.is_empty()) {
            Some(range) => range.map(|number| find(&format!("s{number}"))).collect(),
            None => Ok(vec![find(address)?]),
        }
    }

    /// Lists a slide whose part exists.
    pub(crate) fn insert(&mut self, index: usize, part: String, root: Element) -> Result<()> {
        let entry = Element::new("p:sldId")
            .with("id", self.slide_ids.take())
            .with("r:id", self.package.relate(&self.main, "slide", &part)?);
        let section =
            self.slides.get(index.saturating_sub(1)).map_or(0, |neighbour| neighbour.section);
        self.slides.insert(
            index,
            Slide { part, root, name: None, is_new: true, section, entry, old_links: None },
        );
        Ok(())
    }

    /// Takes slides out of the order.
    pub(crate) fn take(&mut self, indices: &[usize]) -> Vec<Slide> {
        let mut positions = 0..;
        let indices = HashSet::<&usize>::from_iter(indices);
        self.slides
            .extract_if(.., |_| positions.next().is_some_and(|index| indices.contains(&index)))
            .collect()
    }

    pub(crate) fn save(mut self) -> Result<Vec<u8>> {
        let mut unused = self.forget_removed()?;
        for slide in &mut self.slides {
            let Some(old) = &slide.old_links else { continue };
            let used: HashSet<&str> = slide.root.relationship_ids().collect();
            unused.extend(
                old.iter()
                    .filter(|id| !id.is_empty() && !used.contains(id.as_str()))
                    .map(|id| (slide.part.clone(), id.clone())),
            );
            slide.root.declare("a", namespaces::DRAWING);
            slide.root.declare("r", namespaces::RELATIONSHIPS);
            self.package.write_xml(&slide.part, &slide.root);
        }
        let listed = self.presentation.child("p:sldIdLst").into_iter().flat_map(Element::elements);
        if !listed.eq(self.slides.iter().map(|slide| &slide.entry)) {
            self.list_slides();
        }
        if self.presentation != self.as_opened {
            self.package.write_xml(&self.main, &self.presentation);
        }
        self.package.unrelate_all(&unused)?;
        self.package.to_bytes()
    }

    fn list_slides(&mut self) {
        let list = Element::new("p:sldIdLst")
            .with_children(self.slides.iter().map(|slide| slide.entry.clone()));
        self.presentation.replace_ordered(list, PRESENTATION);
        let mut index = 0;
        self.presentation.visit_mut(&mut |section| {
            if section.local_name() == "section" {
                let prefix = section.name.trim_end_matches("section").to_owned();
                let members = self
                    .slides
                    .iter()
                    .filter(|slide| slide.section == index)
                    .filter_map(|slide| slide.entry.get("id"));
                let members =
                    members.map(|id| Element::new(&format!("{prefix}sldId")).with("id", id).into());
                section.ensure(&format!("{prefix}sldIdLst"), &[]).children = members.collect();
                index += 1;
            }
        });
    }

    /// Removes all that leads to a removed slide, or it would stay in the file. Returns the links.
    fn forget_removed(&mut self) -> Result<Vec<(String, String)>> {
        let gone: HashSet<&str> = self.removed.iter().map(|slide| slide.part.as_str()).collect();
        let mut unused = Vec::new();
        if gone.is_empty() {
            return Ok(unused);
        }
        let mut sources: Vec<String> = self
            .package
            .names()
            .filter(|name| !name.contains("_rels/"))
            .map(String::from)
            .collect();
        sources.retain(|name| !gone.contains(name.as_str()));
        for source in sources {
            let links = self.package.relationships(&source)?.into_iter();
            let ids: HashSet<String> = links
                .filter(|link| gone.contains(link.target.as_str()))
                .map(|link| link.id)
                .collect();
            let mut unlink = |element: &mut Element| {
                element.retain(|child| child.get("r:id").is_none_or(|id| !ids.contains(id)));
            };
            if ids.is_empty() {
                continue;
            }
            if source == self.main {
                self.presentation
                    .child_mut("p:custShowLst")
                    .into_iter()
                    .for_each(|shows| shows.visit_mut(&mut unlink));
            } else if let Some(slide) = self.slides.iter_mut().find(|slide| slide.part == source) {
                slide.root_mut().visit_mut(&mut unlink);
            } else {
                self.package.edit_xml(&source, |root| root.visit_mut(&mut unlink))?;
            }
            unused.extend(ids.into_iter().map(|id| (source.clone(), id)));
        }
        Ok(unused)
    }
}

pub(crate) fn sections(presentation: &Element) -> impl Iterator<Item = &Element> {
    presentation.descendants().filter(|element| element.local_name() == "section")
}
