//! The faults that make PowerPoint offer a repair, and those that make a slide look wrong.

mod looks;

use std::collections::{BTreeSet, HashSet};

use bottega_docs_core::{Finding, Result, Source};
use bottega_docs_office::Package;
use bottega_docs_office::rules::{Order, check_order, check_unique};
use bottega_docs_office::xml::Element;

pub(crate) use self::looks::faults as layout_faults;
use crate::deck::{Deck, PRESENTATION, SLIDE_IDS, Slide, sections};
use crate::shapes;
use crate::stage::Stages;

const ORDERS: &[Order] = &[
    ("p:presentation", PRESENTATION),
    ("p:sld", &["p:cSld", "p:clrMapOvr", "p:transition", "p:timing", "p:extLst"]),
    ("p:cSld", &["p:bg", "p:spTree", "p:custDataLst", "p:controls", "p:extLst"]),
    ("p:sp", shapes::SHAPE),
    ("p:pic", &["p:nvPicPr", "p:blipFill", "p:spPr", "p:style", "p:extLst"]),
    ("p:graphicFrame", &["p:nvGraphicFramePr", "p:xfrm", "a:graphic", "p:extLst"]),
    ("p:spPr", shapes::SHAPE_PROPERTIES),
    ("p:txBody", &["a:bodyPr", "a:lstStyle", "a:p"]),
    ("a:txBody", &["a:bodyPr", "a:lstStyle", "a:p"]),
    ("a:p", &["a:pPr", "a:r", "a:endParaRPr"]),
    ("a:pPr", shapes::PARAGRAPH_PROPERTIES),
    ("a:r", &["a:rPr", "a:t"]),
    ("a:rPr", shapes::RUN_PROPERTIES),
    ("a:tbl", &["a:tblPr", "a:tblGrid", "a:tr"]),
    ("a:tc", &["a:txBody", "a:tcPr", "a:extLst"]),
    (
        "a:tcPr",
        &[
            "a:lnL",
            "a:lnR",
            "a:lnT",
            "a:lnB",
            "a:lnTlToBr",
            "a:lnBlToTr",
            "a:cell3D",
            "a:noFill",
            "a:solidFill",
        ],
    ),
];

pub(crate) fn findings(source: &Source) -> Result<Vec<Finding>> {
    let package = Package::open(source)?;
    let mut findings = package.check()?;
    findings.extend(package.check_extension(source));
    let deck = match Deck::of(package) {
        Ok(deck) if findings.iter().all(|finding| finding.code != "damaged-part") => deck,
        Err(error) if findings.is_empty() => return Err(error),
        _ => return Ok(findings),
    };
    check_presentation(&deck, &mut findings);
    let mut stages = Stages::new(&deck)?;
    for (index, slide) in deck.slides.iter().enumerate() {
        check_structure(&deck, slide, &mut findings)?;
        findings.extend(layout_faults(&deck, &stages.of_slide(&deck.package, slide)?, index));
    }
    Ok(findings)
}

fn check_presentation(deck: &Deck, findings: &mut Vec<Finding>) {
    check_order(&deck.main, &deck.presentation, ORDERS, findings);
    let entries = deck.presentation.child("p:sldIdLst").into_iter().flat_map(Element::elements);
    let ids: Vec<&str> = entries.filter_map(|entry| entry.get("id")).collect();
    check_unique(&deck.main, "slides", ids.iter().copied(), findings);
    check_unique(
        &deck.main,
        "slides",
        deck.slides.iter().map(|slide| slide.part.as_str()),
        findings,
    );
    for id in ids.iter().filter(|id| !id.parse().is_ok_and(|id| SLIDE_IDS.contains(&id))) {
        findings.push(Finding::new(
            "invalid-id",
            &deck.main,
            format!("a slide's id must be from 256 to 2147483647, not `{id}`"),
        ));
    }
    let members = sections(&deck.presentation)
        .flat_map(Element::descendants)
        .filter(|member| member.local_name() == "sldId");
    for id in members.filter_map(|member| member.get("id")).filter(|id| !ids.contains(id)) {
        findings.push(Finding::new(
            "dangling-reference",
            &deck.main,
            format!("a section lists the slide `{id}`, which is missing"),
        ));
    }
}

fn check_structure(deck: &Deck, slide: &Slide, findings: &mut Vec<Finding>) -> Result<()> {
    check_order(&slide.part, &slide.root, ORDERS, findings);
    check_unique(
        &slide.part,
        "shapes",
        shapes::all(&slide.root).into_iter().map(shapes::id),
        findings,
    );
    let ids: HashSet<&str> = slide
        .root
        .descendants()
        .filter(|element| element.name == "p:cNvPr")
        .filter_map(|identity| identity.get("id"))
        .collect();
    let fault = |element: &Element| match element.name.as_str() {
        "p:txBody" | "a:txBody" if element.child("a:p").is_none() => {
            Some(("empty-text", "a text has no paragraph"))
        }
        "p:spTgt"
            if element
                .get("spid")
                .is_some_and(|id| id.parse::<u32>().is_ok() && !ids.contains(id)) =>
        {
            Some(("dangling-reference", "an animation is for a shape that is missing"))
        }
        "a:ext"
            if ["cx", "cy"]
                .iter()
                .any(|name| element.get(name).is_some_and(|size| size.parse::<u64>().is_err())) =>
        {
            Some(("invalid-size", "a shape's size is negative or not a whole number"))
        }
        "a:tbl" => {
            let columns =
                element.child("a:tblGrid").map_or(0, |grid| grid.all("a:gridCol").count());
            let is_ragged = element.all("a:tr").any(|row| row.all("a:tc").count() != columns);
            is_ragged.then_some(("ragged-table", "a row does not have a cell for each column"))
        }
        _ => None,
    };
    let mut faults: BTreeSet<_> = slide.root.descendants().filter_map(fault).collect();
    if deck.package.related(&slide.part, "slideLayout")?.is_none() {
        faults.insert(("missing-layout", "the slide has no layout"));
    }
    findings
        .extend(faults.into_iter().map(|(code, message)| Finding::new(code, &slide.part, message)));
    Ok(())
}
