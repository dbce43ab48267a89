//! Reporting rejections without flooding the log.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pool_api::{Moment, Rejection, RejectionPolicy, Verdict};

/// Warns through the `log` crate, at a limited rate, and defers to the next policy in the chain.
///
/// Each warning says how many rejections went unreported before it.
#[derive(Debug)]
pub struct Log {
    interval: Duration,
    quiet_until: AtomicU64,
    unreported: AtomicU64,
}

impl Log {
    /// Warns at most once a second.
    pub const fn new() -> Self {
        Self::every(Duration::from_secs(1))
    }

    /// Warns at most once in each `interval`.
    pub const fn every(interval: Duration) -> Self {
        Self {
            interval,
            quiet_until: AtomicU64::new(0),
            unreported: AtomicU64::new(0),
        }
    }

    fn takes_turn(&self) -> bool {
        let now = Moment::now();
        let next = |until| (now.as_nanos() >= until).then(|| (now + self.interval).as_nanos());
        self.quiet_until
            .fetch_update(Relaxed, Relaxed, next)
            .is_ok()
    }
}

impl Default for Log {
    fn default() -> Self {
        Self::new()
    }
}

impl RejectionPolicy for Log {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        if self.takes_turn() {
            log::warn!(
                "pool {:?} cannot take {}: {} ({}); {} more since the last report",
                rejection.pool,
                rejection.task,
                rejection.reason,
                rejection.load,
                self.unreported.swap(0, Relaxed),
            );
        } else {
            self.unreported.fetch_add(1, Relaxed);
        }
        Verdict::Defer
    }
}
