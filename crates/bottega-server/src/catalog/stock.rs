//! All the skills that anybody in a workspace can see, in two orders.

use std::cmp::Reverse;
use std::sync::Arc;

use bottega_store::{CatalogEntry, CatalogUpdate, Generations, Scope};

#[derive(Clone, Default)]
pub(super) struct Stock {
    generations: Option<Generations>,
    by_rank: Vec<Arc<CatalogEntry>>,
    by_name: Vec<Arc<CatalogEntry>>,
}

/// By scope, and within that newest first, so that the first of a name is the one that counts.
fn rank(entry: &CatalogEntry) -> (Scope, Reverse<&str>) {
    (entry.scope, Reverse(&entry.version.skill_id))
}

fn name_and_rank(entry: &CatalogEntry) -> (&str, (Scope, Reverse<&str>)) {
    (&entry.version.name, rank(entry))
}

impl Stock {
    /// None until it has been read.
    pub(super) fn generations(&self) -> Option<Generations> {
        self.generations
    }

    pub(super) fn by_rank(&self) -> &[Arc<CatalogEntry>] {
        &self.by_rank
    }

    pub(super) fn by_name_from(&self, name: &str) -> &[Arc<CatalogEntry>] {
        &self.by_name[self.by_name.partition_point(|entry| *entry.version.name < *name)..]
    }

    pub(super) fn apply(&mut self, CatalogUpdate { generations, changed, entries }: CatalogUpdate) {
        let entries = entries.into_iter().map(Arc::new);
        if let Some(changed) = changed {
            for skill_id in &changed {
                self.remove(skill_id);
            }
            entries.for_each(|entry| self.insert(entry));
        } else {
            self.by_rank = entries.collect();
            self.by_rank.sort_unstable_by(|left, right| rank(left).cmp(&rank(right)));
            self.by_name.clone_from(&self.by_rank);
            self.by_name.sort_by(|left, right| left.version.name.cmp(&right.version.name));
        }
        self.generations = Some(generations);
    }

    fn remove(&mut self, skill_id: &str) {
        let place = Scope::ALL.into_iter().find_map(|scope| {
            self.by_rank.binary_search_by(|entry| rank(entry).cmp(&(scope, Reverse(skill_id)))).ok()
        });
        if let Some(place) = place {
            let entry = self.by_rank.remove(place);
            self.by_name.remove(self.place_by_name(&entry));
        }
    }

    fn insert(&mut self, entry: Arc<CatalogEntry>) {
        self.by_name.insert(self.place_by_name(&entry), entry.clone());
        self.by_rank
            .insert(self.by_rank.partition_point(|other| rank(other) < rank(&entry)), entry);
    }

    fn place_by_name(&self, entry: &CatalogEntry) -> usize {
        self.by_name.partition_point(|other| name_and_rank(other) < name_and_rank(entry))
    }
}
