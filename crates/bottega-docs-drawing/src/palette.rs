//! A theme as one slide or document sees it.

use bottega_docs_core::{Color, Result, Theme};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Package, drawing, theme};
use bottega_docs_render::Paint;

#[derive(Clone)]
pub struct Palette {
    pub theme: Theme,
    /// Says which of the theme's colours `tx1`, `bg1` and the like stand for.
    pub color_map: Element,
    /// The theme's `a:fmtScheme`.
    formats: Element,
}

impl Palette {
    /// The theme that `source` links to: a document or a slide master.
    pub fn read(package: &Package, source: &str) -> Result<Self> {
        let root =
            package.related(source, "theme")?.map(|part| package.read_xml(&part)).transpose()?;
        Ok(Self {
            theme: theme::read(package, source)?,
            color_map: Element::default(),
            formats: root.and_then(|root| root.find("a:fmtScheme").cloned()).unwrap_or_default(),
        })
    }

    pub fn named(&self, name: &str) -> Option<Color> {
        theme::scheme_color(&self.theme, self.color_map.get(name).unwrap_or(name))
    }

    /// The colour inside `parent`. A theme's formats take theirs from `placeholder`.
    pub(crate) fn paint(&self, parent: &Element, placeholder: Option<Color>) -> Option<Paint> {
        let scheme = |name: &str| if name == "phClr" { placeholder } else { self.named(name) };
        let opacity = parent.find("a:alpha").and_then(|alpha| drawing::share(alpha, "val"));
        Some(Paint {
            color: drawing::color_with(parent, &scheme)?,
            opacity: opacity.unwrap_or(1.0),
        })
    }

    pub(crate) fn color(&self, parent: &Element) -> Option<Color> {
        self.paint(parent, None).map(|paint| paint.color)
    }

    /// The fill or the line of the theme that an `a:fillRef` or an `a:lnRef` picks.
    pub(crate) fn format(&self, reference: &Element) -> Option<&Element> {
        let (list, position) = match reference.parsed::<usize>("idx")? {
            index if reference.name == "a:lnRef" => ("a:lnStyleLst", index),
            index @ 1000.. => ("a:bgFillStyleLst", index - 1000),
            index => ("a:fillStyleLst", index),
        };
        self.formats.child(list)?.elements().nth(position.checked_sub(1)?)
    }

    /// A font's name, for which `+mj-lt` and `+mn-lt` point to the theme.
    pub(crate) fn typeface<'a>(&'a self, name: &'a str) -> &'a str {
        match name.get(..3) {
            Some("+mj") => &self.theme.heading_font,
            Some("+mn") => &self.theme.body_font,
            _ => name,
        }
    }

    /// The theme with its text and background as they are mapped, for a chart.
    pub(crate) fn mapped(&self) -> Theme {
        let [text, background] = ["tx1", "bg1"].map(|name| self.named(name).unwrap_or_default());
        Theme { text, background, ..self.theme.clone() }
    }
}
