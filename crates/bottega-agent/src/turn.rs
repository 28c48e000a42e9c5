//! The one agent loop. `bottega run`, Messages and sessions are each a [`Driver`] of it.

use std::future::Future;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::conversation::{ToolCall, ToolResult};
use crate::model::{Listener, Model, ModelError, Request, Response, Usage};

#[derive(Clone, Copy, Debug)]
pub struct TurnLimits {
    /// Model requests in one turn.
    pub steps: u32,
    /// Tokens in one turn, not counting those read from the provider's cache.
    pub tokens: u64,
}

/// What differs between the users of the loop: who runs a call, and where events go.
pub trait Driver: Listener {
    type Error: From<ModelError> + Send;

    /// Comes before each model request, and may change it.
    fn prepare(
        &mut self,
        _request: &mut Request,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send {
        async { Ok(()) }
    }

    /// Comes after each reply, before it joins the conversation and any of its calls is answered.
    fn record(
        &mut self,
        _response: &mut Response,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send {
        async { Ok(()) }
    }

    /// Answers one of the `open` calls, or leaves it waiting for someone else.
    fn answer(
        &mut self,
        call: &ToolCall,
        open: &[ToolCall],
    ) -> impl Future<Output = Result<Option<ToolResult>, Self::Error>> + Send;
}

/// Why a turn ended.
#[derive(Debug)]
pub enum Stop {
    /// The model stopped of itself, or was cut short, with this reply.
    Replied(Response),
    /// These calls wait for someone else. Run the turn again once they can be answered.
    Waiting(Vec<ToolCall>),
    StepLimit,
    TokenLimit,
    Cancelled,
}

pub struct Turn<'a> {
    pub model: &'a Model,
    pub limits: TurnLimits,
    /// Ends the model request under way. A driver ends its own calls.
    pub cancel: &'a CancellationToken,
}

impl Turn<'_> {
    /// Runs from wherever the conversation stands, so the same call starts a turn and resumes one.
    pub async fn run<D: Driver>(
        &self,
        request: &mut Request,
        driver: &mut D,
    ) -> Result<Stop, D::Error> {
        request.cached = true;
        let (mut steps, mut usage) = (0, Usage::default());
        let mut last_inputs = Vec::new();
        loop {
            // Parallel calls share one shell and one disk, so they run in the order given.
            let open = request.conversation.unanswered();
            let mut waiting = Vec::new();
            for call in &open {
                if self.cancel.is_cancelled() {
                    break;
                }
                match driver.answer(call, &open).await? {
                    Some(result) => request.conversation.add_result(&call.id, result),
                    None => waiting.push(call.clone()),
                }
            }
            if self.cancel.is_cancelled() {
                return Ok(Stop::Cancelled);
            } else if !waiting.is_empty() {
                return Ok(Stop::Waiting(waiting));
            } else if steps >= self.limits.steps {
                return Ok(Stop::StepLimit);
            } else if usage.processed() >= self.limits.tokens {
                return Ok(Stop::TokenLimit);
            }
            if !open.is_empty() {
                release_tool_choice(request);
            }

            driver.prepare(request).await?;
            let inputs: Vec<_> = open.into_iter().map(|call| call.input).collect();
            if self.model.is_small() && !inputs.is_empty() && inputs == last_inputs {
                crate::prompt::small::demand_answer(request);
            }
            last_inputs = inputs;
            let reply = self.model.respond(request, true, driver);
            let Some(response) = self.cancel.run_until_cancelled(reply).await else {
                return Ok(Stop::Cancelled);
            };
            let mut response = response?;
            driver.record(&mut response).await?;
            steps += 1;
            usage += response.usage();
            request.conversation.push_assistant(response.content().to_vec());
            if response.is_cut_short()
                || !response.content().iter().any(|block| block["type"] == "tool_use")
            {
                return Ok(Stop::Replied(response));
            }
        }
    }
}

/// A forced call has been made; forcing one at every step would never let the turn end.
fn release_tool_choice(request: &mut Request) {
    if let Some(choice) =
        request.parameters.get_mut("tool_choice").and_then(|choice| choice.as_object_mut())
        && choice.get("type").is_some_and(|kind| kind == "any" || kind == "tool")
    {
        choice.insert("type".into(), json!("auto"));
        choice.shift_remove("name");
    }
}
