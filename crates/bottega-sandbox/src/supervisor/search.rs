//! `glob` and `grep`, bounded in time and in the size of their answers.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use nix::fcntl::OFlag;
use regex::bytes::Regex;

use super::files;
use crate::protocol::{Reply, SearchKind};

const SEARCH_TIME: Duration = Duration::from_secs(20);
const MAX_GLOB_RESULTS: usize = 200;
/// A longer line is searched in pieces of this size.
const MAX_LINE_BYTES: u64 = 4 << 20;
const SHOWN_LINE_BYTES: usize = 500;
const MAX_ERROR_CHARACTERS: usize = 1000;

pub(super) fn run(
    kind: SearchKind,
    pattern: &str,
    path: &str,
    max_bytes: usize,
) -> Result<Vec<u8>, Reply> {
    let root = Path::new(if path.is_empty() { "." } else { path });
    let root = root.metadata().and_then(|_| std::path::absolute(root));
    let root = root.map_err(|error| Reply::Fault(error.into()))?;
    let deadline = Instant::now() + SEARCH_TIME;
    let mut answer = Answer { text: String::new(), max_bytes, deadline, cut: None };
    let searched = match kind {
        SearchKind::Glob => glob(pattern, &root, &mut answer).map_err(|error| error.to_string()),
        SearchKind::Grep => grep(pattern, &root, &mut answer).map_err(|error| error.to_string()),
    };
    searched.map_err(|error| Reply::Refused(error.chars().take(MAX_ERROR_CHARACTERS).collect()))?;
    Ok(answer.finish().into_bytes())
}

struct Answer {
    text: String,
    max_bytes: usize,
    deadline: Instant,
    /// Why the answer is incomplete.
    cut: Option<String>,
}

impl Answer {
    fn add(&mut self, line: &str) {
        if self.text.len() + line.len() < self.max_bytes {
            self.text.extend([line, "\n"]);
        } else {
            self.cut = Some("there are more matches".to_owned());
        }
    }

    fn is_closed(&mut self) -> bool {
        if self.cut.is_none() && Instant::now() > self.deadline {
            self.cut = Some("the search ran out of time".to_owned());
        }
        self.cut.is_some()
    }

    fn finish(self) -> String {
        match self.cut {
            Some(reason) => {
                format!("{}[Cut: {reason}. Narrow the pattern or the path.]", self.text)
            }
            None if self.text.is_empty() => "No matches.".to_owned(),
            None => self.text.trim_end_matches('\n').to_owned(),
        }
    }
}

/// A walk that sees hidden files, but not into `.git` or the kernel's own folders.
fn walker(root: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(root);
    walker.standard_filters(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        entry.file_name() != ".git" && !matches!(entry.path().to_str(), Some("/proc" | "/dev"))
    });
    walker
}

fn glob(pattern: &str, root: &Path, answer: &mut Answer) -> Result<(), globset::Error> {
    // The pattern's plain start says where to look, which also makes absolute patterns work.
    let names: Vec<_> = Path::new(pattern).iter().collect();
    let is_plain =
        |name: &&&std::ffi::OsStr| !name.to_string_lossy().contains(['*', '?', '[', '{', '\\']);
    let plain = names.iter().take(names.len().saturating_sub(1)).take_while(is_plain).count();
    let root: PathBuf = root.join(PathBuf::from_iter(&names[..plain])).components().collect();
    let rest = PathBuf::from_iter(&names[plain..]);
    let rest = rest.to_string_lossy();
    let matcher = GlobBuilder::new(&rest).literal_separator(true).build()?.compile_matcher();
    let depth = (!rest.contains("**")).then_some(names.len() - plain);

    let mut newest = BTreeSet::new();
    let mut count = 0;
    for entry in walker(&root).max_depth(depth).build().flatten() {
        if answer.is_closed() {
            break;
        }
        if entry.path().strip_prefix(&root).is_ok_and(|inside| matcher.is_match(inside))
            && let Ok(metadata) = entry.path().metadata()
            && !metadata.is_dir()
        {
            count += 1;
            newest.insert((Reverse(metadata.modified().ok()), entry.into_path()));
            if newest.len() > MAX_GLOB_RESULTS {
                newest.pop_last();
            }
        }
    }
    for (_, path) in &newest {
        answer.add(&path.to_string_lossy());
    }
    if count > newest.len() {
        answer.cut.get_or_insert(format!("these are the newest of {count} matches"));
    }
    Ok(())
}

fn grep(pattern: &str, root: &Path, answer: &mut Answer) -> Result<(), regex::Error> {
    let expression = Regex::new(pattern)?;
    for entry in walker(root).git_ignore(true).build().flatten() {
        if answer.is_closed() {
            break;
        }
        if let Ok(file) = files::open(entry.path(), OFlag::O_RDONLY) {
            grep_file(&expression, entry.path(), BufReader::new(file), answer);
        }
    }
    Ok(())
}

fn grep_file(expression: &Regex, path: &Path, mut file: impl BufRead, answer: &mut Answer) {
    let mut line = Vec::new();
    let mut number = 1;
    while !answer.is_closed() {
        line.clear();
        let read = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        // As in other greps, a NUL marks a binary file.
        if !matches!(read, Ok(1..)) || line.contains(&0) {
            return;
        }
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        if let Some(found) = expression.find(text) {
            answer.add(&format!("{}:{number}:{}", path.display(), excerpt(text, found.start())));
        }
        number += u64::from(line.ends_with(b"\n"));
    }
}

/// The line, or of a long one the part around the match.
fn excerpt(line: &[u8], position: usize) -> String {
    let latest_start = line.len().saturating_sub(SHOWN_LINE_BYTES);
    let start = position.saturating_sub(SHOWN_LINE_BYTES / 4).min(latest_start);
    let end = line.len().min(start + SHOWN_LINE_BYTES);
    let mark = |is_cut| if is_cut { "[...]" } else { "" };
    let shown = String::from_utf8_lossy(&line[start..end]);
    format!("{}{shown}{}", mark(start > 0), mark(end < line.len()))
}
