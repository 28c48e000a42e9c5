//! The start of a model request. It is stored while the model is being asked, so that waiting for
//! the disk adds nothing to the time that the model takes.

use bottega_agent::conversation::Conversation;
use bottega_store::SkillUse;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::batch::Draft;
use super::seat::{Halt, Seat};

pub(super) struct Start {
    storing: Option<JoinHandle<Result<(), Halt>>>,
    failure: Option<Halt>,
    /// Ends the model request: on an interrupt, or when its start cannot be stored.
    pub abandoned: CancellationToken,
}

/// A thread as it is at the start of a request.
pub(super) struct Prompt {
    pub conversation: Conversation,
    pub instructions: String,
}

impl Start {
    pub(super) fn new(seat: &Seat) -> Self {
        Self { storing: None, failure: None, abandoned: seat.cancel.child_token() }
    }

    /// Returns once `drafts` have their place in the log, which is before they are on disk.
    pub(super) async fn begin(
        &mut self,
        seat: &Seat,
        drafts: Vec<Draft>,
        uses: Vec<SkillUse>,
    ) -> Result<Prompt, Halt> {
        let (seat, abandoned) = (seat.clone(), self.abandoned.clone());
        let (tell, told) = oneshot::channel();
        self.storing = Some(tokio::spawn(async move {
            let storing = seat.change(|batch, thread| {
                batch.change.uses = uses;
                for draft in drafts {
                    batch.emit(thread, draft);
                }
                let thread = &batch.state.threads[thread];
                let instructions = thread.instructions.join("\n\n");
                let _ =
                    tell.send(Prompt { conversation: thread.conversation.clone(), instructions });
            });
            storing.await.inspect_err(|_| abandoned.cancel())
        }));
        // If the change was never made, `finish` has the reason.
        told.await.or(Err(Halt::Interrupted))
    }

    /// Comes before any of the reply is shown or stored.
    pub(super) async fn is_stored(&mut self) -> bool {
        if let Some(storing) = &mut self.storing {
            let stored =
                storing.await.unwrap_or_else(|panic| Err(std::io::Error::from(panic).into()));
            self.failure = self.failure.take().or(stored.err());
            self.storing = None;
        }
        self.failure.is_none()
    }

    /// Fails with whatever kept the start from being stored.
    pub(super) async fn finish(&mut self) -> Result<(), Halt> {
        self.is_stored().await;
        self.failure.take().map_or(Ok(()), Err)
    }
}
