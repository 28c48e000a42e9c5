//! `read`: a file as Markdown.

use std::num::NonZeroUsize;

use bottega_docs_core::{ReadOptions, Result, Selection};
use clap::Args;

use super::Input;
use crate::{formats, terminal};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print only the structure: sheets and their columns, headings, or slide titles
    #[arg(long)]
    outline: bool,
    /// Only these pages, slides or sheets, such as 1-3,7
    #[arg(long)]
    pages: Option<Selection>,
    /// Only these addresses, such as Sales or Sales!A1:D20
    #[arg(long)]
    range: Option<String>,
    /// Print formulas beside their values
    #[arg(long)]
    formulas: bool,
    /// Print the address of each paragraph, row or shape, for use in edits
    #[arg(long)]
    addresses: bool,
    /// Show a document's tracked changes as accepted (the default), as rejected, or marked
    #[arg(long, value_parser = ["accept", "reject", "mark"])]
    changes: Option<String>,
    /// Print at most this many lines, and then say how to go on
    #[arg(long, value_name = "LINES")]
    limit: Option<NonZeroUsize>,
    /// Skip this many lines
    #[arg(long, value_name = "LINES", default_value_t = 0)]
    offset: usize,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let source = self.input.open()?;
        let options = ReadOptions {
            outline: self.outline,
            pages: self.pages,
            range: self.range,
            formulas: self.formulas,
            addresses: self.addresses,
            changes: self.changes,
        };
        let markdown = formats::of(&source)?.read(&source, &options)?;
        let (_, rest) = split_after_lines(&markdown, self.offset);
        let Some(limit) = self.limit.map(NonZeroUsize::get) else { return terminal::print(rest) };
        let (shown, left) = split_after_lines(rest, limit);
        terminal::print(shown)?;
        if left.is_empty() {
            return Ok(());
        }
        // On stdout, so that whoever reads only the data still learns that it was cut.
        terminal::print(&format!(
            "\n[{} more lines: continue with --offset {}]\n",
            left.lines().count(),
            self.offset + limit
        ))
    }
}

fn split_after_lines(text: &str, lines: usize) -> (&str, &str) {
    text.split_at(text.split_inclusive('\n').take(lines).map(str::len).sum())
}
