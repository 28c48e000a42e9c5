//! What a session was given: its agents, its environment and its resources.

use std::sync::Arc;

use bottega_store::{Session, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::resources::Resource;
use super::state::Progress;
use crate::Error;
use crate::agents::{Persona, Roster};
use crate::environments::Config;
use crate::error::{parse, stored};
use crate::fields::{Fields, Metadata};

const MAX_TITLE_CHARACTERS: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Setup {
    pub primary_thread_id: String,
    pub agent: Arc<Member>,
    pub roster: Option<Roster>,
    /// The agents of the roster.
    pub members: Vec<Arc<Member>>,
    pub environment: Config,
    /// What each agent's catalog may cost, in characters.
    pub catalog_budget: Option<usize>,
    pub title: Option<String>,
    pub metadata: Metadata,
    pub resources: Vec<Resource>,
}

/// An agent as this session has it, with overrides applied and each skill at an exact version.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Member {
    pub id: String,
    pub version: u64,
    pub persona: Persona,
}

impl Member {
    pub(super) fn show(&self) -> Value {
        self.persona.show(&self.id, self.version)
    }
}

impl Setup {
    /// Reads `title` and `metadata`.
    pub(super) fn update_labels(&mut self, fields: &mut Fields) -> Result<(), Error> {
        fields.update_text("title", &mut self.title, MAX_TITLE_CHARACTERS)?;
        fields.update_metadata(&mut self.metadata)
    }

    /// The agent at this place in the roster, or without one the session's own.
    pub(super) fn member(&self, place: Option<usize>) -> &Arc<Member> {
        place.and_then(|place| self.members.get(place)).unwrap_or(&self.agent)
    }

    pub(super) fn show_agent(&self) -> Value {
        let mut shown = self.agent.show();
        let members = || self.members.iter().map(|member| member.show()).collect();
        shown["multiagent"] = json!(self.roster.as_ref().map(|roster| roster.show(members())));
        shown
    }
}

/// A session as the API shows it.
pub(crate) fn show(session: &Session) -> Result<Value, Error> {
    let (setup, progress): (Setup, Progress) =
        (stored(&session.setup)?, parse("progress", &session.progress)?);
    let mut shown = json!({
        "id": session.id,
        "type": "session",
        "status": session.status,
        "environment_id": session.environment_id,
        "title": setup.title,
        "metadata": setup.metadata,
        "resources": setup.resources.iter().map(Resource::show).collect::<Value>(),
        "stats": progress.show_stats(session.created_at, session.archived_at.unwrap_or_else(Time::now)),
        "usage": progress.show_usage(),
        "vault_ids": [],
        "outcome_evaluations": [],
        "budget": null,
        "async_tools": {"type": "disabled"},
        "created_at": session.created_at,
        "updated_at": session.updated_at,
        "archived_at": session.archived_at,
    });
    shown["agent"] = setup.show_agent();
    Ok(shown)
}
