//! Ranking skills for a request, in any language and script, with no model.
//!
//! The first pass is BM25, once over name and description and once over the whole `SKILL.md`. The
//! best 50 are then scored again, for each pair of neighbouring words that they share with the
//! request. Keeping each text as a row of numbers for that takes far less room than an index of pairs.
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
        let mut terms = Vec::new();
        let [name_length, metadata_length, _] = [name, description, body].map(|part| {
            self.vocabulary.learn(part, &mut terms);
            terms.truncate(MAX_TEXT_TERMS);
            terms.len()
        });
        let skill = self.texts.len() as u32;
        self.postings.resize_with(self.vocabulary.len(), Vec::new);
        for (position, term) in terms.iter().enumerate() {
            let (postings, in_metadata) =
                (&mut self.postings[*term as usize], u16::from(position < metadata_length));
            match postings.last_mut().filter(|last| last.skill == skill) {
                Some(last) => {
                    (last.in_metadata, last.in_text) =
                        (last.in_metadata + in_metadata, last.in_text + 1);
                }
                None => postings.push(Posting { skill, in_metadata, in_text: 1 }),
            }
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
        let mut hits: Vec<_> = hits.filter(|hit| hit.score > 0.0 && is_wanted(hit.skill)).collect();
        keep_best(&mut hits, limit.max(RESCORED));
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
        keep_best(&mut hits, limit);
        hits
    }

    fn score_pairs(&self, asked: &[Option<Term>], hits: &mut [Hit], lengths: &[(f32, f32)]) {
        let pairs = asked
            .windows(2)
            .filter_map(|pair| Some(([pair[0]?, pair[1]?], vec![0_u16; hits.len()])));
        let mut counts: HashMap<[Term; 2], Vec<u16>> = pairs.collect();
        for (place, hit) in hits.iter().enumerate() {
            for pair in self.texts[hit.skill].terms.windows(2) {
                if let Some(counts) = counts.get_mut(pair) {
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

fn keep_best(hits: &mut Vec<Hit>, count: usize) {
    let order = |left: &Hit, right: &Hit| {
        right.score.total_cmp(&left.score).then(left.skill.cmp(&right.skill))
    };
    if count < hits.len() {
        hits.select_nth_unstable_by(count, order);
        hits.truncate(count);
    }
    hits.sort_unstable_by(order);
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
