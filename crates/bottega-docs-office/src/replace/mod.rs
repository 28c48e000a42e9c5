//! Changing text that Office has split across runs, and keeping its formatting.
//!
//! A paragraph's text is searched as a whole. What is found is a list of [`Change`]s, and each run
//! is then [`cut`] where a change begins or ends.

mod graphics;
mod placeholders;
mod words;

use std::ops::Range;

use bottega_docs_core::{Error, Result, counted};

pub use self::graphics::{in_attribute, in_drawing, in_graphics};
pub use self::placeholders::Placeholders;
use crate::xml::Element;

/// New text for some bytes of a paragraph's text. Lists of them are in order and do not overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub range: Range<usize>,
    pub text: String,
}

/// Says what to change in a paragraph's text.
pub type Search<'a> = dyn FnMut(&str) -> Vec<Change> + 'a;

/// Looks for one text, to put another in its place.
pub struct Occurrences<'a> {
    old: &'a str,
    new: &'a str,
    /// The first text that differs from `old` only in case, or in its kind of spaces or quotes.
    near_miss: Option<String>,
}

impl<'a> Occurrences<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self { old, new, near_miss: None }
    }

    pub fn find(&mut self, text: &str) -> Vec<Change> {
        if self.old.is_empty() {
            return Vec::new();
        }
        let change =
            |(start, _)| Change { range: start..start + self.old.len(), text: self.new.into() };
        let changes: Vec<Change> = text.match_indices(self.old).map(change).collect();
        if changes.is_empty() && self.near_miss.is_none() {
            let folded = fold(text);
            self.near_miss = folded.find(&fold(self.old)).map(|start| {
                let skipped = folded[..start].chars().count();
                text.chars().skip(skipped).take(self.old.chars().count()).collect()
            });
        }
        changes
    }

    /// A note on how many were replaced, which must not be none.
    pub fn finish(self, count: usize) -> Result<String> {
        if count == 0 {
            return Err(self.not_found());
        }
        Ok(format!("Replaced {} of `{}`", counted(count, "occurrence"), self.old))
    }

    /// The error for a search that found nothing.
    pub fn not_found(self) -> Error {
        Error::input(format!("`{}` does not occur there", self.old)).hint(match self.near_miss {
            Some(text) => {
                format!("the file has {text:?}: case, spaces, dashes and quotes must match")
            }
            None => {
                "copy the text from `read`, without Markdown's marks, from one paragraph".into()
            }
        })
    }
}

/// Keeps the number of characters.
fn fold(text: &str) -> String {
    let plain = |character: char| match character {
        '‘' | '’' => '\'',
        '“' | '”' | '„' => '"',
        '\u{2010}'..='\u{2015}' => '-',
        _ if character.is_whitespace() => ' ',
        _ => character.to_ascii_lowercase(),
    };
    text.chars().map(plain).collect()
}

/// Part of a run's text, which lies inside one change or outside all.
pub struct Piece<'a> {
    pub text: &'a str,
    pub hit: Option<Hit<'a>>,
}

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub change: &'a Change,
    pub is_first: bool,
    pub is_last: bool,
}

/// Cuts the text that begins at byte `start` of its paragraph. A change that only inserts is an
/// empty piece, which goes with the text before it.
pub fn cut<'a>(text: &'a str, start: usize, changes: &'a [Change]) -> Vec<Piece<'a>> {
    let end = start + text.len();
    let mut pieces = Vec::new();
    let mut done = start;
    let first = changes.partition_point(|change| change.range.end < start);
    for change in changes[first..].iter().take_while(|change| change.range.start <= end) {
        let from = change.range.start.max(start);
        let to = change.range.end.min(end);
        let inserts_here = change.range.is_empty() && start < end && (from > start || from == 0);
        if from < to || inserts_here {
            if done < from {
                pieces.push(Piece { text: &text[done - start..from - start], hit: None });
            }
            let (is_first, is_last) = (from == change.range.start, to == change.range.end);
            let hit = Some(Hit { change, is_first, is_last });
            pieces.push(Piece { text: &text[from - start..to - start], hit });
            done = to;
        }
    }
    if done < end {
        pieces.push(Piece { text: &text[done - start..], hit: None });
    }
    pieces
}

/// Text in one format.
pub struct Segment<'a> {
    pub text: String,
    pub format: Option<&'a Element>,
}

/// For each segment, its text after the changes, if they touch it.
///
/// New text takes the format of the first character that it replaces. Where a change covers
/// several formats, the words that it leaves as they were keep theirs.
pub fn rewrite(segments: &[Segment], changes: Vec<Change>) -> Vec<Option<String>> {
    let whole: String = segments.iter().map(|segment| segment.text.as_str()).collect();
    let mut starts = vec![0];
    for segment in segments {
        starts.push(starts[starts.len() - 1] + segment.text.len());
    }
    let fit = |change: Change| {
        let first = starts.partition_point(|&start| start <= change.range.start) - 1;
        let last = starts.partition_point(|&start| start < change.range.end).max(first);
        let is_uniform =
            segments[first..last].windows(2).all(|pair| pair[0].format == pair[1].format);
        if is_uniform { vec![change] } else { change.narrowed(&whole) }
    };
    let changes: Vec<Change> = changes.into_iter().flat_map(fit).collect();
    let rewritten = |(segment, &start): (&Segment, &usize)| {
        let pieces = cut(&segment.text, start, &changes);
        let texts = pieces.iter().map(|piece| match piece.hit {
            None => piece.text,
            Some(hit) if hit.is_first => &hit.change.text,
            Some(_) => "",
        });
        pieces.iter().any(|piece| piece.hit.is_some()).then(|| texts.collect())
    };
    segments.iter().zip(&starts).map(rewritten).collect()
}
