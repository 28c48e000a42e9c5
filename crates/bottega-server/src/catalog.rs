//! The skills that someone can use, each at its latest version.
//!
//! Each workspace's are kept in memory. Every use checks a counter in the store, and reads again
//! the skills that any node has changed since.

mod search;
mod stock;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use bottega_skill::Digest;
use bottega_store::{Actor, CatalogEntry};

use crate::{Error, Server};
use search::Searchable;
use stock::Stock;

#[derive(Default)]
pub(crate) struct Catalogs {
    workspaces: Mutex<HashMap<String, Catalog>>,
    /// The hash of each skill's archive in a `.well-known` index.
    pub archive_hashes: Mutex<HashMap<Digest, Digest>>,
}

/// Each part has its own lock, so that building the index holds up only searches.
#[derive(Clone, Default)]
struct Catalog {
    stock: Arc<tokio::sync::Mutex<Arc<Stock>>>,
    searchable: Arc<tokio::sync::Mutex<Searchable>>,
}

impl Catalogs {
    fn of(&self, actor: &Actor) -> Catalog {
        let mut workspaces = self.workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        workspaces.entry(actor.workspace_id().to_owned()).or_default().clone()
    }
}

/// The catalog as one actor sees it.
pub(crate) struct View {
    stock: Arc<Stock>,
    actor: Actor,
    off: HashSet<String>,
}

impl View {
    /// With those that are barred or turned off.
    pub(crate) fn all(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries().filter(|entry| entry.is_seen_by(&self.actor))
    }

    pub(crate) fn is_enabled(&self, entry: &CatalogEntry) -> bool {
        !self.off.contains(&entry.version.skill_id)
    }

    fn is_usable(&self, entry: &CatalogEntry) -> bool {
        entry.is_seen_by(&self.actor) && !entry.is_barred && self.is_enabled(entry)
    }

    pub(crate) fn usable(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries().filter(|entry| self.is_usable(entry))
    }

    /// The usable skills in order of name, beginning at `name`.
    pub(crate) fn usable_from(&self, name: &str) -> impl Iterator<Item = &CatalogEntry> {
        self.stock.by_name_from(name).iter().map(Arc::as_ref).filter(|entry| self.is_usable(entry))
    }

    /// One of each name, for those who know skills by name alone.
    pub(crate) fn distinct(&self) -> impl Iterator<Item = &CatalogEntry> {
        let mut names = HashSet::with_capacity(self.stock.by_rank().len());
        self.usable().filter(move |entry| names.insert(&entry.version.name))
    }

    fn entries(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.stock.by_rank().iter().map(Arc::as_ref)
    }
}

impl Server {
    pub(crate) async fn catalog(&self, actor: &Actor) -> Result<View, Error> {
        let off = self.store.skill_list_off(actor).await?;
        let mut stock = self.catalogs.of(actor).stock.lock_owned().await;
        if let Some(update) = self.store.catalog_since(actor, stock.generations()).await? {
            // This copies the lists only while another request still reads them.
            Arc::make_mut(&mut stock).apply(update);
        }
        Ok(View { stock: stock.clone(), actor: actor.clone(), off })
    }
}
