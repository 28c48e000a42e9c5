//! The command line, as declared. Each command's own arguments are beside its code.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

use crate::commands::{
    admin, apply, check, doctor, eval, install, list, mcp, new, pack, prompt, run, scan, search,
    serve,
};

/// A self-hosted Agent Skills platform
#[derive(Parser)]
#[command(name = "bottega", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Read settings from this file, and not from the user's or the system's bottega.toml
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "BOTTEGA_CONFIG",
        help_heading = "Settings"
    )]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Have an agent do a task with skills, in a sandbox. Needs no server
    Run(run::Arguments),
    /// Serve the API that Anthropic's SDKs speak
    Serve(serve::Arguments),
    /// Make a server's skills, environments and agents match your files
    Apply(apply::Arguments),
    /// Start a new skill
    New(new::Arguments),
    /// Check skills against the format's rules and the published advice
    Check(check::Arguments),
    /// Look for what skills can do, and for what they should not
    Scan(scan::Arguments),
    /// Measure whether a model picks a skill when it should, and whether the skill helps
    Eval(eval::Arguments),
    /// Make a zip of a skill, or a Claude Code plugin of several
    Pack(pack::Arguments),
    /// Install skills for your agents, and pin them in bottega.lock
    Add(install::Add),
    /// Install what bottega.lock pins
    Sync(install::Sync),
    /// Move installed skills on to their sources' latest versions
    Update(install::Update),
    /// Uninstall skills
    Remove(install::Remove),
    /// Serve local skills to an MCP client, on standard input and output
    Mcp(mcp::Arguments),
    /// Find the skills that suit a request
    Search(search::Arguments),
    /// Print the catalog of skills, as a model gets it
    Prompt(prompt::Arguments),
    /// List the skills under some paths, or the project's and your own
    List(list::Arguments),
    /// Say what this machine lacks, and how to get it
    Doctor(doctor::Arguments),
    /// Manage a server's people, keys and skills, read its audit log, and back it up
    Admin(admin::Arguments),
    /// Print the scanner's rules as Markdown
    #[command(hide = true)]
    RuleReference,
    #[command(flatten)]
    Manual(bottega_manual::Manual),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}
