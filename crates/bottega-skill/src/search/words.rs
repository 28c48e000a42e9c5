//! Text as numbered terms: words without their case, accents and endings.

use std::ops::Range;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

pub(super) type Term = u32;

/// Anything longer is a hash or encoded data.
const MAX_WORD_BYTES: usize = 64;

/// Each spelling met so far is kept, since stemming costs far more than a look-up.
#[derive(Default)]
pub(super) struct Vocabulary {
    /// Nearly all words, as [`packed`] gives them.
    short_spellings: HashMap<(u64, u64), Term>,
    spellings: HashMap<Box<str>, Term>,
    stems: HashMap<String, Term>,
}

impl Vocabulary {
    pub(super) fn len(&self) -> usize {
        self.stems.len()
    }

    /// Appends the terms of `text`, numbering those that are new.
    pub(super) fn learn(&mut self, text: &str, terms: &mut Vec<Term>) {
        let Self { short_spellings, spellings, stems } = self;
        let mut number = |word: &str| {
            let next = stems.len() as Term;
            *stems.entry(stem(word)).or_insert(next)
        };
        each_run(text, |run| {
            let key = packed(text, &run);
            if let Some(term) = key.and_then(|key| short_spellings.get(&key)) {
                return terms.push(*term);
            }
            each_word(&text[run], |word| {
                terms.push(match (key, spellings.get(word)) {
                    (Some(key), _) => *short_spellings.entry(key).or_insert(number(word)),
                    (None, Some(term)) => *term,
                    (None, None) => *spellings.entry(word.into()).or_insert(number(word)),
                });
            });
        });
    }

    /// None stands for a word that no text has.
    pub(super) fn look_up(&self, text: &str) -> Vec<Option<Term>> {
        let mut terms = Vec::new();
        each_word(text, |word| terms.push(self.stems.get(&stem(word)).copied()));
        terms
    }
}

/// Cuts `text` at each ASCII character that is no letter or digit.
///
/// It goes by masks of 64 bytes, since a branch on each byte is mispredicted twice a word.
fn each_run(text: &str, mut take: impl FnMut(Range<usize>)) {
    let mut start = None;
    for (block, bytes) in text.as_bytes().chunks(64).enumerate() {
        let inside = bytes
            .iter()
            .rev()
            .fold(0, |mask: u64, byte| mask << 1 | u64::from(IS_IN_RUN[usize::from(*byte)]));
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let edge = block * 64 + edges.trailing_zeros() as usize;
            match start.take() {
                Some(start) => take(start..edge),
                None => start = Some(edge),
            }
            edges &= edges - 1;
        }
    }
    if let Some(start) = start {
        take(start..text.len());
    }
}

static IS_IN_RUN: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// A run of up to 16 ASCII bytes, in lower case, as numbers: those compare and hash in one step.
fn packed(text: &str, run: &Range<usize>) -> Option<(u64, u64)> {
    const EACH_BYTE: u128 = u128::MAX / 0xff;
    let window = u128::from_le_bytes(*text.as_bytes()[run.start..].first_chunk()?);
    let word =
        (window | (EACH_BYTE * 0x20)) & (u128::MAX >> (8 * 16_usize.checked_sub(run.len())?));
    (word & (EACH_BYTE * 0x80) == 0).then_some((word as u64, (word >> 64) as u64))
}

/// Where a script has no spaces between words, or glues endings on, each character is a word.
/// Scoring pairs then does what splitting into real words would.
fn each_word(text: &str, mut take: impl FnMut(&str)) {
    for run in text.split(|character: char| !character.is_alphanumeric() && !is_accent(character)) {
        let mut rest = run;
        while !rest.is_empty() {
            let first = if rest.is_ascii() {
                None
            } else {
                rest.char_indices().find(|(_, character)| stands_alone(*character))
            };
            let (word, more) = rest.split_at(match first {
                Some((0, character)) => character.len_utf8(),
                Some((start, _)) => start,
                None => rest.len(),
            });
            if word.len() <= MAX_WORD_BYTES {
                take(word);
            }
            rest = more;
        }
    }
}

fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

fn stands_alone(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3040}'..='\u{9fff}' // Kana, Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

fn stem(word: &str) -> String {
    if word.is_ascii() {
        return Stemmer::create(Algorithm::English).stem(&word.to_ascii_lowercase()).into_owned();
    }
    let word = word.nfkc().collect::<String>().to_lowercase();
    let language = match word.chars().next() {
        Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
        Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
        Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
        _ => Algorithm::English,
    };
    let plain =
        |word: &str| word.nfd().filter(|character| !is_accent(*character)).collect::<String>();
    match language {
        Algorithm::English => Stemmer::create(language).stem(&plain(&word)).into_owned(),
        _ => plain(&Stemmer::create(language).stem(&word)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// A request is read by the plain path alone, so this holds the quick one to it.
        #[test]
        fn a_text_is_learnt_as_a_request_is_read(
            text in "([a-cA-C0-1]{1,3}|[a-zA-Z]{14,18}|x{63,66}|ing|[ -~]|\0|é|—|潮|Ж| ){0,60}",
        ) {
            let (mut vocabulary, mut terms) = (Vocabulary::default(), Vec::new());
            vocabulary.learn(&text, &mut terms);
            let learnt: Vec<_> = terms.into_iter().map(Some).collect();
            prop_assert_eq!(learnt, vocabulary.look_up(&text));
        }
    }
}
