//! The scan that every skill passes before a command installs it or shows it to a model.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use bottega_agent::model::Models;
use bottega_scan::{RULES_VERSION, Report, Verdict};
use bottega_skill::{Bundle, Digest};
use bottega_store::Time;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::settings::{File, ModelOptions};
use crate::{folders, save, terminal};

/// Below this, the rules are quicker than reading their verdict back.
const MIN_CACHED_BYTES: usize = 256 << 10;

/// A failing skill that this user has chosen to use all the same.
#[derive(Serialize, Deserialize)]
pub(crate) struct Allowance {
    name: String,
    pub reason: String,
    at: Time,
}

pub(crate) struct Gate {
    /// By digest, so that any change to a skill is looked at afresh.
    allowed: BTreeMap<String, Allowance>,
    reviewer: Option<(Models, String)>,
}

impl Gate {
    pub(crate) fn open(model: &ModelOptions, file: &File) -> Result<Self, Failure> {
        let reviewer = model
            .review_model(file)
            .map(|name| Ok::<_, Failure>((model.models(file, Duration::MAX)?.0, name)))
            .transpose()?;
        Ok(Self { allowed: save::read_json(&allowances()?)?.unwrap_or_default(), reviewer })
    }

    pub(crate) async fn scan(&self, bundle: &Bundle) -> Result<Report, Failure> {
        if self.reviewer.is_none() && bundle.size() < MIN_CACHED_BYTES {
            return Ok(bottega_scan::scan(bundle));
        }
        let reviewed = if self.reviewer.is_some() { "-reviewed" } else { "" };
        let cached = folders::cache()?
            .join(format!("scans/{RULES_VERSION}{reviewed}/{}.json", bundle.digest()));
        if let Ok(Some(report)) = save::read_json(&cached) {
            return Ok(report);
        }
        let mut report = bottega_scan::scan(bundle);
        let has_finished = match &self.reviewer {
            Some((models, name)) => bottega_agent::review(models, name, bundle, &mut report).await,
            None => true,
        };
        if has_finished {
            // A cache that cannot be written only costs time.
            let _ = save::json(&cached, &report);
        }
        Ok(report)
    }

    /// Lets a skill through with its warnings shown, or refuses it with its findings.
    /// `reason` is the user's for allowing it if it fails.
    pub(crate) async fn admit(
        &mut self,
        bundle: &Bundle,
        reason: Option<&str>,
    ) -> Result<Report, Failure> {
        let report = self.scan(bundle).await?;
        let name = bundle.name();
        match (report.verdict, reason) {
            (Verdict::Pass, _) => {}
            (Verdict::Warn, _) => terminal::warn(format_args!("{name}: {}", report.summary())),
            (Verdict::Fail, Some(reason)) => self.allow(bundle, reason)?,
            (Verdict::Fail, None) if self.allowance(bundle.digest()).is_some() => {}
            (Verdict::Fail, None) => {
                let hint = "read it first. To use it all the same, give `bottega scan` or `bottega add` \
                     the flag --allow REASON";
                return Err(Failure::input(format_args!(
                    "{name} fails the scan: {}",
                    report.summary()
                ))
                .hint(hint));
            }
        }
        Ok(report)
    }

    pub(crate) fn allowance(&self, digest: Digest) -> Option<&Allowance> {
        self.allowed.get(&digest.to_string())
    }

    pub(crate) fn allow(&mut self, bundle: &Bundle, reason: &str) -> Result<(), Failure> {
        if reason.trim().is_empty() {
            return Err(Failure::input("--allow needs a reason"));
        }
        self.allowed.insert(
            bundle.digest().to_string(),
            Allowance { name: bundle.name().into(), reason: reason.into(), at: Time::now() },
        );
        terminal::step(
            "Allowed",
            format_args!("{}, as it is now", terminal::one_line(bundle.name())),
        );
        save::json(&allowances()?, &self.allowed)
    }
}

/// With the user's settings, never the project's: a repository must not allow its own skills.
fn allowances() -> Result<PathBuf, Failure> {
    Ok(folders::config()?.join("allowed.json"))
}
