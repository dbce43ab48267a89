//! The policies that always give the same verdict.

use std::time::Duration;

use pool_api::{Rejection, RejectionPolicy, Verdict};

/// Refuses the task, with an error that names the pool, the reason and the sizes. The default.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "AbortPolicy")]
pub struct Abort;

impl RejectionPolicy for Abort {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        Verdict::Refuse
    }
}

/// Runs the task on the submitter, which slows the submitter to the pool's pace.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "CallerRunsPolicy")]
pub struct CallerRuns;

impl RejectionPolicy for CallerRuns {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        Verdict::RunOnCaller
    }
}

/// Drops the new task. The submission succeeds, and the task's handle says `Discarded`.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "DiscardPolicy")]
pub struct Discard;

impl RejectionPolicy for Discard {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        Verdict::Discard
    }
}

/// Drops the oldest waiting task to make room.
///
/// In a priority queue it drops the least urgent, or the new task if none is less urgent. With
/// nothing to drop, as over a synchronous queue, it refuses.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "DiscardOldestPolicy")]
pub struct DiscardOldest;

impl RejectionPolicy for DiscardOldest {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        Verdict::EvictAndRetry
    }
}

/// Blocks the submitter until there is room. Waiters get in first come, first served, but line up
/// afresh when the pool is resumed or reconfigured. Behind a queue of 64 or more, a submitter first
/// gives it up to a millisecond to drain, so as not to be woken for every place.
///
/// Shutdown or an interrupt ends the wait with an error. A pool's own tasks never wait: they go over
/// the bound of a linked or work-stealing queue, and are otherwise refused with `WouldDeadlock`.
#[derive(Clone, Copy, Debug)]
pub struct Wait(Duration);

impl Wait {
    /// Waits as long as it takes.
    pub const fn forever() -> Self {
        Self(Duration::MAX)
    }

    /// Refuses the task if there is still no room after `timeout`.
    pub const fn up_to(timeout: Duration) -> Self {
        Self(timeout)
    }
}

impl RejectionPolicy for Wait {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        Verdict::Wait(self.0)
    }
}
