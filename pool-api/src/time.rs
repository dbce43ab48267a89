//! Points in time that no duration can overflow.

use std::ops::Add;
use std::time::{Duration, Instant};

use crate::sync;

/// A point on the monotonic clock, eight bytes wide.
///
/// Unlike [`Instant`] it saturates, some 584 years after the process started, so any [`Duration`]
/// can be added to it.
///
/// ```
/// use std::time::Duration;
/// use pool_api::Moment;
///
/// assert_eq!(Moment::after(Duration::MAX), Moment::NEVER);
/// assert!(Moment::now() < Moment::after(Duration::from_secs(1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(u64);

impl Moment {
    /// No later than any other moment.
    pub const ORIGIN: Self = Self(0);
    /// A moment that never comes.
    pub const NEVER: Self = Self(u64::MAX);

    /// The present.
    #[inline]
    pub fn now() -> Self {
        Self::ORIGIN + sync::uptime()
    }

    /// The moment `delay` from now.
    #[inline]
    pub fn after(delay: Duration) -> Self {
        Self::now() + delay
    }

    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    #[inline]
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    /// The time left until this moment, or zero if it has passed.
    pub fn remaining(self) -> Duration {
        self.since(Self::now())
    }

    /// Nanoseconds since [`ORIGIN`](Self::ORIGIN), for keeping a moment in an atomic.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The inverse of [`as_nanos`](Self::as_nanos).
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    #[inline]
    fn add(self, delay: Duration) -> Self {
        let nanos = u64::try_from(delay.as_nanos()).unwrap_or(u64::MAX);
        Self(self.0.saturating_add(nanos))
    }
}

impl From<Instant> for Moment {
    fn from(instant: Instant) -> Self {
        Self::ORIGIN + instant.saturating_duration_since(sync::epoch())
    }
}
