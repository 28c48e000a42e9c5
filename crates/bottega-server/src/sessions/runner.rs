//! Taking a thread through the agent loop until it ends its turn or has to wait.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bottega_agent::conversation::{ToolCall, ToolResult, joined_text, text_block, text_of};
use bottega_agent::model::{Listener, Model, ModelError, Request, Response};
use bottega_agent::prompt::{Catalog, SEARCH_TOOL};
use bottega_agent::tools::toolset::Tool;
use bottega_agent::turn::{Driver, Stop, Turn, TurnLimits};
use bottega_store::Use;
use serde_json::{Value, json};

use super::batch::{Draft, new_event_id};
use super::kind;
use super::prompt::Briefing;
use super::reply::{Previewed, mend_calls};
use super::seat::{Halt, Seat};
use super::start::{Prompt, Start};
use super::thread::{Call, Need, Thread};
use super::workplace::Workplace;
use crate::Error;
use crate::cluster::BEAT;

const CUT_OFF: &str = "The server was restarted while this call ran, so it may have been done in \
     part or in whole. It was not run again. Its changes to files may be there or not, and the \
     shell is new. Check before you repeat it.";

/// Whether the runner gave up its seat along with its last reply.
pub(super) enum Left {
    Already,
    NotYet,
}

pub(super) struct Runner {
    pub seat: Seat,
    thread_id: String,
    pub workplace: Arc<Workplace>,
    pub briefing: Briefing,
    pub model: Model,
    /// The request without its conversation.
    blank: Request,
    previewed: Previewed,
    start: Start,
    is_retrying: bool,
    left: Left,
}

impl Runner {
    pub(super) async fn work(seat: Seat) -> Result<Left, Halt> {
        let (live, server) = (&seat.live, &seat.live.server);
        let workplace = seat.patiently(|| live.open_workplace()).await?;
        let budget = server.limits.catalog_characters;
        let briefing =
            live.read(|state| Briefing::new(state, seat.thread, &workplace, budget)).await?;
        let model = seat
            .unless_interrupted(server.models.resolve(&briefing.agent.persona.model.id))
            .await??;
        let mut runner = Self {
            thread_id: seat.read(|thread| thread.id.clone()).await?,
            blank: briefing.request(&model, &server.machine),
            start: Start::new(&seat),

            seat,
            workplace,
            briefing,
            model,
            previewed: Previewed::default(),
            is_retrying: false,
            left: Left::NotYet,
        };
        runner.run().await?;
        Ok(runner.left)
    }

    async fn run(&mut self) -> Result<(), Halt> {
        let model = self.model.clone();
        let cancel = self.start.abandoned.clone();
        let limits = self.seat.live.server.limits.turn();
        let beyond = |setting| {
            Err(Halt::Limit(
                "tool_use_limit_reached_error",
                format!("the turn reached `limits.{setting}` of the server's bottega.toml"),
            ))
        };
        loop {
            let (conversation, spent) =
                self.seat.read(|thread| (thread.conversation.clone(), thread.turn)).await?;
            let spent = spent.ok_or(Halt::Interrupted)?;
            let limits = TurnLimits {
                steps: limits.steps.saturating_sub(spent.steps),
                tokens: limits.tokens.saturating_sub(spent.tokens),
            };
            let mut request = Request { conversation, ..self.blank.clone() };
            let turn = Turn { model: &model, limits, cancel: &cancel };
            let stop = Box::pin(turn.run(&mut request, self)).await;
            self.start.finish().await?;
            match stop {
                Err(Halt::Failed(Error::Model(error))) if error.is_context_overflow() => {
                    self.compact_after_refusal(&error).await?;
                }
                Ok(Stop::StepLimit) => return beyond("turn_steps"),
                Ok(Stop::TokenLimit) => return beyond("turn_tokens"),
                stop => return stop.map(drop),
            }
        }
    }

    /// The first request of a thread offers its catalog, and the first of a turn the matches for
    /// its message.
    async fn start_request(&mut self) -> Result<Prompt, Halt> {
        let id = new_event_id();
        (self.previewed, self.is_retrying) = (Previewed::of_request(id.clone()), false);
        let (offers, catalog) = (&self.briefing.offers, &self.briefing.offers.catalog);
        let is_first_of_turn = |thread: &Thread| thread.turn.is_some_and(|spent| !spent.has_asked);
        let (has_asked, task) = self
            .seat
            .read(|thread| {
                (thread.has_asked, is_first_of_turn(thread).then(|| joined_text(&thread.task)))
            })
            .await?;
        let matches = task.map(|task| catalog.matches(&task)).unwrap_or_default();
        let offer = (!matches.is_empty()).then(|| {
            Draft::new(kind::SKILLS_OFFERED)
                .notes(json!({"content": [text_block(&Catalog::offer(&matches))]}))
        });
        let uses = if catalog.is_whole() && !has_asked {
            offers.uses(Use::Offered, catalog.skills())
        } else {
            offers.uses(Use::Offered, matches)
        };
        let drafts = offer.into_iter().chain([Draft::new(kind::REQUEST_START).id(id)]).collect();
        self.start.begin(&self.seat, drafts, uses).await
    }

