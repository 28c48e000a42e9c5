//! Paragraphs, with what they inherit for their level.

use bottega_docs_core::{Align, Color};
use bottega_docs_office::drawing::{is_bullet, points, run_text, share};
use bottega_docs_office::markers;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Font, Inline, LineSpacing, Paragraph, TextStyle};

use crate::Painter;
use crate::fill::own_fill;

const LEVELS: usize = 9;

/// Where a text's formatting comes from, apart from the text itself.
pub(crate) struct Inheritance<'a> {
    /// The text's own list style.
    pub(crate) own: Option<&'a Element>,
    /// From the style of the shape or the table, which ranks between `own` and `lists`.
    pub(crate) color: Option<Color>,
    pub(crate) typeface: Option<&'a str>,
    pub(crate) is_bold: bool,
    pub(crate) lists: Vec<&'a Element>,
    pub(crate) font_scale: f32,
    pub(crate) spacing_reduction: f32,
}

/// One paragraph's properties, the nearest first.
struct Level<'a> {
    painter: &'a Painter<'a>,
    inheritance: &'a Inheritance<'a>,
    properties: Vec<&'a Element>,
    /// How many of them rank above the shape's style.
    own: usize,
}

impl Painter<'_> {
    pub(crate) fn paragraphs(&self, body: &Element, inheritance: &Inheritance) -> Vec<Paragraph> {
        let mut counts = [0; LEVELS];
        let mut paragraphs: Vec<Paragraph> = Vec::new();
        for element in body.all("a:p") {
            let own = element.child("a:pPr");
            let depth = own.and_then(|own| own.parsed::<usize>("lvl")).unwrap_or(0).min(LEVELS - 1);
            let name = format!("a:lvl{}pPr", depth + 1);
            let mut properties: Vec<&Element> =
                own.into_iter().chain(inheritance.own.and_then(|list| list.child(&name))).collect();
            let own = properties.len();
            properties.extend(inheritance.lists.iter().filter_map(|list| list.child(&name)));
            counts[depth + 1..].fill(0);
            let level = Level { painter: self, inheritance, properties, own };
            let mut paragraph = level.paragraph(element, &mut counts[depth]);
            // In a drawing, the spaces between two paragraphs add up.
            paragraph.space_before += paragraphs.last().map_or(0.0, |last| last.space_after);
            paragraphs.push(paragraph);
        }
        paragraphs
    }
}

