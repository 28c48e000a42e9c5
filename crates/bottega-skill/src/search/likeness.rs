//! Finding descriptions that a model could not tell apart.

use super::words::{Term, Vocabulary};

/// The cosine, over words weighted by rarity, from which two descriptions count as alike.
const THRESHOLD: f32 = 0.8;
/// A description is compared with the last few to have had each of its rarest words, so that the
/// work grows no faster than the number of skills.
const RARE_WORDS: usize = 6;
const NEIGHBOURS: usize = 4;

/// Each description that is much like an earlier one, and that one, by their places.
pub fn alike(descriptions: &[&str]) -> Vec<(usize, usize)> {
    let mut vocabulary = Vocabulary::default();
    let distinct_terms = |description: &&str| {
        let mut terms = Vec::new();
        vocabulary.learn(description, &mut terms);
        terms.sort_unstable();
        terms.dedup();
        terms
    };
    let texts: Vec<Vec<Term>> = descriptions.iter().map(distinct_terms).collect();
    let mut having = vec![0_u32; vocabulary.len()];
    texts.iter().flatten().for_each(|term| having[*term as usize] += 1);
    // The constant keeps a word that two of three skills share from counting for nothing.
    let weights: Vec<_> =
        having.iter().map(|count| super::rarity(*count as f32, texts.len() + 20).powi(2)).collect();
    let weight = |term: &Term| weights[*term as usize];
    let norms: Vec<_> =
        texts.iter().map(|terms| terms.iter().map(weight).sum::<f32>().sqrt()).collect();

    let mut earlier = vec![Vec::new(); vocabulary.len()];
    let mut pairs = Vec::new();
    for (place, terms) in texts.iter().enumerate() {
        let mut shared: Vec<_> =
            terms.iter().map(|term| *term as usize).filter(|term| having[*term] > 1).collect();
        shared.sort_by_key(|term| having[*term]);
        let mut candidates = shared
            .iter()
            .take(RARE_WORDS)
            .flat_map(|term| earlier[*term].iter().rev().take(NEIGHBOURS).copied());
        let is_alike = |other: &usize| {
            let common: f32 = terms
                .iter()
                .filter(|term| texts[*other].binary_search(term).is_ok())
                .map(weight)
                .sum();
            common >= THRESHOLD * norms[place] * norms[*other]
        };
        pairs.extend(candidates.find(is_alike).map(|other| (place, other)));
        for term in shared {
            earlier[term].push(place);
        }
    }
    pairs
}
