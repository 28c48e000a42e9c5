//! The text that a paragraph shows, with its tracked changes accepted.

use bottega_docs_office::markers;
use bottega_docs_office::xml::Element;

use crate::markup::is_wrapper;

/// Whether the runs inside a child of a paragraph are part of its text.
pub(crate) fn holds_runs(element: &Element) -> bool {
    is_wrapper(element)
        || matches!(element.name.as_str(), "w:hyperlink" | "w:ins" | "w:moveTo" | "w:fldSimple")
}

/// The characters of a run's child. Pictures, notes, field codes and page breaks have none.
pub(crate) fn characters(child: &Element) -> String {
    match child.name.as_str() {
        // A line end in the file is only a space.
        "w:t" | "w:delText" => child.text().replace(['\n', '\r'], " "),
        "w:tab" | "w:ptab" => "\t".into(),
        "w:br" if matches!(child.get("w:type"), Some("page" | "column")) => String::new(),
        "w:br" | "w:cr" => "\n".into(),
        "w:noBreakHyphen" => "-".into(),
        "w:sym" => {
            let code = child
                .get("w:char")
                .and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
            code.map(|code| markers::symbol(code, child.get("w:font").unwrap_or_default()))
                .into_iter()
                .collect()
        }
        _ => String::new(),
    }
}

pub(crate) fn runs(parent: &Element) -> Vec<&Element> {
    let mut found = Vec::new();
    for child in parent.elements() {
        if child.name == "w:r" {
            found.push(child);
        } else if holds_runs(child) {
            found.extend(runs(child));
        }
    }
    found
}

pub(crate) fn of(paragraph: &Element) -> String {
    runs(paragraph).into_iter().flat_map(Element::elements).map(characters).collect()
}

/// The fields that are open at a point, the innermost last. A field may span paragraphs.
#[derive(Default)]
pub(crate) struct Fields(Vec<Field>);

#[derive(Default)]
struct Field {
    code: String,
    has_result: bool,
}

impl Fields {
    /// Takes in a run's child.
    pub(crate) fn track(&mut self, child: &Element) {
        match (child.name.as_str(), child.get("w:fldCharType"), self.0.last_mut()) {
            ("w:fldChar", Some("begin"), _) => self.0.push(Field::default()),
            ("w:fldChar", Some("separate"), Some(field)) => field.has_result = true,
            ("w:fldChar", Some("end"), _) => drop(self.0.pop()),
            ("w:instrText" | "w:delInstrText", _, Some(field)) => {
                field.code.push_str(&child.text());
            }
            _ => {}
        }
    }

    /// Whether text here is part of a field's code, and so not shown.
    pub(crate) fn hides_text(&self) -> bool {
        self.0.iter().any(|field| !field.has_result)
    }

    /// The code of the innermost field.
    pub(crate) fn code(&self) -> &str {
        self.0.last().map_or("", |field| &field.code)
    }

    pub(crate) fn link(&self) -> Option<&str> {
        self.0.iter().find_map(|field| argument(&field.code, "HYPERLINK"))
    }
}

/// The first argument of a field of a kind, such as the name in `MERGEFIELD name`.
pub(crate) fn argument<'a>(code: &'a str, kind: &str) -> Option<&'a str> {
    let rest = code.trim_start().strip_prefix(kind)?.trim_start();
    let first = rest
        .strip_prefix('"')
        .map_or_else(|| rest.split(' ').next(), |quoted| quoted.split('"').next());
    first.filter(|first| !first.is_empty() && !first.starts_with('\\'))
}

/// The box of a form's check-box field, which has no text of its own.
pub(crate) fn check_box(child: &Element) -> Option<&'static str> {
    let field = child.path(&["w:ffData", "w:checkBox"])?;
    let state = field.child("w:checked").or(field.child("w:default"));
    Some(if state.is_some_and(crate::markup::is_on) { "☒" } else { "☐" })
}
