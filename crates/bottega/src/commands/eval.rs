//! `bottega eval`

mod grading;
mod report;
mod suite;
mod trial;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bottega_skill::{Bundle, Policy};
use clap::{Args, ValueEnum};
use futures_util::{StreamExt, stream};

use super::run::skills::gather;
use crate::failure::Failure;
use crate::gate::Gate;
use crate::settings::{File, ModelOptions};
use crate::signals::{INTERRUPTED, cancelled_by_signal};
use crate::{built_in, logging, save, terminal};
use report::Report;
use suite::Case;
use trial::{Arm, Laboratory};

const PARALLEL_TRIALS: usize = 4;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill with an evals/evals.json, or a built-in skill's name
    #[arg(value_name = "PATH|NAME", default_value = ".")]
    skill: PathBuf,
    /// An earlier version to compare with: a folder or a zip
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// The other skills that it must be picked from. May be repeated [default: the built-in ones]
    #[arg(long, value_name = "PATH|NAME")]
    among: Vec<PathBuf>,
    /// Measure only this
    #[arg(long, value_enum)]
    only: Option<Measure>,
    /// How often to try each case in each setting
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// How many trials run at once [default: 4, or 1 on a small model]
    #[arg(long, short, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// The model that grades assertions in words [default: the one on trial]
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
    /// Exit with 1 if the skill's pass rate or triggering is below this many percent
    #[arg(long, value_name = "PERCENT", default_value_t = 80, value_parser = clap::value_parser!(u8).range(..=100))]
    threshold: u8,
    /// Also write a report with every transcript
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Output,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Measure {
    Triggering,
    Outcome,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
    Junit,
}

pub(crate) async fn eval(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    logging::start(logging::Format::Text);
    let cancel = cancelled_by_signal()?;
    let mut gate = Gate::open(&arguments.model, &file)?;
    let skill = load(&arguments.skill, &mut gate).await?;
    let cases = suite::read(&skill).map_err(|failure| failure.about(arguments.skill.display()))?;
    let earlier =
        if let Some(path) = &arguments.against { Some(load(path, &mut gate).await?) } else { None };
    let mut others = if arguments.among.is_empty() {
        built_in::skills()?
    } else {
        gather(&arguments.among, &mut gate).await?.into_iter().map(|(_, bundle)| bundle).collect()
    };
    others.retain(|other| other.name() != skill.name());
    let planned = plan(&cases, &arguments, !others.is_empty())?;

    let machine = file.machine()?;
    let (models, _) = arguments.model.models(&file, Duration::MAX)?;
    machine.host.check().await?;
    let model = models.resolve_unnamed().await?;
    // The judge is named apart, so the name that stands in for all others must not stand in for it.
    let judge = match &arguments.judge {
        Some(name) => {
            bottega_agent::model::Models { replacement: None, ..models.clone() }
                .resolve(name)
                .await?
        }
        None => model.clone(),
    };
    let jobs =
        arguments.jobs.map_or(if model.is_small() { 1 } else { PARALLEL_TRIALS }, usize::from);

    terminal::step(
        "Trying",
        format_args!(
            "{} on {}: {}",
            skill.name(),
            model.name(),
            terminal::count(planned.len(), "trial")
        ),
    );
    let progress = indicatif::ProgressBar::new(planned.len() as u64)
        .with_finish(indicatif::ProgressFinish::AndClear);
    let laboratory = Laboratory {
        machine,
        model,
        judge,
        skill,
        earlier,
        others,
        grades: arguments.only != Some(Measure::Triggering),
        limits: file.limits,
        cancel,
    };
    let trials = stream::iter(planned)
        .map(|(case, arm)| laboratory.trial(case, arm))
        .buffered(jobs)
        .inspect(|_| progress.inc(1));
    let trials = trials.collect().await;
    drop(progress);
    if laboratory.cancel.is_cancelled() {
        return Ok(INTERRUPTED.into());
    }

    let report = Report::new(laboratory.skill.name(), laboratory.model.name(), trials);
    match arguments.format {
        Output::Text => report.print(),
        Output::Json => terminal::json(&report),
        Output::Junit => terminal::data(report.junit()),
    }
    if let Some(path) = &arguments.html {
        save::bytes(path, report.html().as_bytes())?;
        terminal::step("Saved", path.display());
    }
    report.verdict(arguments.threshold)
}

/// Each trial to make, in order.
fn plan<'a>(
    cases: &'a [Case],
    arguments: &Arguments,
    has_others: bool,
) -> Result<Vec<(&'a Case, Arm)>, Failure> {
    let grades = arguments.only != Some(Measure::Triggering);
    let triggers = arguments.only != Some(Measure::Outcome);
    let is_wanted = |(case, arm): &(&Case, Arm)| {
        let is_graded = grades && !case.assertions.is_empty();
        match arm {
            Arm::WithSkill => is_graded || triggers,
            Arm::AmongOthers => has_others && triggers,
            Arm::WithoutSkill => is_graded,
            Arm::OldSkill => arguments.against.is_some() && (is_graded || triggers),
        }
    };
    let wanted = cases.iter().flat_map(|case| Arm::ALL.map(|arm| (case, arm))).filter(is_wanted);
    let planned: Vec<_> =
        wanted.flat_map(|trial| std::iter::repeat_n(trial, arguments.runs.into())).collect();
    if planned.is_empty() {
        return Err(Failure::input("no case has an outcome to measure")
            .hint("give one `assertions` or an `expected_output`"));
    }
    Ok(planned)
}

async fn load(skill: &Path, gate: &mut Gate) -> Result<Bundle, Failure> {
    if let Some(bundle) =
        built_in::with_evals()?.into_iter().find(|bundle| skill == bundle.name() && !skill.exists())
    {
        return Ok(bundle);
    }
    let bundle =
        Bundle::from_path(skill, Policy::Lenient).map_err(|error| Failure::at(skill, error))?;
    gate.admit(&bundle, None).await?;
    Ok(bundle)
}
