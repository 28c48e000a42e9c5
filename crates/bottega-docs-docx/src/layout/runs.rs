//! What a paragraph holds: text, fields, notes and drawings.

use bottega_docs_core::{Align, Color};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, Font, Inline, Item, TabStop, TextStyle};

use super::blocks::Obstacle;
use super::{Context, look};
use crate::markup::contents;
use crate::numbering::numeral;
use crate::revisions::adds;
use crate::styles::Properties;
use crate::text;

const INSERTED: Color = Color(0x0000_58B8);
const DELETED: Color = Color(0x00C0_1818);

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) inlines: Vec<Inline>,
    /// What came before each page break.
    pub(super) earlier_pages: Vec<Vec<Inline>>,
    /// Floating pictures that leave no room beside them.
    pub(super) floats: Vec<Block>,
    pub(super) obstacle: Option<Obstacle>,
    /// The stops of tabs that bring their own.
    pub(super) tabs: Vec<TabStop>,
}

pub(super) fn revised(style: TextStyle, change: Option<&Element>) -> TextStyle {
    match change.and_then(adds) {
        Some(true) => TextStyle { color: INSERTED, underline: true, ..style },
        Some(false) => TextStyle { color: DELETED, strike: true, ..style },
        None => style,
    }
}

impl Context<'_, '_> {
    /// `fonts` are the run properties that the paragraph gives, and `change` a tracked change.
    pub(super) fn gather(
        &self,
        parent: &Element,
        fonts: &[&Element],
        link: Option<&str>,
        change: Option<&Element>,
        gathered: &mut Gathered,
    ) {
        for child in contents(parent) {
            match child.name.as_str() {
                "w:r" => {
                    let mut properties = self.layout.styles.of_run(child.child("w:rPr"));
                    properties.0.extend(fonts);
                    let style = TextStyle {
                        link: link.map(String::from),
                        ..revised(self.text_style(&properties), change)
                    };
                    self.run(child, &properties, &style, parent.get("w:instr"), gathered);
                }
                "w:hyperlink" => {
                    let outside = child
                        .get("r:id")
                        .and_then(|id| self.links().get(id))
                        .map(|link| link.target.clone());
                    let target = outside.or_else(|| Some(format!("#{}", child.get("w:anchor")?)));
                    self.gather(child, fonts, target.as_deref(), change, gathered);
                }
                "w:fldSimple" => self.gather(child, fonts, link, change, gathered),
                "w:bookmarkStart" => {
                    let name = child.get("w:name").unwrap_or_default().to_owned();
                    gathered.inlines.push(Inline::Mark(Item::Anchor { name, bookmark: None }));
                }
                "m:oMath" | "m:oMathPara" => {
                    let style = TextStyle {
                        font: Font::named("Times", false, true),
                        ..self.text_style(&Properties(fonts.to_vec()))
                    };
                    gather_equation(child, &style, &mut gathered.inlines);
                }
                _ if adds(child).is_some() => {
                    self.gather(child, fonts, link, Some(child), gathered);
                }
                _ => {}
            }
        }
    }

