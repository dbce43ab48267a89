//! The trait of a general pool, and the workloads for it.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::tally::Tally;
use crate::{Sample, Trial, TurnedAway, Work, footprint, latency, throughput, work};

/// A pool that runs closures.
pub trait Pool: Sync + 'static {
    /// Runs `task`, and keeps no handle.
    fn execute(&self, task: impl FnOnce() + Send + 'static);

    /// Runs `task`, and returns the call that waits for its value: `None` if it was turned away.
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> impl FnOnce() -> Option<u64>;

    /// Like `execute`, from one of the pool's own tasks.
    #[inline]
    fn execute_inside(&self, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }

    /// Like `execute`. A pool without priorities is given no workload that has them.
    #[inline]
    fn execute_at(&self, _priority: i32, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }

    /// The tasks it has turned away so far.
    fn turned_away(&self) -> TurnedAway {
        TurnedAway::default()
    }
}

/// A workload for a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PoolLoad {
    /// A million near-empty tasks that each capture this many bytes: 0, 8, 40 or 200.
    Flood(usize),
    /// A flood with this many priority levels, chosen at random.
    Priority(u32),
    /// Submit this many tasks, join them all, repeat.
    Results(usize),
    /// Each task executes two more.
    SpawnTree,
    /// A flood of tasks that do something.
    Work(Work),
    /// The time until a task starts, after a millisecond of idleness.
    ColdStart,
    /// The process's CPU time for each task, at a thousand tasks a second.
    Trickle,
    /// Resident bytes for each waiting task that captures 16.
    Memory,
    /// Allocations for each `execute`.
    ExecuteAllocations,
    /// Allocations for each `submit`.
    SubmitAllocations,
    /// Threads that a working pool has besides its workers.
    ExtraThreads,
}

/// Measures `pool`.
pub fn run_pool(pool: &'static impl Pool, load: PoolLoad, trial: &Trial) -> Result<Sample> {
    match load {
        PoolLoad::Flood(0) => throughput::flood::<0>(pool, trial),
        PoolLoad::Flood(8) => throughput::flood::<1>(pool, trial),
        PoolLoad::Flood(40) => throughput::flood::<5>(pool, trial),
        PoolLoad::Flood(200) => throughput::flood::<25>(pool, trial),
        PoolLoad::Flood(bytes) => bail!("no flood captures {bytes} bytes"),
        PoolLoad::Priority(levels) => throughput::priority(pool, levels, trial),
        PoolLoad::Results(batch) => throughput::results(pool, batch, trial),
        PoolLoad::SpawnTree => throughput::spawn_tree(pool, trial),
        PoolLoad::Work(work) => work::run(pool, work, trial),
        PoolLoad::ColdStart => latency::cold_start(pool, trial),
        PoolLoad::Trickle => latency::trickle(pool, trial),
        PoolLoad::Memory => footprint::memory(pool, trial),
        PoolLoad::ExecuteAllocations => footprint::execute_allocations(pool),
        PoolLoad::SubmitAllocations => footprint::submit_allocations(pool),
        PoolLoad::ExtraThreads => footprint::extra_threads(pool, trial),
    }
}

/// Runs `offer`, which returns how many tasks it offered to `pool`, and waits for them all.
/// Returns how many ran.
pub(crate) fn accounted(pool: &impl Pool, offer: impl FnOnce() -> u64) -> Result<u64> {
    let tally = Tally::start(|| pool.turned_away().total());
    tally.settle(offer())
}
