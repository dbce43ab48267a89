//! The description of one measurement, as it travels to the process that makes it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{BulkLoad, Contestant, PoolLoad, SpinRate, TimerLoad};

/// One measurement of one contestant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// Who is measured.
    pub contestant: Contestant,
    /// At what.
    pub workload: Workload,
    /// Worker threads.
    pub threads: usize,
    /// Threads that submit.
    pub submitters: usize,
    /// The queue's bound, or `None` for the contestant's default.
    pub capacity: Option<usize>,
    /// The allocator that the process must have.
    pub allocator: Allocator,
    /// How long to measure for, where the workload can be repeated.
    pub duration: Duration,
    /// Calibrated once for a whole run, so that every contestant computes the same amount.
    pub spin_rate: SpinRate,
}

/// What a contestant is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Workload {
    /// Something for a [`Pool`](crate::Pool).
    Pool(PoolLoad),
    /// Something for [`Timers`](crate::Timers).
    Timers(TimerLoad),
    /// Something for [`Bulk`](crate::Bulk).
    Bulk(BulkLoad),
    /// Tasks that submit a subtask and join it, recursively.
    Nested,
    /// This many tokio tasks each hand work over and await it, again and again.
    Await(usize),
    /// Ask a rejection policy for its verdict.
    Decide,
    /// Overflow into the journal.
    Journal,
}

/// The global allocator of a trial's process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Allocator {
    /// Rust's default.
    System,
    /// mimalloc, which makes freeing on another thread cheaper.
    Mimalloc,
    /// The system's, with counters. They are shared, so nothing is timed under it.
    Counting,
}
