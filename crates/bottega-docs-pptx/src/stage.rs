//! What a slide stands on: its layout, that layout's master, and their theme.

use std::collections::HashMap;
use std::rc::Rc;

use bottega_docs_core::{Error, Result, Source};
use bottega_docs_drawing::{Assets, Host, Painter, Palette, bounds};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Links, Package, drawing};
use bottega_docs_render::Rect;
use serde::Serialize;

use crate::deck::{Deck, Slide};
use crate::shapes::{self, placeholder, role};
use crate::write::table_style;

/// A layout or a master.
#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) part: String,
    pub(crate) root: Element,
    pub(crate) links: Links,
}

impl Sheet {
    /// A file that lacks one is still readable, with nothing to inherit.
    fn read(package: &Package, part: Option<String>) -> Result<Self> {
        let Some(part) = part else { return Ok(Self::default()) };
        Ok(Self { root: package.read_xml(&part)?, links: package.links(&part)?, part })
    }

    pub(crate) fn name(&self) -> &str {
        self.root.child("p:cSld").and_then(|canvas| canvas.get("name")).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) layout: Rc<Sheet>,
    pub(crate) master: Rc<Sheet>,
    pub(crate) palette: Rc<Palette>,
    /// The deck's default text style, and its table styles.
    pub(crate) defaults: Rc<[Element; 2]>,
    pub(crate) number: Option<usize>,
}

/// Reads each layout and master once.
pub(crate) struct Stages {
    by_layout: HashMap<Option<String>, Stage>,
    defaults: Rc<[Element; 2]>,
}

impl Stages {
    pub(crate) fn new(deck: &Deck) -> Result<Self> {
        let text = deck.presentation.child("p:defaultTextStyle").cloned().unwrap_or_default();
        let tables =
            Sheet::read(&deck.package, deck.package.related(&deck.main, "tableStyles")?)?.root;
        Ok(Self {
            by_layout: HashMap::new(),
            defaults: Rc::new([text, tables.with_child(table_style()?)]),
        })
    }

    pub(crate) fn of_slide(&mut self, package: &Package, slide: &Slide) -> Result<Stage> {
        let mut stage = self.of_layout(package, package.related(&slide.part, "slideLayout")?)?;
        let own = [&slide.root, &stage.layout.root]
            .into_iter()
            .find_map(|root| root.path(&["p:clrMapOvr", "a:overrideClrMapping"]));
        if let Some(color_map) = own.cloned() {
            Rc::make_mut(&mut stage.palette).color_map = color_map;
        }
        Ok(stage)
    }

    pub(crate) fn of_layout(&mut self, package: &Package, part: Option<String>) -> Result<Stage> {
        if let Some(stage) = self.by_layout.get(&part) {
            return Ok(stage.clone());
        }
        let layout = Rc::new(Sheet::read(package, part.clone())?);
        let master = package.related(&layout.part, "slideMaster")?;
        let sibling =
            self.by_layout.values().find(|stage| Some(&stage.master.part) == master.as_ref());
        let stage = match sibling {
            Some(sibling) => Stage { layout, ..sibling.clone() },
            None => Stage { layout, ..self.of_master(package, master)? },
        };
        Ok(self.by_layout.entry(part).or_insert(stage).clone())
    }

    pub(crate) fn of_master(&self, package: &Package, part: Option<String>) -> Result<Stage> {
        let master = Sheet::read(package, part)?;
        let mut palette = Palette::read(package, &master.part)?;
        palette.color_map = master.root.child("p:clrMap").cloned().unwrap_or_default();
        Ok(Stage {
            layout: Rc::default(),
            master: master.into(),
            palette: palette.into(),
            defaults: self.defaults.clone(),
            number: None,
        })
    }

    /// Every layout, in the order of the masters and of their lists.
    pub(crate) fn all(&mut self, deck: &Deck) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for master in listed(&deck.package, &deck.main, &deck.presentation, "p:sldMasterIdLst")? {
            for layout in listed(
                &deck.package,
                &master,
                &deck.package.read_xml(&master)?,
                "p:sldLayoutIdLst",
            )? {
                stages.push(self.of_layout(&deck.package, Some(layout))?);
            }
        }
        Ok(stages)
    }
}

/// The parts that a list of ids names.
pub(crate) fn listed(
    package: &Package,
    part: &str,
    root: &Element,
    list: &str,
) -> Result<Vec<String>> {
    let links = package.links(part)?;
    let entries = root.child(list).into_iter().flat_map(Element::elements);
    Ok(entries
        .filter_map(|entry| links.part(entry.get("r:id")?))
        .filter(|part| package.contains(part))
        .map(String::from)
        .collect())
}