    fn run(
        &self,
        run: &Element,
        properties: &Properties,
        style: &TextStyle,
        field: Option<&str>,
        gathered: &mut Gathered,
    ) {
        let is_upper = properties.is_on("w:caps") || properties.is_on("w:smallCaps");
        for child in contents(run) {
            let mut fields = self.layout.fields.borrow_mut();
            let unfilled = self
                .page_field(fields.code())
                .filter(|_| fields.hides_text() && child.get("w:fldCharType") == Some("end"));
            fields.track(child);
            let is_hidden = fields.hides_text();
            let computed = self.page_field(field.unwrap_or(fields.code()));
            drop(fields);
            let text = match child.name.as_str() {
                "w:fldChar" => {
                    unfilled.or(text::check_box(child).map(String::from)).unwrap_or_default()
                }
                _ if is_hidden || properties.is_on("w:vanish") => continue,
                "w:t" if computed.is_some() => computed.unwrap_or_default(),
                "w:br" if child.get("w:type") == Some("page") => {
                    gathered.earlier_pages.push(std::mem::take(&mut gathered.inlines));
                    continue;
                }
                "w:ptab" => {
                    let align = look::alignment(child.get("w:alignment"));
                    gathered.tabs.extend((align != Align::Left).then_some(TabStop {
                        position: self.width * align.share(),
                        align,
                        is_dotted: false,
                    }));
                    "\t".into()
                }
                "w:footnoteReference" | "w:endnoteReference" => {
                    self.note(child, gathered).unwrap_or_default()
                }
                "w:footnoteRef" | "w:endnoteRef" => self.note.unwrap_or_default().into(),
                "w:ruby" => child.child("w:rubyBase").map(text::of).unwrap_or_default(),
                "w:drawing" | "w:pict" | "w:object" => {
                    child.elements().for_each(|drawing| self.drawing(drawing, gathered));
                    continue;
                }
                _ => text::characters(child),
            };
            if !text.is_empty() {
                gathered.inlines.push(Inline::Text(
                    if is_upper { text.to_uppercase() } else { text },
                    style.clone(),
                ));
            }
        }
    }

    /// The value of a field that differs from page to page.
    fn page_field(&self, code: &str) -> Option<String> {
        let (page, pages) = self.numbers?;
        match code.split_whitespace().next()? {
            "PAGE" => Some(page.into()),
            "NUMPAGES" => Some(pages.to_string()),
            _ => None,
        }
    }

    /// Lays out the note that a reference names, and returns its number.
    fn note(&self, reference: &Element, gathered: &mut Gathered) -> Option<String> {
        let layout = self.layout;
        let key = reference.name.replace("Reference", reference.get("w:id")?);
        let (story, note) =
            layout.notes.borrow_mut().remove(&key).filter(|_| self.note.is_none())?;
        let is_footnote = note.name == "w:footnote";
        let number = if is_footnote {
            layout.footnote_count.set(layout.footnote_count.get() + 1);
            layout.footnote_count.get().to_string()
        } else {
            numeral(u32::try_from(layout.endnotes.borrow().len() + 1).ok()?, Some("lowerRoman"))
        };
        let width = self.page.column(0).width;
        let blocks = Context {
            story,
            width,
            note: Some(&number),
            table_style: &[],
            background: None,
            ..*self
        }
        .blocks(&contents(note));
        let mut notes = if is_footnote { &layout.footnotes } else { &layout.endnotes }.borrow_mut();
        gathered.inlines.extend(is_footnote.then_some(Inline::Mark(Item::Note(notes.len()))));
        notes.push(blocks);
        Some(number).filter(|_| reference.flag("w:customMarkFollows") != Some(true))
    }
}

/// An equation on one line, with fractions as `(a)/(b)`.
fn gather_equation(element: &Element, style: &TextStyle, inlines: &mut Vec<Inline>) {
    let setting = |name| element.elements().next()?.child(name)?.get("m:val");
    let (opening, closing) = match element.name.as_str() {
        "m:t" => return inlines.push(Inline::Text(element.text(), style.clone())),
        "m:num" => ("(", ")/"),
        "m:den" => ("(", ")"),
        "m:rad" => ("√(", ")"),
        "m:d" => (setting("m:begChr").unwrap_or("("), setting("m:endChr").unwrap_or(")")),
        "m:nary" => (setting("m:chr").unwrap_or("∫"), ""),
        _ => ("", ""),
    };
    let inner = match element.name.as_str() {
        "m:sup" => style.clone().superscript(),
        "m:sub" | "m:lim" => style.clone().subscript(),
        _ => style.clone(),
    };
    inlines.push(Inline::Text(opening.into(), style.clone()));
    element.elements().for_each(|child| gather_equation(child, &inner, inlines));
    inlines.push(Inline::Text(closing.into(), style.clone()));
}
