//! The commands with which a program describes itself. Both programs have them.

mod reference;

use std::io;
use std::path::PathBuf;

use clap::{Command, CommandFactory, Subcommand};
use clap_complete::Shell;

#[derive(Subcommand)]
pub enum Manual {
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Write a man page for each command into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    /// Print every command and option as Markdown
    #[command(hide = true)]
    CommandReference,
    /// Print every environment variable as a Markdown table
    #[command(hide = true)]
    VariableReference,
}

impl Manual {
    /// Describes the command line `Program`, and gives what is to be printed.
    pub fn run<Program: CommandFactory>(self) -> io::Result<String> {
        let mut program = public(&Program::command());
        match self {
            Self::Completions { shell } => {
                let (name, mut script) = (program.get_name().to_owned(), Vec::new());
                clap_complete::generate(shell, &mut program, name, &mut script);
                String::from_utf8(script).map_err(io::Error::other)
            }
            Self::ManPages { folder } => {
                std::fs::create_dir_all(&folder)?;
                clap_mangen::generate_to(program, folder).map(|()| String::new())
            }
            Self::CommandReference => Ok(reference::commands(&program)),
            Self::VariableReference => Ok(reference::variables(&program)),
        }
    }
}

/// The program without its hidden commands, which completions would offer all the same.
fn public(program: &Command) -> Command {
    Command::new(program.get_name().to_owned())
        .version(env!("CARGO_PKG_VERSION"))
        .about(program.get_about().cloned().unwrap_or_default())
        .args(program.get_arguments())
        .subcommands(program.get_subcommands().filter(|command| !command.is_hide_set()))
        .subcommand_required(true)
        .disable_help_subcommand(true)
}
