//! Small pieces of Word's markup, and the order that the schema wants them in.

use bottega_docs_core::input::Text;
use bottega_docs_core::{Align, Length};
use bottega_docs_office::xml::{Element, Node, namespaces};

#[rustfmt::skip]
pub(crate) const PARAGRAPH_PROPERTIES: &[&str] = &[
    "w:pStyle", "w:keepNext", "w:keepLines", "w:pageBreakBefore", "w:framePr", "w:widowControl",
    "w:numPr", "w:suppressLineNumbers", "w:pBdr", "w:shd", "w:tabs", "w:suppressAutoHyphens",
    "w:kinsoku", "w:wordWrap", "w:overflowPunct", "w:topLinePunct", "w:autoSpaceDE",
    "w:autoSpaceDN", "w:bidi", "w:adjustRightInd", "w:snapToGrid", "w:spacing", "w:ind",
    "w:contextualSpacing", "w:mirrorIndents", "w:suppressOverlap", "w:jc", "w:textDirection",
    "w:textAlignment", "w:textboxTightWrap", "w:outlineLvl", "w:divId", "w:cnfStyle", "w:rPr",
    "w:sectPr", "w:pPrChange",
];
#[rustfmt::skip]
pub(crate) const RUN_PROPERTIES: &[&str] = &[
    "w:ins", "w:del", "w:moveFrom", "w:moveTo", "w:rStyle", "w:rFonts", "w:b", "w:bCs", "w:i",
    "w:iCs", "w:caps", "w:smallCaps", "w:strike", "w:dstrike", "w:outline", "w:shadow", "w:emboss",
    "w:imprint", "w:noProof", "w:snapToGrid", "w:vanish", "w:webHidden", "w:color", "w:spacing",
    "w:w", "w:kern", "w:position", "w:sz", "w:szCs", "w:highlight", "w:u", "w:effect", "w:bdr",
    "w:shd", "w:fitText", "w:vertAlign", "w:rtl", "w:cs", "w:em", "w:lang", "w:eastAsianLayout",
    "w:specVanish", "w:oMath", "w:rPrChange",
];
#[rustfmt::skip]
pub(crate) const TABLE_PROPERTIES: &[&str] = &[
    "w:tblStyle", "w:tblpPr", "w:tblOverlap", "w:bidiVisual", "w:tblStyleRowBandSize",
    "w:tblStyleColBandSize", "w:tblW", "w:jc", "w:tblCellSpacing", "w:tblInd", "w:tblBorders",
    "w:shd", "w:tblLayout", "w:tblCellMar", "w:tblLook", "w:tblCaption", "w:tblDescription",
    "w:tblPrChange",
];
#[rustfmt::skip]
pub(crate) const CELL_PROPERTIES: &[&str] = &[
    "w:cnfStyle", "w:tcW", "w:gridSpan", "w:hMerge", "w:vMerge", "w:tcBorders", "w:shd",
    "w:noWrap", "w:tcMar", "w:textDirection", "w:tcFitText", "w:vAlign", "w:hideMark", "w:headers",
    "w:cellIns", "w:cellDel", "w:cellMerge", "w:tcPrChange",
];
/// After the references to headers and footers, which come in any order.
#[rustfmt::skip]
pub(crate) const SECTION_PROPERTIES: &[&str] = &[
    "w:footnotePr", "w:endnotePr", "w:type", "w:pgSz", "w:pgMar", "w:paperSrc", "w:pgBorders",
    "w:lnNumType", "w:pgNumType", "w:cols", "w:formProt", "w:vAlign", "w:noEndnote", "w:titlePg",
    "w:textDirection", "w:bidi", "w:rtlGutter", "w:docGrid", "w:printerSettings", "w:sectPrChange",
];
pub(crate) const NUMBERING: &[&str] =
    &["w:numPicBullet", "w:abstractNum", "w:num", "w:numIdMacAtCleanup"];

/// The content type of a part such as `styles` or `document.main`.
pub(crate) fn content_type(kind: &str) -> String {
    format!("application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml")
}

/// The root of a new part.
pub(crate) fn root(name: &str) -> Element {
    Element::new(name).with("xmlns:w", namespaces::WORD).with("xmlns:r", namespaces::RELATIONSHIPS)
}

pub(crate) fn valued(name: &str, value: impl ToString) -> Element {
    Element::new(name).with("w:val", value)
}

pub(crate) fn value<'a>(parent: &'a Element, child: &str) -> Option<&'a str> {
    parent.child(child)?.get("w:val")
}

/// Whether a switch such as `w:b` is on, which it is unless it says otherwise.
pub(crate) fn is_on(switch: &Element) -> bool {
    !matches!(switch.get("w:val"), Some("0" | "false" | "off" | "none"))
}

/// A length in points. Files have twentieths of a point, or a number with a unit.
pub(crate) fn points(element: &Element, attribute: &str) -> Option<f32> {
    let text = element.get(attribute)?;
    let (sign, size) = text.strip_prefix('-').map_or((1.0, text), |size| (-1.0, size));
    let points = size.parse::<f32>().map(|twips| twips / 20.0);
    let points =
        points.or_else(|_| Length::try_from(Text(size.into())).map(|length| length.0)).ok()?;
    points.is_finite().then_some(sign * points.min(14_400.0))
}

