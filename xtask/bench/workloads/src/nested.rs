//! Recursive submit and join.

use anyhow::{Result, ensure};

use crate::{Sample, Trial, repeat};

/// How deep the forks go.
pub const FORK_DEPTH: u32 = 16;

/// A pool whose tasks can wait for subtasks.
pub trait ForkJoin {
    /// Runs `root` on the pool, and waits for its value.
    fn enter(&self, root: impl FnOnce() -> u64 + Send + 'static) -> u64;

    /// From one of the pool's tasks: offers `there` to the pool, runs `here`, and adds their values.
    fn fork(
        there: impl FnOnce() -> u64 + Send + 'static,
        here: impl FnOnce() -> u64 + Send + 'static,
    ) -> u64;
}

/// Measures the time for each fork.
pub fn run_nested<P: ForkJoin>(pool: &P, trial: &Trial) -> Result<Sample> {
    fn leaves<P: ForkJoin>(depth: u32) -> u64 {
        let half = move || leaves::<P>(depth - 1);
        if depth == 0 { 1 } else { P::fork(half, half) }
    }
    repeat(trial, |_| {
        let leaves = pool.enter(|| leaves::<P>(std::hint::black_box(FORK_DEPTH)));
        ensure!(leaves == 1 << FORK_DEPTH, "the tree had {leaves} leaves");
        Ok(leaves - 1)
    })
}
