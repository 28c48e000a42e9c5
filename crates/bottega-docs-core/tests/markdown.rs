//! Markdown in both directions.
#![cfg(test)]

use bottega_docs_core::markdown::{self, Anchors, Block, Span, SpanStyle};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn plain(text: &str) -> Vec<Span> {
    vec![Span { text: text.into(), style: SpanStyle::default() }]
}

#[test]
fn directives_lists_and_pictures_become_blocks() {
    let document =
        markdown::parse("[TOC]\n\n<!-- pagebreak -->\n\n3. a\n   - b\n\nSee ![A map](m.png)")
            .unwrap();
    let inner = Block::List { start: None, items: vec![vec![Block::Paragraph(plain("b"))]] };
    let expected = [
        Block::Contents,
        Block::PageBreak,
        Block::List { start: Some(3), items: vec![vec![Block::Paragraph(plain("a")), inner]] },
        Block::Paragraph(plain("See ")),
        Block::Image { path: "m.png".into(), alt: "A map".into() },
    ];
    assert_eq!(document.blocks, expected);
}

#[test]
fn paths_and_heading_links_are_decoded_but_web_addresses_are_not() {
    let text =
        "[a](#caf%C3%A9)[b](https://example.com/a%2Fb)![](my%20map.png)![](5%.png)![](%FF.png)";
    let link = |text: &str, address: &str| Span {
        text: text.into(),
        style: SpanStyle { link: Some(address.into()), ..SpanStyle::default() },
    };
    let picture = |path: &str| Block::Image { path: path.into(), alt: String::new() };
    let expected = [
        Block::Paragraph(vec![link("a", "#café"), link("b", "https://example.com/a%2Fb")]),
        picture("my map.png"),
        picture("5%.png"),
        picture("%FF.png"),
    ];
    assert_eq!(markdown::parse(text).unwrap().blocks, expected);
}

#[test]
fn every_heading_gets_a_name_of_its_own() {
    let mut anchors = Anchors::default();
    let names = ["Notes", "Notes 1", "Notes", " Q&A: Café "].map(|title| anchors.add(title));
    assert_eq!(names, ["notes", "notes-1", "notes-2", "qa-café"]);
}

#[test]
fn a_wrong_chart_is_named() {
    let error = markdown::parse(
        "```chart\n{\"categories\": [1], \"series\": [{\"name\": \"A\", \"values\": [1, 2]}]}\n```",
    )
    .unwrap_err();
    assert_eq!(error.message, "chart 1: series `A`: 2 values for 1 categories");
}

#[test]
fn every_kind_of_line_end_reads_the_same() {
    let text =
        "---\ntitle: Tides\n---\n# High\n\n- a\n- b\n\n```\nx\ny\n```\n\n| c |\n|---|\n| d |\n";
    let read = |line_end| {
        let (settings, body) =
            markdown::split_front_matter::<serde_json::Value>(&text.replace('\n', line_end))
                .unwrap();
        (settings, markdown::parse(&body).unwrap().blocks)
    };
    let expected = read("\n");
    assert_eq!((&expected.0["title"], expected.1.len()), (&"Tides".into(), 4));
    assert_eq!([read("\r"), read("\r\n")], [expected.clone(), expected]);
}

#[test]
fn a_no_break_space_serves_beside_a_marker_and_is_kept_elsewhere() {
    let blocks = |text: &str| markdown::parse(&text.replace('~', "\u{a0}")).unwrap().blocks;
    assert_eq!(
        blocks("##~Fares\n\n-~10~km\n~~*~b\n\n> 1.~c"),
        blocks("## Fares\n\n- 10~km\n  * b\n\n> 1. c")
    );
    let code = Block::Code { language: String::new(), text: "-\u{a0}a".into() };
    assert_eq!(blocks("```\n-~a\n```\n10~km"), [code, Block::Paragraph(plain("10\u{a0}km"))]);
    let prose = "1.\u{a0}Mai";
    assert_eq!(blocks(&markdown::escape_line(prose)), [Block::Paragraph(plain(prose))]);
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn escaped_text_stays_text(text in "[!-/:-@\\[-`{-~a1]([ -/:-@\\[-`{-~a1]{0,10}[!-/:-@\\[-`{-~a1])?") {
        let line = markdown::parse(&markdown::escape_line(&text)).unwrap();
        prop_assert_eq!(line.blocks, [Block::Paragraph(plain(&text))]);

        let mut table = String::new();
        markdown::push_table(&mut table, &[vec![markdown::escape(&text).into_owned()]]);
        let Block::Table(table) = &markdown::parse(&table).unwrap().blocks[0] else { panic!("not a table: {table}") };
        prop_assert_eq!(&table.rows, &[[plain(&text)]]);
    }
}
