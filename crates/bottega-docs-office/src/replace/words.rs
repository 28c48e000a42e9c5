//! Narrowing a change to the words that really differ.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Change;

/// Comparing takes quadratic time, so a longer text is replaced whole.
const MAX_TOKENS: usize = 10_000;

impl Change {
    /// The smallest changes of whole words that do the same to `paragraph`.
    pub fn narrowed(self, paragraph: &str) -> Vec<Self> {
        let old = tokens(&paragraph[self.range.clone()]);
        let new = tokens(&self.text);
        if old.len().max(new.len()) > MAX_TOKENS {
            return vec![self];
        }
        let mut changes: Vec<Self> = Vec::new();
        let mut end = self.range.start;
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, removed, added) = operation.as_tag_tuple();
            let start = end;
            end += old[removed].iter().map(|token| token.len()).sum::<usize>();
            if tag == DiffTag::Equal {
                continue;
            }
            let text = new[added].concat();
            // A phrase reads better as one change than as several around spaces and an `at` or
            // `of`.
            match changes.last_mut() {
                Some(last) if is_filler(&paragraph[last.range.end..start]) => {
                    last.text.extend([&paragraph[last.range.end..start], &text]);
                    last.range.end = end;
                }
                _ => changes.push(Self { range: start..end, text }),
            }
        }
        changes
    }
}

fn is_filler(gap: &str) -> bool {
    gap.chars().filter(|character| character.is_alphanumeric()).count() <= 2
}

/// Words, of which `1,250.00`, `it’s`, `5%` and `(30)` are one each, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let ends_word = |&(index, character): &(usize, char)| {
            let joins = matches!(character, '.' | ',' | '-' | '\'' | '’')
                && rest[index + character.len_utf8()..].starts_with(char::is_alphanumeric);
            !character.is_alphanumeric() && character != '%' && !joins
        };
        let length = if first.is_alphanumeric() {
            rest.char_indices().find(ends_word).map_or(rest.len(), |(index, _)| index)
        } else {
            let inner =
                rest.strip_prefix('(').map(|inner| inner.trim_start_matches(char::is_alphanumeric));
            inner
                .and_then(|after| after.strip_prefix(')'))
                .map_or(first.len_utf8(), |after| rest.len() - after.len())
        };
        let (token, after) = rest.split_at(length);
        tokens.push(token);
        rest = after;
    }
    tokens
}
