//! Handing work from async code to a pool.

use std::hint::black_box;

use anyhow::{Result, ensure};

use crate::{Sample, Trial, repeat};

const CALLS: u64 = 200;

/// A pool that a tokio task can wait for.
pub trait Offload: Sync + 'static {
    /// Runs `task` off the runtime's own threads.
    fn offload(
        &self,
        task: impl FnOnce() -> u64 + Send + 'static,
    ) -> impl Future<Output = u64> + Send;
}

/// Measures the time for each call, with `callers` tasks on a runtime of one thread.
pub fn run_awaiting(pool: &'static impl Offload, callers: usize, trial: &Trial) -> Result<Sample> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(trial.threads)
        .build()?;
    let caller = move || async move {
        for n in 0..CALLS {
            let value = pool.offload(move || black_box(n) + 1).await;
            ensure!(value == n + 1, "a handle gave another task's value");
        }
        Ok(CALLS)
    };
    repeat(trial, |_| {
        let running: Vec<_> = (0..callers).map(|_| runtime.spawn(caller())).collect();
        running.into_iter().map(|one| runtime.block_on(one)?).sum()
    })
}
