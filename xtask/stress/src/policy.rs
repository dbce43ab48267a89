//! The standard policies, and one that gives every verdict at random.

use std::sync::{Arc, Weak};
use std::time::Duration;

use pool_executors::policies::{Abort, CallerRuns, Discard, DiscardOldest, Log, Wait};
use pool_executors::prelude::*;
use pool_executors::{Rejection, RejectionPolicy, Verdict};

use crate::chance::{moment, pick};
use crate::panics::panic_one_in;
use crate::world::World;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Policy {
    Abort,
    CallerRuns,
    Discard,
    DiscardOldest,
    WaitForever,
    WaitBriefly,
    Fickle,
    LogThenFickle,
}

impl Policy {
    pub(crate) fn random() -> Self {
        pick([
            Self::Abort,
            Self::CallerRuns,
            Self::Discard,
            Self::DiscardOldest,
            Self::WaitForever,
            Self::WaitBriefly,
            Self::Fickle,
            Self::LogThenFickle,
        ])
    }

    pub(crate) fn build(self, world: &Weak<World>) -> Arc<dyn RejectionPolicy> {
        match self {
            Self::Abort => Arc::new(Abort),
            Self::CallerRuns => Arc::new(CallerRuns),
            Self::Discard => Arc::new(Discard),
            Self::DiscardOldest => Arc::new(DiscardOldest),
            Self::WaitForever => Arc::new(Wait::forever()),
            Self::WaitBriefly => Arc::new(Wait::up_to(moment())),
            Self::Fickle => Arc::new(Fickle(world.clone())),
            Self::LogThenFickle => Arc::new(Log::new().then(Fickle(world.clone()))),
        }
    }
}

struct Fickle(Weak<World>);

impl RejectionPolicy for Fickle {
    fn decide(&self, _: &Rejection<'_>) -> Verdict {
        if let Some(world) = self.0.upgrade() {
            world.call_back();
        }
        panic_one_in(8);
        pick([
            Verdict::Refuse,
            Verdict::Discard,
            Verdict::EvictAndRetry,
            Verdict::RunOnCaller,
            Verdict::Wait(moment()),
            Verdict::Wait(Duration::MAX),
            Verdict::RetryAfter(moment()),
            Verdict::Persisted,
            Verdict::Defer,
        ])
    }
}
