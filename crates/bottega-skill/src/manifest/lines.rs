//! The frontmatter's lines, and where each stands in the file.

use super::Frontmatter;
use crate::diagnostic::Location;

/// An index of the YAML text by line, counted from 0.
pub(super) struct Lines<'a> {
    frontmatter: &'a Frontmatter,
    /// Where each line starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(frontmatter: &'a Frontmatter) -> Self {
        let ends = frontmatter.yaml().match_indices('\n').map(|(offset, _)| offset + 1);
        Self { frontmatter, starts: std::iter::once(0).chain(ends).collect() }
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The lines from `first` up to, but without, `end`.
    pub(super) fn between(&self, first: usize, end: usize) -> &'a str {
        &self.frontmatter.yaml()[self.start(first)..self.start(end)]
    }

    /// One line, without its line break.
    pub(super) fn get(&self, line: usize) -> &'a str {
        self.between(line, line + 1).trim_end_matches('\n')
    }

    pub(super) fn location(&self, line: usize) -> Location {
        let start = self.frontmatter.yaml_offset() + self.start(line);
        let span = start..start + self.get(line).len();
        Location { line: self.frontmatter.first_line() + line, span }
    }

    fn start(&self, line: usize) -> usize {
        self.starts[line.min(self.count())]
    }
}
