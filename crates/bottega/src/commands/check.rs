//! `bottega check`

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bottega_sandbox::PythonRuntime;
use bottega_skill::lint::{self, Cost, Severity, Target};
use bottega_skill::search::alike;
use bottega_skill::{Bundle, Code, Diagnostic, MANIFEST_FILE, Policy};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::failure::Failure;
use crate::inventory::Inventory;
use crate::remarks::{self, Output, Remark};
use crate::{save, terminal};

/// With more warnings than this, each gets one line, so that the errors stand out.
const MAX_FULL_WARNINGS: usize = 10;
const MAX_COST_ROWS: usize = 20;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a file in one, a zip, or a tree to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Where the skills are going
    #[arg(long, value_enum, default_value_t)]
    target: Surface,
    /// Mend what can be mended without changing a skill's meaning
    #[arg(long)]
    fix: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Output,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Surface {
    /// The Skills API: Bottega's, or the hosted one
    #[default]
    Api,
    ClaudeCode,
    ClaudeAi,
    /// The open specification
    Spec,
}

#[derive(Serialize)]
pub(super) struct Checked {
    name: Option<String>,
    path: String,
    diagnostics: Vec<Graded>,
    tokens: Option<Cost>,
}

#[derive(Serialize)]
struct Graded {
    severity: Severity,
    #[serde(flatten)]
    diagnostic: Diagnostic,
}

