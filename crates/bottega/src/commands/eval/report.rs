//! What the trials come to.
#![expect(clippy::cast_precision_loss, reason = "counts are small")]

mod html;
mod junit;

use std::fmt;
use std::process::ExitCode;

use console::style;
use serde::Serialize;

use super::trial::{Arm, Trial};
use crate::failure::Failure;
use crate::terminal::{self, one_line};

const HEADINGS: [&str; 7] = [
    "setting",
    "read when due",
    "left alone otherwise",
    "assertions passed",
    "tokens",
    "seconds",
    "errors",
];

#[derive(Serialize)]
pub(super) struct Report {
    skill: String,
    model: String,
    summary: Vec<Summary>,
    trials: Vec<Trial>,
}

#[derive(Serialize)]
struct Summary {
    arm: Arm,
    read_when_due: Option<Rate>,
    left_alone_otherwise: Option<Rate>,
    pass_rate: Option<Rate>,
    mean_tokens: f64,
    mean_seconds: f64,
    errors: usize,
}

/// A share, with its 95% Wilson interval.
#[derive(Clone, Copy, Serialize)]
struct Rate {
    passed: usize,
    total: usize,
    low: f64,
    high: f64,
}

impl Rate {
    fn of(outcomes: impl Iterator<Item = bool>) -> Option<Self> {
        const Z_SQUARED: f64 = 1.96 * 1.96;
        let (passed, total) = outcomes
            .fold((0, 0), |(passed, total), is_good| (passed + usize::from(is_good), total + 1));
        let (good, all) = (passed as f64, total as f64);
        let centre = good + Z_SQUARED / 2.0;
        let spread = (Z_SQUARED * (good * (all - good) / all + Z_SQUARED / 4.0)).sqrt();
        let [low, high] = [centre - spread, centre + spread]
            .map(|bound| (bound / (all + Z_SQUARED)).clamp(0.0, 1.0));
        (total > 0).then_some(Self { passed, total, low, high })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}/{} ({:.0}–{:.0}%)",
            self.passed,
            self.total,
            100.0 * self.low,
            100.0 * self.high
        )
    }
}

impl Summary {
    fn of(arm: Arm, trials: &[Trial]) -> Option<Self> {
        let (finished, failed): (Vec<_>, Vec<_>) =
            trials.iter().filter(|trial| trial.arm == arm).partition(|trial| trial.error.is_none());
        let triggering = |due: bool| {
            Rate::of(
                finished
                    .iter()
                    .filter(|trial| trial.should_trigger == due)
                    .filter_map(|trial| Some(trial.triggered? == due)),
            )
        };
        // A trial that was stopped at the trigger says nothing of cost, unless all were.
        let is_any_graded = finished.iter().any(|trial| !trial.assertion_results.is_empty());
        let whole: Vec<_> = finished
            .iter()
            .filter(|trial| !is_any_graded || !trial.assertion_results.is_empty())
            .collect();
        let mean = |part: fn(&Trial) -> f64| {
            // `sum` gives -0.0 for no trials, which would be printed with its sign.
            whole.iter().fold(0.0, |sum, trial| sum + part(trial)) / whole.len().max(1) as f64
        };
        (finished.len() + failed.len() > 0).then(|| Self {
            arm,
            read_when_due: triggering(true),
            left_alone_otherwise: triggering(false),
            pass_rate: Rate::of(
                finished
                    .iter()
                    .flat_map(|trial| &trial.assertion_results)
                    .map(|grade| grade.passed),
            ),
            mean_tokens: mean(|trial| trial.total_tokens as f64),
            mean_seconds: mean(|trial| trial.duration_ms as f64 / 1000.0),
            errors: failed.len(),
        })
    }

    fn rates(&self) -> [Option<Rate>; 3] {
        [self.read_when_due, self.left_alone_otherwise, self.pass_rate]
    }

    fn row(&self) -> [String; 7] {
        let [due, otherwise, passed] =
            self.rates().map(|rate| rate.map_or("-".into(), |rate| rate.to_string()));
        [
            self.arm.label().into(),
            due,
            otherwise,
            passed,
            format!("{:.0}", self.mean_tokens),
            format!("{:.1}", self.mean_seconds),
            self.errors.to_string(),
        ]
    }
}

impl Arm {
    /// The others are there to compare with, and may fail.
    fn is_on_trial(self) -> bool {
        matches!(self, Self::WithSkill | Self::AmongOthers)
    }
}

impl Trial {
    fn title(&self) -> String {
        format!("case {}, {}", self.case, self.arm.label())
    }

    fn misses(&self) -> Vec<String> {
        let trigger = self.triggered.filter(|triggered| *triggered != self.should_trigger);
        let trigger = trigger.map(|triggered| {
            if triggered {
                "the skill was read, and should not be"
            } else {
                "the skill was not read"
            }
            .to_owned()
        });
        let assertions = self
            .assertion_results
            .iter()
            .filter(|grade| !grade.passed)
            .map(|grade| format!("{}: {}", grade.text, grade.evidence));
        trigger.into_iter().chain(assertions).collect()
    }
}

impl Report {
    pub(super) fn new(skill: &str, model: &str, trials: Vec<Trial>) -> Self {
        Self {
            skill: skill.into(),
            model: model.into(),
            summary: Arm::ALL.into_iter().filter_map(|arm| Summary::of(arm, &trials)).collect(),
            trials,
        }
    }

    pub(super) fn verdict(&self, threshold: u8) -> Result<ExitCode, Failure> {
        if let Some(error) = self.trials.iter().find_map(|trial| trial.error.as_ref()) {
            return Err(Failure::unexpected(format_args!("not every trial finished: {error}")));
        }
        let mut rates = self
            .summary
            .iter()
            .filter(|summary| summary.arm.is_on_trial())
            .flat_map(Summary::rates)
            .flatten();
        Ok(if rates.all(|rate| rate.passed * 100 >= rate.total * usize::from(threshold)) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    pub(super) fn print(&self) {
        for trial in &self.trials {
            let misses = trial
                .misses()
                .into_iter()
                .filter(|_| trial.arm.is_on_trial())
                .map(|miss| (style("miss ").red(), miss));
            for (mark, text) in
                misses.chain(trial.error.clone().map(|error| (style("error").yellow(), error)))
            {
                terminal::data(format_args!(
                    "{} {}: {}",
                    mark.bold(),
                    one_line(&trial.title()),
                    one_line(&text)
                ));
            }
        }
        terminal::table(HEADINGS, self.summary.iter().map(Summary::row));
    }
}
