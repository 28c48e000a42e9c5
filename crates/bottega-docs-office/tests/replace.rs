//! However a text is split into runs, replacing in it gives what replacing in the whole gives.
#![cfg(test)]

use bottega_docs_office::drawing;
use bottega_docs_office::replace::{Change, Occurrences, in_drawing};
use bottega_docs_office::xml::Element;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const TEXT: &str = "[ab é,\n]";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn runs_make_no_difference(
        runs in prop::collection::vec((prop::string::string_regex(&format!("{TEXT}{{0,6}}")).unwrap(), any::<bool>()), 0..8),
        old in "[ab é]{1,3}",
        new in prop::string::string_regex(&format!("{TEXT}{{0,5}}")).unwrap(),
    ) {
        let run = |(text, is_bold): &(String, bool)| drawing::runs(text, Some(&Element::new("a:rPr").with("b", is_bold)));
        let mut paragraph = Element::new("a:p").with_children(runs.iter().flat_map(run));
        let whole = drawing::text(&paragraph);
        let mut occurrences = Occurrences::new(&old, &new);
        let count = in_drawing(&mut paragraph, &mut |text| occurrences.find(text));
        prop_assert_eq!((count, drawing::text(&paragraph)), (whole.matches(&old).count(), whole.replace(&old, &new)));
    }

    #[test]
    fn narrowing_keeps_the_result(old in "[ab1é ,.’()%]{0,30}", new in "[ab1é ,.’()%]{0,30}") {
        let mut text = old.clone();
        for change in (Change { range: 0..old.len(), text: new.clone() }).narrowed(&old).into_iter().rev() {
            text.replace_range(change.range, &change.text);
        }
        prop_assert_eq!(text, new);
    }
}
