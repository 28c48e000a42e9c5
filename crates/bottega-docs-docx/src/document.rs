//! A package with its stories parsed.

use bottega_docs_core::{Error, Result, Source};
use bottega_docs_office::Package;
use bottega_docs_office::xml::{Element, namespaces};

use crate::address::STAMP;
use crate::markup;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Body,
    Header,
    Footer,
    Footnotes,
    Endnotes,
    Comments,
}

impl Kind {
    const LINKED: [Self; 5] =
        [Self::Header, Self::Footer, Self::Footnotes, Self::Endnotes, Self::Comments];

    /// The name of the part, of its relationship and of its content type.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Body => "document",
            Self::Header => "header",
            Self::Footer => "footer",
            Self::Footnotes => "footnotes",
            Self::Endnotes => "endnotes",
            Self::Comments => "comments",
        }
    }
}

pub(crate) struct Story {
    pub(crate) kind: Kind,
    pub(crate) part: String,
    pub(crate) root: Element,
    /// Only a changed story is written again.
    pub(crate) is_changed: bool,
    /// Without text boxes, a search for paragraphs need not look inside paragraphs.
    pub(crate) has_text_boxes: bool,
}

impl Story {
    fn new(kind: Kind, part: String, root: Element) -> Self {
        let has_text_boxes = root.find("w:txbxContent").is_some();
        Self { kind, part, root, is_changed: false, has_text_boxes }
    }

    /// The element that holds the paragraphs, notes or comments.
    pub(crate) fn content(&self) -> &Element {
        self.root.child("w:body").unwrap_or(&self.root)
    }

    pub(crate) fn content_mut(&mut self) -> &mut Element {
        self.is_changed = true;
        if self.kind == Kind::Body { self.root.ensure("w:body", &[]) } else { &mut self.root }
    }
}

pub(crate) struct Document {
    pub(crate) package: Package,
    /// The body comes first.
    pub(crate) stories: Vec<Story>,
}

impl Document {
    pub(crate) fn open(source: &Source) -> Result<Self> {
        Self::of(Package::open(source)?)
    }

    pub(crate) fn of(package: Package) -> Result<Self> {
        let main = package.main_part()?;
        let root = package.read_xml(&main)?;
        if root.name != "w:document" {
            return Err(Error::input(format!(
                "the file is not a Word document: its main part is `{main}`"
            ))
            .hint("give it the extension of what it is, such as .xlsx or .pptx"));
        }
        let links = package.relationships(&main)?.into_iter();
        let mut parts: Vec<(Kind, String)> = links
            .filter(|link| !link.is_external && package.contains(&link.target))
            .filter_map(|link| {
                Some((
                    Kind::LINKED.into_iter().find(|kind| kind.name() == link.kind())?,
                    link.target,
                ))
            })
            .collect();
        parts.sort();
        parts.dedup();
        let mut stories = vec![Story::new(Kind::Body, main, root)];
        for (kind, part) in parts {
            let root = package.read_xml(&part)?;
            stories.push(Story::new(kind, part, root));
        }
        Ok(Self { package, stories })
    }

    pub(crate) fn main(&self) -> &str {
        &self.stories[0].part
    }

    pub(crate) fn body(&self) -> &Element {
        self.stories[0].content()
    }

    pub(crate) fn story(&self, kind: Kind) -> Option<&Story> {
        self.stories.iter().find(|story| story.kind == kind)
    }

    /// The tree of a part that the body links to, such as `styles`.
    pub(crate) fn linked(&self, kind: &str) -> Result<Option<Element>> {
        self.package
            .related(self.main(), kind)?
            .map(|part| self.package.read_xml(&part))
            .transpose()
    }

    /// Writes a part such as `styles`, and links the body to it if it is new.
    pub(crate) fn write_linked(&mut self, kind: &str, root: &Element) -> Result<()> {
        let name = kind.rsplit('/').next().unwrap_or(kind);
        let main = self.main().to_owned();
        let part = self.package.related(&main, name)?.unwrap_or_else(|| format!("word/{name}.xml"));
        self.package.add_xml(&part, &markup::content_type(name), root)?;
        self.package.relate(&main, kind, &part).map(drop)
    }

    /// Adds a story, and returns its index and the id of the body's link to it.
    pub(crate) fn add_story(&mut self, kind: Kind, root: Element) -> Result<(usize, String)> {
        let usual = format!("word/{}.xml", kind.name());
        let is_one_of_many =
            matches!(kind, Kind::Header | Kind::Footer) || self.package.contains(&usual);
        let part = if is_one_of_many {
            self.package.unused_name(&usual.replace(".xml", "{}.xml"))
        } else {
            usual
        };
        self.package.add_xml(&part, &markup::content_type(kind.name()), &root)?;
        let id = self.package.relate(&self.stories[0].part, kind.name(), &part)?;
        self.stories.push(Story::new(kind, part, root));
        Ok((self.stories.len() - 1, id))
    }

    pub(crate) fn save(mut self) -> Result<Vec<u8>> {
        let is_strict = self.package.is_strict();
        for story in &mut self.stories {
            if !story.is_changed || !self.package.contains(&story.part) {
                continue;
            }
            story.root.visit_mut(&mut |element| {
                element.unset(STAMP);
                if is_strict {
                    name_sides_strictly(element);
                }
            });
            if story.has_text_boxes {
                story.root.visit_mut(&mut mirror_text_boxes);
            }
            story.root.declare("r", namespaces::RELATIONSHIPS);
            self.package.write_xml(&story.part, &story.root);
        }
        self.package.to_bytes()
    }
}

/// Whether an element only repeats text boxes for older programs.
pub(crate) fn is_mirror(element: &Element) -> bool {
    element.name == "mc:Fallback" && element.find("w:txbxContent").is_some()
}

/// Edits skip the older copy of a text box, so it gets its new text here.
fn mirror_text_boxes(element: &mut Element) {
    let Some(choice) = element.child("mc:Choice") else { return };
    let boxes = choice.current_descendants().filter(|inner| inner.name == "w:txbxContent");
    let mut current = boxes.cloned().collect::<Vec<_>>().into_iter();
    let text = |content: &Element| -> Vec<String> {
        content.descendants().filter(|inner| inner.name == "w:t").map(Element::text).collect()
    };
    let Some(fallback) = element.child_mut("mc:Fallback") else { return };
    fallback.visit_mut(&mut |old| {
        if old.name == "w:txbxContent"
            && let Some(new) = current.next().filter(|new| text(new) != text(old))
        {
            *old = new;
        }
    });
}

/// Strict files say `start` and `end` for left and right.
fn name_sides_strictly(element: &mut Element) {
    let strict = |side: &str| side.replace("left", "start").replace("right", "end");
    for (name, value) in &mut element.attributes {
        match element.name.as_str() {
            "w:ind" => *name = strict(name),
            "w:jc" | "w:tab" if name == "w:val" => *value = strict(value),
            _ => {}
        }
    }
}
