//! Markdown in both directions.
#![cfg(test)]

use bottega_docs_core::markdown::{self, Block, Span, SpanStyle};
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
fn a_wrong_chart_is_named() {
    let error = markdown::parse(
        "```chart\n{\"categories\": [1], \"series\": [{\"name\": \"A\", \"values\": [1, 2]}]}\n```",
    )
    .unwrap_err();
    assert_eq!(error.message, "chart 1: series `A`: 2 values for 1 categories");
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
