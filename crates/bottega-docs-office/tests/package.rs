//! The promises of the package layer, on which every Office format relies.
#![cfg(test)]

use bottega_docs_core::chart::Chart;
use bottega_docs_core::{Image, Source, Theme, input};
use bottega_docs_office::xml::{self, Element, namespaces};
use bottega_docs_office::{Package, chart, theme};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const MAIN: &str = "word/document.xml";
/// Written as no serializer of ours would write it.
const ODD_XML: &str =
    "<?xml version='1.0'?>\n<doc  a='1' ><!-- kept --><x:unknown xmlns:x='urn:x'/></doc >";

fn reopen(package: &Package) -> Package {
    Package::open(&Source::from_bytes("test.docx", package.to_bytes().unwrap())).unwrap()
}

fn sample() -> Package {
    let mut package = Package::default();
    package.add(MAIN, "application/test+xml", ODD_XML).unwrap();
    package.relate("", "officeDocument", MAIN).unwrap();
    theme::add(&mut package, MAIN, "word/theme/theme1.xml", &Theme::default()).unwrap();
    reopen(&package)
}

fn mixed_chart() -> Chart {
    let json = r#"{"title": "R&D <spend>", "categories": [2025, "2026"], "series": [
        {"name": "Cost", "values": [1.5, null]},
        {"name": "Share", "values": [0.1, 0.2], "type": "line", "secondary": true}]}"#;
    input::parse(json).unwrap()
}

#[test]
fn a_part_keeps_its_bytes_until_its_tree_changes_and_then_keeps_what_is_unknown() {
    let mut package = sample();
    package.edit_xml(MAIN, |root| root.set("a", 1)).unwrap();
    assert_eq!(&*reopen(&package).read(MAIN).unwrap(), ODD_XML.as_bytes());
    package.edit_xml(MAIN, |root| root.set("a", 2)).unwrap();
    let written = reopen(&package).read_xml(MAIN).unwrap().to_string();
    assert_eq!(written, r#"<doc a="2"><!-- kept --><x:unknown xmlns:x="urn:x"/></doc>"#);
}

#[test]
fn unusual_prefixes_become_the_usual_ones() {
    let root =
        xml::parse(&format!(r#"<n:p xmlns:n="{}" n:val="1"><n:r/></n:p>"#, namespaces::WORD))
            .unwrap();
    assert_eq!(
        (root.name.as_str(), root.get("w:val"), root.get("xmlns:w")),
        ("w:p", Some("1"), Some(namespaces::WORD))
    );
    let taken =
        format!(r#"<list xmlns="urn:other" xmlns:x="{}"><x:row/></list>"#, namespaces::SPREADSHEET);
    assert_eq!(xml::parse(&taken).unwrap().to_string(), taken);
}

#[test]
fn hostile_xml_is_refused() {
    let entities = xml::parse("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>").unwrap_err();
    assert!(entities.message.contains("document type"), "{entities}");
    assert!(xml::parse(&"<a>".repeat(100_000)).unwrap_err().message.contains("limit"));
}

#[test]
fn a_chart_reads_back_and_leaves_nothing_behind_when_unlinked() {
    let mut package = sample();
    let before = package.names().count();
    let id = chart::add_embedded(&mut package, MAIN, "word", &mixed_chart(), 10.0).unwrap();
    let mut package = reopen(&package);
    assert_eq!(package.check().unwrap(), []);
    let read = chart::read(&package.read_xml("word/charts/chart1.xml").unwrap(), &Theme::default());
    assert_eq!(
        (&read.title, &read.categories, read.groups()),
        (&mixed_chart().title, &mixed_chart().categories, mixed_chart().groups())
    );
    assert_eq!(read.series[0].values, [Some(1.5), None]);
    package.unrelate(MAIN, &id).unwrap();
    assert_eq!(package.names().count(), before);
}

#[test]
fn a_link_is_made_once_and_can_be_made_again_after_its_removal() {
    let mut package = sample();
    assert_eq!(package.relate(MAIN, "theme", "word/theme/theme1.xml").unwrap(), "rId1");
    let link = |package: &mut Package, address| {
        package.relate_external(MAIN, "hyperlink", address).unwrap()
    };
    let ids = ["https://a.example", "https://b.example", "https://a.example"]
        .map(|address| link(&mut package, address));
    assert_eq!(ids, ["rId2", "rId3", "rId2"]);
    package.unrelate(MAIN, "rId2").unwrap();
    let ids = ["https://b.example", "https://a.example"].map(|address| link(&mut package, address));
    assert_eq!(ids, ["rId3", "rId4"]);
    assert_eq!(reopen(&package).relationships(MAIN).unwrap().len(), 3);
}

#[test]
fn a_picture_is_stored_once_and_never_taken_for_the_one_that_got_its_name() {
    let gif = |width: u8| {
        Image::from_bytes([b"GIF89a".as_slice(), &[width, 0, 1, 0, 0, 0, 0]].concat()).unwrap()
    };
    let mut package = sample();
    let first = package.add_image(MAIN, "word/media", &gif(1)).unwrap();
    assert_eq!(package.add_image(MAIN, "word/media", &gif(1)).unwrap(), first);
    package.unrelate(MAIN, &first).unwrap();
    for image in [gif(2), gif(1)] {
        let id = package.add_image(MAIN, "word/media", &image).unwrap();
        let links = package.links(MAIN).unwrap();
        assert_eq!(*package.read(links.part(&id).unwrap()).unwrap(), **image.bytes);
    }
}

#[test]
fn check_names_each_package_fault() {
    let mut package = sample();
    package.write(MAIN, r#"<doc><link r:id="rId99"/></doc>"#);
    package.write("word/theme/theme1.xml", "<open>");
    package.relate(MAIN, "image", "word/media/gone.png").unwrap();
    package.write("word/media/untyped.png", "png");
    package.relate(MAIN, "image", "word/media/untyped.png").unwrap();
    let codes: Vec<_> = package.check().unwrap().iter().map(|finding| finding.code).collect();
    assert_eq!(
        codes,
        [
            "dangling-relationship",
            "dangling-relationship",
            "undeclared-prefix",
            "missing-content-type",
            "damaged-part"
        ]
    );
}

#[test]
fn a_theme_reads_back() {
    assert_eq!(theme::read(&sample(), MAIN).unwrap(), Theme::default());
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_survives_as_content_and_as_an_attribute(text in "[ -~\t\r\né漢]{1,40}") {
        let element = Element::new("a").with("b", &text).with_text(&text);
        prop_assert_eq!(xml::parse(&element.to_document()).unwrap(), element);
    }
}
