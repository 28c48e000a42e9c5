//! One case, once, in a fresh sandbox, through the loop that `bottega run` uses.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bottega_agent::Machine;
use bottega_agent::conversation::{ToolCall, ToolResult, joined_text};
use bottega_agent::model::{Listener, Model, Response};
use bottega_agent::prompt::Listing;
use bottega_agent::turn::{Driver, Turn, TurnLimits};
use bottega_skill::Bundle;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::grading::{Evidence, Grade};
use super::suite::Case;
use crate::commands::run::bench::Bench;
use crate::commands::run::files::Exchange;
use crate::failure::Failure;
use crate::{save, scratch};

/// Where only triggering is measured, a model has this many steps to turn to the skill.
const STEPS_TO_TRIGGER: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Arm {
    WithSkill,
    AmongOthers,
    WithoutSkill,
    OldSkill,
}

impl Arm {
    pub(super) const ALL: [Self; 4] =
        [Self::WithSkill, Self::AmongOthers, Self::WithoutSkill, Self::OldSkill];

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::WithSkill => "with the skill",
            Self::AmongOthers => "among others",
            Self::WithoutSkill => "without it",
            Self::OldSkill => "earlier version",
        }
    }
}

#[derive(Serialize)]
pub(super) struct Trial {
    pub case: String,
    pub prompt: String,
    pub arm: Arm,
    pub should_trigger: bool,
    /// Whether the model read or ran the skill. None without the skill, and after an error.
    pub triggered: Option<bool>,
    pub assertion_results: Vec<Grade>,
    pub total_tokens: u64,
    pub duration_ms: u128,
    /// Why there is no result. Such a trial counts neither for the skill nor against it.
    pub error: Option<String>,
    pub transcript: String,
}

pub(super) struct Laboratory {
    pub machine: Arc<Machine>,
    pub model: Model,
    pub judge: Model,
    pub skill: Bundle,
    pub earlier: Option<Bundle>,
    pub others: Vec<Bundle>,
    pub grades: bool,
    pub limits: bottega_server::Limits,
    pub cancel: CancellationToken,
}

impl Laboratory {
    pub(super) async fn trial(&self, case: &Case, arm: Arm) -> Trial {
        let mut trial = Trial {
            case: case.label(),
            prompt: case.prompt.clone(),
            arm,
            should_trigger: case.should_trigger(),
            triggered: None,
            assertion_results: Vec::new(),
            total_tokens: 0,
            duration_ms: 0,
            error: None,
            transcript: String::new(),
        };
        let attempt = async |scratch: &Path| {
            let attempt = Box::pin(self.attempt(case, scratch, &mut trial));
            self.cancel.run_until_cancelled(attempt).await.unwrap_or(Ok(()))
        };
        match scratch::within(attempt).await.unwrap_or_else(|error| Err(error.into())) {
            Ok(()) => trial,
            Err(failure) => Trial {
                error: Some(failure.to_string()),
                triggered: None,
                assertion_results: Vec::new(),
                ..trial
            },
        }
    }

    async fn attempt(&self, case: &Case, scratch: &Path, trial: &mut Trial) -> Result<(), Failure> {
        let subject = match trial.arm {
            Arm::WithSkill | Arm::AmongOthers => Some(&self.skill),
            Arm::OldSkill => self.earlier.as_ref(),
            Arm::WithoutSkill => None,
        };
        let others = self.others.iter().filter(|_| trial.arm == Arm::AmongOthers);
        let skills = subject
            .into_iter()
            .chain(others)
            .map(|skill| (skill.name().to_owned(), skill.clone().without_evals()));
        // Without the skill there is nothing to call by name.
        let task =
            if subject.is_some() { &case.prompt } else { case.prompt.trim_start_matches('/') };
        let bench = Bench::new(
            self.machine.clone(),
            scratch,
            task,
            skills.collect(),
            Some(self.limits.discovered_catalog()),
        )?;
        let mut inputs = Vec::new();
        for file in case.files.iter().filter_map(|path| self.skill.file(path)) {
            inputs.push(scratch.join("inputs").join(file.path()));
            save::bytes(&scratch.join("inputs").join(file.path()), file.contents())?;
        }
        let exchange =
            Exchange::begin(bench.container.workspace(), &inputs, &scratch.join("made"))?;
        bench.container.workbench().sandbox().await?;

        let is_graded = self.grades && trial.arm != Arm::AmongOthers && !case.assertions.is_empty();
        let mut request = bench.request(&self.model, exchange.inputs());
        let done = CancellationToken::new();
        let start = Instant::now();
        let watched = bench
            .catalog
            .skills()
            .iter()
            .find(|listing| subject.is_some_and(|skill| skill.name() == listing.name));
        let triggered = bench.called.is_some();
        let mut driver = Observer {
            bench: &bench,
            watched,
            exchange,
            triggered,
            stops: (!is_graded).then_some(&done),
            tokens: 0,
            answer: String::new(),
        };
        let limits = if is_graded {
            self.limits.turn()
        } else {
            TurnLimits { steps: STEPS_TO_TRIGGER, ..self.limits.turn() }
        };
        let stop =
            Turn { model: &self.model, limits, cancel: &done }.run(&mut request, &mut driver).await;
        bench.container.workbench().stop().await;
        (trial.duration_ms, trial.total_tokens, trial.transcript) =
            (start.elapsed().as_millis(), driver.tokens, request.conversation.transcript());
        stop?;
        trial.triggered = subject.map(|_| driver.triggered);
        if is_graded {
            driver.exchange.deliver()?;
            let evidence = Evidence {
                transcript: &trial.transcript,
                answer: &driver.answer,
                made: &scratch.join("made"),
            };
            trial.assertion_results = self.grade(case, &evidence, &scratch.join("grading")).await?;
        }
        Ok(())
    }
}

struct Observer<'a> {
    bench: &'a Bench,
    watched: Option<&'a Listing>,
    exchange: Exchange,
    triggered: bool,
    /// Cancelled at the first use of the skill, where nothing after that matters.
    stops: Option<&'a CancellationToken>,
    tokens: u64,
    answer: String,
}

impl Listener for Observer<'_> {}

impl Driver for Observer<'_> {
    type Error = Failure;

    async fn record(&mut self, response: &mut Response) -> Result<(), Failure> {
        self.tokens += response.usage().context();
        self.answer = joined_text(response.content());
        Ok(())
    }

    async fn answer(
        &mut self,
        call: &ToolCall,
        _: &[ToolCall],
    ) -> Result<Option<ToolResult>, Failure> {
        let touches =
            !self.bench.container.workbench().watch().observe(call, self.watched).is_empty();
        let (result, outputs) = self.bench.execute(call).await;
        self.exchange.watch(outputs);
        self.triggered |= touches && !result.is_error;
        self.stops.filter(|_| self.triggered).inspect(|stop| stop.cancel());
        Ok(Some(result))
    }
}
