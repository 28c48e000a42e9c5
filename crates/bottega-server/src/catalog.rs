//! The skills that someone can use, each at its latest version, and searching them.
//!
//! Each workspace's are kept in memory, and checked against a counter in the store at every use.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use bottega_skill::Digest;
use bottega_skill::search::Index;
use bottega_store::{Actor, CatalogEntry, Generations};
use futures_util::{StreamExt, stream};
use tokio::sync::OwnedMutexGuard;

use crate::error::blocking;
use crate::{Error, Server};

const PARALLEL_LOADS: usize = 4;

#[derive(Default)]
pub(crate) struct Catalogs {
    stocks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Stock>>>>,
    /// The hash of each skill's archive in a `.well-known` index.
    pub archive_hashes: Mutex<HashMap<Digest, Digest>>,
}

#[derive(Default)]
struct Stock {
    generations: Option<Generations>,
    /// By scope, and within that newest first, so that the first of a name is the one that counts.
    entries: Arc<[CatalogEntry]>,
    /// Only added to. A version that has gone stays in it, unused, until half have.
    index: Index,
    indexed: HashMap<String, usize>,
    /// For each text of the index, its place in `entries`. None until a search needs it.
    places: Option<Vec<Option<usize>>>,
}

/// The catalog as one actor sees it.
pub(crate) struct View {
    entries: Arc<[CatalogEntry]>,
    actor: Actor,
    off: HashSet<String>,
}

impl View {
    /// With those that are barred or turned off.
    pub(crate) fn all(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(|entry| entry.is_seen_by(&self.actor))
    }

    pub(crate) fn is_enabled(&self, entry: &CatalogEntry) -> bool {
        !self.off.contains(&entry.version.skill_id)
    }

    fn is_usable(&self, entry: &CatalogEntry) -> bool {
        entry.is_seen_by(&self.actor) && !entry.is_barred && self.is_enabled(entry)
    }

    pub(crate) fn usable(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(|entry| self.is_usable(entry))
    }

    /// One of each name, for those who know skills by name alone.
    pub(crate) fn distinct(&self) -> impl Iterator<Item = &CatalogEntry> {
        let mut names = HashSet::new();
        self.usable().filter(move |entry| names.insert(&entry.version.name))
    }
}

impl Server {
    pub(crate) async fn catalog(&self, actor: &Actor) -> Result<View, Error> {
        Ok(self.stock(actor).await?.1)
    }

    /// The usable skills that best match `query`, with their scores.
    pub(crate) async fn search_skills(
        &self,
        actor: &Actor,
        query: &str,
        limit: usize,
    ) -> Result<Vec<(CatalogEntry, f32)>, Error> {
        let (mut stock, view) = self.stock(actor).await?;
        if stock.places.is_none() {
            stock = self.index(stock).await?;
        }
        let entry = |text: usize| {
            Some(&view.entries[(*stock.places.as_ref()?.get(text)?)?])
                .filter(|entry| view.is_usable(entry))
        };
        let hits = stock.index.search(query, limit, |text| entry(text).is_some());
        Ok(hits
            .into_iter()
            .filter_map(|hit| Some((entry(hit.skill)?.clone(), hit.score)))
            .collect())
    }

    async fn stock(&self, actor: &Actor) -> Result<(OwnedMutexGuard<Stock>, View), Error> {
        let stock = self
            .catalogs
            .stocks
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(actor.workspace_id().to_owned())
            .or_default()
            .clone();
        let mut stock = stock.lock_owned().await;
        let generations = Some(self.store.generations().await?);
        if stock.generations != generations {
            let mut entries = self.store.catalog_list(actor).await?;
            entries.sort_unstable_by(|left, right| {
                left.scope
                    .cmp(&right.scope)
                    .then_with(|| right.version.skill_id.cmp(&left.version.skill_id))
            });
            (stock.entries, stock.generations, stock.places) = (entries.into(), generations, None);
        }
        let view = View {
            entries: stock.entries.clone(),
            actor: actor.clone(),
            off: self.store.skill_list_off(actor).await?,
        };
        Ok((stock, view))
    }

    async fn index(
        &self,
        mut stock: OwnedMutexGuard<Stock>,
    ) -> Result<OwnedMutexGuard<Stock>, Error> {
        let entries = stock.entries.clone();
        if stock.index.len() > 2 * entries.len() {
            (stock.index, stock.indexed) = Default::default();
        }
        let missing: Vec<_> = (0..entries.len())
            .filter(|place| !stock.indexed.contains_key(&entries[*place].version.id))
            .collect();
        let all = &entries;
        let mut loaded = stream::iter(missing)
            .map(|place| async move { (place, self.bundle_of(&all[place].version).await) })
            .buffered(PARALLEL_LOADS)
            .ready_chunks(64);
        while let Some(chunk) = loaded.next().await {
            let entries = entries.clone();
            stock = blocking(move || {
                for (place, bundle) in chunk {
                    // One that was deleted a moment ago, or is damaged, is still found by its description.
                    let (version, body) = (
                        &entries[place].version,
                        bundle.as_ref().map_or("", |bundle| bundle.manifest().body()),
                    );
                    let text = stock.index.add(&version.name, &version.description, body);
                    stock.indexed.insert(version.id.clone(), text);
                }
                Ok::<_, Error>(stock)
            })
            .await?;
        }
        let mut places = vec![None; stock.index.len()];
        entries
            .iter()
            .enumerate()
            .for_each(|(place, entry)| places[stock.indexed[&entry.version.id]] = Some(place));
        stock.places = Some(places);
        Ok(stock)
    }
}
