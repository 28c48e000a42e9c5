//! How often each key may ask.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_mins(1);

/// For each key, the moment by which it will have earned back all that it has used.
#[derive(Default)]
pub(crate) struct RateLimits(Mutex<HashMap<String, Instant>>);

impl RateLimits {
    /// Counts a request, or says how long to wait. A minute's worth may come at once.
    pub(crate) fn admit(
        &self,
        key_id: &str,
        per_minute: u64,
        now: Instant,
    ) -> Result<(), Duration> {
        let cost = MINUTE / u32::try_from(per_minute).unwrap_or(u32::MAX).max(1);
        let mut debts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let repaid = debts.entry(key_id.to_owned()).or_insert(now);
        let next = (*repaid).max(now) + cost;
        if next > now + MINUTE {
            return Err(next - (now + MINUTE));
        }
        *repaid = next;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_earned_back_evenly() {
        let (limits, start) = (RateLimits::default(), Instant::now());
        assert!((0..3).all(|_| limits.admit("a", 3, start).is_ok()));
        assert_eq!(limits.admit("a", 3, start), Err(Duration::from_secs(20)));
        assert_eq!(limits.admit("b", 3, start), Ok(()));
        assert_eq!(limits.admit("a", 3, start + Duration::from_secs(20)), Ok(()));
    }
}
