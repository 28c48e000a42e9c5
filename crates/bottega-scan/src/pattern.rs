//! Regular expressions that cost nothing until a text could match them.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::meta::{Config, Regex};
use regex_automata::util::syntax;

use crate::cues::Cues;

/// Matches ASCII without regard to case, in a text that has one of the `cues`, separated by `|`.
/// Without cues it matches in any text. Compiling takes longer than scanning a whole skill, so it
/// waits for such a text.
pub(crate) struct Pattern {
    pub cues: &'static str,
    source: &'static str,
    finder: OnceLock<Cues>,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(crate) const fn new(cues: &'static str, source: &'static str) -> Self {
        Self { cues, source, finder: OnceLock::new(), compiled: OnceLock::new() }
    }

    #[expect(
        clippy::expect_used,
        reason = "the sources are constants, and the samples compile each"
    )]
    fn regex(&self, text: &str) -> Option<&Regex> {
        let is_cued =
            self.cues.is_empty() || self.finder.get_or_init(|| Cues::new([self.cues])).is_in(text);
        let compile = || {
            // These engines take longer to build than they save on lines that the cues have chosen.
            let engines = Config::new().auto_prefilter(false).onepass(false).dfa(false);
            Regex::builder()
                .configure(engines.utf8_empty(false))
                .syntax(syntax::Config::new().unicode(false).utf8(false).case_insensitive(true))
                .build(self.source)
                .expect("a valid pattern")
        };
        is_cued.then(|| self.compiled.get_or_init(compile))
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.regex(text).is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    pub(crate) fn find(&self, text: &str) -> Option<Range<usize>> {
        self.regex(text)?.find(text.as_bytes()).map(|found| whole_characters(text, found.range()))
    }

    /// For each match, its first group that took part, or else all of it.
    pub(crate) fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let matches =
            self.regex(text).into_iter().flat_map(|regex| regex.captures_iter(text.as_bytes()));
        matches.filter_map(|groups| {
            let group = groups.iter().skip(1).flatten().next().or(groups.get_group(0))?;
            Some(whole_characters(text, group.range()))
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

/// Turns offsets that mostly rise into line numbers, without counting from the top each time.
#[derive(Default)]
pub(crate) struct LineCounter {
    offset: usize,
    line: usize,
}

impl LineCounter {
    pub(crate) fn line_at(&mut self, text: &str, offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::default();
        }
        self.line += memchr::memchr_iter(b'\n', &text.as_bytes()[self.offset..offset]).count();
        self.offset = offset;
        self.line + 1
    }
}
