//! `bottega apply`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use console::style;

use crate::cli::Format;
use crate::declared::{Action, Change, Entry, Kind, Leave, Loader, Lock, execute, plan};
use crate::failure::Failure;
use crate::settings::{File, GitOptions, RemoteOptions};
use crate::signals::{INTERRUPTED, cancelled_by_signal};
use crate::terminal::{self, one_line};

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Arguments {
    /// A skill's folder, an agent's or environment's file, or a tree of them [default: all in the
    /// lock file]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Delete the skills, and archive the rest, whose files are gone
    #[arg(long)]
    prune: bool,
    /// Overwrite what was changed on the server, and make again what was removed there
    #[arg(long)]
    force: bool,
    /// Move skills from GitHub on to their branches' latest commits
    #[arg(long)]
    upgrade: bool,
    /// Where to record what was made [default: the nearest claude-lock.json]
    #[arg(long, value_name = "FILE")]
    lock_file: Option<PathBuf>,
    /// Show what stays as it is, too
    #[arg(long, short)]
    verbose: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    git: GitOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

pub(crate) async fn apply(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let mut lock = Lock::open(arguments.lock_file.as_deref())?;
    let mut loader = Loader::new(&lock, arguments.git.hosts(&file)?, arguments.upgrade);
    arguments.paths.iter().try_for_each(|path| loader.add(path))?;
    if arguments.paths.is_empty() {
        lock.resources
            .keys()
            .filter_map(|key| lock.path_of(key))
            .try_for_each(|path| loader.load(&path).map(drop))?;
    }
    let declarations = loader.finish();
    if declarations.is_empty() && lock.resources.is_empty() {
        return Err(Failure::input("there is nothing to apply")
            .hint("name a skill's folder or an agent's file, as in `bottega apply agent.md`"));
    }

    let client = arguments.remote.client(&file)?;
    lock.bind(client.address(), client.identity().await?)?;
    let changes = plan(
        &client,
        &declarations,
        &lock,
        Leave { force: arguments.force, prune: arguments.prune },
    )
    .await?;
    match arguments.format {
        Format::Json => terminal::json(&changes),
        Format::Text => show(&changes, arguments.verbose),
    }
    let blocked = changes.iter().find(|change| change.blocked.is_some());
    let has_work = changes.iter().any(|change| change.action != Action::Keep);
    if arguments.dry_run || !(has_work || arguments.upgrade) {
        return Ok(ExitCode::SUCCESS);
    } else if let Some(Change { key, blocked: Some(reason), .. }) = blocked {
        return Err(Failure::input(format_args!("nothing was applied: {key}: {reason}")));
    } else if has_work && !arguments.yes {
        match terminal::confirm(format_args!("Apply this to {}?", client.address())) {
            Some(true) => {}
            Some(false) => return Err(Failure::input("nothing was applied")),
            None => {
                return Err(Failure::input("nothing was applied: there is no terminal to ask in")
                    .hint("pass --yes"));
            }
        }
    }
    let stop = cancelled_by_signal()?;
    execute(&client, &changes, &mut lock, &stop, report).await?;
    Ok(if stop.is_cancelled() { INTERRUPTED.into() } else { ExitCode::SUCCESS })
}

fn show(changes: &[Change], is_verbose: bool) {
    for change in changes.iter().filter(|change| is_verbose || change.action != Action::Keep) {
        let action = match change.action {
            Action::Create => style("+ create ").green(),
            Action::Update => style("~ update ").yellow(),
            Action::Remove if change.kind == Kind::Skill => style("- delete ").red(),
            Action::Remove => style("- archive").red(),
            Action::Keep => style("= keep   ").dim(),
        };
        terminal::data(format_args!(
            "{action} {} {}",
            change.kind.name(),
            style(one_line(&change.key)).bold()
        ));
        change
            .details
            .iter()
            .for_each(|line| terminal::data(style(format!("    {}", one_line(line))).dim()));
        if let Some(reason) = &change.blocked {
            terminal::data(format_args!(
                "    {} {}",
                style("blocked:").red().bold(),
                one_line(reason)
            ));
        }
        let skill = change.declaration.and_then(|declaration| declaration.skill.as_ref());
        for warning in skill.iter().flat_map(|skill| skill.bundle.warnings()) {
            terminal::warn(format_args!("{}: {warning}", change.key));
        }
    }
    let count = |action| changes.iter().filter(|change| change.action == action).count();
    match [Action::Create, Action::Update, Action::Remove, Action::Keep].map(count) {
        [0, 0, 0, kept] => terminal::data(format_args!("No changes: {kept} up to date.")),
        [create, update, remove, kept] => {
            terminal::data(format_args!(
                "\nPlan: {create} to create, {update} to update, {remove} to remove, {kept} \
                 unchanged."
            ));
        }
    }
}

fn report(change: &Change, entry: &Entry) {
    let verb = match change.action {
        Action::Create => "Created",
        Action::Update => "Updated",
        Action::Remove | Action::Keep => "Removed",
    };
    terminal::step(
        verb,
        format_args!("{} {}", one_line(&change.key), terminal::styled(&entry.id).dim()),
    );
}
