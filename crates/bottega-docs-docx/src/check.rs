//! The faults that make Word refuse a document or offer a repair.

use std::collections::{BTreeSet, HashSet};

use bottega_docs_core::{Finding, Result, Source};
use bottega_docs_office::Package;
use bottega_docs_office::rules::{Order, check_order, check_unique};
use bottega_docs_office::xml::Element;

use crate::document::{Document, Kind, Story};
use crate::markup::{self, contents, members};

const ORDERS: &[Order] = &[
    ("w:pPr", markup::PARAGRAPH_PROPERTIES),
    ("w:tblPr", markup::TABLE_PROPERTIES),
    ("w:tcPr", markup::CELL_PROPERTIES),
    ("w:sectPr", markup::SECTION_PROPERTIES),
    ("w:numbering", markup::NUMBERING),
    ("w:tbl", &["w:tblPr", "w:tblGrid", "w:tr"]),
    ("w:tr", &["w:tblPrEx", "w:trPr", "w:tc"]),
    ("w:numPr", &["w:ilvl", "w:numId"]),
    ("w:sdt", &["w:sdtPr", "w:sdtEndPr", "w:sdtContent"]),
    ("w:rPr", markup::RUN_PROPERTIES),
];

/// Elements, and the only parents that they may have once wrappers are taken away.
const PARENTS: [(&str, &[&str]); 5] = [
    (
        "w:p",
        &[
            "w:body",
            "w:tc",
            "w:txbxContent",
            "w:hdr",
            "w:ftr",
            "w:footnote",
            "w:endnote",
            "w:comment",
        ],
    ),
    (
        "w:r",
        &[
            "w:p",
            "w:hyperlink",
            "w:fldSimple",
            "w:ins",
            "w:del",
            "w:moveTo",
            "w:moveFrom",
            "w:rt",
            "w:rubyBase",
        ],
    ),
    ("w:t", &["w:r", "m:r"]),
    ("w:tr", &["w:tbl"]),
    ("w:tc", &["w:tr"]),
];

pub(crate) fn findings(source: &Source) -> Result<Vec<Finding>> {
    let package = Package::open(source)?;
    let mut findings = package.check()?;
    findings.extend(package.check_extension(source));
    if findings.iter().any(|finding| finding.code == "damaged-part") {
        return Ok(findings);
    }
    let document = Document::of(package)?;
    for (kind, name, id) in [("styles", "w:style", "w:styleId"), ("numbering", "w:num", "w:numId")]
    {
        if let Some(part) = document.package.related(document.main(), kind)? {
            let root = document.package.read_xml(&part)?;
            check_order(&part, &root, ORDERS, &mut findings);
            check_unique(
                &part,
                &format!("`{name}` elements"),
                root.all(name).filter_map(|entry| entry.get(id)),
                &mut findings,
            );
        }
    }
    for story in &document.stories {
        check_order(&story.part, &story.root, ORDERS, &mut findings);
        check_ids(story, &mut findings);
        check_references(&document, story, &mut findings);
        let faults: BTreeSet<_> = story.root.descendants().flat_map(structure_faults).collect();
        findings.extend(
            faults.into_iter().map(|(code, message)| Finding::new(code, &story.part, message)),
        );
        if open_fields(&story.root) != 0 {
            findings.push(Finding::new(
                "unbalanced-field",
                &story.part,
                "a field lacks its beginning or its end",
            ));
        }
    }
    Ok(findings)
}

fn check_ids(story: &Story, findings: &mut Vec<Finding>) {
    let kinds: [(&str, &[&str], &str); 4] = [
        ("bookmarks", &["w:bookmarkStart"], "w:id"),
        ("tracked changes", &["w:ins", "w:del", "w:moveTo", "w:moveFrom"], "w:id"),
        ("notes or comments", &["w:footnote", "w:endnote", "w:comment"], "w:id"),
        ("drawings", &["wp:docPr"], "id"),
    ];
    for (things, names, attribute) in kinds {
        let elements = story
            .root
            .current_descendants()
            .filter(|element| names.contains(&element.name.as_str()));
        check_unique(
            &story.part,
            things,
            elements.filter_map(|element| element.get(attribute)),
            findings,
        );
    }
}

fn check_references(document: &Document, story: &Story, findings: &mut Vec<Finding>) {
    for (kind, noun) in
        [(Kind::Footnotes, "footnote"), (Kind::Endnotes, "endnote"), (Kind::Comments, "comment")]
    {
        let entries = document.story(kind).into_iter().flat_map(|story| story.root.elements());
        let known: HashSet<_> = entries.map(|entry| entry.get("w:id")).collect();
        let name = format!("w:{noun}Reference");
        for reference in story
            .root
            .descendants()
            .filter(|element| element.name == name && !known.contains(&element.get("w:id")))
        {
            let message = format!(
                "the {noun} `{}` is referred to, but missing",
                reference.get("w:id").unwrap_or_default()
            );
            findings.push(Finding::new("dangling-reference", &story.part, message));
        }
    }
}

fn structure_faults(element: &Element) -> Vec<(&'static str, String)> {
    let name = element.name.as_str();
    if !name.starts_with("w:")
        || markup::is_wrapper(element)
        || element.children.is_empty() && !name.starts_with("w:t")
    {
        return Vec::new();
    }
    let children = contents(element);
    let mut faults = Vec::new();
    for child in &children {
        if PARENTS.iter().any(|(own, parents)| *own == child.name && !parents.contains(&name)) {
            faults.push((
                "misplaced-element",
                format!("`{}` cannot stand directly in `{name}`", child.name),
            ));
        }
    }
    let properties = format!("{name}Pr");
    if matches!(name, "w:p" | "w:r" | "w:tc")
        && element.elements().skip(1).any(|child| child.name == properties)
    {
        faults.push((
            "element-order",
            format!("in `{name}`, `{properties}` must come first, and once"),
        ));
    }
    let last_block = || {
        children.iter().rfind(|child| {
            matches!(child.name.as_str(), "w:p" | "w:tbl" | "w:altChunk" | "w:sectPr")
        })
    };
    let fault = match name {
        "w:body"
            if element.child("w:sectPr").is_some()
                && last_block().is_some_and(|last| last.name != "w:sectPr") =>
        {
            Some(("element-order", "in `w:body`, `w:sectPr` must come last"))
        }
        "w:tc" if last_block().is_none_or(|last| last.name == "w:tbl") => {
            Some(("empty-cell", "a cell does not end with a paragraph"))
        }
        "w:tr" if members(element, "w:tc").is_empty() => {
            Some(("empty-table", "a row has no cells"))
        }
        "w:tbl" if members(element, "w:tr").is_empty() => {
            Some(("empty-table", "a table has no rows"))
        }
        "w:del" if element.all("w:r").any(|run| run.child("w:t").is_some()) => {
            Some(("misplaced-element", "deleted text must be `w:delText`, not `w:t`"))
        }
        _ => None,
    };
    faults.extend(fault.map(|(code, message)| (code, message.into())));
    faults
}

/// How many more fields begin than end.
pub(crate) fn open_fields(root: &Element) -> isize {
    let step = |element: &Element| match element.get("w:fldCharType") {
        Some("begin") => 1,
        Some("end") => -1,
        _ => 0,
    };
    root.descendants().map(step).sum()
}
