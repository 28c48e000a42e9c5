//! How many turns a node runs at once. More wait in line, and when the line is full they are
//! refused.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Error, Limits};

pub(crate) struct Capacity {
    places: Semaphore,
    size: usize,
    /// Those who have a place or wait for one.
    present: AtomicUsize,
    most_present: usize,
    patience: Duration,
}

/// A place in line. Dropping it leaves the line.
pub(crate) struct Ticket<'a> {
    capacity: &'a Capacity,
    place: Option<SemaphorePermit<'a>>,
}

impl Capacity {
    pub(crate) fn new(limits: &Limits) -> Self {
        let size = limits.turns.clamp(1, Semaphore::MAX_PERMITS);
        Self {
            places: Semaphore::new(size),
            size,
            present: AtomicUsize::new(0),
            most_present: size.saturating_add(limits.queued_turns),
            patience: Duration::from_secs(limits.queue_seconds),
        }
    }

    pub(crate) fn running(&self) -> usize {
        self.size - self.places.available_permits()
    }

    pub(crate) fn waiting(&self) -> usize {
        self.present.load(Ordering::Relaxed).saturating_sub(self.running())
    }

    pub(crate) fn free(&self) -> usize {
        self.size.saturating_sub(self.present.load(Ordering::Relaxed))
    }

    /// Refuses new work if the line is full.
    pub(crate) fn admit(&self) -> Result<(), Error> {
        if self.present.load(Ordering::Relaxed) < self.most_present { Ok(()) } else { Err(FULL) }
    }

    /// Waits for a place, however long, for work that has been accepted.
    pub(crate) async fn enter(&self) -> Ticket<'_> {
        self.present.fetch_add(1, Ordering::Relaxed);
        let mut ticket = Ticket { capacity: self, place: None };
        ticket.place = self.places.acquire().await.ok();
        ticket
    }

    /// Waits a while for a place, for a client that is waiting too.
    pub(crate) async fn try_enter(&self) -> Result<Ticket<'_>, Error> {
        self.admit()?;
        tokio::time::timeout(self.patience, self.enter()).await.map_err(|_| FULL)
    }
}

const FULL: Error = Error::Overloaded("this server is running as many turns as it may");

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.capacity.present.fetch_sub(1, Ordering::Relaxed);
    }
}
