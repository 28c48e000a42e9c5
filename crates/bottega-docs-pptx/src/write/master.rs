//! The built-in master, and the placeholders that masters and layouts are made of.

use bottega_docs_core::{Length, Result, Theme};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Package, drawing, theme};
use bottega_docs_render::Rect;

use super::text::{INDENT, slide_number};
use crate::deck::{self, Deck, content_type};
use crate::shapes::{self, canvas, placement, scheme_fill, text_body};

const MAIN: &str = "ppt/presentation.xml";
const MASTER: &str = "ppt/slideMasters/slideMaster1.xml";
/// Masters and layouts share the ids from here on.
pub(super) const FIRST_MASTER_ID: u32 = 1 << 31;
const MARGIN: f32 = 56.0;

/// A placeholder of a master or a layout. What it leaves unsaid, it inherits.
pub(super) struct Placeholder {
    role: &'static str,
    index: u32,
    area: Option<Rect>,
    fill: Option<&'static str>,
    settings: Element,
    levels: Vec<Element>,
}

impl Placeholder {
    pub(super) fn new(role: &'static str, index: u32, area: impl Into<Option<Rect>>) -> Self {
        Self {
            role,
            index,
            area: area.into(),
            fill: None,
            settings: Element::new("a:bodyPr"),
            levels: Vec::new(),
        }
    }

    /// Text without bullets, of a size and in a colour of the theme.
    pub(super) fn font(self, size: f32, color: &str) -> Self {
        let level = Element::new("a:lvl1pPr").with("marL", 0).with("indent", 0);
        Self {
            levels: vec![level.with_children([
                spacing("a:spcBef", size / 4.0),
                Element::new("a:buNone"),
                font(size, color),
            ])],
            ..self
        }
    }

    /// The inherited text, in other sizes for its first levels.
    pub(super) fn sizes(self, sizes: &[f32]) -> Self {
        let level = |(size, number): (&f32, u8)| {
            Element::new(&format!("a:lvl{number}pPr"))
                .with_child(Element::new("a:defRPr").with("sz", size * 100.0))
        };
        Self { levels: sizes.iter().zip(1..).map(level).collect(), ..self }
    }

    /// `anchor` is `t`, `ctr` or `b`, and `align` is `l`, `ctr` or `r`.
    pub(super) fn aligned(mut self, anchor: &str, align: &str) -> Self {
        self.settings.set("anchor", anchor);
        self.levels.iter_mut().for_each(|level| level.set("algn", align));
        self
    }

    /// For a slide that is larger or smaller than usual.
    pub(super) fn scaled(mut self, scale: f32) -> Self {
        for font in self.levels.iter_mut().filter_map(|level| level.child_mut("a:defRPr")) {
            font.set(
                "sz",
                (font.parsed::<f32>("sz").unwrap_or(0.0) * scale / 50.0).round().max(2.0) * 50.0,
            );
        }
        self
    }

    pub(super) fn bold(mut self) -> Self {
        for font in self.levels.iter_mut().filter_map(|level| level.child_mut("a:defRPr")) {
            font.set("b", 1);
        }
        self
    }

    /// With a background, and `padding` above and below the text.
    pub(super) fn filled(mut self, color: &'static str, padding: f32) -> Self {
        for (sides, points) in [(["lIns", "rIns"], padding.max(12.0)), (["tIns", "bIns"], padding)]
        {
            for side in sides {
                self.settings.set(side, Length(points).emu());
            }
        }
        Self { fill: Some(color), ..self }
    }

    /// Text starts at the box's edge, in line with tables and charts, and shrinks to fit.
    fn flush(self) -> Self {
        Self {
            settings: self
                .settings
                .with("lIns", 0)
                .with("rIns", 0)
                .with_child(Element::new("a:normAutofit")),
            ..self
        }
    }

    pub(super) fn write(self, id: u64) -> Element {
        let mut link = Element::new("p:ph");
        if self.role != "obj" {
            link.set("type", self.role);
        }
        if self.index > 0 {
            link.set("idx", self.index);
        }
        let (name, prompt) = match self.role {
            "title" | "ctrTitle" => ("Title", drawing::runs("Title", None)),
            "sldNum" => ("Slide Number", vec![slide_number("‹#›")]),
            "ftr" => ("Footer", drawing::runs("Footer", None)),
            _ => ("Content", drawing::runs("Text", None)),
        };
        let place = self
            .area
            .into_iter()
            .flat_map(|area| [placement("a:xfrm", area), drawing::rectangle()]);
        let mut body = text_body("p:txBody", vec![Element::new("a:p").with_children(prompt)]);
        body.children[0] = self.settings.into();
        body.children[1] = Element::new("a:lstStyle").with_children(self.levels).into();
        shapes::start("Sp", id, &format!("{name} {id}"), Some(link))
            .with_child(
                Element::new("p:spPr")
                    .with_children(place)
                    .with_children(self.fill.map(scheme_fill)),
            )
            .with_children((self.role != "sldImg").then_some(body))
    }
}

/// A rectangle in a colour of the theme.
pub(super) fn band(id: u64, area: Rect, color: &str) -> Element {
    let no_line = Element::new("a:ln").with_child(Element::new("a:noFill"));
    let properties = Element::new("p:spPr").with_children([
        placement("a:xfrm", area),
        drawing::rectangle(),
        scheme_fill(color),
        no_line,
    ]);
    shapes::start("Sp", id, &format!("Band {id}"), None).with_child(properties)
}

