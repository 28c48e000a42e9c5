//! `bottega prompt`

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use bottega_agent::prompt::{Catalog, Listing};
use bottega_skill::MANIFEST_FILE;
use bottega_skill::catalog::DEFAULT_BUDGET;
use clap::Args;

use crate::failure::Failure;
use crate::inventory::{Inventory, Placed};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search [default: your own, the project's and your plugins'
    /// skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keep to a budget, and describe the skills that best match this request
    #[arg(long = "for", value_name = "REQUEST")]
    request: Option<String>,
    /// The budget [default: 24000 with --for, and none without]
    #[arg(long, value_name = "CHARACTERS")]
    budget: Option<usize>,
}

pub(crate) fn prompt(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let mut manifests = HashMap::new();
    let list = |Placed { name, manifest, path, .. }| {
        let location = path.join(MANIFEST_FILE).to_string_lossy().into_owned();
        let listing = Listing {
            location: location.clone(),
            name,
            description: manifest.description().to_owned(),
        };
        manifests.insert(location, manifest);
        listing
    };
    let skills = Inventory::of(&arguments.paths)?
        .into_usable()
        .into_iter()
        .filter(|skill| skill.manifest.is_for_model())
        .map(list)
        .collect();
    let budget = arguments.budget.or(arguments.request.as_ref().map(|_| DEFAULT_BUDGET));
    let catalog =
        Catalog::new(skills, budget, move |skill| manifests[&skill.location].body().to_owned());
    terminal::data(catalog.prefix());
    let matches = catalog.matches(arguments.request.as_deref().unwrap_or_default());
    if !matches.is_empty() {
        terminal::data(Catalog::offer(&matches));
    }
    Ok(ExitCode::SUCCESS)
}
