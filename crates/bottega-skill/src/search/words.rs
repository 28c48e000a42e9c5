//! Text as numbered terms: words without their case, accents and endings.

use foldhash::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

pub(super) type Term = u32;

/// Anything longer is a hash or encoded data.
const MAX_WORD_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Vocabulary {
    /// Each spelling met so far, since stemming costs far more than a look-up.
    spellings: HashMap<Box<str>, Term>,
    stems: HashMap<String, Term>,
}

impl Vocabulary {
    pub(super) fn len(&self) -> usize {
        self.stems.len()
    }

    /// Appends the terms of `text`, numbering those that are new.
    pub(super) fn learn(&mut self, text: &str, terms: &mut Vec<Term>) {
        each_word(text, |word| {
            let known = self.spellings.get(word).copied();
            terms.push(known.unwrap_or_else(|| {
                let next = self.stems.len() as Term;
                let term = *self.stems.entry(stem(word)).or_insert(next);
                self.spellings.insert(word.into(), term);
                term
            }));
        });
    }

    /// None stands for a word that no text has.
    pub(super) fn look_up(&self, text: &str) -> Vec<Option<Term>> {
        let mut terms = Vec::new();
        each_word(text, |word| terms.push(self.stems.get(&stem(word)).copied()));
        terms
    }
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
    let word = if word.is_ascii() {
        word.to_ascii_lowercase()
    } else {
        word.nfkc().collect::<String>().to_lowercase()
    };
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
