//! The limits of a replay.

use std::time::Duration;

/// The limits of a replay, for [`Journal::replay_with`](crate::Journal::replay_with).
///
/// ```
/// use std::time::Duration;
/// use pool_policy_journal::ReplayOptions;
///
/// let patient = ReplayOptions::default()
///     .max_attempts(20)
///     .retry_delay(Duration::from_secs(30));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ReplayOptions {
    pub(super) max_attempts: u32,
    retry_delay: Duration,
    pub(super) max_in_flight: usize,
    pub(super) poll_interval: Duration,
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self {
            max_attempts: 5,
            retry_delay: Duration::from_secs(1),
            max_in_flight: 64,
            poll_interval: Duration::from_secs(1),
        }
    }
}

impl ReplayOptions {
    /// How many runs may fail before a job is set aside: 5 by default, and at least 1.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.max_attempts = attempts.max(1);
        self
    }

    /// The pause after a job's first failure: 1 s by default. It doubles with each further one, up
    /// to 1,024 times as long.
    pub fn retry_delay(mut self, delay: Duration) -> Self {
        self.retry_delay = delay;
        self
    }

    /// How many jobs this replay may hold at once, running or about to: 64 by default, and at
    /// least 1. Their payloads are in memory, and no other process can take them.
    pub fn max_in_flight(mut self, jobs: usize) -> Self {
        self.max_in_flight = jobs.max(1);
        self
    }

    /// How often to look for jobs from other processes and to try again after an error: 1 s by
    /// default, and at least 1 ms. Jobs stored through the same `Journal` are noticed at once.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.poll_interval = interval.max(Duration::from_millis(1));
        self
    }

    /// The pause after a job's `attempts`-th failure, or `None` if that was its last.
    pub(super) fn retry_in(&self, attempts: u32) -> Option<Duration> {
        let factor = 1 << attempts.saturating_sub(1).min(10);
        (attempts < self.max_attempts).then(|| self.retry_delay.saturating_mul(factor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_a_limit_until_the_last_attempt() {
        let options = ReplayOptions::default().max_attempts(100);
        let pauses = [1, 2, 3, 11, 99, 100].map(|n| options.retry_in(n).map(|d| d.as_secs()));
        let expected = [Some(1), Some(2), Some(4), Some(1024), Some(1024), None];
        assert_eq!(pauses, expected);
        let endless = options.retry_delay(Duration::MAX);
        assert_eq!(endless.retry_in(9), Some(Duration::MAX));
    }
}
