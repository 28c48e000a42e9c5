//! The linter's diagnostics and the scanner's findings as one list, each with the line it concerns.

use bottega_sandbox::PythonRuntime;
use bottega_scan::Finding;
use bottega_skill::lint::{self, Severity, Target};
use bottega_skill::{Bundle, Diagnostic, UploadedFile, decode};
use bottega_store::Scan;
use serde_json::{Value, json};

const MAX_EVIDENCE_CHARACTERS: usize = 300;

pub(super) fn on_bundle(bundle: &Bundle, scan: Option<&Scan>) -> Vec<Value> {
    let diagnostics = lint::check(bundle, Target::Api, &PythonRuntime::has_module);
    let diagnostics = diagnostics.iter().filter_map(|diagnostic| {
        let contents = bundle.file(&diagnostic.file).map(bottega_skill::File::contents);
        Some(show(diagnostic, Target::Api.severity(diagnostic.code)?, contents))
    });
    let findings = scan.iter().flat_map(|scan| &scan.report.findings);
    findings.map(|finding: &Finding| json!(finding)).chain(diagnostics).collect()
}

/// Why `files` make no bundle.
pub(super) fn on_refusal(error: &bottega_skill::Error, files: &[UploadedFile]) -> Vec<Value> {
    let remark = |diagnostic: &Diagnostic| {
        let is_meant = |name: &str| {
            name == diagnostic.file
                || name.split_once('/').is_some_and(|(_, path)| path == diagnostic.file)
        };
        let file = files.iter().find(|file| file.name.as_deref().is_some_and(is_meant));
        show(diagnostic, Severity::Error, file.map(|file| &*file.contents))
    };
    error.diagnostics().iter().map(remark).collect()
}

/// A diagnostic in the shape of a finding.
fn show(diagnostic: &Diagnostic, severity: Severity, contents: Option<&[u8]>) -> Value {
    let evidence = contents.zip(diagnostic.line).and_then(|(contents, line)| {
        let text = decode(contents).ok()?;
        let line = text.lines().nth(line.checked_sub(1)?)?;
        Some(line.chars().take(MAX_EVIDENCE_CHARACTERS).collect::<String>())
    });
    json!({
        "category": diagnostic.code,
        "severity": if severity == Severity::Error { "fail" } else { "warn" },
        "file": diagnostic.file,
        "line": diagnostic.line,
        "evidence": evidence,
        "reason": diagnostic.message,
        "remedy": diagnostic.remedy,
    })
}
