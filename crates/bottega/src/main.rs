//! The `bottega` command.

mod built_in;
mod cli;
mod client;
mod commands;
mod credentials;
mod declared;
mod failure;
mod folders;
mod gate;
mod git;
mod install;
mod inventory;
mod logging;
mod remarks;
mod save;
mod scratch;
mod settings;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tokio::runtime::{Builder, Runtime};

use cli::{Cli, Command};
use failure::Failure;

fn main() -> ExitCode {
    bottega_sandbox::supervise_if_asked();
    match dispatch(Cli::parse()) {
        Ok(code) => code,
        Err(failure) => failure.report(),
    }
}

fn dispatch(cli: Cli) -> Result<ExitCode, Failure> {
    let file = || settings::File::load(cli.config.as_deref());
    match cli.command {
        Command::Run(arguments) => block_on(commands::run::run(arguments, file()?)),
        Command::Serve(arguments) => {
            block_in(Runtime::new()?, commands::serve::serve(arguments, file()?))
        }
        Command::Apply(arguments) => block_on(commands::apply::apply(arguments, file()?)),
        Command::List(arguments) => commands::list::list(&arguments),
        Command::New(arguments) => commands::new::new(&arguments),
        Command::Check(arguments) => commands::check::check(&arguments),
        Command::Pack(arguments) => commands::pack::pack(&arguments),
        Command::Prompt(arguments) => commands::prompt::prompt(&arguments),
        Command::Search(arguments) => block_on(commands::search::search(arguments, file()?)),
        Command::Scan(arguments) => block_on(commands::scan::scan(arguments, file()?)),
        Command::Add(arguments) => block_on(commands::install::add(arguments, file()?)),
        Command::Sync(arguments) => block_on(commands::install::sync(arguments, file()?)),
        Command::Update(arguments) => block_on(commands::install::update(arguments, file()?)),
        Command::Remove(arguments) => block_on(commands::install::remove(arguments, file()?)),
        Command::Mcp(arguments) => block_on(commands::mcp::mcp(arguments, file()?)),
        Command::Eval(arguments) => block_on(commands::eval::eval(arguments, file()?)),
        Command::Doctor(arguments) => block_on(commands::doctor::doctor(arguments, file()?)),
        Command::Admin(arguments) => block_on(commands::admin::admin(arguments, file()?)),
        Command::RuleReference => Ok(commands::rules::rules()),
        Command::Manual(manual) => commands::manual::manual(manual),
    }
}

/// A command mostly waits. One worker drives its sockets, and hears signals while it blocks.
fn block_on(command: impl Future<Output = Result<ExitCode, Failure>>) -> Result<ExitCode, Failure> {
    block_in(Builder::new_multi_thread().worker_threads(1).enable_all().build()?, command)
}

fn block_in(
    runtime: Runtime,
    command: impl Future<Output = Result<ExitCode, Failure>>,
) -> Result<ExitCode, Failure> {
    let finished = runtime.block_on(command);
    // Work on other threads, such as a download that was given up, must not hold up the exit.
    runtime.shutdown_background();
    finished
}
