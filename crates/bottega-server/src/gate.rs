//! The scan that every skill passes before it is stored or shown to a model.

use std::sync::Arc;

use bottega_scan::RULES_VERSION;
use bottega_skill::{Bundle, Policy};
use bottega_store::{Actor, Ruling, Scan, SkillVersion, Workspace};

use crate::error::invalid;
use crate::tasks::{blocking, blocking_if_large};
use crate::{Error, Server};

/// A report of the rules alone is labelled with this, and one with a model's review begins with it.
fn rules() -> String {
    format!("rules {RULES_VERSION};")
}

pub(crate) fn scan_by_rules(bundle: &Bundle) -> Scan {
    Scan::new(bundle, rules(), bottega_scan::scan(bundle))
}

/// Why a barred skill cannot be used, and what can be done about it.
pub(crate) fn objection(scan: &Scan) -> String {
    match (scan.ruling, &scan.reason) {
        (Some(Ruling::Revoked), Some(reason)) => {
            format!("`{}` was revoked by an admin: {reason}", scan.name)
        }
        _ => format!(
            "`{}` fails the scan: {}. An admin can allow it with `bottega admin allow {}`",
            scan.name,
            scan.report.summary(),
            scan.digest
        ),
    }
}

impl Server {
    /// The verdict on `bundle`: the stored one, unless that was made by other rules. A new one that
    /// bars the skill is stored here, for an admin to review.
    pub(crate) async fn screen(&self, actor: &Actor, bundle: &Arc<Bundle>) -> Result<Scan, Error> {
        let wanted = rules() + if self.review_model.is_some() { " reviewed" } else { "" };
        let (ruling, reason) = match self.store.scan_get(bundle.digest()).await? {
            Some(stored) if stored.rules.starts_with(&wanted) => return Ok(stored),
            stored => stored.map(|stored| (stored.ruling, stored.reason)).unwrap_or_default(),
        };
        let scanned = bundle.clone();
        let scanning = move || Ok::<_, Error>(scan_by_rules(&scanned));
        let mut scan = Scan { ruling, reason, ..blocking_if_large(bundle.size(), scanning).await? };
        if let Some(model) = &self.review_model {
            let has_finished =
                bottega_agent::review(&self.models, model, bundle, &mut scan.report).await;
            scan.rules = if has_finished { wanted } else { "unfinished".into() };
        }
        if scan.is_barred() {
            self.store.scan_save(actor, &scan).await?;
        }
        Ok(scan)
    }

    /// Refuses the first of `versions` that is barred.
    pub(crate) async fn require_usable(&self, versions: &[SkillVersion]) -> Result<(), Error> {
        let barred = self.store.scan_list_barred().await?;
        match versions.iter().find(|version| barred.contains(&version.digest)) {
            Some(version) => invalid(format!(
                "skills: {}",
                self.store
                    .scan_get(version.digest)
                    .await?
                    .as_ref()
                    .map(objection)
                    .unwrap_or_default()
            )),
            None => Ok(()),
        }
    }

    /// Scans what was stored under earlier rules. It comes before serving, since no scan is no
    /// pass.
    pub(crate) async fn rescan(&self) -> Result<(), Error> {
        for blob in self.store.scan_list_due(&rules()).await? {
            let zip = self.store.blob_bytes(&blob).await?;
            let bundle = Arc::new(blocking(move || Bundle::from_zip(&zip, Policy::Lenient)).await?);
            let operator = self.store.operator(Workspace::DEFAULT).await?;
            let scan = self.screen(&operator, &bundle).await?;
            if !scan.is_barred() {
                self.store.scan_save(&operator, &scan).await?;
            }
        }
        Ok(())
    }
}
