//! Collecting the findings of one file, in a form that is safe to show.

use std::collections::HashMap;

use crate::report::MAX_FINDINGS;
use crate::{Capabilities, Category, Charge, Finding, Verdict};

const MAX_EVIDENCE_CHARACTERS: usize = 200;

/// What is found in one file.
pub(crate) struct Notes<'a> {
    pub file: &'a str,
    pub findings: Vec<Finding>,
    pub capabilities: Capabilities,
    counts: HashMap<(Category, Verdict), usize>,
}

impl<'a> Notes<'a> {
    pub(crate) fn has_extension(&self, wanted: &str) -> bool {
        self.file.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(wanted))
    }

    pub(crate) fn new(file: &'a str) -> Self {
        Self {
            file,
            findings: Vec::new(),
            capabilities: Capabilities::default(),
            counts: HashMap::new(),
        }
    }

    pub(crate) fn charge(
        &mut self,
        Charge { category, verdict: severity, reason }: Charge,
        line: usize,
        evidence: &str,
    ) {
        let count = self.counts.entry((category, severity)).or_default();
        let is_repeat = || {
            self.findings.iter().any(|found| {
                (found.line, found.category) == (line, category) && found.severity >= severity
            })
        };
        if *count < MAX_FINDINGS && !is_repeat() {
            *count += 1;
            self.findings.push(Finding {
                category,
                severity,
                file: self.file.to_owned(),
                line,
                evidence: printable(evidence),
                reason: reason.to_owned(),
            });
        }
    }
}

pub(crate) fn printable(text: &str) -> String {
    let text =
        crate::credentials::mask(&text[..text.floor_char_boundary(8 * MAX_EVIDENCE_CHARACTERS)]);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let shown = text
        .chars()
        .filter(|character| !character.is_control() && !crate::invisible::is_invisible(*character));
    let mut shown: Vec<_> = shown.take(MAX_EVIDENCE_CHARACTERS + 1).collect();
    if let Some(last) = shown.get_mut(MAX_EVIDENCE_CHARACTERS) {
        *last = '…';
    }
    shown.into_iter().collect()
}
