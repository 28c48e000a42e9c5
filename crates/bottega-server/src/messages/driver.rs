//! The agent loop as a Messages request drives it.

use std::time::Duration;

use bottega_agent::Workbench;
use bottega_agent::conversation::{ToolCall, ToolResult};
use bottega_agent::model::{Listener, ModelError, Response};
use bottega_agent::prompt::Listing;
use bottega_agent::tools::code_execution::{self, Executed, Outcome};
use bottega_agent::turn::{Driver, Stop};
use bottega_sandbox::SharedFolder;
use bottega_store::{Actor, SkillUse, SkillVersion};
use serde_json::{Value, json};

use super::Reply;
use crate::containers::{Lease, Plan};
use crate::files::MAX_FILE_BYTES;
use crate::skills::{SkillReference, mounted, use_of};
use crate::tasks::blocking;
use crate::{Error, Server};

/// The files that one command may return.
const MAX_OUTPUTS: usize = 1000;

pub(super) struct ContainerDriver<'a> {
    server: &'a Server,
    actor: &'a Actor,
    lease: &'a Lease,
    reply: Reply,
    has_executed: bool,
}

impl<'a> ContainerDriver<'a> {
    pub(super) fn new(
        server: &'a Server,
        actor: &'a Actor,
        lease: &'a Lease,
        reply: Reply,
    ) -> Self {
        Self { server, actor, lease, reply, has_executed: false }
    }

    pub(super) async fn finish(
        self,
        stop: Result<Stop, Error>,
        dated_skills: bool,
    ) -> Result<Value, Error> {
        let stop_reason = match stop {
            Ok(Stop::Replied(_)) => None,
            Ok(Stop::Waiting(_)) => Some("tool_use"),
            Ok(Stop::StepLimit | Stop::TokenLimit | Stop::Cancelled) => Some("pause_turn"),
            Err(error) if self.has_executed => {
                return Err(Error::AfterTools(error.into()));
            }
            Err(error) => return Err(error),
        };
        let describe = |version: &SkillVersion| {
            let reference = SkillReference::from(version);
            if dated_skills {
                SkillReference { version: version.number(), ..reference }
            } else {
                reference
            }
        };
        let (record, skills) = (&self.lease.plan.record, &self.lease.plan.skills);
        let skills: Vec<_> = skills.iter().map(describe).collect();
        let container = json!({"id": record.id, "expires_at": record.expires_at, "skills": skills});
        Ok(self.reply.finish(stop_reason, container).await)
    }

    /// Records which skills `call` reads and runs.
    async fn record_uses(&self, call: &ToolCall, workbench: &Workbench) -> Result<(), Error> {
        let Plan { record, skills, .. } = &self.lease.plan;
        let listing = |skill| Listing::of(code_execution::SKILLS_FOLDER, skill);
        let listings: Vec<_> = mounted(skills).iter().map(listing).collect();
        let touches = workbench.watch().observe(call, &listings);
        let uses = touches.into_iter().filter_map(|(touch, touched)| {
            let place = listings.iter().position(|listing| listing == touched)?;
            Some(SkillUse::of(use_of(touch), &skills[place]))
        });
        let uses: Vec<_> = uses.collect();
        Ok(self.server.store.container_record_uses(self.actor, &record.id, &uses).await?)
    }

    /// Makes a file of each one at the top level of a command's `$OUTPUT_DIR`, unless they are too
    /// much.
    async fn collect(&self, outputs: SharedFolder) -> Result<Option<Vec<Value>>, Error> {
        let listed = outputs.clone();
        let mut entries = blocking(move || listed.files()).await?;
        let is_nested = entries.iter().any(|entry| entry.path.contains('/'));
        entries.retain(|entry| !entry.path.contains('/'));
        if entries.len() > MAX_OUTPUTS || entries.iter().any(|entry| entry.size > MAX_FILE_BYTES) {
            return Ok(None);
        }
        let mut files = Vec::new();
        for entry in &entries {
            let (new, content) = self.server.stage_output(&outputs, &entry.path).await?;
            let file = self.server.store.file_create(self.actor, new, content).await?;
            files.push(json!({"type": "bash_code_execution_output", "file_id": file.id}));
        }
        // What a command wrote stays where the model last saw it; only empty folders go.
        if entries.is_empty() && !is_nested {
            blocking(move || outputs.remove()).await?;
        }
        Ok(Some(files))
    }
}

impl Listener for ContainerDriver<'_> {
    async fn event(&mut self, event: &Value) {
        self.lease.furnished().await;
        self.reply.hear(event).await;
    }

    async fn may_retry(&mut self, _: &ModelError, _: Duration) -> bool {
        self.reply.can_forget_attempt()
    }
}

impl Driver for ContainerDriver<'_> {
    type Error = Error;

    async fn record(&mut self, response: &mut Response) -> Result<(), Error> {
        self.reply.record(response);
        Ok(())
    }

    async fn answer(
        &mut self,
        call: &ToolCall,
        open: &[ToolCall],
    ) -> Result<Option<ToolResult>, Error> {
        // Ours run after the client's, in the request that brings their results.
        if open.iter().any(|call| self.reply.is_clients(&call.name)) {
            return Ok(None);
        }
        self.lease.furnished().await;
        let container = self.server.open_container(self.lease).await?;
        self.record_uses(call, container.workbench()).await?;
        self.has_executed |= code_execution::handles(&call.name);
        let Executed { mut outcome, outputs } = container.execute(call).await;
        let mut files = Vec::new();
        if let Some(outputs) = outputs.filter(|_| matches!(outcome, Outcome::Ran(_))) {
            match self.collect(outputs).await? {
                Some(collected) => files = collected,
                None => outcome = Outcome::shell_failure("output_file_too_large"),
            }
        }
        self.server.save_container(self.actor, self.lease).await?;
        if code_execution::handles(&call.name) {
            let mut content = json!(outcome);
            if let Outcome::Ran(_) = outcome {
                content["content"] = files.into();
            }
            self.reply.add_result(call, content).await;
        }
        Ok(Some(outcome.for_model()))
    }
}
