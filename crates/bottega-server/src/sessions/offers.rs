//! Which skills a thread is told of and when, and the record of their use.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bottega_agent::conversation::{ToolCall, ToolResult, text_block};
use bottega_agent::prompt::{self, Catalog, Listing};
use bottega_agent::tools::toolset::Tool;
use bottega_agent::{Watch, resolve_path};
use bottega_skill::Digest;
use bottega_store::{SkillUse, Use};

use super::checkouts::Checkouts;
use super::setup::Member;
use super::workplace::{WORKING_FOLDER, Workplace};
use crate::repositories::Shelf;
use crate::skills::use_of;

pub(super) struct Offers {
    /// The agent's own attached skills, and those at the root of each repository.
    pub catalog: Catalog,
    /// Every skill in the sandbox, since an agent can use one that it was not told of.
    present: Vec<Listing>,
    /// Each one's identifier and digest, by its location.
    origins: HashMap<String, (String, Digest)>,
    checkouts: Arc<Checkouts>,
    barred: Arc<HashSet<Digest>>,
}

impl Offers {
    pub(super) fn new(
        agent: &Member,
        checkouts: Arc<Checkouts>,
        workplace: &Workplace,
        budget: Option<usize>,
    ) -> Self {
        let versions: HashSet<_> =
            agent.persona.skills.iter().map(|skill| skill.version.as_str()).collect();
        let mut told = Vec::new();
        let mut present = Vec::new();
        let mut origins = HashMap::new();
        for (version, mounted) in &workplace.skills {
            let listing = Listing::of(workplace.skills_folder, mounted);
            origins.insert(listing.location.clone(), (version.skill_id.clone(), version.digest));
            told.extend(versions.contains(version.id.as_str()).then(|| listing.clone()));
            present.push(Listing { description: String::new(), ..listing });
        }
        told.sort_unstable();
        for shelf in &checkouts.shelves {
            for (listing, digest) in &shelf.skills {
                origins.insert(listing.location.clone(), (listing.folder().to_owned(), *digest));
                let is_told = shelf.is_root
                    && agent.persona.tools.offers(Tool::Read)
                    && !workplace.barred.contains(digest);
                told.extend(is_told.then(|| listing.clone()));
                present.push(listing.clone());
            }
        }
        let catalog = Catalog::new(
            told,
            budget,
            prompt::bodies(workplace.skills_folder, workplace.unpacked.clone()),
        );
        Self { catalog, present, origins, checkouts, barred: workplace.barred.clone() }
    }

    pub(super) fn uses<'a>(
        &self,
        kind: Use,
        skills: impl IntoIterator<Item = &'a Listing>,
    ) -> Vec<SkillUse> {
        let origins = skills.into_iter().filter_map(|skill| self.origins.get(&skill.location));
        origins
            .map(|(skill_id, digest)| SkillUse {
                kind,
                skill_id: skill_id.clone(),
                digest: *digest,
            })
            .collect()
    }

    pub(super) fn uses_in(&self, call: &ToolCall, watch: &mut Watch) -> Vec<SkillUse> {
        watch
            .observe(call, &self.present)
            .into_iter()
            .flat_map(|(touch, skill)| self.uses(use_of(touch), [skill]))
            .collect()
    }

    /// Every skill that the model has been told of, given the folders that it has read in.
    pub(super) fn known<'a>(&'a self, opened: &'a [String]) -> impl Iterator<Item = &'a Listing> {
        self.catalog.skills().iter().chain(self.nested(opened))
    }

    pub(super) fn nested<'a>(&'a self, opened: &'a [String]) -> impl Iterator<Item = &'a Listing> {
        let skills = self
            .checkouts
            .shelves
            .iter()
            .filter(|shelf| opened.contains(&shelf.folder))
            .flat_map(|shelf| &shelf.skills);
        skills.filter(|(_, digest)| !self.barred.contains(digest)).map(|(listing, _)| listing)
    }

    /// Adds to the result of reading `path` the skills of the folders around it that are not
    /// `opened` yet, and gives those folders.
    pub(super) fn announce_nested(
        &self,
        path: &str,
        opened: &[String],
        result: &mut ToolResult,
    ) -> Vec<String> {
        let path = resolve_path(WORKING_FOLDER, path);
        let is_due = |shelf: &&Shelf| {
            !shelf.is_root
                && !opened.contains(&shelf.folder)
                && path.strip_prefix(&shelf.folder).is_some_and(|rest| rest.starts_with('/'))
        };
        let folders: Vec<_> = self
            .checkouts
            .shelves
            .iter()
            .filter(is_due)
            .map(|shelf| shelf.folder.clone())
            .collect();
        if !folders.is_empty() {
            let advice = prompt::about_skills(Tool::Read.name());
            let catalog = prompt::catalog(self.nested(&folders));
            result.content.push(text_block(&format!(
                "This part of the repository has skills. {advice}\n\n{catalog}"
            )));
        }
        folders
    }
}
