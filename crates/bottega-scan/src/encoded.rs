//! Text in base64 or hexadecimal, which is decoded and scanned in its turn.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use crate::lines::LineCounter;
use crate::notes::Notes;
use crate::{Charge, charges, document};

const MIN_CHARACTERS: usize = 24;
const LINES_OF_INTRODUCTION: usize = 12;
const MAX_LAYERS: usize = 4;

pub(crate) fn check(text: &str, notes: &mut Notes) {
    let mut lines = LineCounter::default();
    for (offset, decoded) in decodings(text) {
        if let Some((charge, evidence)) = accuse(&decoded, MAX_LAYERS) {
            let mut above = text[..offset].lines().rev().take(LINES_OF_INTRODUCTION);
            let is_exhibit = notes.has_extension("md") && above.any(document::is_warning);
            notes.charge(charge.warns_unless(!is_exhibit), lines.line_at(text, offset), &evidence);
        }
    }
}

fn accuse(decoded: &[u8], layers: usize) -> Option<(Charge, String)> {
    if decoded.starts_with(b"\x7fELF") || decoded.starts_with(b"MZ\x90\0") {
        return Some((charges::ENCODES_PROGRAM, "an executable's header".into()));
    }
    // PowerShell's encoded commands are UTF-16.
    let text = str::from_utf8(decoded).ok()?.replace('\0', "");
    // Each language's rules get a look, since nothing says which it is.
    let found = ["hidden.txt", "hidden.py"].into_iter().find_map(|name| {
        let mut inner = Notes::new(name);
        document::read(&text, &mut inner);
        inner.findings.pop()
    });
    match found {
        Some(finding) => Some((charges::ENCODES_FINDING, finding.evidence)),
        None => decodings(&text)
            .filter(|_| layers > 1)
            .find_map(|(_, inner)| accuse(&inner, layers - 1)),
    }
}

fn decodings(text: &str) -> impl Iterator<Item = (usize, Vec<u8>)> {
    long_runs(text.as_bytes()).filter_map(|run| {
        let digits = &text[run.clone()];
        let decoded = hex::decode(digits.replace("\\x", "")).ok();
        Some((run.start, decoded.or_else(|| BASE64_STANDARD_NO_PAD.decode(digits).ok())?))
    })
}

/// It looks back from where a run would have to reach, and so skips most bytes of prose.
fn long_runs(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/' | b'\\');
    let mut next = 0;
    std::iter::from_fn(move || {
        while let Some(gap) = bytes.get(next..next + MIN_CHARACTERS)?.iter().rposition(is_gap) {
            next += gap + 1;
        }
        let start = next;
        next = bytes[start..].iter().position(is_gap).map_or(bytes.len(), |length| start + length);
        Some(start..next)
    })
}
