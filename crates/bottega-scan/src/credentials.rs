//! Keys and tokens written into a skill.

use std::collections::HashSet;
use std::ops::Range;

use crate::charges;
use crate::lines::LineCounter;
use crate::notes::Notes;
use crate::pattern::patterns;

patterns! {
    CREDENTIAL: "akia|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|sk-ant-|sk-proj-|sk-bottega-|k_live_|xoxb-|xoxp-|aiza|npm_|hf_|private key-----" => concat!(
        r"(?-i)\b(?:AKIA[0-9A-Z]{16}\b|gh[posu]_[0-9A-Za-z]{36}|github_pat_\w{60,}|glpat-[\w-]{20}|sk-(?:ant|proj|bottega)-[\w-]{32,}",
        r"|[sr]k_live_\w{20,}|xox[bp]-\d{8,}-[\w-]{16,}|AIza[\w-]{35}|npm_[0-9A-Za-z]{36}|hf_[0-9A-Za-z]{34})",
        r"|PRIVATE KEY-----(?:\s|\\n)+[0-9A-Za-z+/]{60,}",
    );
    PLACEHOLDER: "" => "example|xxxx|your|fake|dummy|placeholder|12345|abcde";
}

fn real(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_varied = |found: &str| found.bytes().collect::<HashSet<_>>().len() >= 12;
    CREDENTIAL.all(text).filter(move |range| {
        is_varied(&text[range.clone()]) && !PLACEHOLDER.is_in(&text[range.clone()])
    })
}

pub(crate) fn check(text: &str, notes: &mut Notes) {
    let mut lines = LineCounter::default();
    for range in real(text) {
        notes.charge(charges::HOLDS_CREDENTIAL, lines.line_at(text, range.start), &text[range]);
    }
}

/// A report must not spread what it found.
pub(crate) fn mask(text: &str) -> String {
    real(text).fold(text.to_owned(), |masked, range| {
        masked.replace(&text[range.clone()], &format!("{}…", &text[range.start..range.start + 8]))
    })
}
