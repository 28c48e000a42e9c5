//! `bottega mcp`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use bottega_server::Error;
use bottega_server::mcp::{Library, Mcp, Shelved};
use bottega_skill::Bundle;
use bottega_skill::search::Index;
use clap::Args;

use super::run::skills::admit_each;
use crate::failure::Failure;
use crate::gate::Gate;
use crate::inventory::Inventory;
use crate::logging;
use crate::settings::{File, ModelOptions};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A skill, a zip, or a tree to search [default: your own, the project's and your plugins'
    /// skills]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

/// Skills as they were at the start, since what is served must be what was scanned.
struct Local {
    bundles: Vec<Arc<Bundle>>,
    /// The places of the skills of each name.
    by_name: BTreeMap<String, Vec<usize>>,
    index: OnceLock<Index>,
}

impl Local {
    fn new(bundles: Vec<Arc<Bundle>>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (place, bundle) in bundles.iter().enumerate() {
            by_name.entry(bundle.name().to_owned()).or_default().push(place);
        }
        Self { bundles, by_name, index: OnceLock::new() }
    }

    /// A key is a place in the list.
    fn shelve(&self, place: usize) -> Shelved {
        let bundle = &self.bundles[place];
        Shelved {
            key: place.to_string(),
            name: bundle.name().into(),
            description: bundle.description().into(),
        }
    }
}

pub(crate) async fn mcp(arguments: Arguments, file: File) -> Result<ExitCode, Failure> {
    logging::start(logging::Format::Text);
    let skills = admit_each(
        Inventory::of(&arguments.paths)?.into_usable(),
        &mut Gate::open(&arguments.model, &file)?,
    )
    .await;
    let bundles = skills
        .into_iter()
        .filter(|(_, bundle)| bundle.manifest().is_for_model())
        .map(|(_, bundle)| Arc::new(bundle))
        .collect();
    Mcp { library: Local::new(bundles), budget: file.limits.discovered_catalog() }
        .serve_stdio()
        .await?;
    Ok(ExitCode::SUCCESS)
}

impl Library for Local {
    async fn skills(&self, limit: usize) -> Result<(Vec<Shelved>, usize), Error> {
        let total = self.bundles.len();
        Ok(((0..total.min(limit)).map(|place| self.shelve(place)).collect(), total))
    }

    async fn skills_from(&self, name: &str, count: usize) -> Result<Vec<Shelved>, Error> {
        let names = self.by_name.range(name.to_owned()..).take(count);
        Ok(names.flat_map(|(_, places)| places).map(|place| self.shelve(*place)).collect())
    }

    async fn open(&self, key: &str) -> Result<Arc<Bundle>, Error> {
        key.parse()
            .ok()
            .and_then(|place: usize| self.bundles.get(place))
            .cloned()
            .ok_or(Error::Invalid("there is no such skill".into()))
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Shelved>, Error> {
        let index = self
            .index
            .get_or_init(|| self.bundles.iter().map(|bundle| bundle.manifest()).collect());
        Ok(index.search(query, limit, |_| true).iter().map(|hit| self.shelve(hit.skill)).collect())
    }
}
