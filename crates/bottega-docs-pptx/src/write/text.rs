//! Paragraphs and runs.

use bottega_docs_core::Result;
use bottega_docs_core::markdown::Span;
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Package, drawing};

use super::master::spacing;
use crate::plan::{Kind, Line};
use crate::shapes::{PARAGRAPH_PROPERTIES, RUN_PROPERTIES, scheme_fill};

/// The step from one level of a list to the next, in English Metric Units.
pub(super) const INDENT: usize = 285_750;
const HIGHEST_START: u64 = 32_767;

/// Writes the text of one shape or cell.
#[derive(Default)]
pub(crate) struct Typist<'a> {
    /// The package and the slide's part, for links. A text that is only measured needs none.
    pub(crate) links: Option<(&'a mut Package, &'a str)>,
    /// The paragraphs that are being replaced, whose format the new ones take on.
    pub(crate) models: Vec<&'a Element>,
    /// Whether the shape's own style has bullets, which plain paragraphs must then turn off.
    pub(crate) inherits_bullets: bool,
}

pub(super) fn slide_number(text: &str) -> Element {
    let field = Element::new("a:fld")
        .with("id", "{5B0D1E6A-7C43-4F0E-9A21-3D8C6B1F4E72}")
        .with("type", "slidenum");
    field.with_child(Element::new("a:t").with_text(text))
}

impl Typist<'_> {
    pub(crate) fn paragraphs(&mut self, lines: &[Line]) -> Result<Vec<Element>> {
        let has_list = lines.iter().any(|line| matches!(line.kind, Kind::Bullet | Kind::Number(_)));
        // Each item of a list names the list's first number. By level: that, and the last so far.
        let mut numbers = [None::<(u64, u64)>; 9];
        let mut written = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let level_of = |model: &Element| {
                model.child("a:pPr").and_then(|own| own.parsed("lvl")).unwrap_or(0)
            };
            let alike = |model: &&&Element| level_of(model) == line.level;
            let model = self
                .models
                .get(index)
                .filter(alike)
                .or_else(|| self.models.iter().rfind(alike))
                .copied();
            let mut properties = model
                .and_then(|model| model.child("a:pPr"))
                .cloned()
                .unwrap_or_else(|| Element::new("a:pPr"));
            let format = model.and_then(usual_format);
            numbers[line.level + 1..].fill(None);
            numbers[line.level] = match (line.kind, numbers[line.level]) {
                (Kind::Number(number), Some((first, last))) if last + 1 == number => {
                    Some((first, number))
                }
                (Kind::Number(number), _) => Some((number, number)),
                _ => None,
            };
            if has_list || self.models.is_empty() {
                self.set_bullet(&mut properties, line, numbers[line.level].map(|(first, _)| first));
            }
            if index > 0 && [line.kind, lines[index - 1].kind] == [Kind::Code; 2] {
                properties.replace_ordered(spacing("a:spcBef", 0.0), PARAGRAPH_PROPERTIES);
            }
            let mut paragraph = Element::new("a:p").with_child(properties);
            for span in &line.spans {
                paragraph = paragraph.with_children(drawing::runs(
                    &span.text,
                    Some(&self.format(format, span, line.kind)?),
                ));
            }
            let end = format
                .filter(|_| line.spans.is_empty())
                .map(|format| Element { name: "a:endParaRPr".into(), ..format.clone() });
            written.push(paragraph.with_children(end));
        }
        Ok(written)
    }

    fn set_bullet(&self, properties: &mut Element, line: &Line, first_number: Option<u64>) {
        let own = properties
            .elements()
            .find(|property| drawing::is_bullet(property))
            .map(|bullet| bullet.name.clone());
        if line.level > 0 {
            properties.set("lvl", line.level);
        }
        let (bullet, hanging) = match (line.kind, own.as_deref()) {
            (Kind::Bullet, Some("a:buChar" | "a:buBlip")) => return,
            (Kind::Bullet, None) if self.inherits_bullets => return,
            (Kind::Bullet, _) => (Element::new("a:buChar").with("char", "•"), INDENT),
            (Kind::Number(_), _) => {
                let start = first_number.unwrap_or(1).clamp(1, HIGHEST_START);
                properties.replace_ordered(
                    Element::new("a:buFont").with("typeface", "+mn-lt"),
                    PARAGRAPH_PROPERTIES,
                );
                (
                    Element::new("a:buAutoNum").with("type", "arabicPeriod").with("startAt", start),
                    INDENT * 3 / 2,
                )
            }
            (Kind::Plain | Kind::Heading, None) if !self.inherits_bullets => return,
            (Kind::Plain | Kind::Heading | Kind::Code, _) => (Element::new("a:buNone"), 0),
        };
        properties.set("marL", INDENT * line.level + hanging);
        properties.set("indent", -hanging.cast_signed());
        properties.retain(|property| !drawing::is_bullet(property));
        properties.insert_ordered(bullet, PARAGRAPH_PROPERTIES);
    }

    fn format(
        &mut self,
        base: Option<&Element>,
        Span { style, .. }: &Span,
        kind: Kind,
    ) -> Result<Element> {
        let mut format = Element { name: "a:rPr".into(), ..base.cloned().unwrap_or_default() };
        format.remove("a:hlinkClick");
        format.unset("err");
        let attributes = [
            (style.bold || kind == Kind::Heading, "b", "1"),
            (style.italic, "i", "1"),
            (style.underline, "u", "sng"),
            (style.strike, "strike", "sngStrike"),
            (style.superscript, "baseline", "30000"),
            (style.subscript, "baseline", "-25000"),
            (kind == Kind::Code, "sz", "1600"),
        ];
        for (_, name, value) in attributes.into_iter().filter(|attribute| attribute.0) {
            format.set(name, value);
        }
        if kind == Kind::Heading {
            format.retain(|property| !property.name.ends_with("Fill"));
            format.insert_ordered(scheme_fill("accent1"), RUN_PROPERTIES);
        }
        if style.code || kind == Kind::Code {
            format.replace_ordered(
                Element::new("a:latin").with("typeface", "Courier New"),
                RUN_PROPERTIES,
            );
        }
        if let (Some(address), Some((package, part))) =
            (style.link.as_ref().filter(|link| !link.is_empty()), &mut self.links)
        {
            let id = package.relate_external(part, "hyperlink", &address.replace(' ', "%20"))?;
            format.insert_ordered(Element::new("a:hlinkClick").with("r:id", id), RUN_PROPERTIES);
        }
        Ok(format)
    }
}

/// The format that most of a paragraph's text has.
fn usual_format(paragraph: &Element) -> Option<&Element> {
    let longest = paragraph.all("a:r").max_by_key(|run| drawing::run_text(run).len());
    longest.map_or(paragraph.child("a:endParaRPr"), |run| run.child("a:rPr"))
}