impl Stage {
    /// Whether a shape's paragraphs have bullets unless they say otherwise.
    pub(crate) fn has_bullets(&self, shape: &Element) -> bool {
        let settings =
            self.list_chain(shape).into_iter().filter_map(|list| list.child("a:lvl1pPr"));
        settings
            .flat_map(Element::elements)
            .find(|setting| drawing::is_bullet(setting))
            .is_some_and(|bullet| bullet.name != "a:buNone")
    }

    /// The list styles that a shape's text inherits from, the nearest first.
    pub(crate) fn list_chain<'a>(&'a self, shape: &'a Element) -> Vec<&'a Element> {
        let family = [shape].into_iter().chain(self.ancestors(shape));
        family
            .filter_map(|shape| shape.path(&["p:txBody", "a:lstStyle"]))
            .chain(self.list_styles(shape))
            .collect()
    }

    pub(crate) fn bounds(&self, shape: &Element) -> Option<Rect> {
        bounds(shape, &self.ancestors(shape))
    }

    /// Lends a painter for measuring text and tables, which need no links.
    pub(crate) fn measure<T>(&self, package: &Package, measure: impl FnOnce(Painter) -> T) -> T {
        measure(Painter {
            assets: &Assets::new(package),
            links: &Links::default(),
            palette: &self.palette,
            host: self,
        })
    }

    /// The layout's placeholders for content, in the order of their indices.
    pub(crate) fn slots(&self) -> Vec<&Element> {
        let mut slots = shapes::members(&self.layout.root);
        slots.retain(|shape| {
            role(shape).is_some_and(|role| role != "title" && !shapes::is_marginal(role))
        });
        slots.sort_by_key(|shape| index(shape));
        slots
    }
}

fn index(shape: &Element) -> u32 {
    placeholder(shape).and_then(|placeholder| placeholder.parsed("idx")).unwrap_or(0)
}

/// The role of the master's placeholder that one of a role inherits from.
fn base_role(role: &str) -> &str {
    if role == "title" || shapes::is_marginal(role) { role } else { "body" }
}

impl Host for Stage {
    fn ancestors(&self, shape: &Element) -> Vec<&Element> {
        let Some(own) = role(shape) else { return Vec::new() };
        let is_kin = |other: &&Element| role(other).map(base_role) == Some(base_role(own));
        let kin: Vec<&Element> =
            shapes::members(&self.layout.root).into_iter().filter(is_kin).collect();
        let in_layout = kin
            .iter()
            .find(|other| index(other) == index(shape))
            .or_else(|| kin.iter().find(|other| role(other) == Some(own)));
        in_layout
            .copied()
            .into_iter()
            .chain(shapes::members(&self.master.root).into_iter().find(is_kin))
            .collect()
    }

    fn list_styles(&self, shape: &Element) -> Vec<&Element> {
        let name = match role(shape).map(base_role) {
            Some("title") => Some("p:titleStyle"),
            Some("body") => Some("p:bodyStyle"),
            _ => None,
        };
        name.and_then(|name| self.master.root.path(&["p:txStyles", name]))
            .into_iter()
            .chain([&self.defaults[0]])
            .collect()
    }

    /// Office's built-in styles need not be in the file, and then ours, the last, stands in.
    fn table_style(&self, id: &str) -> Option<&Element> {
        let styles = || self.defaults[1].elements();
        styles().find(|style| style.get("styleId") == Some(id)).or_else(|| styles().next_back())
    }

    fn slide_number(&self) -> Option<usize> {
        self.number
    }
}

/// A layout that a slide can name.
#[derive(Debug, Serialize)]
pub struct LayoutSummary {
    pub name: String,
    /// What its placeholders take, in the order in which they are filled.
    pub placeholders: Vec<&'static str>,
}

pub fn list_layouts(source: &Source) -> Result<Vec<LayoutSummary>> {
    let deck = Deck::open(source)?;
    let stages = Stages::new(&deck)?.all(&deck)?;
    if stages.is_empty() {
        return Err(Error::input("the deck has no layouts"));
    }
    let takes = |shape| match role(shape) {
        Some("title") => "title",
        Some("body" | "subTitle") => "text",
        Some("pic") => "image",
        Some("tbl") => "table",
        Some("chart") => "chart",
        _ => "any",
    };
    let summary = |stage| {
        let slots = Stage::slots(stage);
        let placeholders = shapes::with_role(&stage.layout.root, "title")
            .into_iter()
            .chain(slots)
            .map(takes)
            .collect();
        LayoutSummary { name: stage.layout.name().into(), placeholders }
    };
    Ok(stages.iter().map(summary).collect())
}
