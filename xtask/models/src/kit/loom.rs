//! The search under loom: systematic, up to a number of preemptions.

pub(super) use loom::sync::{Condvar, Mutex};

/// Steps in one schedule. Only a livelock comes near it.
const MAX_STEPS: usize = 10_000;

pub(super) fn run(preemptions: usize, deeper: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut search = loom::model::Builder::new();
    search.preemption_bound = Some(preemptions + deeper);
    search.max_branches = MAX_STEPS;
    search.check(model);
}

/// Runs set-up or clean-up under one schedule, in which each thread goes on until it blocks.
pub(crate) fn unexplored<R>(steps: impl FnOnce() -> R) -> R {
    loom::stop_exploring();
    let result = steps();
    loom::explore();
    result
}
