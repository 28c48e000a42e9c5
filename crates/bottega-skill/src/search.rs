//! Ranking skills for a request, in any language and script, with no model.
//!
//! The first pass is BM25, once over name and description and once over the whole `SKILL.md`. The
//! best 50 are then scored again, for each pair of neighbouring words that they share with the
//! request. Keeping each text as a row of numbers for that takes far less room than an index of
//! pairs.
#![expect(
    clippy::cast_precision_loss,
    clippy::cast_possible_truncation,
    reason = "counts are far below where these bite"
)]

mod likeness;
mod words;

use foldhash::HashMap;

pub use likeness::alike;

use words::{Term, Vocabulary};

const RESCORED: usize = 50;
const PAIR_SLOTS: usize = 4096;
const PAIR_WEIGHT: f32 = 0.5;
/// How slowly repeats of a word stop counting: BM25's `k1`. A long text earns more for them.
const SHORT_SATURATION: f32 = 1.5;
const LONG_SATURATION: f32 = 3.0;
/// How much a longer text is held against a skill: BM25's `b`.
const LENGTH_WEIGHT: f32 = 0.75;
const MAX_TEXT_TERMS: usize = 30_000;
const MAX_QUERY_TERMS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// What [`Index::add`] gave.
    pub skill: usize,
    pub score: f32,
}

#[derive(Default)]
pub struct Index {
    vocabulary: Vocabulary,
    /// By term.
    postings: Vec<Vec<Posting>>,
    texts: Vec<Text>,
    /// The terms in all metadata, and in all texts.
    totals: [usize; 2],
    /// By term, its counts in the skill that is being added. Zero in between.
    tally: Vec<[u16; 2]>,
}

struct Posting {
    skill: u32,
    in_metadata: u16,
    in_text: u16,
}

/// The name, the description and the body, in that order.
struct Text {
    terms: Box<[Term]>,
    name_length: usize,
    metadata_length: usize,
}