pub(super) fn spacing(name: &str, points: f32) -> Element {
    Element::new(name).with_child(Element::new("a:spcPts").with("val", (points * 100.0).round()))
}

fn font(size: f32, color: &str) -> Element {
    Element::new("a:defRPr").with("sz", (size * 100.0).round()).with_child(scheme_fill(color))
}

fn typeface(slot: &str) -> [Element; 3] {
    [("a:latin", "lt"), ("a:ea", "ea"), ("a:cs", "cs")]
        .map(|(name, script)| Element::new(name).with("typeface", format!("+{slot}-{script}")))
}

pub(super) fn color_map() -> Element {
    let swapped = [("bg1", "lt1"), ("tx1", "dk1"), ("bg2", "lt2"), ("tx2", "dk2")];
    let same =
        ["accent1", "accent2", "accent3", "accent4", "accent5", "accent6", "hlink", "folHlink"]
            .map(|name| (name, name));
    swapped
        .into_iter()
        .chain(same)
        .fold(Element::new("p:clrMap"), |map, (name, slot)| map.with(name, slot))
}

fn text_styles() -> Element {
    let title = Element::new("a:lvl1pPr").with("algn", "l").with_children([
        Element::new("a:lnSpc").with_child(Element::new("a:spcPct").with("val", 90_000)),
        Element::new("a:buNone"),
        font(30.0, "tx2").with("b", 1).with_children(typeface("mj")),
    ]);
    let level = |depth: usize| {
        let (size, space, bullet) =
            [(24.0, 14.0, "•"), (20.0, 5.0, "–"), (18.0, 4.0, "•")][depth.min(2)];
        Element::new(&format!("a:lvl{}pPr", depth + 1))
            .with("marL", INDENT * (depth + 1))
            .with("indent", -INDENT.cast_signed())
            .with_children([
                spacing("a:spcBef", space),
                Element { name: "a:buClr".into(), ..scheme_fill("accent1") },
                Element::new("a:buFont").with("typeface", "Arial"),
                Element::new("a:buChar").with("char", bullet),
                font(size, "tx1").with_children(typeface("mn")),
            ])
    };
    Element::new("p:txStyles").with_children([
        Element::new("p:titleStyle").with_child(title),
        Element::new("p:bodyStyle").with_children((0..9).map(level)),
        plain_style("p:otherStyle"),
    ])
}

fn plain_style(name: &str) -> Element {
    let level = |number| {
        Element::new(&format!("a:lvl{number}pPr"))
            .with_child(font(18.0, "tx1").with_children(typeface("mn")))
    };
    Element::new(name).with_children((1..=9).map(level))
}

/// A deck with a master, but as yet no layouts and no slides.
pub(crate) fn blank(theme: &Theme, (width, height): (f32, f32)) -> Result<Deck> {
    let (inner, foot) = (width - 2.0 * MARGIN, height - 36.0);
    let placeholders = [
        Placeholder::new("title", 0, Rect::new(MARGIN, 28.0, inner, 72.0)).aligned("ctr", "l"),
        Placeholder::new("body", 1, Rect::new(MARGIN, 116.0, inner, height - 168.0)),
        Placeholder::new("ftr", 3, Rect::new(MARGIN, foot, inner - 90.0, 24.0))
            .font(11.0, "muted")
            .aligned("ctr", "l"),
        Placeholder::new("sldNum", 4, Rect::new(width - MARGIN - 80.0, foot, 80.0, 24.0))
            .font(11.0, "muted")
            .aligned("ctr", "r"),
    ];
    let shapes =
        placeholders.into_iter().zip(3..).map(|(placeholder, id)| placeholder.flush().write(id));
    let shapes = [band(2, Rect::new(0.0, 44.0, 14.0, 40.0), "accent1")].into_iter().chain(shapes);
    let master = deck::root("p:sldMaster").with_children([
        canvas(Some("bg1"), shapes),
        color_map(),
        Element::new("p:sldLayoutIdLst"),
        text_styles(),
    ]);

    let mut package = Package::default();
    package.add_xml(MASTER, &content_type("slideMaster"), &master)?;
    theme::add(&mut package, MASTER, "ppt/theme/theme1.xml", theme)?;
    let entry = Element::new("p:sldMasterId")
        .with("id", FIRST_MASTER_ID)
        .with("r:id", package.relate(MAIN, "slideMaster", MASTER)?);
    package.relate(MAIN, "theme", "ppt/theme/theme1.xml")?;
    package.add_xml(
        "ppt/presProps.xml",
        &content_type("presProps"),
        &deck::root("p:presentationPr"),
    )?;
    package.relate(MAIN, "presProps", "ppt/presProps.xml")?;
    let size = |name, width, height| {
        Element::new(name).with("cx", Length(width).emu()).with("cy", Length(height).emu())
    };
    let presentation = deck::root("p:presentation").with_children([
        Element::new("p:sldMasterIdLst").with_child(entry),
        size("p:sldSz", width, height),
        size("p:notesSz", 540.0, 720.0),
        plain_style("p:defaultTextStyle"),
    ]);
    package.add_xml(MAIN, &content_type("presentation.main"), &presentation)?;
    package.relate("", "officeDocument", MAIN)?;
    Deck::of(package)
}
