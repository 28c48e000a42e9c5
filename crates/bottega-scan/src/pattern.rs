//! Regular expressions that cost nothing until a text could match them.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::Input;
use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;

use crate::cues::Cues;

/// The start and end of a match, and of each of up to seven groups.
const SLOTS: usize = 16;

/// Matches ASCII without regard to case, in a text that has its `cues`: `a|b&c` asks for `a` or
/// `b`, and for `c`. Without cues it matches in any text. Compiling takes longer than scanning a
/// whole skill, so it waits for such a text.
pub(crate) struct Pattern {
    cues: &'static str,
    source: &'static str,
    finders: OnceLock<Vec<Cues>>,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(crate) const fn new(cues: &'static str, source: &'static str) -> Self {
        Self { cues, source, finders: OnceLock::new(), compiled: OnceLock::new() }
    }

    /// Every match has one of these.
    pub(crate) fn first_cues(&self) -> &'static str {
        self.cues.split_once('&').map_or(self.cues, |(first, _)| first)
    }

    pub(crate) fn is_cued_by(&self, text: &str) -> bool {
        let build = || self.cues.split_terminator('&').map(|list| Cues::new([list])).collect();
        self.finders.get_or_init(build).iter().all(|finder| finder.is_in(text))
    }

    #[expect(
        clippy::expect_used,
        reason = "the sources are constants, and the samples compile each"
    )]
    fn regex(&self, text: &str) -> Option<&Regex> {
        let compile = || {
            // These engines take longer to build than they save on lines that the cues have chosen.
            let engines = Config::new().auto_prefilter(false).onepass(false).dfa(false);
            Regex::builder()
                .configure(engines.utf8_empty(false))
                .syntax(syntax::Config::new().unicode(false).utf8(false).case_insensitive(true))
                .build(self.source)
                .expect("a valid pattern")
        };
        self.is_cued_by(text).then(|| self.compiled.get_or_init(compile))
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.regex(text).is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    pub(crate) fn find(&self, text: &str) -> Option<Range<usize>> {
        self.regex(text)?.find(text.as_bytes()).map(|found| whole_characters(text, found.range()))
    }

    /// For each match, its first group that took part, or else all of it.
    pub(crate) fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let (regex, mut from) = (self.regex(text), 0);
        std::iter::from_fn(move || {
            let mut slots = [None; SLOTS];
            regex?.search_slots(&Input::new(text).range(from..), &mut slots)?;
            let mut groups =
                slots.chunks(2).filter_map(|ends| Some(ends[0]?.get()..ends[1]?.get()));
            let whole = groups.next()?;
            from = whole.end.max(from + 1);
            Some(whole_characters(text, groups.next().unwrap_or(whole)))
        })
    }

    pub(crate) fn texts<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.all(text).map(|range| &text[range])
    }
}

fn whole_characters(text: &str, range: Range<usize>) -> Range<usize> {
    text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end)
}

/// Declares patterns, each as `NAME: cues => source;`.
macro_rules! patterns {
    ($($(#[$about:meta])* $name:ident: $cues:expr => $source:expr;)*) => {
        $($(#[$about])* pub(super) static $name: $crate::pattern::Pattern = $crate::pattern::Pattern::new($cues, $source);)*
    };
}
pub(crate) use patterns;
