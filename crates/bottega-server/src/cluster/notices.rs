//! What nodes tell each other.
//!
//! A notice follows its change and may be lost. So whenever that may have happened, because a
//! connection broke or a node died, everyone is told to look at the database again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bottega_skill::Digest;
use bottega_store::{Error, Inbox, Link};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Server;

const BATCH: usize = 256;
/// How long a node sends a session's previews after another asked for them.
const WATCH_TIME: Duration = Duration::from_mins(1);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Notice {
    SessionChanged(String),
    /// A session has work to do and no node.
    SessionOrphaned,
    /// A client of the sender wants this session's previews.
    Watching(String),
    Preview(String, Preview),
    SkillsDeleted(Vec<Digest>),
    Recheck,
}

/// A piece of a reply that is still arriving.
#[derive(Serialize, Deserialize)]
pub(crate) struct Preview {
    pub thread_id: String,
    /// The event that began the model request.
    pub request_id: String,
    /// The type of the event that it is a piece of.
    pub kind: String,
    pub frame: Value,
}

pub(crate) struct Notices {
    /// None where there can be no other node.
    outbox: Option<mpsc::UnboundedSender<Notice>>,
    unsent: tokio::sync::Mutex<mpsc::UnboundedReceiver<Notice>>,
    watched: Mutex<HashMap<String, Instant>>,
}

impl Notices {
    /// How often a node says again which sessions it watches.
    pub(crate) const REMINDER: Duration = Duration::from_secs(20);

    pub(super) fn new(has_others: bool) -> Self {
        let (outbox, unsent) = mpsc::unbounded_channel();
        Self {
            outbox: has_others.then_some(outbox),
            unsent: unsent.into(),
            watched: Mutex::default(),
        }
    }

    pub(crate) fn tell(&self, notice: Notice) {
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(notice);
        }
    }

    pub(crate) fn is_watched(&self, session_id: &str) -> bool {
        self.outbox.is_some() && self.watched().contains_key(session_id)
    }

    pub(crate) fn forget_old_watchers(&self) {
        self.watched().retain(|_, asked| asked.elapsed() < WATCH_TIME);
    }

    fn watched(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Server {
    pub(super) fn recheck_everywhere(self: &Arc<Self>) {
        self.cluster.notices.tell(Notice::Recheck);
        self.hear(Notice::Recheck);
    }

    /// Returns when the connection ends.
    pub(super) async fn pass_notices(
        self: &Arc<Self>,
        link: &Link,
        mut inbox: Inbox,
    ) -> Result<(), Error> {
        self.recheck_everywhere();
        let sending = async {
            let mut unsent = self.cluster.notices.unsent.lock().await;
            let mut batch = Vec::new();
            while unsent.recv_many(&mut batch, BATCH).await > 0 {
                link.say(&json!(std::mem::take(&mut batch)).to_string()).await?;
            }
            Ok(())
        };
        let hearing = async {
            while let Some(text) = inbox.next().await {
                // A later release may say what this one does not know.
                let batch = serde_json::from_str(&text).unwrap_or_else(|_| vec![Notice::Recheck]);
                for notice in batch {
                    self.hear(notice);
                }
            }
            Ok(())
        };
        tokio::select! {
            ended = sending => ended,
            ended = hearing => ended,
        }
    }

    fn hear(self: &Arc<Self>, notice: Notice) {
        match notice {
            Notice::SessionChanged(id) => self.sessions.hear(&id, None),
            Notice::Preview(id, preview) => self.sessions.hear(&id, Some(preview)),
            Notice::SessionOrphaned => self.sessions.orphaned.notify_one(),
            Notice::Watching(id) => drop(self.cluster.notices.watched().insert(id, Instant::now())),
            Notice::SkillsDeleted(digests) => {
                let server = self.clone();
                tokio::task::spawn_blocking(move || server.drop_unpacked(&digests));
            }
            Notice::Recheck => self.sessions.recheck(),
        }
    }
}