impl Index {
    /// Adds a skill, and gives its number. They count up from 0.
    pub fn add(&mut self, name: &str, description: &str, body: &str) -> usize {
        let mut terms = Vec::with_capacity(MAX_TEXT_TERMS.min(body.len() / 4));
        let [name_length, metadata_length, _] = [name, description, body].map(|part| {
            self.vocabulary.learn(part, &mut terms);
            terms.truncate(MAX_TEXT_TERMS);
            terms.len()
        });
        let skill = self.texts.len() as u32;
        self.postings.resize_with(self.vocabulary.len(), Vec::new);
        self.tally.resize(self.vocabulary.len(), [0; 2]);
        let mut distinct = vec![0; terms.len()];
        let mut found = 0;
        for (position, term) in terms.iter().enumerate() {
            let [in_metadata, in_text] = &mut self.tally[*term as usize];
            // Whether a word is new cannot be predicted, so nothing branches on it.
            distinct[found] = *term as usize;
            found += usize::from(*in_text == 0);
            *in_metadata += u16::from(position < metadata_length);
            *in_text += 1;
        }
        for term in &distinct[..found] {
            let [in_metadata, in_text] = std::mem::take(&mut self.tally[*term]);
            self.postings[*term].push(Posting { skill, in_metadata, in_text });
        }
        self.totals = [self.totals[0] + metadata_length, self.totals[1] + terms.len()];
        self.texts.push(Text { terms: terms.into(), name_length, metadata_length });
        skill as usize
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// The best `limit` of the skills that `is_wanted` and that share a word with `query`.
    pub fn search(&self, query: &str, limit: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<Hit> {
        let mut asked = self.vocabulary.look_up(query);
        asked.truncate(MAX_QUERY_TERMS);
        let [metadata_mean, text_mean] =
            self.totals.map(|total| (total as f32 / self.len() as f32).max(1.0));
        let relative =
            |length: usize, mean: f32| 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length as f32 / mean;
        let lengths: Vec<_> = self
            .texts
            .iter()
            .map(|text| {
                (
                    relative(text.metadata_length, metadata_mean),
                    relative(text.terms.len(), text_mean),
                )
            })
            .collect();

        let mut scores = vec![0.0; self.len()];
        let mut distinct: Vec<_> = asked.iter().flatten().collect();
        distinct.sort_unstable();
        distinct.dedup();
        for postings in distinct.into_iter().map(|term| &self.postings[*term as usize]) {
            let rarity = rarity(postings.len() as f32, self.len());
            for Posting { skill, in_metadata, in_text } in postings {
                let (metadata, text) = lengths[*skill as usize];
                scores[*skill as usize] += rarity
                    * (saturate(*in_metadata, SHORT_SATURATION, metadata)
                        + saturate(*in_text, LONG_SATURATION, text));
            }
        }

        let hits = scores.into_iter().enumerate().map(|(skill, score)| Hit { skill, score });
        let hits = hits.filter(|hit| hit.score > 0.0).collect();
        let mut hits = best_wanted(hits, limit.max(RESCORED), is_wanted);
        let rescored = hits.len().min(RESCORED);
        self.score_pairs(&asked, &mut hits[..rescored], &lengths);
        let best = hits.iter().map(|hit| hit.score).fold(0.0, f32::max);
        for hit in &mut hits {
            let text = &self.texts[hit.skill];
            if text.terms[..text.name_length]
                .iter()
                .map(|term| Some(*term))
                .eq(asked.iter().copied())
            {
                hit.score += best;
            }
        }
        split_best(&mut hits, limit).0.to_vec()
    }

    fn score_pairs(&self, asked: &[Option<Term>], hits: &mut [Hit], lengths: &[(f32, f32)]) {
        let pairs = asked
            .windows(2)
            .filter_map(|pair| Some(([pair[0]?, pair[1]?], vec![0_u16; hits.len()])));
        let mut counts: HashMap<[Term; 2], Vec<u16>> = pairs.collect();
        // Nearly every pair in a text fails this test, which costs far less than a look-up.
        let slot = |pair: &[Term]| (pair[0].wrapping_mul(31) ^ pair[1]) as usize % PAIR_SLOTS;
        let mut may_be_asked = [false; PAIR_SLOTS];
        for pair in counts.keys() {
            may_be_asked[slot(pair)] = true;
        }
        for (place, hit) in hits.iter().enumerate() {
            for pair in self.texts[hit.skill].terms.windows(2) {
                if may_be_asked[slot(pair)]
                    && let Some(counts) = counts.get_mut(pair)
                {
                    counts[place] += 1;
                }
            }
        }
        for (pair, counts) in counts {
            // How many skills have the pair is guessed from how many of these do.
            let seen = counts.iter().filter(|count| **count > 0).count() as f32;
            let at_most =
                pair.map(|term| self.postings[term as usize].len()).into_iter().min().unwrap_or(0)
                    as f32;
            let rarity =
                rarity((seen + at_most * seen / (2.0 * RESCORED as f32)).min(at_most), self.len());
            for (hit, count) in hits.iter_mut().zip(counts) {
                hit.score +=
                    PAIR_WEIGHT * rarity * saturate(count, SHORT_SATURATION, lengths[hit.skill].1);
            }
        }
    }
}

fn rarity(having: f32, all: usize) -> f32 {
    ((all as f32 - having + 0.5) / (having + 0.5)).ln_1p()
}

fn saturate(count: u16, saturation: f32, relative_length: f32) -> f32 {
    f32::from(count) * (saturation + 1.0) / (f32::from(count) + saturation * relative_length)
}

/// Asks about the best first, since `is_wanted` may cost more than scoring and nearly all skills
/// have a score.
fn best_wanted(mut hits: Vec<Hit>, count: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<Hit> {
    let mut wanted = Vec::new();
    let mut rest = &mut hits[..];
    let mut batch = count;
    while wanted.len() < count && !rest.is_empty() {
        let best;
        (best, rest) = split_best(rest, batch);
        wanted.extend(best.iter().filter(|hit| is_wanted(hit.skill)));
        batch = batch.saturating_mul(4);
    }
    wanted.truncate(count);
    wanted
}

/// The best `count` in order, and the rest.
fn split_best(hits: &mut [Hit], count: usize) -> (&mut [Hit], &mut [Hit]) {
    let order = |left: &Hit, right: &Hit| {
        right.score.total_cmp(&left.score).then(left.skill.cmp(&right.skill))
    };
    if count < hits.len() {
        hits.select_nth_unstable_by(count, order);
    }
    let (best, rest) = hits.split_at_mut(count.min(hits.len()));
    best.sort_unstable_by(order);
    (best, rest)
}

impl<'a> FromIterator<&'a crate::Manifest> for Index {
    fn from_iter<I: IntoIterator<Item = &'a crate::Manifest>>(manifests: I) -> Self {
        let mut index = Self::default();
        for manifest in manifests {
            index.add(manifest.name(), manifest.description(), manifest.body());
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_best_wanted_are_found_behind_any_number_of_others(
            skills in vec((0..20_u8, proptest::bool::weighted(0.2)), 0..300),
            count in 1..30_usize,
        ) {
            let hits = skills.iter().enumerate();
            let hits: Vec<_> = hits.map(|(skill, (score, _))| Hit { skill, score: (*score).into() }).collect();
            let mut expected: Vec<_> = hits.iter().copied().filter(|hit| skills[hit.skill].1).collect();
            expected.sort_by(|left, right| right.score.total_cmp(&left.score));
            expected.truncate(count);
            prop_assert_eq!(best_wanted(hits, count, |skill| skills[skill].1), expected);
        }
    }
}
