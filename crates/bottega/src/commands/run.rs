//! `bottega run`

mod agent;
pub(super) mod bench;
mod display;
pub(super) mod files;
pub(super) mod skills;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bottega_agent::conversation::{ToolCall, ToolResult};
use bottega_agent::model::{Listener, ModelError, Response};
use bottega_agent::turn::{Driver, Stop, Turn};
use clap::Args;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::cli::Format;
use crate::failure::Failure;
use crate::gate::Gate;
use crate::settings::{File, GitOptions, ModelOptions};
use crate::signals::{INTERRUPTED, cancelled_by_signal};
use crate::{logging, scratch, terminal};
use bench::Bench;
use display::Display;
use files::Exchange;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The task; `/NAME ARGUMENTS` to call a skill; or - to read it from standard input
    prompt: String,
    /// A skill to offer: a folder, a zip, a tree of skills, or a name. May be repeated [default:
    /// the built-in ones, and all that `bottega list` shows]
    #[arg(long = "skill", short, value_name = "PATH|NAME")]
    skills: Vec<PathBuf>,
    /// Try the agent that this file declares, with the skills that it names, as `apply` would make
    /// it
    #[arg(long, short, value_name = "FILE", conflicts_with = "skills")]
    agent: Option<PathBuf>,
    /// The environment to give that agent [default: no packages and no network]
    #[arg(long, value_name = "FILE", requires = "agent")]
    environment: Option<PathBuf>,
    /// A file or folder to copy into the sandbox. May be repeated
    #[arg(long = "file", short, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Where to put the files that the agent makes. Nothing there is overwritten
    #[arg(long, short, value_name = "DIR", default_value = "outputs")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    git: GitOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub(crate) async fn run(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let prompt = read_prompt(&arguments.prompt)?;
    let cancel = cancelled_by_signal()?;
    logging::start(logging::Format::Text);
    let work = async |scratch: &Path| match &arguments.agent {
        Some(agent) => agent::run_in(scratch, &prompt, agent, &arguments, &file, &cancel).await,
        None => run_in(scratch, &prompt, &arguments, &file, &cancel).await,
    };
    Box::pin(scratch::within(work)).await?
}

async fn run_in(
    scratch: &Path,
    prompt: &str,
    arguments: &Arguments,
    file: &File,
    cancel: &CancellationToken,
) -> Result<ExitCode, Failure> {
    let machine = file.machine()?;
    let (models, _) = arguments.model.models(file, Duration::MAX)?;
    let mut skills =
        skills::gather(&arguments.skills, &mut Gate::open(&arguments.model, file)?).await?;
    // A skill that is not for models is mounted only if the user calls it.
    let called = skills::called(prompt, &skills)?.map(|(place, _)| skills[place].1.digest());
    skills
        .retain(|(_, bundle)| bundle.manifest().is_for_model() || called == Some(bundle.digest()));
    let bench = Bench::new(
        machine.clone(),
        scratch,
        prompt,
        skills,
        Some(file.limits.discovered_catalog()),
    )?;
    let container = &bench.container;
    let exchange = Exchange::begin(container.workspace(), &arguments.files, &arguments.out)?;

    // Before the model, so that a machine that cannot run code spends nothing on one.
    container.workbench().sandbox().await?;
    if !machine.python.is_ready() {
        terminal::warn("the sandbox has no Python packages until you run `bottega doctor --fix`");
    }
    let Some(model) = cancel.run_until_cancelled(models.resolve_unnamed()).await.transpose()?
    else {
        return Ok(INTERRUPTED.into());
    };
    let mut request = bench.request(&model, exchange.inputs());

    let mut display = Display::new(arguments.format, model.name(), bench.catalog.skills().to_vec());
    bench.called.iter().for_each(|name| display.skill(name));
    let mut driver = RunDriver { bench: &bench, cancel, exchange, display };
    let stop = Turn { model: &model, limits: file.limits.turn(), cancel }
        .run(&mut request, &mut driver)
        .await;
    container.workbench().stop().await;
    // Whatever ended the turn, the work done so far is the user's.
    driver.display.finish(&driver.exchange.deliver()?);
    exit_code(stop?)
}

fn read_prompt(argument: &str) -> Result<String, Failure> {
    let mut prompt = argument.to_owned();
    if argument == "-" && !std::io::stdin().is_terminal() {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        prompt = bottega_agent::decode_text(&bytes)
            .ok_or(Failure::input("standard input is not UTF-8 text"))?
            .into();
    }
    if matches!(prompt.trim(), "" | "-") {
        Err(Failure::input("the prompt is empty"))
    } else {
        Ok(prompt)
    }
}

fn exit_code(stop: Stop) -> Result<ExitCode, Failure> {
    let unfinished = |limit: &str| {
        Failure::input("the agent reached a limit before it finished")
            .hint(format_args!("raise `{limit}` in bottega.toml"))
    };
    match stop {
        Stop::Replied(reply) if reply.is_cut_short() => Err(Failure::input(format_args!(
            "the model stopped before it finished: {}",
            reply.stop_reason()
        ))),
        Stop::Replied(_) | Stop::Waiting(_) => Ok(ExitCode::SUCCESS),
        Stop::StepLimit => Err(unfinished("limits.turn_steps")),
        Stop::TokenLimit => Err(unfinished("limits.turn_tokens")),
        Stop::Cancelled => Ok(INTERRUPTED.into()),
    }
}

struct RunDriver<'a> {
    bench: &'a Bench,
    cancel: &'a CancellationToken,
    exchange: Exchange,
    display: Display,
}

impl Listener for RunDriver<'_> {
    async fn event(&mut self, event: &Value) {
        self.display.hear(event);
    }

    async fn may_retry(&mut self, error: &ModelError, wait: Duration) -> bool {
        self.display.retry(error, wait);
        true
    }
}

impl Driver for RunDriver<'_> {
    type Error = Failure;

    async fn prepare(&mut self, _: &mut bottega_agent::model::Request) -> Result<(), Failure> {
        self.display.wait("Thinking");
        Ok(())
    }

    async fn record(&mut self, response: &mut Response) -> Result<(), Failure> {
        self.display.replied(response.content(), response.usage());
        Ok(())
    }

    async fn answer(
        &mut self,
        call: &ToolCall,
        _: &[ToolCall],
    ) -> Result<Option<ToolResult>, Failure> {
        self.display.call(call);
        let Some((result, outputs)) =
            self.cancel.run_until_cancelled(self.bench.execute(call)).await
        else {
            return Ok(None);
        };
        self.exchange.watch(outputs);
        self.display.result(&result);
        Ok(Some(result))
    }
}
