//! A catalog of any size at a fixed cost.
//!
//! Within the budget, every skill is listed. Beyond it, half the budget goes to a list of names
//! that never changes, so the provider's cache still hits. The other half goes to the entries that
//! best match each of the user's messages, and a tool searches the rest.

use std::sync::OnceLock;

use bottega_skill::catalog::{Entry, escape, fits, fitting};
use bottega_skill::search::Index;
use serde_json::{Value, json};

use super::Listing;
use crate::conversation::{ToolResult, text_of};
use crate::tools::definition;

pub const SEARCH_TOOL: &str = "search_skills";
const SEARCH_RESULTS: usize = 10;
const MAX_MATCHES: usize = 40;
/// Room for the sentences around the two lists.
const FRAME_CHARACTERS: usize = 400;

type Bodies = Box<dyn Fn(&Listing) -> String + Send + Sync>;

pub struct Catalog {
    skills: Vec<Listing>,
    /// How many skills the model is told that there are.
    total: usize,
    /// What each of the two halves may take. None if all skills are listed in full.
    half: Option<usize>,
    body_of: Bodies,
    index: OnceLock<Index>,
}

impl Listing {
    pub(super) fn entry(&self) -> Entry<'_> {
        Entry { name: &self.name, description: &self.description, location: &self.location }
    }
}

impl Catalog {
    /// `budget` is in characters. `body_of` gives a skill's instructions, and is called only beyond
    /// it.
    pub fn new(
        skills: Vec<Listing>,
        budget: Option<usize>,
        body_of: impl Fn(&Listing) -> String + Send + Sync + 'static,
    ) -> Self {
        let is_exceeded = |budget: &usize| !fits(skills.iter().map(Listing::entry), *budget);
        let half =
            budget.filter(is_exceeded).map(|budget| budget.saturating_sub(FRAME_CHARACTERS) / 2);
        Self {
            total: skills.len(),
            skills,
            half,
            body_of: Box::new(body_of),
            index: OnceLock::new(),
        }
    }

    /// For a catalog that was given only the first of `total` skills, as the rest could never be
    /// shown.
    pub fn out_of(self, total: usize) -> Self {
        Self { total, ..self }
    }

    pub fn skills(&self) -> &[Listing] {
        &self.skills
    }

    pub fn is_whole(&self) -> bool {
        self.half.is_none()
    }

    /// The part that never changes.
    pub fn prefix(&self) -> String {
        let Some(mut room) = self.half else { return super::catalog(&self.skills) };
        let names = self.skills.iter().map(|skill| escape(&skill.name));
        let names: Vec<_> = names
            .take_while(|name| {
                room.checked_sub(name.chars().count() + 1).map(|left| room = left).is_some()
            })
            .collect();
        format!(
            "There are {} skills, too many to describe here. Unless one that suits the task is \
             described later, call {SEARCH_TOOL} before you do without. These are the names of \
             {}:\n<skill_names>{}</skill_names>",
            self.total,
            names.len(),
            names.join(" ")
        )
    }

    /// The skills to describe after `message`. None where the prefix describes them all.
    pub fn matches(&self, message: &str) -> Vec<&Listing> {
        self.half.map_or_else(Vec::new, |room| {
            fitting(self.search(message, MAX_MATCHES), room, |skill| skill.entry())
        })
    }

    /// The text that offers `matches`.
    pub fn offer(matches: &[&Listing]) -> String {
        format!("Skills that may suit this message:\n{}", super::catalog(matches.iter().copied()))
    }

    pub fn search(&self, query: &str, limit: usize) -> Vec<&Listing> {
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            for skill in &self.skills {
                index.add(&skill.name, &skill.description, &(self.body_of)(skill));
            }
            index
        });
        index
            .search(query, limit, |_| true)
            .into_iter()
            .map(|hit| &self.skills[hit.skill])
            .collect()
    }

    /// The search tool, where there is a need for it.
    pub fn tools(&self) -> Vec<Value> {
        let query = json!({
            "query": {
                "type": "string",
                "description": "The task in a few words, or a skill's name.",
            },
        });
        self.half
            .map(|_| {
                definition(
                    SEARCH_TOOL,
                    "Finds skills, and gives their descriptions and paths.",
                    &query,
                    &["query"],
                )
            })
            .into_iter()
            .collect()
    }

    /// Answers a call of the search tool, and gives the skills that it found.
    pub fn answer(&self, input: &Value) -> (ToolResult, Vec<&Listing>) {
        let found = self.search(text_of(&input["query"]), SEARCH_RESULTS);
        let text = if found.is_empty() {
            "No skill matches that.".to_owned()
        } else {
            super::catalog(found.iter().copied())
        };
        (ToolResult::text(&text), found)
    }
}
