//! What the benchmark measures, written once for every contestant.
//!
//! A [`Trial`] is one measurement of one contestant, made in a process of its own, and gives a
//! [`Sample`]. Each family of workloads is generic over one small trait: [`Pool`], [`Timers`],
//! [`ForkJoin`], [`Bulk`] or [`Offload`].

#![forbid(unsafe_code)]

mod awaiting;
mod bulk;
mod contestant;
mod counting;
mod footprint;
mod latency;
mod meter;
mod nested;
mod pool;
mod tally;
mod throughput;
mod timers;
mod trial;
mod work;

pub use awaiting::{Offload, run_awaiting};
pub use bulk::{Bulk, BulkLoad, run_bulk};
pub use contestant::{Contestant, Jdk, Ours, Peer, PolicyKind, QueueKind, Reply, Variant};
pub use meter::{PERCENTILES, Sample, TurnedAway, repeat};
pub use nested::{FORK_DEPTH, ForkJoin, run_nested};
pub use pool::{Pool, PoolLoad, run_pool};
pub use throughput::{TREE_DEPTH, on_threads};
pub use timers::{TimerLoad, Timers, run_timers};
pub use trial::{Allocator, Trial, Workload};
pub use work::{SpinRate, Work, run_ideal};

/// Makes a pool live as long as the trial's process, so that tasks reach it with no reference count.
pub fn leak<P>(pool: P) -> &'static P {
    Box::leak(Box::new(pool))
}
