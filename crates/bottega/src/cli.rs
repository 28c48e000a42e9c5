//! The command line, as declared. Each command's own arguments are beside its code.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

use crate::commands::{admin, apply, doctor, list, run, serve};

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
    /// List the skills under some paths, or the project's and your own
    List(list::Arguments),
    /// Say what this machine lacks, and how to get it
    Doctor(doctor::Arguments),
    /// Manage a server's workspaces and keys, and read its audit log
    Admin(admin::Arguments),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}
