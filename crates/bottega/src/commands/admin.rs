//! `bottega admin`: work on a server's data directly, whether or not it is running.

mod backup;
mod oversight;
mod people;

use std::process::ExitCode;

use bottega_store::{Actor, Location, Store, Time, Workspace};
use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use crate::failure::Failure;
use crate::settings::{DataOptions, File, either};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    subject: Subject,
    /// The workspace to act in, by its name or identifier
    #[arg(long, global = true, default_value = Workspace::DEFAULT)]
    workspace: String,
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    data: DataOptions,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// A line of JSON for each item
    Jsonl,
}

#[derive(Subcommand)]
enum Subject {
    #[command(flatten)]
    People(people::Command),
    #[command(flatten)]
    Oversight(oversight::Command),
    #[command(flatten)]
    Backup(backup::Command),
}

pub(crate) async fn admin(
    Arguments { subject, workspace, format, data }: Arguments,
    file: File,
) -> Result<ExitCode, Failure> {
    if let Some(warning) = file.warning() {
        terminal::warn(warning);
    }
    let location = data.location(&file)?;
    let store = Store::open(&location).await?;
    let url = either(std::env::var("BOTTEGA_URL").ok().as_ref(), file.url.as_ref());
    let admin = Admin { operator: store.operator(&workspace).await?, store, location, url, format };
    match subject {
        Subject::People(command) => admin.manage(command).await?,
        Subject::Oversight(command) => admin.oversee(command).await?,
        Subject::Backup(command) => admin.copy(command).await?,
    }
    Ok(ExitCode::SUCCESS)
}

struct Admin {
    store: Store,
    location: Location,
    /// Where the user says that others reach the server.
    url: Option<String>,
    operator: Actor,
    format: Format,
}

impl Admin {
    fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) {
        match self.format {
            Format::Text => terminal::table(headings, items.iter().map(row)),
            Format::Json => terminal::json(&items),
            Format::Jsonl => terminal::data_part(
                items
                    .iter()
                    .map(|item| serde_json::json!(item).to_string() + "\n")
                    .collect::<String>(),
            ),
        }
    }

    fn show(&self, whole: &impl Serialize, text: &str) {
        if self.format == Format::Text { terminal::data(text) } else { terminal::json(whole) }
    }
}

fn to_seconds(time: Time) -> String {
    format!("{:.19}Z", time.to_string())
}