pub(crate) fn twips(points: f32) -> f32 {
    (points * 20.0).round()
}

pub(crate) fn justification(align: Align) -> Element {
    let name = match align {
        Align::Left => "left",
        Align::Center => "center",
        Align::Right => "right",
        Align::Justify => "both",
    };
    valued("w:jc", name)
}

/// An element's properties, such as its `w:pPr`, which are added at the front if it has none.
pub(crate) fn properties_mut<'a>(element: &'a mut Element, name: &str) -> &'a mut Element {
    if element.child(name).is_none() {
        let index = usize::from(element.child("w:tblPrEx").is_some());
        let index = element
            .children
            .iter()
            .position(|node| node.as_element().is_some())
            .map_or(0, |first| first + index);
        element.children.insert(index, Element::new(name).into());
    }
    element.ensure(name, &[])
}

pub(crate) fn set_paragraph_property(paragraph: &mut Element, property: Element) {
    properties_mut(paragraph, "w:pPr").replace_ordered(property, PARAGRAPH_PROPERTIES);
}

pub(crate) fn paragraph(style: &str) -> Element {
    Element::new("w:p").with_child(Element::new("w:pPr").with_child(valued("w:pStyle", style)))
}

pub(crate) fn run(format: Option<&Element>, content: impl IntoIterator<Item = Element>) -> Element {
    let format = format.filter(|format| !format.children.is_empty());
    Element::new("w:r").with_children(format.cloned()).with_children(content)
}

/// What a run holds for a text: tabs and line breaks are elements of their own.
pub(crate) fn run_content(text: &str) -> Vec<Element> {
    let mut content = Vec::new();
    for piece in text.split_inclusive(['\t', '\n']) {
        let words = piece.trim_end_matches(['\t', '\n', '\r']);
        if !words.is_empty() {
            content.push(Element::new("w:t").with("xml:space", "preserve").with_text(words));
        }
        content.extend(match piece.chars().next_back() {
            Some('\t') => Some(Element::new("w:tab")),
            Some('\n') => Some(Element::new("w:br")),
            _ => None,
        });
    }
    content
}

/// The runs that open a field. Its result follows, and then [`field_mark`] of `end`.
pub(crate) fn field_start(instruction: &str) -> [Element; 3] {
    let code = Element::new("w:instrText")
        .with("xml:space", "preserve")
        .with_text(format!(" {instruction} "));
    [field_mark("begin"), run(None, [code]), field_mark("separate")]
}

pub(crate) fn field_mark(kind: &str) -> Element {
    run(None, [Element::new("w:fldChar").with("w:fldCharType", kind)])
}

pub(crate) fn field(instruction: &str, result: &str) -> Vec<Element> {
    field_start(instruction)
        .into_iter()
        .chain([run(None, run_content(result)), field_mark("end")])
        .collect()
}

/// Wrappers that add nothing to what they hold: paragraphs, rows, cells or runs.
pub(crate) fn is_wrapper(element: &Element) -> bool {
    matches!(
        element.name.as_str(),
        "w:sdt" | "w:sdtContent" | "w:customXml" | "w:smartTag" | "w:dir" | "w:bdo"
    )
}

/// The children, with wrappers and `mc:AlternateContent` replaced by what they hold.
pub(crate) fn contents(parent: &Element) -> Vec<&Element> {
    let mut found = Vec::new();
    for child in parent.elements() {
        if is_wrapper(child) {
            found.extend(contents(child));
        } else if child.name == "mc:AlternateContent" {
            let drawing =
                child.child("mc:Choice").filter(|choice| choice.find("w:drawing").is_some());
            let chosen = drawing.or(child.child("mc:Fallback")).or(child.child("mc:Choice"));
            found.extend(chosen.map(contents).unwrap_or_default());
        } else {
            found.push(child);
        }
    }
    found
}

/// The rows of a table, or the cells of a row.
pub(crate) fn members<'a>(parent: &'a Element, name: &str) -> Vec<&'a Element> {
    contents(parent).into_iter().filter(|child| child.name == name).collect()
}

/// How many columns a cell covers. Word allows a table 63.
pub(crate) fn column_span(cell: &Element) -> usize {
    let span = cell.path(&["w:tcPr", "w:gridSpan"]).and_then(|span| span.parsed::<usize>("w:val"));
    span.unwrap_or(1).clamp(1, 63)
}

/// How many columns are empty before a row's first cell.
pub(crate) fn columns_before(row: &Element) -> usize {
    row.path(&["w:trPr", "w:gridBefore"])
        .and_then(|skip| skip.parsed::<usize>("w:val"))
        .unwrap_or(0)
        .min(63)
}

/// Replaces each child element by what `change` makes of it.
pub(crate) fn map_children(parent: &mut Element, mut change: impl FnMut(Element) -> Vec<Element>) {
    for node in std::mem::take(&mut parent.children) {
        match node {
            Node::Element(child) => {
                parent.children.extend(change(child).into_iter().map(Node::from));
            }
            other => parent.children.push(other),
        }
    }
}

pub(crate) fn into_elements(parent: Element) -> Vec<Element> {
    let element = |node| if let Node::Element(element) = node { Some(element) } else { None };
    parent.children.into_iter().filter_map(element).collect()
}
