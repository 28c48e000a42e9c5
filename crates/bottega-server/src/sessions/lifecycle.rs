//! What a client does with a session that exists, from sending it events to deleting it.

use std::sync::Arc;

use bottega_store::{Actor, Session};
use serde_json::{Value, json};

use super::batch::Draft;
use super::creation::refuse_missing_features;
use super::input::Input;
use super::kind;

use super::setup::Setup;
use super::state::{PRIMARY, Status};
use crate::fields::Fields;
use crate::tasks::to_the_end;
use crate::{Error, Server};

const MAX_EVENTS: usize = 1000;

impl Server {
    pub(crate) async fn update_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        mut fields: Fields,
    ) -> Result<Session, Error> {
        let live = self.live(actor, id).await?;
        refuse_missing_features(&mut fields)?;
        let updating = live.change_as(actor, move |batch| {
            batch.state.require_open()?;
            let (before, mut changes) = (batch.state.setup.clone(), json!({}));
            let mut setup = Setup::clone(&before);
            setup.update_labels(&mut fields)?;
            if let Some(mut agent) = fields.object("agent")? {
                batch.state.require_at_rest()?;
                if let Some(fixed) = ["model", "system", "skills"]
                    .into_iter()
                    .find(|name| agent.peek(name).is_some())
                {
                    return agent.fault(fixed, "this is fixed when the session is created");
                }
                Arc::make_mut(&mut setup.agent).persona.override_with(&mut agent)?;
                agent.finish()?;
            }
            fields.finish()?;
            for (name, is_changed, value) in [
                ("title", setup.title != before.title, json!(setup.title)),
                ("metadata", setup.metadata != before.metadata, json!(setup.metadata)),
                ("agent", setup.agent.persona != before.agent.persona, setup.show_agent()),
            ] {
                if is_changed {
                    changes[name] = value;
                }
            }
            if changes != json!({}) {
                batch.replace_setup(setup);
                batch.emit(PRIMARY, Draft::new(kind::UPDATED).fields(changes));
                batch.change.activity = Some("platform_agent_session_updated");
            }
            Ok(())
        });
        updating.await?;
        Ok(self.store.session_get(actor, id).await?)
    }

    pub(crate) async fn archive_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<Session, Error> {
        let live = self.live(actor, id).await?;
        let archiving = live.change_as(actor, |batch| {
            batch.state.require_at_rest()?;
            (1..batch.state.threads.len())
                .for_each(|child| batch.announce_thread(child, Status::Terminated));
            batch.announce(Status::Terminated);
            (batch.change.archives, batch.change.activity) =
                (true, Some("platform_agent_session_archived"));
            Ok(())
        });
        archiving.await?;
        live.release_or_warn().await;
        Ok(self.store.session_get(actor, id).await?)
    }

    pub(crate) async fn delete_session(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
    ) -> Result<(), Error> {
        let live = self.live(actor, id).await?;
        let actor = actor.clone();
        to_the_end(async move { live.delete(&actor).await }).await
    }

    pub(crate) async fn send_events(
        self: &Arc<Self>,
        actor: &Actor,
        id: &str,
        mut fields: Fields,
    ) -> Result<Vec<Value>, Error> {
        let live = self.live(actor, id).await?;
        let events = fields.objects("events")?;
        if !(1..=MAX_EVENTS).contains(&events.len()) {
            return fields.fault("events", format_args!("expected 1 to {MAX_EVENTS}"));
        }
        fields.finish()?;
        let inputs = self.read_inputs(actor, events).await?;
        self.admit_inputs(&inputs)?;
        live.change_as(actor, |batch| batch.receive(inputs)).await
    }

    /// A full node still takes interrupts, and the answers that let a turn finish.
    pub(super) fn admit_inputs(&self, inputs: &[Input]) -> Result<(), Error> {
        let is_new_work = inputs.iter().any(|input| matches!(input, Input::Message(_)));
        if is_new_work { self.capacity.admit() } else { Ok(()) }
    }
}
