//! `bottega scan`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bottega_scan::{Category, Finding, Report, Verdict};
use bottega_skill::lint::Severity;
use bottega_skill::{Bundle, Code, Digest, Policy, Skipped};
use clap::Args;
use console::style;
use serde::Serialize;

use crate::failure::Failure;
use crate::gate::Gate;
use crate::inventory::{Inventory, report_skipped};
use crate::remarks::{self, Output, Remark};
use crate::settings::{File, ModelOptions};
use crate::terminal::{self, one_line};

/// Among more skills than this, those that pass are only counted.
const MAX_LISTED: usize = 10;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search [default: your own, the project's and your plugins'
    /// skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Let those that fail be used on this machine, exactly as they are now
    #[arg(long, value_name = "REASON", requires = "paths")]
    allow: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Output,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Serialize)]
struct Scanned {
    name: Option<String>,
    path: String,
    digest: Option<Digest>,
    #[serde(flatten)]
    report: Report,
    /// The user's reason for using it though it fails.
    allowed: Option<String>,
}

pub(crate) async fn scan(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let mut gate = Gate::open(&arguments.model, &file)?;
    let inventory = Inventory::of(&arguments.paths)?;
    let mut scanned = Vec::new();
    for path in inventory.paths()? {
        let bundle = match Bundle::from_path(path, Policy::Lenient) {
            Ok(bundle) => bundle,
            // A link to nothing has nothing to scan.
            Err(error)
                if !path.exists()
                    || error.diagnostics().iter().all(|fault| fault.code == Code::LinkDangling) =>
            {
                report_skipped(&Skipped { path: path.to_owned(), error });
                continue;
            }
            Err(error) => {
                scanned.push(unreadable(path, &error));
                continue;
            }
        };
        let report = gate.scan(&bundle).await?;
        if let Some(reason) = arguments.allow.as_ref().filter(|_| report.verdict == Verdict::Fail) {
            gate.allow(&bundle, reason)?;
        }
        let allowed = gate.allowance(bundle.digest()).map(|allowance| allowance.reason.clone());
        scanned.push(Scanned {
            name: Some(bundle.name().into()),
            path: path.to_string_lossy().into(),
            digest: Some(bundle.digest()),
            report,
            allowed,
        });
    }
    let remarks = || scanned.iter().flat_map(Scanned::remarks).collect::<Vec<_>>();
    match arguments.format {
        Output::Text => show(&scanned),
        Output::Json => terminal::json(&scanned),
        Output::Sarif => remarks::print_sarif(&remarks()),
        Output::Github => remarks::print_for_github(&remarks()),
    }
    let fails = scanned
        .iter()
        .any(|skill| skill.report.verdict == Verdict::Fail && skill.allowed.is_none());
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// What cannot be read has not passed.
fn unreadable(path: &Path, error: &bottega_skill::Error) -> Scanned {
    let mut report = Report::default();
    for fault in error.diagnostics() {
        report.add(Finding {
            category: Category::ScanDidNotFinish,
            severity: Verdict::Fail,
            file: fault.file.clone(),
            line: fault.line.unwrap_or(1),
            evidence: one_line(&fault.message),
            reason: "this cannot be read as a skill".into(),
        });
    }
    Scanned { name: None, path: path.to_string_lossy().into(), digest: None, report, allowed: None }
}

impl Scanned {
    fn remarks(&self) -> impl Iterator<Item = Remark> {
        self.report.findings.iter().map(|finding| Remark {
            rule: finding.category.to_string(),
            severity: if finding.severity == Verdict::Fail {
                Severity::Error
            } else {
                Severity::Warning
            },
            file: remarks::locate(self.path.as_ref(), &finding.file),
            line: Some(finding.line),
            span: None,
            message: finding.reason.clone(),
            help: finding.evidence.clone(),
        })
    }
}

fn show(scanned: &[Scanned]) {
    let mut listed: Vec<_> = scanned
        .iter()
        .filter(|skill| scanned.len() <= MAX_LISTED || skill.report.verdict > Verdict::Pass)
        .collect();
    listed.sort_by_key(|skill| skill.report.verdict);
    for skill in listed {
        let verdict = match skill.report.verdict {
            Verdict::Pass => style("pass").green(),
            Verdict::Warn => style("warn").yellow(),
            Verdict::Fail => style("fail").red(),
        };
        let allowed = skill
            .allowed
            .as_ref()
            .map_or(String::new(), |reason| format!(" (allowed: {})", one_line(reason)));
        terminal::data(format_args!(
            "{} {}{allowed}",
            verdict.bold(),
            style(one_line(skill.name.as_ref().unwrap_or(&skill.path))).bold()
        ));
        for (label, items) in
            skill.report.capabilities.labelled().into_iter().filter(|(_, items)| !items.is_empty())
        {
            terminal::data(
                style(format!(
                    "     {label} {}",
                    one_line(&items.iter().cloned().collect::<Vec<_>>().join(", "))
                ))
                .dim(),
            );
        }
        for remark in skill.remarks() {
            terminal::data(format_args!(
                "     {}\n       {} {}",
                remark.brief(),
                style("|").blue(),
                remark.help
            ));
        }
    }
    let [pass, warn, fail] = [Verdict::Pass, Verdict::Warn, Verdict::Fail]
        .map(|verdict| scanned.iter().filter(|skill| skill.report.verdict == verdict).count());
    terminal::say(format_args!(
        "\nScanned {}: {pass} pass, {warn} warn, {fail} fail.",
        terminal::count(scanned.len(), "skill")
    ));
}
