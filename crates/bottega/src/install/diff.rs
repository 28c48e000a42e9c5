//! What an update changes, for the user to read before it is made.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use bottega_skill::{Bundle, decode};
use console::style;
use similar::TextDiff;

use super::fingerprint;
use crate::terminal::{self, plain};

pub(super) fn show(name: &str, installed: &Path, new: &Bundle) {
    let old = fingerprint::read(installed).unwrap_or_default();
    let mut files: BTreeMap<&str, [&[u8]; 2]> =
        old.iter().map(|(path, contents)| (path.as_str(), [contents.as_slice(), &[]])).collect();
    for file in new.files() {
        files.entry(file.path()).or_default()[1] = file.contents();
    }
    for (path, [old, new]) in files.into_iter().filter(|(_, [old, new])| old != new) {
        let path = plain(&format!("{name}/{path}"));
        let (Ok(old), Ok(new)) = (decode(old), decode(new)) else {
            terminal::data(style(format!("{path}: a binary file differs")).bold());
            continue;
        };
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_lines(&old, &new)
            .unified_diff()
            .header(&path, &path)
            .to_string();
        for line in plain(&diff).lines() {
            terminal::data(match line.chars().next() {
                Some('+') => style(line).green(),
                Some('-') => style(line).red(),
                Some('@') => style(line).cyan(),
                _ => style(line),
            });
        }
    }
}
