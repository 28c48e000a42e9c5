//! Searching a workspace's skills.
//!
//! The index is built by the first search, and later ones add what is new. It is never written
//! down, since it holds the words of skills that must leave no trace once they are deleted.

use std::collections::HashMap;
use std::sync::Arc;

use bottega_skill::search::Index;
use bottega_store::{Actor, CatalogEntry, Generations};
use futures_util::StreamExt;
use tokio::sync::OwnedMutexGuard;

use super::stock::Stock;
use crate::tasks::blocking;
use crate::{Error, Server};

#[derive(Default)]
pub(super) struct Searchable {
    /// Only added to. A version that has gone stays in it, unused, until half have.
    index: Index,
    /// The number in `index` of each version.
    texts: HashMap<String, usize>,
    /// By that number, the skills as they were at `generations`.
    entries: Vec<Option<Arc<CatalogEntry>>>,
    generations: Option<Generations>,
}

type Locked = OwnedMutexGuard<Searchable>;

impl Searchable {
    /// Ties the index to `stock`, and gives the entries that it lacks.
    fn follow(&mut self, stock: &Stock) -> Vec<Arc<CatalogEntry>> {
        if self.index.len() > 2 * stock.by_rank().len() {
            *self = Self::default();
        }
        self.generations = None;
        self.entries.fill(None);
        let mut missing = Vec::new();
        for entry in stock.by_rank() {
            match self.texts.get(&entry.version.id) {
                Some(text) => self.entries[*text] = Some(entry.clone()),
                None => missing.push(entry.clone()),
            }
        }
        missing
    }

    fn add(&mut self, entry: Arc<CatalogEntry>, body: &str) {
        let version = &entry.version;
        let text = self.index.add(&version.name, &version.description, body);
        self.texts.insert(version.id.clone(), text);
        self.entries.push(Some(entry));
    }
}

impl Server {
    /// The usable skills that best match `query`, with their scores.
    pub(crate) async fn search_skills(
        &self,
        actor: &Actor,
        query: &str,
        limit: usize,
    ) -> Result<Vec<(Arc<CatalogEntry>, f32)>, Error> {
        let mut searchable = self.catalogs.of(actor).searchable.lock_owned().await;
        let view = self.catalog(actor).await?;
        if searchable.generations != view.stock.generations() {
            searchable = self.index(searchable, &view.stock).await?;
        }
        let entry =
            |text: usize| searchable.entries[text].as_ref().filter(|entry| view.is_usable(entry));
        let hits = searchable.index.search(query, limit, |text| entry(text).is_some());
        Ok(hits.iter().filter_map(|hit| Some((entry(hit.skill)?.clone(), hit.score))).collect())
    }

    /// A search that is given up keeps what it has added.
    async fn index(&self, mut searchable: Locked, stock: &Stock) -> Result<Locked, Error> {
        let missing = searchable.follow(stock);
        let versions = missing.iter().map(|entry| &entry.version).collect();
        let mut batches = self.read_bundles(versions, |bundle| Ok(bundle.into_manifest()));
        let mut entries = missing.iter().cloned();
        while let Some(batch) = batches.next().await {
            let batch: Vec<_> = batch?.into_iter().zip(&mut entries).collect();
            searchable = blocking(move || {
                for (manifest, entry) in batch {
                    let manifest = match manifest {
                        Err(error) if error.outage().is_some() => return Err(error),
                        manifest => manifest,
                    };
                    // One that was deleted a moment ago, or is damaged, is still found by its
                    // description.
                    searchable.add(entry, manifest.as_ref().map_or("", |manifest| manifest.body()));
                }
                Ok::<_, Error>(searchable)
            })
            .await?;
        }
        searchable.generations = stock.generations();
        Ok(searchable)
    }
}