impl Level<'_> {
    fn child(&self, name: &str) -> Option<&Element> {
        self.properties.iter().find_map(|properties| properties.child(name))
    }

    fn paragraph(&self, element: &Element, count: &mut u32) -> Paragraph {
        let mut inlines: Vec<Inline> = element.elements().filter_map(|run| self.run(run)).collect();
        let first = match inlines.first() {
            Some(Inline::Text(_, style)) => style.clone(),
            _ => self.style(element.child("a:endParaRPr")),
        };
        let length = |name| {
            self.properties.iter().find_map(|properties| points(properties, name)).unwrap_or(0.0)
        };
        let (mut left, first_line) = (length("marL"), length("indent"));
        left = left.max(-first_line);
        let size = first.size;
        if inlines.is_empty() {
            inlines.push(Inline::Text(String::new(), first));
        } else if let Some(marker) = self.marker(count) {
            let color = self.child("a:buClr").and_then(|color| self.painter.palette.color(color));
            let scale = self
                .child("a:buSzPct")
                .and_then(|scale| share(scale, "val"))
                .unwrap_or(1.0)
                .clamp(0.25, 1.0);
            let style = TextStyle::new(first.font, size * scale, color.unwrap_or(first.color));
            inlines
                .insert(0, Inline::Text(marker + if first_line < 0.0 { "\t" } else { " " }, style));
        }
        let spacing = |name| {
            let amount = self.child(name)?.elements().next()?;
            Some(if amount.name == "a:spcPct" {
                LineSpacing::Multiple(share(amount, "val")? - self.inheritance.spacing_reduction)
            } else {
                LineSpacing::Exactly(amount.parsed::<f32>("val")? / 100.0)
            })
        };
        let space = |name| match spacing(name) {
            Some(LineSpacing::Multiple(lines)) => lines.max(0.0) * size * 1.2,
            Some(LineSpacing::Exactly(points) | LineSpacing::AtLeast(points)) => points,
            None => 0.0,
        };
        Paragraph {
            inlines,
            align: match self.properties.iter().find_map(|properties| properties.get("algn")) {
                Some("ctr") => Align::Center,
                Some("r") => Align::Right,
                Some("just" | "dist") => Align::Justify,
                _ => Align::Left,
            },
            left,
            first_line,
            space_before: space("a:spcBef"),
            space_after: space("a:spcAft"),
            line_spacing: spacing("a:lnSpc")
                .unwrap_or(LineSpacing::Multiple(1.0 - self.inheritance.spacing_reduction)),
            ..Paragraph::default()
        }
    }

    fn marker(&self, count: &mut u32) -> Option<String> {
        let bullet = self
            .properties
            .iter()
            .flat_map(|properties| properties.elements())
            .find(|property| is_bullet(property));
        let before = std::mem::take(count);
        let bullet = bullet.filter(|bullet| bullet.name != "a:buNone")?;
        let Some(kind) = bullet.get("type") else {
            let font =
                self.child("a:buFont").and_then(|font| font.get("typeface")).unwrap_or_default();
            let character = bullet.get("char").and_then(|text| text.chars().next()).unwrap_or('•');
            return Some(markers::symbol(character, font).into());
        };
        *count = before + 1;
        let number = before.saturating_add(bullet.parsed("startAt").unwrap_or(1));
        let numeral = match kind.get(..5) {
            Some("alpha") => markers::letters(number),
            Some("roman") => markers::roman(number),
            _ => number.to_string(),
        };
        let numeral = if kind.contains("Uc") { numeral.to_uppercase() } else { numeral };
        let endings = [("ParenBoth", "(", ")"), ("ParenR", "", ")"), ("Period", "", ".")];
        let (_, opening, closing) =
            endings.into_iter().find(|ending| kind.ends_with(ending.0)).unwrap_or_default();
        Some(format!("{opening}{numeral}{closing}"))
    }

    fn run(&self, run: &Element) -> Option<Inline> {
        let number =
            self.painter.host.slide_number().filter(|_| run.get("type") == Some("slidenum"));
        let text = number.map_or_else(|| run_text(run), |number| number.to_string());
        let own = run.child("a:rPr");
        let is_upper =
            self.fonts(own).find_map(|font| font.get("cap")).is_some_and(|caps| caps != "none");
        (!text.is_empty()).then(|| {
            Inline::Text(if is_upper { text.to_uppercase() } else { text }, self.style(own))
        })
    }

    fn fonts<'a>(&'a self, own: Option<&'a Element>) -> impl Iterator<Item = &'a Element> {
        own.into_iter()
            .chain(self.properties.iter().filter_map(|properties| properties.child("a:defRPr")))
    }

    fn style(&self, own: Option<&Element>) -> TextStyle {
        let Painter { palette, links, .. } = self.painter;
        let get = |name| self.fonts(own).find_map(|font| font.get(name));
        let flag = |name| self.fonts(own).find_map(|font| font.flag(name));
        let near = || {
            own.into_iter().chain(
                self.properties[..self.own]
                    .iter()
                    .filter_map(|properties| properties.child("a:defRPr")),
            )
        };
        let typeface_of = |font| Element::child(font, "a:latin")?.get("typeface");
        let typeface = near()
            .find_map(typeface_of)
            .or(self.inheritance.typeface)
            .or_else(|| self.fonts(None).find_map(typeface_of))
            .unwrap_or("+mn-lt");
        let color_of = |font| Some(self.painter.flat(own_fill(font)?, None)?.color);
        let link = own.and_then(|own| links.get(own.child("a:hlinkClick")?.get("r:id")?));
        let color = link
            .and_then(|_| palette.named("hlink"))
            .or_else(|| near().find_map(color_of))
            .or(self.inheritance.color)
            .or_else(|| self.fonts(None).find_map(color_of))
            .or_else(|| palette.named("tx1"));
        let size =
            get("sz").and_then(|size| size.parse::<f32>().ok()).map_or(18.0, |size| size / 100.0);
        let font = Font::named(
            palette.typeface(typeface),
            flag("b").unwrap_or(self.inheritance.is_bold),
            flag("i") == Some(true),
        );
        let style = TextStyle {
            underline: link.is_some() || get("u").is_some_and(|line| line != "none"),
            strike: get("strike").is_some_and(|line| line != "noStrike"),
            highlight: own.and_then(|own| palette.color(own.child("a:highlight")?)),
            link: link.filter(|link| link.is_external).map(|link| link.target.clone()),
            ..TextStyle::new(
                font,
                (size * self.inheritance.font_scale).clamp(1.0, 4000.0),
                color.unwrap_or_default(),
            )
        };
        match self.fonts(own).find_map(|font| share(font, "baseline")).unwrap_or(0.0) {
            ..0.0 => style.subscript(),
            0.0 => style,
            _ => style.superscript(),
        }
    }
}
