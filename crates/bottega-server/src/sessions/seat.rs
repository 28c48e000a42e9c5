//! The right to work on a thread: getting it, using it, and giving it up whatever happens.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bottega_agent::conversation::text_of;
use bottega_agent::model::ModelError;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::batch::{Batch, Draft};
use super::live::Live;
use super::runner::{Left, Runner, describe_model_error};
use super::thread::Thread;
use crate::Error;
use crate::cluster::BEAT;

/// How often in a row a step is made again because it could not be stored. Each costs tokens.
const MAX_SETBACKS: u32 = 3;

/// Why a turn stops before the model has finished.
pub(super) enum Halt {
    /// By a client, or for another node to go on with it.
    Interrupted,
    /// With the API's type for it.
    Limit(&'static str, String),
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// What a thread's followers are told of a failure.
#[derive(Clone)]
struct Failure {
    /// The `error` of a `session.error`.
    error: Value,
    /// Whether the model's service refused what it was sent.
    was_refused: bool,
    /// Whether the turn goes on from the log.
    is_passing: bool,
}

/// Starts a runner for a thread, and gives what stops it.
pub(super) fn start(live: Arc<Live>, thread: usize) -> CancellationToken {
    let cancel = live.closed.child_token();
    tokio::spawn(Seat { live, thread, cancel: cancel.clone() }.occupy());
    cancel
}

#[derive(Clone)]
pub(super) struct Seat {
    pub live: Arc<Live>,
    pub thread: usize,
    pub cancel: CancellationToken,
}

impl Seat {
    async fn occupy(self) {
        // A task of its own, so that even a panic ends the turn and frees the thread.
        let worked = tokio::spawn(self.clone().work()).await;
        let failure = match worked.unwrap_or_else(|panic| Err(std::io::Error::from(panic).into())) {
            Ok(Left::Already) => return,
            _ if self.live.closed.is_cancelled() => return,
            Ok(Left::NotYet) | Err(Halt::Interrupted) => None,
            Err(Halt::Limit(kind, message)) => Some(Failure {
                error: json!({"type": kind, "message": message}),
                was_refused: false,
                is_passing: false,
            }),
            Err(Halt::Failed(error)) => Some(self.describe(&error)),
        };
        if failure.as_ref().is_some_and(|failure| failure.is_passing) {
            tokio::time::sleep(BEAT).await;
        }
        if let Err(error) = self.live.keep_work().await {
            tracing::warn!(session.id = self.live.id, %error, "cannot keep a session's work");
        }
        // Until this is stored the session stays running.
        while let Err(error) = self.leave(failure.clone()).await {
            if self.live.closed.is_cancelled() {
                return;
            }
            tracing::error!(session.id = self.live.id, %error, "cannot end a turn");
            tokio::time::sleep(BEAT).await;
        }
    }

    async fn work(self) -> Result<Left, Halt> {
        let server = self.live.server.clone();
        let waiting = server.draining.run_until_cancelled(server.capacity.enter());
        let _ticket = self.unless_interrupted(waiting).await?.ok_or(Halt::Interrupted)?;
        Runner::work(self).await
    }

    async fn leave(&self, failure: Option<Failure>) -> Result<(), Error> {
        let Self { thread, cancel, .. } = self.clone();
        let leaving = self.live.change(move |batch| {
            if let Some(Failure { error, was_refused, is_passing }) =
                failure.filter(|_| !cancel.is_cancelled())
            {
                let cause = format!("This failed: {}", text_of(&error["message"]));
                batch.abandon_request(thread, false);
                batch.emit(
                    thread,
                    Draft::error(error, if is_passing { "retrying" } else { "exhausted" }),
                );
                if !is_passing {
                    batch.cut_turn_short(thread, "retries_exhausted", &cause, was_refused);
                }
            }
            batch.busy.remove(&thread);
            Ok(())
        });
        leaving.await
    }

    fn describe(&self, error: &Error) -> Failure {
        let was_refused =
            matches!(error, Error::Model(ModelError::Refused { status: 400 | 413, .. }));
        let is_passing = error.outage().is_some()
            && self.live.setbacks.fetch_add(1, Ordering::Relaxed) < MAX_SETBACKS;
        if !is_passing {
            self.live.setbacks.store(0, Ordering::Relaxed);
        }
        Failure { error: self.explain(error), was_refused, is_passing }
    }

    fn explain(&self, error: &Error) -> Value {
        let message = match error {
            Error::Model(error) => return describe_model_error(error),
            Error::Invalid(message) => message.clone(),
            error => {
                tracing::error!(session.id = self.live.id, "{error}");
                let unknown = "the server failed; its log gives the cause under this session's id";
                error.outage().map_or(unknown.into(), |outage| outage.to_string())
            }
        };
        json!({"type": "unknown_error", "message": message})
    }

    /// Does `work` again until the blob store or the disk lets it succeed. Followers are told once.
    pub(super) async fn patiently<T, Work: Future<Output = Result<T, Error>>>(
        &self,
        work: impl Fn() -> Work,
    ) -> Result<T, Halt> {
        let mut has_told = false;
        loop {
            match self.unless_interrupted(Box::pin(work())).await? {
                Err(error) if self.live.can_outwait(&error) => {
                    if !has_told {
                        let error = Draft::error(self.explain(&error), "retrying");
                        let telling = self.change(|batch, thread| drop(batch.emit(thread, error)));
                        has_told = telling.await.is_ok();
                    }
                }
                done => return Ok(done?),
            }
            self.unless_interrupted(tokio::time::sleep(BEAT)).await?;
        }
    }

    /// Comes before each step, which a node that is stopping leaves to another.
    pub(super) fn unless_draining(&self) -> Result<(), Halt> {
        if self.live.server.draining.is_cancelled() { Err(Halt::Interrupted) } else { Ok(()) }
    }

    /// Changes the session, unless the thread was interrupted first.
    pub(super) async fn change(
        &self,
        edit: impl FnOnce(&mut Batch, usize) + Send + 'static,
    ) -> Result<(), Halt> {
        let Self { thread, cancel, .. } = self.clone();
        let changed = self
            .live
            .change(move |batch| Ok((!cancel.is_cancelled()).then(|| edit(batch, thread))));
        changed.await?.ok_or(Halt::Interrupted)
    }

    pub(super) async fn read<T>(&self, look: impl FnOnce(&Thread) -> T) -> Result<T, Error> {
        self.live.read(|state| look(&state.threads[self.thread])).await
    }

    pub(super) async fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, Halt> {
        self.cancel.run_until_cancelled(work).await.ok_or(Halt::Interrupted)
    }
}
