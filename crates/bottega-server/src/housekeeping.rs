//! What a server does unasked: freeing idle sandboxes, and deleting what has outlived its time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bottega_store::Time;

use crate::cluster::{BEAT, Notices};
use crate::tasks::blocking;
use crate::{Error, Server};

const HOUR: Duration = Duration::from_hours(1);

impl Server {
    /// Each chore has its own pace, so that a long one holds up no other.
    pub(crate) async fn keep_house(self: &Arc<Self>) {
        let idle = Duration::from_secs(self.limits.idle_seconds);
        let retention = self.retention;
        let shortest = [retention.file_seconds, retention.session_seconds, retention.audit_seconds]
            .into_iter()
            .flatten()
            .min();
        tokio::join!(
            every(BEAT.min(idle / 4), || async {
                self.release_idle_sessions().await;
                Ok(())
            }),
            every(idle / 4, || {
                self.containers.release_idle(idle);
                self.delete_expired_containers()
            }),
            every(Notices::REMINDER, || async {
                self.cluster.notices.forget_old_watchers();
                self.sessions.ask_for_previews();
                Ok(())
            }),
            every(shortest.map_or(HOUR, Duration::from_secs) / 4, || self.expire()),
            every(HOUR, || self.sweep()),
        );
    }

    async fn expire(self: &Arc<Self>) -> Result<(), Error> {
        let before = |seconds: u64| Time::now().minus(Duration::from_secs(seconds));
        // One that is running, or was deleted meanwhile, holds up no other.
        let unless_busy = |deleted: Result<(), Error>| match deleted {
            Err(Error::Store(
                bottega_store::Error::Conflict(_) | bottega_store::Error::NotFound { .. },
            )) => Ok(()),
            deleted => deleted,
        };
        if let Some(seconds) = self.retention.session_seconds {
            for (actor, id) in self.store.session_list_older(before(seconds)).await? {
                unless_busy(self.delete_session(&actor, &id).await)?;
            }
        }
        if let Some(seconds) = self.retention.file_seconds {
            for (actor, id) in self.store.file_list_older(before(seconds)).await? {
                unless_busy(self.store.file_delete(&actor, &id).await.map_err(Error::from))?;
            }
        }
        if let Some(seconds) = self.retention.audit_seconds {
            self.store.activity_sweep(before(seconds)).await?;
        }
        Ok(())
    }

    async fn sweep(self: &Arc<Self>) -> Result<(), Error> {
        self.store.file_sweep(Time::now()).await?;
        self.store.blob_sweep(24 * HOUR).await?;
        self.remove_orphaned_homes().await?;
        let server = self.clone();
        blocking(move || {
            server.skill_cache.forget_idle(24 * HOUR);
            io::Result::Ok(())
        })
        .await
    }
}

async fn every<Chore: Future<Output = Result<(), Error>>>(
    period: Duration,
    chore: impl Fn() -> Chore,
) {
    loop {
        if let Err(error) = chore().await {
            tracing::warn!(%error, "housekeeping failed");
        }
        tokio::time::sleep(period.clamp(Duration::from_millis(250), HOUR)).await;
    }
}
