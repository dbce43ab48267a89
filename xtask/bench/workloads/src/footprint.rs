//! Workloads that measure memory, allocations and threads rather than time.

use std::sync::Barrier;

use anyhow::{Context, Result};

use crate::counting::allocations;
use crate::pool::accounted;
use crate::throughput::{near_empty, submit_and_join};
use crate::{Pool, Sample, Trial, leak};

const WAITING_TASKS: u64 = 1_000_000;
const BATCH: u64 = 1_000;
const BATCHES: usize = 100;

/// The process's resident memory, which includes what the allocator adds to each block.
pub(crate) fn resident_bytes() -> Result<f64> {
    let memory = memory_stats::memory_stats().context("this system does not tell memory use")?;
    Ok(memory.physical_mem as f64)
}

pub(crate) fn memory(pool: &impl Pool, trial: &Trial) -> Result<Sample> {
    let gate = leak(Barrier::new(trial.threads + 1));
    for _ in 0..trial.threads {
        pool.execute(|| {
            gate.wait();
            gate.wait();
        });
    }
    gate.wait();
    let before = resident_bytes()?;
    let mut full = Ok(before);
    let ran = accounted(pool, || {
        (0..WAITING_TASKS).for_each(|n| pool.execute(near_empty::<2>(n)));
        full = resident_bytes();
        gate.wait();
        WAITING_TASKS
    })?;
    Ok(Sample::share(full? - before, ran))
}

fn execute_batches(pool: &impl Pool) -> Result<u64> {
    let offer = || {
        (0..BATCH).for_each(|n| pool.execute(near_empty::<1>(n)));
        BATCH
    };
    (0..BATCHES).map(|_| accounted(pool, offer)).sum()
}

pub(crate) fn execute_allocations(pool: &impl Pool) -> Result<Sample> {
    steady_allocations(|| execute_batches(pool))
}

pub(crate) fn submit_allocations(pool: &impl Pool) -> Result<Sample> {
    steady_allocations(|| Ok(submit_and_join(pool, BATCH as usize, BATCHES)))
}

fn steady_allocations(run: impl Fn() -> Result<u64>) -> Result<Sample> {
    run()?;
    let before = allocations()?;
    let ran = run()?;
    Ok(Sample::share((allocations()? - before) as f64, ran))
}

pub(crate) fn extra_threads(pool: &impl Pool, trial: &Trial) -> Result<Sample> {
    let ran = execute_batches(pool)?;
    let threads = num_threads::num_threads().context("this system does not count threads")?;
    Ok(Sample {
        cost: threads.get().saturating_sub(trial.threads + 1) as f64,
        ran,
        ..Sample::default()
    })
}
