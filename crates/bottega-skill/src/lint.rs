//! Checking a skill for the place that it is going to: the format's rules, and the published
//! advice.

mod fix;
mod imports;
mod prose;
mod references;
mod surfaces;

use std::collections::HashMap;

use serde::Serialize;

pub use fix::{fix, quoted};

use crate::{Bundle, Code, Diagnostic, MANIFEST_FILE, Policy};

/// Advice of one kind is given this often for a skill, and then counted.
const MAX_REPEATS: usize = 3;

/// Where a skill is to be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The Skills API, Bottega's or the hosted one.
    #[default]
    Api,
    ClaudeCode,
    ClaudeAi,
    /// The open specification at agentskills.io.
    Spec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

impl Target {
    /// An error means that the target refuses the skill or misreads it. None if it does not care.
    pub fn severity(self, code: Code) -> Option<Severity> {
        use Code::{
            CompatibilityTooLong, DescriptionTag, DescriptionTooLong, FrontmatterNotFirst,
            KeyUnknown, ManifestSpelling, NameDiffersFromFolder, NameHyphens, NameMissing,
            NameReserved, YamlRepaired,
        };
        let is_error = match (self, code) {
            (Self::Spec | Self::ClaudeCode, NameReserved | DescriptionTag)
            | (Self::ClaudeCode, NameMissing | DescriptionTooLong) => return None,
            (Self::ClaudeCode, _) => {
                Policy::Lenient.refuses(code) || matches!(code, YamlRepaired | FrontmatterNotFirst)
            }
            (
                Self::Spec,
                NameHyphens | FrontmatterNotFirst | ManifestSpelling | NameDiffersFromFolder,
            )
            | (Self::Spec | Self::ClaudeAi, YamlRepaired | KeyUnknown | CompatibilityTooLong) => {
                true
            }
            _ => Policy::Strict.refuses(code),
        };
        Some(if is_error { Severity::Error } else { Severity::Warning })
    }
}

/// Everything to say of a skill that was bundled leniently. `has_module` tells whether the
/// target's sandbox can import a Python module.
pub fn check(
    bundle: &Bundle,
    target: Target,
    has_module: &dyn Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    prose::check(bundle, &mut found);
    references::check(bundle, &mut found);
    surfaces::check(bundle, target, &mut found);
    imports::check_line_ends(bundle, &mut found);
    if matches!(target, Target::Api | Target::ClaudeAi) {
        imports::check(bundle, has_module, &mut found);
    }
    let mut all = bundle.warnings().to_vec();
    all.extend(without_repeats(found, target));
    all
}

fn without_repeats(found: Vec<Diagnostic>, target: Target) -> Vec<Diagnostic> {
    let mut totals: HashMap<Code, (usize, usize)> = HashMap::new();
    for diagnostic in &found {
        totals.entry(diagnostic.code).or_default().0 += 1;
    }
    let keep = |mut diagnostic: Diagnostic| {
        let (total, seen) = totals.get_mut(&diagnostic.code)?;
        *seen += usize::from(target.severity(diagnostic.code) != Some(Severity::Error));
        if *seen == MAX_REPEATS && *total > MAX_REPEATS {
            diagnostic.message =
                format!("{} (and {} more like it)", diagnostic.message, *total - MAX_REPEATS);
        }
        (*seen <= MAX_REPEATS).then_some(diagnostic)
    };
    found.into_iter().filter_map(keep).collect()
}

/// About how many tokens each level of disclosure costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// The name and description, in every request.
    pub metadata: usize,
    /// `SKILL.md`, once the skill is chosen.
    pub instructions: usize,
    /// All other text, if every file of it were read.
    pub resources: usize,
}

impl Cost {
    pub fn of(bundle: &Bundle) -> Self {
        let others = bundle.files().iter().filter(|file| file.path() != MANIFEST_FILE);
        Self {
            metadata: tokens(bundle.name()) + tokens(bundle.description()),
            instructions: tokens(bundle.manifest().frontmatter().text()),
            resources: others
                .filter_map(|file| str::from_utf8(file.contents()).ok())
                .map(tokens)
                .sum(),
        }
    }
}

/// An estimate that needs no model's vocabulary: four bytes of UTF-8 make a token.
pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