    async fn execute(&self, call: Call) -> Result<ToolResult, Halt> {
        self.seat.unless_draining()?;
        let (offers, workbench) = (&self.briefing.offers, &self.workplace.workbench);
        let tool = Tool::named(&call.asked.name)
            .filter(|tool| self.briefing.agent.persona.tools.offers(*tool));
        let mut uses = offers.uses_in(&call.asked, &mut workbench.watch());
        let mut result = match tool {
            _ if call.need == Need::Finishing => ToolResult::error(CUT_OFF),
            None if call.asked.name == SEARCH_TOOL => {
                let (result, found) = offers.catalog.answer(&call.asked.input);
                uses = offers.uses(Use::Offered, found);
                result
            }
            None => ToolResult::error("This tool has been disabled."),
            Some(tool) => {
                if !tool.is_repeatable() {
                    let started =
                        Draft::new(kind::CALL_STARTED).notes(json!({"call": call.event_id}));
                    let uses = std::mem::take(&mut uses);
                    let starting = self.seat.change(|batch, thread| {
                        batch.change.uses = uses;
                        batch.emit(thread, started);
                    });
                    starting.await?;
                }
                let executing = tool.execute(&call.asked.input, workbench, &self.briefing.web);
                let result = self.seat.unless_interrupted(executing).await?;
                if !tool.is_repeatable() {
                    // Before the result, so that no node finds a result without its files.
                    self.seat.patiently(|| self.seat.live.checkpoint(&self.workplace.home)).await?;
                }
                result
            }
        };
        let mut shelves = Vec::new();
        if result.is_error {
            uses.clear();
        } else if tool == Some(Tool::Read) {
            let opened = self.seat.read(|thread| thread.opened_shelves.clone()).await?;
            shelves = offers.announce_nested(
                text_of(&call.asked.input["file_path"]),
                &opened,
                &mut result,
            );
            uses.extend(offers.uses(Use::Offered, offers.nested(&shelves)));
        }
        // The call cannot be made again, so its result is stored however many tries that takes.
        loop {
            let (call, stored, uses) = (call.clone(), result.clone(), uses.clone());
            let notes = json!({"shelves": shelves});
            let answering = self.seat.change(move |batch, thread| {
                // A try that failed may have gone through.
                if batch.state.find_call(&call.event_id).is_some() {
                    batch.change.uses = uses;
                    batch.answer(thread, &call, stored, notes);
                }
            });
            match answering.await {
                Err(Halt::Failed(error)) if self.seat.live.can_outwait(&error) => {
                    tokio::time::sleep(BEAT).await;
                }
                answered => return answered.map(|()| result),
            }
        }
    }
}

// A failure to store these is met again, and reported, when the reply is recorded.
impl Listener for Runner {
    async fn event(&mut self, event: &Value) {
        if self.is_retrying {
            let _ = self.start_request().await;
        }
        if self.start.is_stored().await {
            self.previewed.hear(event, &self.thread_id, &self.seat.live);
        }
    }

    async fn may_retry(&mut self, error: &ModelError, _: Duration) -> bool {
        if !self.start.is_stored().await {
            return false;
        }
        self.is_retrying = true;
        let error = Draft::error(describe_model_error(error), "retrying");
        let noted = self.seat.change(|batch, thread| {
            batch.abandon_request(thread, true);
            batch.emit(thread, error);
        });
        noted.await.is_ok()
    }
}

impl Driver for Runner {
    type Error = Halt;

    /// The conversation comes from the log each time, so that a restart cannot change what the
    /// model sees.
    async fn prepare(&mut self, request: &mut Request) -> Result<(), Halt> {
        self.seat.unless_draining()?;
        self.compact_if_due().await?;
        let Prompt { conversation, instructions } = self.start_request().await?;
        request.conversation = conversation;
        if !instructions.is_empty() {
            request.parameters.clone_from(&self.blank.parameters);
            request.add_system(&instructions);
        }
        Ok(())
    }

    async fn record(&mut self, response: &mut Response) -> Result<(), Halt> {
        self.start.finish().await?;
        mend_calls(response);
        let is_last = !response.content().iter().any(|block| block["type"] == "tool_use");
        if is_last {
            self.seat.patiently(|| self.seat.live.keep_work()).await?;
        }
        let response = response.clone();
        let previewed = std::mem::take(&mut self.previewed);
        let recording = self.seat.change(move |batch, thread| {
            batch.record_reply(thread, &response, previewed);
            if is_last {
                batch.busy.remove(&thread);
            }
        });
        recording.await?;
        self.seat.live.setbacks.store(0, Ordering::Relaxed);
        self.left = if is_last { Left::Already } else { Left::NotYet };
        Ok(())
    }

    async fn answer(
        &mut self,
        call: &ToolCall,
        _: &[ToolCall],
    ) -> Result<Option<ToolResult>, Halt> {
        match self
            .seat
            .read(|thread| thread.calls.iter().find(|open| open.asked.id == call.id).cloned())
            .await?
        {
            Some(call) if matches!(call.need, Need::Running | Need::Finishing) => {
                self.execute(call).await.map(Some)
            }
            Some(_) => Ok(None),
            // Someone else has answered it, and `prepare` brings that answer.
            None => Ok(Some(ToolResult::text(""))),
        }
    }
}

pub(super) fn describe_model_error(error: &ModelError) -> Value {
    let kind = match error {
        ModelError::Refused { status: 402, .. } => "billing_error",
        ModelError::Refused { status: 429, .. } => "model_rate_limited_error",
        ModelError::Refused { status: 503 | 529, .. } | ModelError::StillStarting(_) => {
            "model_overloaded_error"
        }
        _ => "model_request_failed_error",
    };
    json!({"type": kind, "message": error.to_string()})
}