pub(crate) fn check(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let target = match arguments.target {
        Surface::Api => Target::Api,
        Surface::ClaudeCode => Target::ClaudeCode,
        Surface::ClaudeAi => Target::ClaudeAi,
        Surface::Spec => Target::Spec,
    };
    let inventory =
        Inventory::of(&arguments.paths.iter().map(|path| skill_around(path)).collect::<Vec<_>>())?;
    let mut among_others = compare(&inventory);
    let mut checked = Vec::new();
    for path in inventory.paths()? {
        if arguments.fix && path.is_dir() {
            mend(path)?;
        }
        checked.push(Checked::new(
            path,
            Bundle::from_path(path, Policy::Lenient).as_ref(),
            target,
            among_others.remove(path),
        ));
    }
    let remarks = || checked.iter().flat_map(Checked::remarks).collect::<Vec<_>>();
    match arguments.format {
        Output::Text => show(&checked, &remarks()),
        Output::Json => terminal::json(&checked),
        Output::Sarif => remarks::print_sarif(&remarks()),
        Output::Github => remarks::print_for_github(&remarks()),
    }
    let fails = checked
        .iter()
        .flat_map(|skill| &skill.diagnostics)
        .any(|graded| arguments.strict || graded.severity == Severity::Error);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A hook passes the files that changed, and means their skills.
fn skill_around(path: &Path) -> PathBuf {
    let is_inner_file = path.is_file()
        && !path.extension().is_some_and(|extension| extension == "zip" || extension == "skill");
    let skill = path
        .ancestors()
        .skip(1)
        .find(|folder| is_inner_file && folder.join(MANIFEST_FILE).is_file());
    path_clean::clean(skill.unwrap_or(path))
}

/// What is wrong with a skill only beside another.
fn compare(inventory: &Inventory) -> HashMap<&Path, Diagnostic> {
    let skills = &inventory.skills;
    let descriptions: Vec<_> = skills.iter().map(|skill| skill.manifest.description()).collect();
    let confused = alike(&descriptions).into_iter().map(|(later, earlier)| {
        let message = format!(
            "the description is so like that of `{}` that a model may confuse them",
            terminal::one_line(&skills[earlier].name)
        );
        let line = skills[later]
            .manifest
            .keys()
            .find(|(key, _)| *key == "description")
            .map(|(_, line)| line);
        let remedy = "Say in each what sets it apart, and when to use the other";
        (
            &*skills[later].path,
            Diagnostic {
                line,
                ..Diagnostic::new(Code::DescriptionsAlike, MANIFEST_FILE, message, remedy)
            },
        )
    });
    let taken = skills.iter().filter_map(|skill| {
        Some((
            &*skill.path,
            skill
                .manifest
                .warnings()
                .iter()
                .find(|warning| warning.code == Code::NameTaken)?
                .clone(),
        ))
    });
    confused.chain(taken).collect()
}

fn mend(folder: &Path) -> Result<(), Failure> {
    let Ok(bundle) = Bundle::from_folder(folder, Policy::Lenient) else { return Ok(()) };
    if bundle.warnings().iter().any(|warning| warning.code == Code::ManifestSpelling) {
        let mut entries = std::fs::read_dir(folder)?.flatten();
        if let Some(misspelt) =
            entries.find(|entry| entry.file_name().eq_ignore_ascii_case(MANIFEST_FILE))
        {
            std::fs::rename(misspelt.path(), folder.join(MANIFEST_FILE))?;
            terminal::step("Renamed", terminal::path(&misspelt.path()));
        }
    }
    for (file, contents) in lint::fix(&bundle) {
        save::bytes(&folder.join(&file), &contents)?;
        terminal::step("Fixed", terminal::path(&folder.join(file)));
    }
    Ok(())
}

impl Checked {
    pub(super) fn new(
        path: &Path,
        bundle: Result<&Bundle, &bottega_skill::Error>,
        target: Target,
        more: Option<Diagnostic>,
    ) -> Self {
        let found = match bundle {
            Ok(bundle) => lint::check(bundle, target, &PythonRuntime::has_module),
            Err(error) => error.warnings().to_vec(),
        };
        let grade = |diagnostic: Diagnostic| {
            Some(Graded { severity: target.severity(diagnostic.code)?, diagnostic })
        };
        let refusals = bundle.err().into_iter().flat_map(|error| error.diagnostics().to_vec());
        let refusals = refusals.map(|diagnostic| Graded { severity: Severity::Error, diagnostic });
        Self {
            name: bundle.ok().map(|bundle| bundle.name().to_owned()),
            path: path.to_string_lossy().into_owned(),
            diagnostics: refusals.chain(found.into_iter().chain(more).filter_map(grade)).collect(),
            tokens: bundle.ok().map(Cost::of),
        }
    }

    pub(super) fn remarks(&self) -> impl Iterator<Item = Remark> {
        self.diagnostics.iter().map(|Graded { severity, diagnostic }| Remark {
            rule: diagnostic.code.to_string(),
            severity: *severity,
            file: remarks::locate(self.path.as_ref(), &diagnostic.file),
            line: diagnostic.line,
            span: diagnostic.span.clone(),
            message: diagnostic.message.clone(),
            help: diagnostic.remedy.clone(),
        })
    }
}

/// Errors come last, where the eye is when the output ends.
fn show(checked: &[Checked], remarks: &[Remark]) {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        remarks.iter().partition(|remark| remark.severity == Severity::Error);
    let is_brief = warnings.len() > MAX_FULL_WARNINGS;
    let mut text: Vec<_> = warnings
        .iter()
        .map(|remark| if is_brief { remark.brief() } else { remark.in_full() })
        .collect();
    text.extend(is_brief.then(String::new));
    text.extend(errors.iter().map(|remark| remark.in_full()));
    terminal::data_part(text.into_iter().map(|line| line + "\n").collect::<String>());

    let mut costs: Vec<_> =
        checked.iter().filter_map(|skill| Some((skill.name.clone()?, skill.tokens?))).collect();
    if costs.len() > MAX_COST_ROWS {
        let sum = |part: fn(&Cost) -> usize| costs.iter().map(|(_, cost)| part(cost)).sum();
        let total = Cost {
            metadata: sum(|cost| cost.metadata),
            instructions: sum(|cost| cost.instructions),
            resources: sum(|cost| cost.resources),
        };
        costs = vec![(format!("all {}", costs.len()), total)];
    }
    if !costs.is_empty() {
        let row = |(name, cost): (String, Cost)| {
            [
                name,
                format!("~{}", cost.metadata),
                format!("~{}", cost.instructions),
                format!("~{}", cost.resources),
            ]
        };
        terminal::table(
            ["tokens", "always", "when chosen", "in other files"],
            costs.into_iter().map(row),
        );
    }
    let [skills, errors, warnings] =
        [(checked.len(), "skill"), (errors.len(), "error"), (warnings.len(), "warning")]
            .map(|(count, noun)| terminal::count(count, noun));
    terminal::say(format_args!("\nChecked {skills}: {errors}, {warnings}."));
}
