//! The search under shuttle: a seeded sample of schedules, so a failure repeats.

use std::sync::Arc;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
pub(super) use shuttle::sync::{Condvar, Mutex};
use shuttle::{Config, MaxSteps, Runner};

const SCHEDULES: usize = 2_000;
const SEED: u64 = 1;
/// Steps in one schedule. Only a livelock comes near it.
const MAX_STEPS: usize = 100_000;

pub(super) fn run(preemptions: usize, deeper: usize, model: impl Fn() + Send + Sync + 'static) {
    let schedules = (0..deeper).fold(SCHEDULES, |schedules, _| schedules * 10);
    let mut config = Config::new();
    config.max_steps = MaxSteps::FailAfter(MAX_STEPS);
    // The warning is that weak orderings are not modelled, which is loom's job.
    config.silence_warnings = true;

    // One scheduler switches threads all the time. The other lets one thread get far ahead.
    let (model, depth) = (Arc::new(model), preemptions + 2);
    let again = model.clone();
    let restless = RandomScheduler::new_from_seed(SEED, schedules);
    Runner::new(restless, config.clone()).run(move || model());
    let lopsided = PctScheduler::new_from_seed(SEED, depth, schedules);
    Runner::new(lopsided, config).run(move || again());
}

/// A longer run costs shuttle little, so it explores set-up and clean-up too.
pub(crate) fn unexplored<R>(steps: impl FnOnce() -> R) -> R {
    steps()
}
