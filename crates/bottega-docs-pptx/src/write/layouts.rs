//! Choosing a slide's layout, and adding it to the master if the deck lacks it.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::xml::Element;

use super::Builder;
use super::master::FIRST_MASTER_ID;
use crate::deck::{self, content_type};
use crate::plan::{Content, Plan};
use crate::shapes::{self, role};
use crate::stage::{Stage, listed};

const MAX_FIGURES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Design {
    Title,
    Section,
    TitleOnly,
    Content,
    TwoColumns,
    ThreeColumns,
    /// Three columns of text, each on a background.
    ThreePanels,
    /// A sentence, and below it a chart, a table or a picture.
    Lead,
    /// The same, with the sentence below.
    Caption,
    Figures {
        count: usize,
        has_content: bool,
    },
}

impl Design {
    /// Nothing, if the plan names a layout of the deck.
    pub(super) fn of(plan: &Plan) -> Result<Option<Self>> {
        let is_text = |content: &Content| matches!(content, Content::Text(_));
        let count = plan.figures.len();
        Ok(Some(match (plan.layout.as_deref(), &plan.contents[..]) {
            (Some("title"), _) => Self::Title,
            (Some("section"), _) => Self::Section,
            (Some("two_columns"), _) => Self::TwoColumns,
            (Some(name), _) if !matches!(name, "bullets" | "image" | "table" | "chart") => {
                return Ok(None);
            }
            _ if count > MAX_FIGURES => {
                return Err(Error::input(format!(
                    "a slide has room for {MAX_FIGURES} key figures, not {count}"
                )));
            }
            (_, contents) if count > 0 => {
                Self::Figures { count, has_content: !contents.is_empty() }
            }
            (_, []) => Self::TitleOnly,
            (_, [_]) => Self::Content,
            (_, all @ [_, _, _]) if all.iter().all(is_text) => Self::ThreePanels,
            (_, [_, _, _]) if plan.has_columns => Self::ThreeColumns,
            _ if plan.has_columns => Self::TwoColumns,
            (_, [text, other, ..]) if text.is_remark() && !is_text(other) => Self::Lead,
            (_, [other, text, ..]) if text.is_remark() && !is_text(other) => Self::Caption,
            (_, [one, other, ..]) if [one, other].into_iter().any(is_wide) => Self::Content,
            _ => Self::TwoColumns,
        }))
    }

    /// How many contents it takes, after which the rest go to another slide.
    pub(super) fn capacity(self) -> Option<usize> {
        match self {
            Self::Content | Self::Figures { .. } => Some(1),
            Self::TwoColumns | Self::Lead | Self::Caption => Some(2),
            _ => None,
        }
    }

    /// Its name, and its type among those that PowerPoint knows.
    fn identity(self) -> (String, Option<&'static str>) {
        let (name, kind) = match self {
            Self::Title => ("Title Slide", Some("title")),
            Self::Section => ("Section Header", Some("secHead")),
            Self::TitleOnly => ("Title Only", Some("titleOnly")),
            Self::Content => ("Title and Content", Some("obj")),
            Self::TwoColumns => ("Two Content", Some("twoObj")),
            Self::ThreeColumns => ("Three Columns", None),
            Self::ThreePanels => ("Three Panels", None),
            Self::Lead => ("Lead and Content", None),
            Self::Caption => ("Content and Note", None),
            Self::Figures { count, has_content } => {
                return (
                    format!(
                        "Key Figures ({count}){}",
                        if has_content { " and Content" } else { "" }
                    ),
                    None,
                );
            }
        };
        (name.into(), kind)
    }

    /// How well a layout serves, if it does: 0 is best.
    fn rank(self, stage: &Stage) -> Option<u8> {
        let ((name, kind), root) = (self.identity(), &stage.layout.root);
        let roles: Vec<&str> = stage.slots().into_iter().filter_map(role).collect();
        let is_text = |role: &&str| matches!(*role, "obj" | "body" | "subTitle");
        let has_room = match self {
            Self::Title | Self::Section => roles.iter().any(is_text),
            Self::Content => roles.len() == 1 && roles.iter().all(is_text),
            Self::TwoColumns => roles.len() == 2 && roles.iter().all(is_text),
            _ => true,
        };
        let is_alike = match self {
            Self::Title => roles.contains(&"subTitle"),
            Self::Content => roles == ["obj"] || root.get("type") == Some("tx"),
            Self::TwoColumns => roles == ["obj", "obj"],
            _ => false,
        };
        let tests =
            [kind.is_some() && root.get("type") == kind, stage.layout.name() == name, is_alike];
        let rank = tests.into_iter().zip(0..).find(|test| test.0)?.1;
        (has_room && shapes::with_role(root, "title").is_some()).then_some(rank)
    }
}

