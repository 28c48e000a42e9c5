use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A moment, to the microsecond. Written as RFC 3339 with six decimals, so that text sorts too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(Timestamp);

impl Time {
    /// The present. Each call gives a later time than the last, even if the clock was set back.
    pub fn now() -> Self {
        static LAST: AtomicI64 = AtomicI64::new(0);
        let clock = Timestamp::now().as_microsecond();
        let next = |last: i64| clock.max(last + 1);
        let (Ok(last) | Err(last)) =
            LAST.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |last| Some(next(last)));
        Self::saturating(next(last))
    }

    /// The present, or a moment after `earlier` if another node's clock has put that ahead.
    pub(crate) fn after(earlier: Self) -> Self {
        Self::now().max(earlier.plus(Duration::from_micros(1)))
    }

    pub fn from_microseconds(microseconds: i64) -> Option<Self> {
        Timestamp::from_microsecond(microseconds).ok().map(Self)
    }

    pub fn microseconds(self) -> i64 {
        self.0.as_microsecond()
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self::saturating(self.microseconds().saturating_add(microseconds_in(duration)))
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self::saturating(self.microseconds().saturating_sub(microseconds_in(duration)).max(0))
    }

    /// How long after `earlier` this is, or zero.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(
            (self.microseconds() - earlier.microseconds()).try_into().unwrap_or(0),
        )
    }

    fn saturating(microseconds: i64) -> Self {
        Self::from_microseconds(microseconds).unwrap_or(Self(Timestamp::MAX))
    }
}

fn microseconds_in(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.6}", self.0)
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self::saturating(text.parse::<Timestamp>()?.as_microsecond()))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
