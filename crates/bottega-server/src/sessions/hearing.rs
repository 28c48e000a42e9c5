//! Keeping up with what other nodes do to a session.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::live::Live;
use crate::Error;
use crate::cluster::Preview;

/// What has been heard and not yet acted on, in order. None stands for a change.
#[derive(Default)]
pub(super) struct Heard {
    queue: Mutex<VecDeque<Option<Preview>>>,
    acting: tokio::sync::Mutex<()>,
}

impl Heard {
    fn take(&self) -> VecDeque<Option<Preview>> {
        std::mem::take(&mut self.queue.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Live {
    pub(super) fn hear(self: &Arc<Self>, preview: Option<Preview>) {
        let mut queue = self.heard.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let has_actor = !queue.is_empty();
        if preview.is_some() || !matches!(queue.back(), Some(None)) {
            queue.push_back(preview);
        }
        if has_actor {
            return;
        }
        let live = self.clone();
        tokio::spawn(async move {
            let _acting = live.heard.acting.lock().await;
            for heard in live.heard.take() {
                match heard {
                    Some(preview) => live.relay(preview).await,
                    None => live.catch_up().await,
                }
            }
        });
    }

    /// A preview is dropped once its reply has been streamed whole.
    async fn relay(&self, Preview { thread_id, request_id, kind, frame }: Preview) {
        let inner = self.inner.lock().await;
        let mut threads = inner.state.iter().flat_map(|state| &state.threads);
        if threads.any(|thread| thread.request.as_ref() == Some(&request_id)) {
            self.followers.preview(&thread_id, &kind, || frame.clone());
        }
    }

    async fn catch_up(self: &Arc<Self>) {
        match self.try_to_catch_up().await {
            Ok(()) => {}
            Err(Error::Store(bottega_store::Error::NotFound { .. })) => {
                if let Err(error) = self.bury().await {
                    tracing::warn!(session.id = self.id, %error, "cannot remove a session's folder");
                }
            }
            Err(error) => {
                tracing::warn!(session.id = self.id, %error, "cannot keep up with a session");
                self.inner.lock().await.is_in_doubt = true;
            }
        }
    }

    async fn try_to_catch_up(self: &Arc<Self>) -> Result<(), Error> {
        let mut inner = self.inner.lock().await;
        if !inner.is_held && !inner.is_in_doubt {
            return if self.followers.count() == 0 {
                Ok(())
            } else {
                self.refresh(&mut inner).await
            };
        }
        drop(inner);
        // An empty change starts and stops runners as the others' changes call for.
        let is_archived = self.change(|batch| Ok(batch.state.require_open().is_err())).await?;
        if is_archived {
            return self.release().await;
        }
        self.follow_uploads().await
    }
}
