//! What has to be remembered of some cells until the last edit. They may move before then.

use bottega_docs_formula::Range;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    /// Its columns are to be wide enough for it.
    Written,
    /// Its numbers may have become wider.
    Styled,
    /// Its columns were given a width.
    Sized,
    /// It gets a number format that suits its values, unless it has one.
    Unformatted,
    /// It is a column, whose new header is to be aligned as its values are.
    Headed,
    /// Rows or columns were deleted beside it.
    Cut,
    /// An array formula fills it.
    Array,
    /// It has a new link, which replaces any that it had.
    Linked,
}

#[derive(Default)]
pub(super) struct Marks(FxHashMap<Mark, Vec<Range>>);

impl Marks {
    pub(super) fn of(&self, mark: Mark) -> impl Iterator<Item = Range> {
        self.0.get(&mark).into_iter().flatten().copied()
    }

    pub(super) fn of_mut(&mut self, mark: Mark) -> &mut Vec<Range> {
        self.0.entry(mark).or_default()
    }

    pub(super) fn add(&mut self, mark: Mark, range: Range) {
        self.of_mut(mark).push(range);
    }

    /// Lets `follow` move each range, and forgets those for which it returns false.
    pub(super) fn retain_mut(&mut self, mut follow: impl FnMut(&mut Range) -> bool) {
        self.0.values_mut().for_each(|ranges| ranges.retain_mut(&mut follow));
    }
}
