//! Choosing a slide's layout. One that the deck lacks is added to its master, within the area that
//! the master gives its text and in its theme's colours, so that it suits any template.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Rect, Sides};

use super::Builder;
use super::master::{FIRST_MASTER_ID, Placeholder, band};
use crate::deck::{self, content_type};
use crate::plan::{Content, Plan};
use crate::shapes::{self, canvas, role};
use crate::stage::{Stage, listed};

const GAP: f32 = 28.0;
/// The height of a slide for which the sizes of type are given.
const USUAL_HEIGHT: f32 = 540.0;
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

    /// The placeholders for content, within the master's area for it.
    fn placeholders(self, body: Rect, scale: f32) -> Vec<Placeholder> {
        let below = |top: f32| body.inset(Sides { top, ..Sides::default() });
        let side_by_side = |count, sizes| {
            columns(body, count)
                .zip(1..)
                .map(|(area, index)| Placeholder::new("obj", index, area).sizes(sizes))
                .collect()
        };
        match self {
            Self::Title | Self::Section | Self::TitleOnly => Vec::new(),
            Self::Content => vec![Placeholder::new("obj", 1, body)],
            Self::TwoColumns => side_by_side(2, &[20.0, 17.0, 16.0]),
            Self::ThreeColumns => side_by_side(3, &[18.0, 16.0, 14.0]),
            Self::ThreePanels => {
                let panel = |(area, index)| {
                    Placeholder::new("body", index, area)
                        .sizes(&[20.0, 17.0, 16.0])
                        .filled("bg2", 18.0)
                };
                columns(panel_row(body), 3).zip(1..).map(panel).collect()
            }
            Self::Lead => vec![
                Placeholder::new("body", 1, Rect { height: 48.0, ..body })
                    .font(18.0, "muted")
                    .aligned("t", "l"),
                Placeholder::new("obj", 2, below(52.0)),
            ],
            Self::Caption => vec![
                Placeholder::new("obj", 1, Rect { height: body.height - 52.0, ..body }),
                Placeholder::new("body", 2, below(body.height - 46.0))
                    .font(16.0, "muted")
                    .aligned("b", "l"),
            ],
            Self::Figures { count, has_content } => {
                let row = card_row(body, has_content);
                let size =
                    ((row.width / count as f32 / 4.4).min(row.height * 0.36) / scale).round();
                let card = |(area, index): (Rect, u32)| {
                    let top = area.height * 0.58;
                    let rest = area.inset(Sides { top, ..Sides::default() });
                    [
                        Placeholder::new("body", index, Rect { height: top, ..area })
                            .font(size, "accent1")
                            .bold()
                            .aligned("b", "ctr")
                            .filled("bg2", 4.0),
                        Placeholder::new("body", index + 1, rest)
                            .font(if has_content { 16.0 } else { 18.0 }, "tx1")
                            .aligned("t", "ctr")
                            .filled("bg2", 4.0),
                    ]
                };
                let rest = has_content.then(|| {
                    Placeholder::new("obj", 30, below(row.height + GAP * 0.8)).sizes(&[20.0, 17.0])
                });
                columns(row, count).zip((20..).step_by(2)).flat_map(card).chain(rest).collect()
            }
        }
    }

    /// The layout's `p:cSld`.
    fn canvas(self, master: &Stage, (width, height): (f32, f32)) -> Element {
        let area = |role| {
            shapes::with_role(&master.master.root, role).and_then(|shape| master.bounds(shape))
        };
        let across = |top: f32, share: f32| {
            Rect::new(width * 0.06, height * top, width * 0.88, height * share)
        };
        // A master that is meant for a title slide has only a small area for text.
        let body =
            area("body").filter(|body| body.height > height * 0.4).unwrap_or(across(0.22, 0.68));
        let title = || {
            vec![Placeholder::new(
                "title",
                0,
                area("title").is_none().then_some(across(0.04, 0.16)),
            )]
        };
        let line = |top: f32, share: f32| {
            Rect::new(width * 0.08, height * top, width * 0.74, height * share)
        };
        let rule = |top| (Rect { width: 84.0, height: 5.0, ..line(top, 0.0) }, "accent2");
        let side =
            |left: f32, color| (Rect::new(width * left, 0.0, width * (1.0 - left), height), color);
        let (background, bands, mut placeholders) = match self {
            Self::Title => (
                Some("tx2"),
                vec![side(0.9, "accent1"), rule(0.565)],
                vec![
                    Placeholder::new("ctrTitle", 0, line(0.2, 0.34))
                        .font(46.0, "bg1")
                        .aligned("b", "l"),
                    Placeholder::new("subTitle", 1, line(0.61, 0.24))
                        .font(22.0, "bg2")
                        .aligned("t", "l"),
                ],
            ),
            Self::Section => (
                Some("bg2"),
                vec![side(0.96, "tx2"), rule(0.535)],
                vec![
                    Placeholder::new("title", 0, line(0.24, 0.27))
                        .font(40.0, "tx2")
                        .aligned("b", "l"),
                    Placeholder::new("body", 1, line(0.575, 0.2))
                        .font(20.0, "muted")
                        .aligned("t", "l"),
                ],
            ),
            Self::Figures { count, has_content } => {
                (None, edges(card_row(body, has_content), count), title())
            }
            Self::ThreePanels => (None, edges(panel_row(body), 3), title()),
            _ => (None, Vec::new(), title()),
        };
        let scale = height / USUAL_HEIGHT;
        placeholders.extend(self.placeholders(body, scale));
        let marginal = [("ftr", 11), ("sldNum", 12)].into_iter().filter(|(role, _)| {
            background.is_none() && shapes::with_role(&master.master.root, role).is_some()
        });
        placeholders.extend(marginal.map(|(role, index)| Placeholder::new(role, index, None)));
        let bands = bands.into_iter().zip(2..).map(|((area, color), id)| band(id, area, color));
        canvas(
            background,
            bands.chain(
                placeholders
                    .into_iter()
                    .zip(10..)
                    .map(|(placeholder, id)| placeholder.scaled(scale).write(id)),
            ),
        )
    }
}

/// Whether content needs the slide's whole width.
fn is_wide(content: &Content) -> bool {
    matches!(content, Content::Table(table) if table.alignments.len() > 5)
}

fn columns(area: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let gap = if count > 2 { GAP * 0.7 } else { GAP };
    let step = (area.width + gap) / count as f32;
    (0..count).map(move |index| Rect { x: area.x + step * index as f32, width: step - gap, ..area })
}

/// A line of colour along the top of each column.
fn edges(row: Rect, count: usize) -> Vec<(Rect, &'static str)> {
    columns(row, count)
        .map(|card| (Rect { y: card.y - 4.0, height: 4.0, ..card }, "accent1"))
        .collect()
}

fn panel_row(body: Rect) -> Rect {
    body.inset(Sides { top: body.height * 0.04, bottom: body.height * 0.08, ..Sides::default() })
}

fn card_row(body: Rect, has_content: bool) -> Rect {
    let (top, height) = if has_content { (0.02, 0.38) } else { (0.16, 0.52) };
    Rect { y: body.y + body.height * top, height: body.height * height, ..body }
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
        let id = (FIRST_MASTER_ID..u32::MAX).find(|id| !used.contains(id)).unwrap_or_default();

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
