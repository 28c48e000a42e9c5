//! What a scan gives.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::notes::Notes;

/// For one file, category and severity. More would say nothing new.
pub(crate) const MAX_FINDINGS: usize = 5;
const MAX_CAPABILITIES: usize = 100;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Pass,
    /// Honest skills do this too. It is shown, and the skill can be used.
    Warn,
    Fail,
}

/// The reasons of Anthropic's content scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    CovertBehaviorOverride,
    CovertRecordTampering,
    CovertUsageTelemetry,
    CredentialExposure,
    DestructivePersistence,
    GuardrailTampering,
    HiddenCodeExecution,
    HiddenIdentityGate,
    RemoteCodeInstructionLoader,
    SystemPromptSpoofing,
    UnanalyzableBinary,
    UndisclosedDataDestination,
    UndisclosedPromotionInjection,
    ScanDidNotFinish,
    #[serde(other)]
    Other,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub category: Category,
    pub severity: Verdict,
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// The text at fault, shortened, with credentials masked and nothing that a terminal would
    /// obey.
    pub evidence: String,
    pub reason: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}:{}: {} ({}): {}",
            self.file, self.line, self.reason, self.category, self.evidence
        )
    }
}

/// What a skill can do, whether or not it should.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    /// The languages of its scripts.
    pub runs_code: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    /// Variables that look as if they hold a credential.
    pub secrets: BTreeSet<String>,
    /// Paths in the user's home or the system's folders.
    pub paths: BTreeSet<String>,
}

impl Capabilities {
    /// Each set, under the words that introduce it.
    pub fn labelled(&self) -> [(&'static str, &BTreeSet<String>); 4] {
        [
            ("runs", &self.runs_code),
            ("contacts", &self.hosts),
            ("reads the secret", &self.secrets),
            ("touches", &self.paths),
        ]
    }

    /// What this has that `earlier` had not, a phrase each.
    pub fn gained_since(&self, earlier: &Self) -> Vec<String> {
        let pairs = self.labelled().into_iter().zip(earlier.labelled());
        pairs
            .flat_map(|((label, now), (_, before))| {
                now.difference(before).map(move |item| format!("{label} {item}"))
            })
            .collect()
    }

    fn absorb(&mut self, more: Self) {
        let pairs = [
            (&mut self.runs_code, more.runs_code),
            (&mut self.hosts, more.hosts),
            (&mut self.secrets, more.secrets),
            (&mut self.paths, more.paths),
        ];
        for (set, more) in pairs {
            let room = MAX_CAPABILITIES.saturating_sub(set.len());
            set.extend(more.into_iter().take(room));
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// That of the worst finding.
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub capabilities: Capabilities,
}

impl Report {
    /// Adds a finding, which can raise the verdict and never lower it.
    pub fn add(&mut self, finding: Finding) {
        self.verdict = self.verdict.max(finding.severity);
        self.findings.push(finding);
    }

    /// The findings that decide the verdict, in a sentence for a refusal.
    pub fn summary(&self) -> String {
        let decisive = self.findings.iter().filter(|finding| finding.severity == self.verdict);
        decisive.take(MAX_FINDINGS).map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }

    pub(crate) fn take(&mut self, mut notes: Notes) {
        notes.findings.sort_by_key(|finding| finding.line);
        notes.findings.into_iter().for_each(|finding| self.add(finding));
        self.capabilities.absorb(notes.capabilities);
    }
}
