//! `bottega search`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use bottega_agent::conversation::{items_of, text_of};
use bottega_skill::search::Index;
use clap::Args;
use serde_json::{Value, json};

use crate::cli::Format;
use crate::failure::Failure;
use crate::inventory::Inventory;
use crate::settings::{File, RemoteOptions};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    /// What you want done, in any language
    query: String,
    /// Search the skills under this path [default: those of `BOTTEGA_URL` if it is set, and else
    /// your own]
    #[arg(long = "in", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "10")]
    limit: NonZeroUsize,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    remote: RemoteOptions,
}

pub(crate) async fn search(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    let found = if arguments.paths.is_empty() && arguments.remote.is_named(&file) {
        let query: String = form_urlencoded::byte_serialize(arguments.query.as_bytes()).collect();
        arguments
            .remote
            .client(&file)?
            .get(&format!("/bottega/v1/skills/search?q={query}&limit={}", arguments.limit))
            .await?["data"]
            .take()
    } else {
        search_here(&arguments)?
    };
    match (arguments.format, items_of(&found)) {
        (Format::Json, _) => terminal::json(&found),
        (Format::Text, []) => terminal::say("No skill matches that."),
        (Format::Text, found) => {
            let row = |hit: &Value| {
                [
                    text_of(&hit["name"]).into(),
                    format!("{:.1}", hit["score"].as_f64().unwrap_or(0.0)),
                    text_of(&hit["description"]).into(),
                ]
            };
            terminal::table(["name", "score", "description"], found.iter().map(row));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn search_here(arguments: &Arguments) -> Result<Value, Failure> {
    let skills = Inventory::of(&arguments.paths)?.into_usable();
    let index: Index = skills.iter().map(|skill| &skill.manifest).collect();
    let hits =
        index.search(&arguments.query, arguments.limit.get(), |_| true).into_iter().map(|hit| {
            let skill = &skills[hit.skill];
            json!({
                "name": skill.name,
                "description": skill.manifest.description(),
                "path": skill.path.to_string_lossy(),
                "score": hit.score,
            })
        });
    Ok(hits.collect())
}
