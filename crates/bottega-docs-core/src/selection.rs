//! Lists of pages, such as `1-3,7,10-`.

use std::str::FromStr;

use crate::{Error, Result};

/// Pages, slides or sheets, counted from 1, in the order written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection(Vec<(usize, Option<usize>)>);

impl Selection {
    /// The indices, from 0, that `selection` picks among `count` pages. No selection picks all.
    ///
    /// A span may run past the end, so that `1-3` means "the first three at most".
    pub fn indices(selection: Option<&Self>, count: usize) -> Result<Vec<usize>> {
        let Some(Self(spans)) = selection else { return Ok((0..count).collect()) };
        let mut indices = Vec::new();
        for &(first, last) in spans {
            if first > count {
                return Err(Error::input(format!(
                    "there is no page {first}: the file has {count}"
                )));
            }
            indices.extend(first - 1..last.map_or(count, |last| last.min(count)));
        }
        Ok(indices)
    }
}

impl FromStr for Selection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok().filter(|&number: &usize| number > 0);
        let span = |text: &str| match text.split_once('-') {
            None => number(text).map(|page| (page, Some(page))),
            Some((first, last)) if last.trim().is_empty() => Some((number(first)?, None)),
            Some((first, last)) => {
                let first = number(first)?;
                let last = number(last)?;
                (first <= last).then_some((first, Some(last)))
            }
        };
        let spans = text.split(',').map(span).collect::<Option<_>>();
        spans.map(Self).ok_or_else(|| {
            Error::input(format!("`{text}` is not a list of pages such as `1-3,7,10-`"))
        })
    }
}
