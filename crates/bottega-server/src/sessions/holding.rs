//! Taking sessions on, and letting them go.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bottega_store::Actor;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::batch::{Draft, Wish};
use super::live::Live;
use super::{Status, kind};
use crate::cluster::Notice;
use crate::home::{lasting_path, remove_sandbox_folder};
use crate::{Error, Server};

/// Few enough at a time that the nodes share a dead one's sessions among them.
const ADOPTED_AT_ONCE: usize = 16;
const RELEASED_AT_ONCE: usize = 8;
const DRAIN_POLL: Duration = Duration::from_millis(20);

impl Server {
    /// Carries on with sessions that are in mid-turn and have no node, as far as there is room.
    pub(crate) async fn adopt_sessions(self: &Arc<Self>) -> Result<(), Error> {
        let term = self.cluster.term();
        let active = [Status::Running, Status::Rescheduling];
        let room = self.capacity.free().min(ADOPTED_AT_ONCE);
        if room == 0 || self.draining.is_cancelled() || term.ended.is_cancelled() {
            return Ok(());
        }
        let adopted = self.store.session_adopt(&term.node, &active.map(Status::name), room).await?;
        let resumed = adopted.iter().map(async |session| {
            let live = self.enliven(&term, session);
            let resuming = live.change(|batch| {
                batch.announce_restart();
                Ok(())
            });
            resuming.await.inspect(|()| {
                tracing::info!(session.id = session.id, "took over a session");
                self.metrics.sessions_adopted.inc();
            })
        });
        join_all(resumed).await.into_iter().collect::<Result<(), _>>()?;
        if adopted.len() == room {
            self.sessions.orphaned.notify_one();
        }
        Ok(())
    }

    /// Hands each session over as soon as the steps under way in it are stored.
    pub(crate) async fn hand_over_sessions(&self) {
        let handing = self.sessions.list().into_iter().map(|live| async move {
            while !live.inner.lock().await.runners.is_empty() {
                tokio::time::sleep(DRAIN_POLL).await;
            }
            live.release_or_warn().await;
        });
        join_all(handing).await;
    }

    /// Lets go of sessions that have not been used for a while, and of the oldest of too many.
    pub(crate) async fn release_idle_sessions(&self) {
        let mut resting = Vec::new();
        for live in self.sessions.list() {
            let Ok(inner) = live.inner.try_lock() else { continue };
            if inner.is_in_doubt {
                live.hear(None);
            } else if inner.runners.is_empty() && (inner.is_held || inner.state.is_some()) {
                resting.push((inner.used.elapsed(), inner.is_held, live.clone()));
            }
        }
        resting.sort_by_key(|(unused, ..)| *unused);
        let (idle, mut kept) = (Duration::from_secs(self.limits.idle_seconds), 0);
        resting.retain(|(unused, is_held, _)| {
            kept += usize::from(*is_held);
            *unused >= idle || (*is_held && kept > self.limits.turns)
        });
        stream::iter(resting)
            .for_each_concurrent(RELEASED_AT_ONCE, |(.., live)| async move {
                live.release_or_warn().await;
            })
            .await;
        self.sessions.all().retain(|_, live| {
            let is_blank = live
                .inner
                .try_lock()
                .is_ok_and(|inner| inner.state.is_none() && !inner.is_held && !inner.is_in_doubt);
            !is_blank || Arc::strong_count(live) > 1
        });
    }
}

impl Live {
    /// Whether this node holds the session now, which it takes if no node has it.
    pub(super) async fn hold(self: &Arc<Self>) -> Result<bool, Error> {
        self.wish(Wish::Hold).await?;
        Ok(self.inner.lock().await.is_held)
    }

    /// Ends the sandbox, saves its folders and gives up the hold, unless a thread is at work.
    pub(super) async fn release(self: &Arc<Self>) -> Result<(), Error> {
        // Whoever has either is at work too.
        let (Ok(mut workplace), Ok(mut home)) = (self.workplace.try_lock(), self.home.try_lock())
        else {
            return Ok(());
        };
        let is_held = match &*self.inner.lock().await {
            inner if inner.runners.is_empty() => inner.is_held,
            _ => return Ok(()),
        };
        if let Some(workplace) = workplace.take() {
            workplace.workbench.stop().await;
        }
        if let Some(home) = &*home {
            match self.server.save_home(home, &self.term.node, &self.owner).await {
                // No later try would do better, and the session was told when it happened.
                Err(Error::TooLarge(_)) => {}
                saved => saved?,
            }
        }
        *home = None;
        if is_held {
            self.wish(Wish::Release).await?;
        }
        let mut inner = self.inner.lock().await;
        if inner.runners.is_empty() {
            inner.state = None;
        }
        Ok(())
    }

    pub(super) async fn release_or_warn(self: &Arc<Self>) {
        if let Err(error) = self.release().await {
            tracing::warn!(session.id = self.id, %error, "cannot let go of a session");
            // So that the next try comes after another idle time.
            self.inner.lock().await.used = Instant::now();
            self.hear(None);
        }
    }

    async fn wish(self: &Arc<Self>, wish: Wish) -> Result<(), Error> {
        let wishing = self.change_as(&self.owner, move |batch| {
            batch.wish = wish;
            Ok(())
        });
        wishing.await
    }

    /// Deletes the session, unless it is running.
    pub(super) async fn delete(&self, actor: &Actor) -> Result<(), Error> {
        let mut inner = self.inner.lock().await;
        let lock = self.lock(&mut inner, actor).await?;
        self.load(&mut inner).await?.require_at_rest()?;
        inner.is_in_doubt = true;
        let deleted = lock.delete().await;
        self.server.cluster.notices.tell(Notice::SessionChanged(self.id.clone()));
        drop(inner);
        deleted?;
        self.bury().await
    }

    /// Removes what this node has of a session that was deleted.
    pub(super) async fn bury(&self) -> Result<(), Error> {
        self.followers.send(&Draft::new(kind::DELETED).for_session().unstored());
        self.close().await;
        self.server.sessions.all().remove(&self.id);
        let mut home = self.home.lock().await;
        *home = None;
        remove_sandbox_folder(lasting_path(&self.server.folder, &self.id)).await
    }

    /// Ends the streams, the runners and the sandbox.
    pub(super) async fn close(&self) {
        self.closed.cancel();
        self.followers.dismiss();
        // One that is being built has no sandbox yet, and its runner has just been stopped.
        let workplace = self.workplace.try_lock().ok().and_then(|mut workplace| workplace.take());
        if let Some(workplace) = workplace {
            workplace.workbench.stop().await;
        }
    }
}
