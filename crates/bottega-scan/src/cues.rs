//! Finding any of some short strings, without regard to ASCII case.
//!
//! Every byte of a skill passes through here, and a command may scan only one skill. An
//! Aho-Corasick automaton takes longer to build than this takes to search a whole skill, and is no
//! faster after.

/// How many of a cue's first bytes choose the places at which it is compared.
const DEPTH: usize = 4;
/// A byte's low five bits are the same in both cases.
const CLASSES: usize = 32;
/// Cues share the bits of a `u64`: cue `n` has bit `n % GROUPS`.
const GROUPS: usize = 64;

pub(crate) struct Cues {
    cues: Vec<&'static [u8]>,
    /// By a byte's class and its place in a cue, the groups that allow it there.
    allowed: Box<[[u64; DEPTH]; CLASSES]>,
}

impl Cues {
    /// Each list has cues separated by `|`. None may be empty.
    pub(crate) fn new(lists: impl IntoIterator<Item = &'static str>) -> Self {
        let cues: Vec<_> =
            lists.into_iter().flat_map(|list| list.split('|')).map(str::as_bytes).collect();
        let mut allowed = Box::new([[0; DEPTH]; CLASSES]);
        for (number, cue) in cues.iter().enumerate() {
            for (class, groups) in allowed.iter_mut().enumerate() {
                for (place, groups) in groups.iter_mut().enumerate() {
                    if cue.get(place).is_none_or(|byte| usize::from(*byte) % CLASSES == class) {
                        *groups |= 1 << (number % GROUPS);
                    }
                }
            }
        }
        Self { cues, allowed }
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.find(text, 0).is_some()
    }

    /// The first offset, from `from` on, at which a cue begins.
    pub(crate) fn find(&self, text: &str, mut from: usize) -> Option<usize> {
        loop {
            let (skipped, groups) = self.candidate(text.as_bytes().get(from..)?)?;
            if self.begins(&text.as_bytes()[from + skipped..], groups) {
                return Some(from + skipped);
            }
            from += skipped + 1;
        }
    }

    /// The first offset at which some groups allow all of the next bytes, and those groups.
    fn candidate(&self, bytes: &[u8]) -> Option<(usize, u64)> {
        // The groups that allow the last byte, the last two, and so on.
        let (mut begun, mut end) = ([0; DEPTH], 0);
        for part in [bytes, &[0; DEPTH - 1]] {
            for byte in part {
                let allowed = &self.allowed[usize::from(*byte) % CLASSES];
                begun = [
                    allowed[0],
                    begun[0] & allowed[1],
                    begun[1] & allowed[2],
                    begun[2] & allowed[3],
                ];
                end += 1;
                if begun[3] != 0 {
                    return Some((end - DEPTH, begun[3]));
                }
            }
        }
        None
    }

    fn begins(&self, bytes: &[u8], mut groups: u64) -> bool {
        while groups != 0 {
            let mut group = self.cues[groups.trailing_zeros() as usize..].iter().step_by(GROUPS);
            if group.any(|cue| {
                bytes.get(..cue.len()).is_some_and(|head| head.eq_ignore_ascii_case(cue))
            }) {
                return true;
            }
            groups &= groups - 1;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// `!`, `A` and `a` are of one class, and so are the space and what pads a text's end.
        #[test]
        fn it_finds_what_a_plain_search_finds(
            list in "[ab! ]{1,7}(\\|[abc! ]{4,7}){0,140}",
            text in "[abcABC! é]{0,40}",
        ) {
            let (list, lower) = (&*list.leak(), text.to_ascii_lowercase());
            let expected = list.split('|').filter_map(|cue| lower.find(cue)).min();
            prop_assert_eq!(Cues::new([list]).find(&text, 0), expected);
        }
    }
}
