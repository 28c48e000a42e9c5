//! From glyphs to words, and from those to fragments: stretches of a line without a wide gap.

use unicode_bidi::{BidiInfo, Level};
use unicode_normalization::UnicodeNormalization;

use super::Table;
use super::collect::Glyph;

/// The gaps, in sizes of the type, that part words and fragments.
const WORD_GAP: f32 = 0.14;
pub(super) const FRAGMENT_GAP: f32 = 0.78;
/// How many glyphs are searched for one that a glyph repeats.
const LOOK_BACK: usize = 256;
/// TeX draws an accent as a glyph of its own, before its letter.
const ACCENTS: [(char, char); 10] = [
    ('´', '\u{301}'),
    ('`', '\u{300}'),
    ('¨', '\u{308}'),
    ('ˆ', '\u{302}'),
    ('˜', '\u{303}'),
    ('¸', '\u{327}'),
    ('ˇ', '\u{30C}'),
    ('˘', '\u{306}'),
    ('˚', '\u{30A}'),
    ('¯', '\u{304}'),
];

#[derive(Clone, Default)]
pub(super) struct Fragment {
    /// In the order in which it stands on the page.
    pub(super) text: String,
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    pub(super) is_followed_by_space: bool,
    /// A ruled table takes its place among the text as a fragment on its first line.
    pub(super) table: Option<Box<Table>>,
}

/// The fragments on one baseline, from left to right.
pub(super) struct Row {
    pub(super) fragments: Vec<Fragment>,
    pub(super) baseline: f32,
    pub(super) size: f32,
}

pub(super) fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}')
}

/// The words, as far as their glyphs are drawn one after the other.
fn words(glyphs: &[Glyph], all_text: &str) -> Vec<Fragment> {
    let mut words: Vec<Fragment> = Vec::new();
    let text_of = |glyph: &Glyph| &all_text[glyph.text.0 as usize..glyph.text.1 as usize];
    let is_level = |one: &Glyph, other: &Glyph| {
        (one.baseline - other.baseline).abs() < 0.5 * one.size.max(other.size)
    };
    let (mut last, mut furthest): (Option<&Glyph>, Option<&Glyph>) = (None, None);
    for (index, glyph) in glyphs.iter().enumerate() {
        let text = text_of(glyph);
        // Bold is often faked by drawing letters or words again, a little to the side.
        let is_twin = |other: &Glyph| {
            (glyph.left - other.left).abs() < 0.3 * (other.right - other.left)
                && is_level(glyph, other)
                && text_of(other) == text
        };
        let goes_back = furthest.is_some_and(|end| {
            is_level(glyph, end) && glyph.left < f32::midpoint(end.left, end.right)
        });
        if goes_back && glyphs[index.saturating_sub(LOOK_BACK)..index].iter().any(is_twin) {
            continue;
        }
        furthest = furthest.filter(|_| goes_back).or(Some(glyph));
        let beside = last.filter(|last| is_level(glyph, last));
        let word = beside.and(words.last_mut()).filter(|word| {
            let start = beside.map_or(word.left, |last| last.left.max(word.left));
            !word.is_followed_by_space
                && (start - 0.3 * glyph.size..word.right + WORD_GAP * glyph.size)
                    .contains(&glyph.left)
        });
        match word {
            Some(word) if text == " " => word.is_followed_by_space = true,
            None if text == " " => {}
            Some(word) => {
                let is_under = glyph.left < word.right - 0.15 * glyph.size;
                match ACCENTS.iter().find(|(accent, _)| is_under && word.text.ends_with(*accent)) {
                    Some(&(_, mark)) => {
                        word.text.pop();
                        word.text.extend(text.replace('ı', "i").chars().chain([mark]).nfc());
                    }
                    None => word.text.push_str(text),
                }
                word.right = word.right.max(glyph.right);
                if glyph.size > word.size {
                    (word.size, word.baseline) = (glyph.size, glyph.baseline);
                }
            }
            None => {
                let Glyph { left, right, baseline, size, .. } = *glyph;
                words.push(Fragment {
                    text: text.into(),
                    left,
                    right,
                    baseline,
                    size,
                    ..Fragment::default()
                });
            }
        }
        last = (text != " ").then_some(glyph);
    }
    words
}

/// Groups fragments by their baselines. A raised or lowered one goes with the larger text beside
/// it.
pub(super) fn rows(mut fragments: Vec<Fragment>) -> Vec<Row> {
    fragments.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let mut rows: Vec<Row> = Vec::new();
    for fragment in fragments {
        let (baseline, size) = (fragment.baseline, fragment.size);
        match rows.last_mut().filter(|row| {
            baseline - row.baseline < 0.42 * row.size.max(size).min(1.6 * row.size.min(size))
        }) {
            Some(row) => {
                if size > row.size * 1.1 {
                    (row.baseline, row.size) = (baseline, size);
                }
                row.fragments.push(fragment);
            }
            None => rows.push(Row { fragments: vec![fragment], baseline, size }),
        }
    }
    for row in &mut rows {
        row.fragments.sort_by(|one, other| one.left.total_cmp(&other.left));
    }
    rows
}

pub(super) fn fragments(glyphs: &[Glyph], text: &str) -> Vec<Fragment> {
    let mut fragments: Vec<Fragment> = Vec::new();
    for mut row in rows(words(glyphs, text)) {
        row.fragments.dedup_by(|next, word| {
            next.text == word.text
                && next.left - word.left < 0.3 * (word.right - word.left).min(word.size)
        });
        let first = fragments.len();
        for word in row.fragments.into_iter().filter(|word| !word.text.is_empty()) {
            match fragments[first..]
                .last_mut()
                .filter(|last| word.left - last.right < FRAGMENT_GAP * last.size.min(word.size))
            {
                Some(last) => {
                    let gap = (word.left - last.right) / last.size.max(word.size);
                    last.text.extend(
                        (last.is_followed_by_space || !(-0.5..WORD_GAP).contains(&gap))
                            .then_some(' '),
                    );
                    last.text.push_str(&word.text);
                    (last.right, last.is_followed_by_space) =
                        (last.right.max(word.right), word.is_followed_by_space);
                    if word.size > last.size * 1.1 && word.text.len() > 1 {
                        (last.size, last.baseline) = (word.size, word.baseline);
                    }
                }
                None => fragments.push(word),
            }
        }
    }
    fragments
}

/// The text of fragments on one line, in the order in which it is read.
pub(super) fn text_of<'a>(fragments: impl IntoIterator<Item = &'a Fragment>) -> String {
    let texts =
        fragments.into_iter().map(|fragment| &*fragment.text).filter(|text| !text.is_empty());
    let line = texts.collect::<Vec<_>>().join(" ");
    if line.is_ascii() || !line.contains(is_right_to_left) {
        return line;
    }
    // Reordering is its own inverse, as long as directions nest only once.
    let is_mostly = line.chars().filter(|&letter| is_right_to_left(letter)).count() * 2
        > line.chars().filter(|letter| letter.is_alphabetic()).count();
    let order = BidiInfo::new(&line, Some(if is_mostly { Level::rtl() } else { Level::ltr() }));
    order
        .paragraphs
        .iter()
        .map(|paragraph| order.reorder_line(paragraph, paragraph.range.clone()))
        .collect()
}
