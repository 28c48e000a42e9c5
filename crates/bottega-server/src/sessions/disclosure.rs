//! What a session's skills have cost, by level of disclosure, worked out from its log.

use std::collections::HashMap;
use std::sync::Arc;

use bottega_agent::conversation::{ToolCall, items_of, text_of};
use bottega_agent::prompt::{Catalog, Listing, SEARCH_TOOL};
use bottega_agent::{Touch, Watch};
use bottega_skill::MANIFEST_FILE;
use bottega_skill::lint::{Cost, tokens};
use bottega_store::{Actor, Event};
use serde::Serialize;
use serde_json::Value;

use super::kind;
use super::state::State;
use super::workplace::skills_folder;
use crate::skills::mounted;
use crate::{Error, Server};

/// Estimated tokens, and the calls that they came by.
#[derive(Default, Serialize)]
pub(crate) struct Disclosure {
    #[serde(flatten)]
    skills: Cost,
    /// Messages, calls, and the results that came from no skill.
    conversation: usize,
    /// By the identifier of a call's event.
    marks: HashMap<String, Vec<Mark>>,
}

#[derive(Serialize)]
struct Mark {
    skill: String,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    Instructions,
    Resource,
    Script,
}

impl Server {
    /// Of the primary thread, since each of the others has a context of its own.
    pub(crate) async fn disclosure(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<Disclosure, Error> {
        let versions = self.store.session_skills(&self.store.session_get(actor, id).await?).await?;
        let look =
            |state: &State| (state.setup.clone(), state.checkouts.clone().unwrap_or_default());
        let (setup, checkouts) = self.live(actor, id).await?.read(look).await?;
        let cloned =
            setup.resources.iter().filter(|resource| checkouts.cloned.contains(&resource.id));
        let folder = skills_folder(cloned);

        let (mut told, mut present) = (Vec::new(), Vec::new());
        for (skill, version) in mounted(&versions).iter().zip(&versions) {
            let is_told = setup.agent.persona.skills.iter().any(|own| own.version == version.id);
            told.extend(is_told.then(|| Listing::of(folder, skill)));
            present.push(Listing::of(folder, skill));
        }
        for shelf in &checkouts.shelves {
            let listings = shelf.skills.iter().map(|(listing, _)| listing.clone());
            told.extend(listings.clone().filter(|_| shelf.is_root));
            present.extend(listings);
        }
        let mut disclosure = Disclosure::default();
        if !told.is_empty() {
            let budget = setup.catalog_budget.or(self.limits.catalog_characters);
            disclosure.skills.metadata =
                tokens(&Catalog::new(told, budget, |_| String::new()).prefix());
        }
        let log = self.store.session_news(actor, id, 0).await?.events;
        disclosure
            .add(log.iter().filter(|event| event.thread_id == setup.primary_thread_id), &present);
        Ok(disclosure)
    }
}

impl Disclosure {
    fn add<'a>(&mut self, events: impl Iterator<Item = &'a Event>, present: &[Listing]) {
        let (mut watch, mut calls) = (Watch::default(), HashMap::new());
        for Event { id, kind, fields, notes, .. } in events {
            match kind.as_str() {
                kind::SKILLS_OFFERED => self.skills.metadata += tokens_in(notes),
                kind::TOOL_USE | kind::CUSTOM_TOOL_USE => {
                    let name = text_of(&fields["name"]).into();
                    let input = fields["input"].clone();
                    self.conversation += tokens(&input.to_string());
                    calls.insert(id.as_str(), ToolCall { id: id.clone(), name, input });
                }
                kind::CONFIRMATION if fields["result"] == "deny" => {
                    calls.remove(text_of(&fields["tool_use_id"]));
                }
                kind::TOOL_RESULT => match calls.remove(text_of(&fields["tool_use_id"])) {
                    Some(call) if call.name == SEARCH_TOOL => {
                        self.skills.metadata += tokens_in(fields);
                    }
                    Some(call) => self.add_result(&call, &watch.observe(&call, present), fields),
                    None => self.conversation += tokens_in(fields),
                },
                _ => self.conversation += tokens_in(fields),
            }
        }
    }

    fn add_result(&mut self, call: &ToolCall, touches: &[(Touch, &Listing)], result: &Value) {
        let names_manifest = call.input.to_string().contains(MANIFEST_FILE);
        let mark = |(touch, skill): &(Touch, &Listing)| Mark {
            skill: skill.name.clone(),
            part: match touch {
                Touch::Read if names_manifest => Part::Instructions,
                Touch::Read => Part::Resource,
                Touch::Run => Part::Script,
            },
        };
        let marks: Vec<_> = touches.iter().map(mark).collect();
        if marks.is_empty() {
            self.conversation += tokens_in(result);
            return;
        } else if marks.iter().any(|mark| mark.part == Part::Instructions) {
            self.skills.instructions += tokens_in(result);
        } else {
            self.skills.resources += tokens_in(result);
        }
        self.marks.insert(call.id.clone(), marks);
    }
}

fn tokens_in(holder: &Value) -> usize {
    items_of(&holder["content"]).iter().map(|block| tokens(text_of(&block["text"]))).sum()
}
