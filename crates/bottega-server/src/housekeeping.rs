//! What a server does unasked: freeing idle sandboxes, and deleting what has outlived its time.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bottega_store::Time;
use tokio::time::{MissedTickBehavior, interval};

use crate::error::blocking;
use crate::{Error, Server};

const HOUR: Duration = Duration::from_hours(1);

impl Server {
    pub(crate) async fn keep_house(self: &Arc<Self>) {
        let (idle, retention) = (Duration::from_secs(self.limits.idle_seconds), self.retention);
        let shortest = [retention.file_seconds, retention.session_seconds, retention.audit_seconds]
            .into_iter()
            .flatten()
            .min();
        let [mut each_second, mut often, mut expiry, mut hourly] = [
            Duration::from_secs(1),
            idle / 4,
            shortest.map_or(HOUR, Duration::from_secs) / 4,
            HOUR,
        ]
        .map(|period| {
            let mut ticks = interval(period.clamp(Duration::from_millis(250), HOUR));
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            ticks
        });
        loop {
            let done = tokio::select! {
                _ = each_second.tick() => self.follow_restores().await,
                _ = often.tick() => self.release_idle(idle).await,
                _ = expiry.tick() => self.expire().await,
                _ = hourly.tick() => self.sweep().await,
            };
            if let Err(error) = done {
                tracing::warn!(%error, "housekeeping failed");
            }
        }
    }

    /// After `bottega admin restore`, what is in memory describes data that is gone.
    pub(crate) async fn follow_restores(self: &Arc<Self>) -> Result<(), Error> {
        let mut last = self.last_restore.lock().await;
        let now = self.store.generations().await?.restore;
        if last.replace(now).is_some_and(|last| last != now) {
            self.sessions.abandon().await;
            self.containers.release_idle(Duration::ZERO);
            self.resume_sessions().await?;
        }
        Ok(())
    }

    async fn release_idle(&self, idle: Duration) -> Result<(), Error> {
        self.containers.release_idle(idle);
        self.sessions.release_idle(idle);
        self.delete_expired_containers().await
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
        self.remove_orphaned_session_folders().await?;
        let server = self.clone();
        blocking(move || {
            server.skill_cache.forget_idle(24 * HOUR);
            io::Result::Ok(())
        })
        .await
    }
}
