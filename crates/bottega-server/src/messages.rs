//! The Messages API: a request goes straight to the model, or through the agent loop and a
//! container.

mod driver;
mod replay;
mod reply;
mod request;

use std::sync::Arc;
use std::time::Duration;

use bottega_agent::model::{Listener, Model, ModelError, Request};
use bottega_agent::prompt::{Catalog, Listing};
use bottega_agent::tools::code_execution;
use bottega_agent::turn::{Turn, TurnLimits};
use bottega_store::Actor;
use futures_util::FutureExt;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub(crate) use request::MessagesRequest;

use crate::containers::Plan;
use crate::skills::mounted;
use crate::{Error, Server};
use driver::ContainerDriver;
use reply::Reply;
use request::Execution;

/// Where the events of a streamed message go.
pub(crate) type Events = mpsc::Sender<Result<Value, Error>>;

impl Server {
    /// Answers a request, and sends each event of the answer to `events` if that is given.
    pub(crate) async fn create_message(
        self: &Arc<Self>,
        actor: &Actor,
        mut asked: MessagesRequest,
        events: Option<Events>,
    ) -> Result<Value, Error> {
        self.inline_files(actor, &mut asked.messages).await?;
        let MessagesRequest { model, mut request, messages, execution, .. } = asked;
        let Some(execution) = execution else {
            request.conversation = messages.into();
            let model = self.models.resolve(&model).await?;
            let stream = events.is_some();
            return Ok(model
                .respond(&request, stream, &mut Relay { events, started: false })
                .await?
                .0);
        };
        if self.draining.is_cancelled() {
            return Err(Error::Overloaded("this server is stopping"));
        }
        self.capacity.admit()?;
        // In this order, so that requests which wait for one container take no place from others.
        let lease = self.lease_container(actor, &execution.container).await?;
        let _ticket = self.capacity.try_enter().await?;
        let actor = &actor.fenced_by(&lease.term().node);
        let model = self.models.resolve(&model).await?;
        self.equip(&mut request, &model, messages, &execution, &lease.plan)?;

        let reply = Reply::new(model.name(), execution.client_tools, events);
        let mut driver = ContainerDriver::new(self, actor, &lease, reply);
        let limits = TurnLimits { steps: self.limits.message_steps.max(1), ..self.limits.turn() };
        let turn = Turn { model: &model, limits, cancel: &CancellationToken::new() };
        let working = async {
            // A turn that fails at once has still shown the model its skills, so the record goes
            // on.
            let running = turn.run(&mut request, &mut driver).map(Ok);
            let (stop, ()) = tokio::try_join!(running, self.furnish_container(actor, &lease))?;
            stop
        };
        // Another node may have the container once this one's lease has ended.
        let stop = lease.term().ended.run_until_cancelled(Box::pin(working)).await;
        let stop = stop.unwrap_or(Err(bottega_store::Error::LeaseLost.into()));
        driver.finish(stop, execution.dated_skills).await
    }

    pub(crate) async fn count_tokens(
        &self,
        actor: &Actor,
        mut asked: MessagesRequest,
    ) -> Result<Value, Error> {
        self.inline_files(actor, &mut asked.messages).await?;
        let MessagesRequest { model, mut request, messages, execution, .. } = asked;
        let model = self.models.resolve(&model).await?;
        match execution {
            None => request.conversation = messages.into(),
            Some(execution) => {
                let plan = self.plan_container(actor, &execution.container, None).await?;
                self.equip(&mut request, &model, messages, &execution, &plan)?;
                replay::close_unanswered(&mut request.conversation);
            }
        }
        Ok(model.count_tokens(request).await?)
    }

    fn equip(
        &self,
        request: &mut Request,
        model: &Model,
        messages: Vec<Value>,
        execution: &Execution,
        plan: &Plan,
    ) -> Result<(), Error> {
        request.conversation = replay::conversation(messages, &plan.record.contents.uploads)?;
        let catalog = Catalog::new(
            Listing::all(code_execution::SKILLS_FOLDER, &mounted(&plan.skills)),
            None,
            |_| String::new(),
        );
        code_execution::equip(request, model, &self.machine, &catalog);
        if let Some(mark) = &execution.cache_control
            && let Some(last) =
                request.parameters["tools"].as_array_mut().and_then(|tools| tools.last_mut())
        {
            last["cache_control"] = mark.clone();
        }
        Ok(())
    }
}

/// Passes a model's events on as they are.
struct Relay {
    events: Option<Events>,
    started: bool,
}

impl Listener for Relay {
    async fn event(&mut self, event: &Value) {
        if let Some(events) = &self.events {
            self.started = true;
            // Whoever made the channel ends the request when the client goes.
            let _ = events.send(Ok(event.clone())).await;
        }
    }

    async fn may_retry(&mut self, _: &ModelError, _: Duration) -> bool {
        !self.started
    }
}