/// Whether content needs the slide's whole width.
fn is_wide(content: &Content) -> bool {
    matches!(content, Content::Table(table) if table.alignments.len() > 5)
}

impl Builder<'_> {
    /// Those that someone who goes on in PowerPoint expects to find.
    pub(crate) fn add_usual_layouts(&mut self) -> Result<()> {
        let usual = [
            Design::Title,
            Design::Content,
            Design::Section,
            Design::TwoColumns,
            Design::TitleOnly,
        ];
        usual.into_iter().try_for_each(|design| self.layout(Some(design), None, 0).map(drop))
    }

    /// The layout of a design or a name, if possible on the master of the slide before `index`.
    pub(super) fn layout(
        &mut self,
        design: Option<Design>,
        name: Option<&str>,
        index: usize,
    ) -> Result<Stage> {
        if self.layouts.is_empty() {
            self.layouts = self.stages.all(&self.deck)?;
        }
        let neighbour = self
            .deck
            .slides
            .get(index.saturating_sub(1))
            .map(|slide| self.stages.of_slide(&self.deck.package, slide));
        let master = neighbour
            .transpose()?
            .map(|stage| stage.master.part.clone())
            .filter(|part| !part.is_empty());
        let rank = |stage: &Stage| match design {
            Some(design) => design.rank(stage),
            None => {
                name.is_some_and(|name| stage.layout.name().eq_ignore_ascii_case(name)).then_some(0)
            }
        };
        let ranked = self.layouts.iter().filter_map(|stage| {
            Some((
                master.as_ref().is_some_and(|part| *part != stage.master.part),
                rank(stage)?,
                stage,
            ))
        });
        match (ranked.min_by_key(|(is_foreign, rank, _)| (*is_foreign, *rank)), design) {
            (Some((.., stage)), _) => Ok(stage.clone()),
            (None, Some(design)) => self.add_layout(design, master),
            (None, None) => {
                let names = self.layouts.iter().map(|stage| stage.layout.name());
                Err(Error::unknown(
                    "layout",
                    name.unwrap_or_default(),
                    ["title", "section", "key_figure"].into_iter().chain(names),
                ))
            }
        }
    }

    fn add_layout(&mut self, design: Design, master: Option<String>) -> Result<Stage> {
        let size = self.deck.size();
        let package = &mut self.deck.package;
        let masters =
            listed(package, &self.deck.main, &self.deck.presentation, "p:sldMasterIdLst")?;
        let master = master
            .or(masters.first().cloned())
            .ok_or_else(|| Error::input("the deck has no master to put a slide on"))?;
        let roots =
            masters.iter().map(|master| package.read_xml(master)).collect::<Result<Vec<_>>>()?;
        let lists = roots
            .iter()
            .filter_map(|root| root.child("p:sldLayoutIdLst"))
            .chain(self.deck.presentation.child("p:sldMasterIdLst"));
        let used: Vec<u32> =
            lists.flat_map(Element::elements).filter_map(|entry| entry.parsed("id")).collect();
        let highest = used.iter().copied().max().unwrap_or(0).max(FIRST_MASTER_ID);
        let id = (highest..u32::MAX)
            .chain(FIRST_MASTER_ID..highest)
            .find(|id| !used.contains(id))
            .unwrap_or_default();

        let (name, kind) = design.identity();
        let canvas = design
            .canvas(&self.stages.of_master(package, Some(master.clone()))?, size)
            .with("name", name);
        let mut root = deck::root("p:sldLayout")
            .with("preserve", 1)
            .with("showMasterSp", u8::from(canvas.child("p:bg").is_none()))
            .with_child(canvas);
        match kind {
            Some(kind) => root.set("type", kind),
            None => root.set("userDrawn", 1),
        }
        let part = package.unused_name("ppt/slideLayouts/slideLayout{}.xml");
        package.add_xml(&part, &content_type("slideLayout"), &root)?;
        package.relate(&part, "slideMaster", &master)?;
        let entry = Element::new("p:sldLayoutId")
            .with("id", id)
            .with("r:id", package.relate(&master, "slideLayout", &part)?);
        let order =
            ["p:sldLayoutIdLst", "p:transition", "p:timing", "p:hf", "p:txStyles", "p:extLst"];
        package.edit_xml(&master, |root| root.ensure("p:sldLayoutIdLst", &order).push(entry))?;
        let stage = self.stages.of_layout(package, Some(part))?;
        self.layouts.push(stage.clone());
        Ok(stage)
    }
}
