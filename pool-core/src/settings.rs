//! The settings that are plain data, and which combinations make sense.

use std::ops::RangeInclusive;
use std::time::Duration;

use pool_api::CapacityError;

/// When a pool adds threads beyond its core size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Growth {
    /// Only once the queue is full, as in Java.
    #[default]
    QueueFirst,
    /// Whenever no worker is idle. Tasks queue only once the pool is at its maximum.
    ThreadsFirst,
}

/// A core and a maximum size, made from a number (`4`) or a range (`2..=8`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads {
    /// Workers that stay when idle.
    pub core: usize,
    /// The most workers allowed.
    pub max: usize,
}

impl From<usize> for Threads {
    fn from(size: usize) -> Self {
        Self::from(size..=size)
    }
}

impl From<RangeInclusive<usize>> for Threads {
    fn from(sizes: RangeInclusive<usize>) -> Self {
        let (core, max) = sizes.into_inner();
        Self { core, max }
    }
}

/// Settings that a pool cannot have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[doc(alias = "IllegalArgumentException")]
#[non_exhaustive]
pub enum SettingsError {
    /// The maximum size was 0.
    #[error("threads: the maximum must be at least 1")]
    NoThreads,
    /// The core size was above the maximum.
    #[error("threads: the core size {} is above the maximum {}", .0.core, .0.max)]
    CoreAboveMax(Threads),
    /// The pool would grow only when its queue is full, and the queue has no bound.
    #[error(
        "threads: the maximum {} can never be reached, because the pool grows past {} only when \
         its queue is full; bound the queue, or set growth to threads first",
        .0.max, .0.core.max(1)
    )]
    UnreachableMax(Threads),
    /// A sequential pool had more than one thread.
    #[error("threads: a sequential pool has at most 1, not {0}")]
    SequentialNeedsOneThread(usize),
    /// A sequential pool was reconfigured.
    #[error("a sequential pool cannot be reconfigured")]
    NotReconfigurable,
    /// The queue cannot have that capacity.
    #[error(transparent)]
    Capacity(#[from] CapacityError),
    /// The name cannot be a thread's.
    #[error("name: {0:?} contains a NUL character")]
    NulInName(String),
    /// The queue had tasks in it before it had a pool.
    #[error("queue: it must be empty when the pool is built")]
    QueueNotEmpty,
    /// A scheduled pool was given a queue that cannot hold tasks back.
    #[error("queue: a scheduled pool needs one that delays")]
    QueueCannotDelay,
}

/// What can change while the pool runs, apart from the policy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) threads: Threads,
    pub(crate) growth: Growth,
    pub(crate) keep_alive: Duration,
    pub(crate) core_timeout: bool,
    pub(crate) capacity: Option<usize>,
    pub(crate) queue_deadline: Option<Duration>,
    pub(crate) run_limit: Option<Duration>,
    pub(crate) stuck_after: Option<Duration>,
}

impl Settings {
    pub(crate) fn new(capacity: Option<usize>) -> Self {
        Self {
            threads: Threads::from(1),
            growth: Growth::default(),
            keep_alive: Duration::from_secs(60),
            core_timeout: false,
            capacity,
            queue_deadline: None,
            run_limit: None,
            stuck_after: None,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), SettingsError> {
        let Threads { core, max } = self.threads;
        let never_full = self.capacity.is_none() && self.growth == Growth::QueueFirst;
        if max == 0 {
            Err(SettingsError::NoThreads)
        } else if core > max {
            Err(SettingsError::CoreAboveMax(self.threads))
        } else if never_full && max > core.max(1) {
            Err(SettingsError::UnreachableMax(self.threads))
        } else {
            Ok(())
        }
    }
}
