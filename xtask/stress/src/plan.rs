//! What a seed decides about a round, and the pool that makes.

use std::sync::Weak;
use std::time::Duration;
use std::{io, thread};

use pool_executors::{Growth, ThreadPoolExecutor, ThreadSpec, Threads};

use crate::chance::{jitter, moment, one_in, pick};
use crate::ending::Ending;
use crate::hooks::Witness;
use crate::panics::planned_panic;
use crate::policy::Policy;
use crate::queue::QueueKind;
use crate::world::World;

pub(crate) const POOL_NAME: &str = "stressed";

#[derive(Debug)]
pub(crate) struct Plan {
    /// Drawn, so that the script's choices do not follow the plan's.
    pub(crate) script_seed: u64,
    pub(crate) queue: QueueKind,
    pub(crate) capacity: Option<usize>,
    queue_lags: bool,
    pub(crate) sizing: Sizing,
    pub(crate) policy: Policy,
    pub(crate) hooks: bool,
    sequential: bool,
    daemon: bool,
    pub(crate) timers_outlive_shutdown: bool,
    pub(crate) queue_deadline: Option<Duration>,
    pub(crate) run_limit: Option<Duration>,
    stuck_after: Option<Duration>,
    /// Whether tasks may have names, deadlines and limits, which keep them off the fastest paths.
    pub(crate) attributes: bool,
    pub(crate) failing_starts: bool,
    /// Whether to pause and reconfigure. Both wake every worker, and so can hide a lost wake-up.
    pub(crate) meddling: bool,
    pub(crate) ending: Ending,
}

/// The settings that decide how many workers there are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizing {
    pub(crate) threads: Threads,
    pub(crate) growth: Growth,
    pub(crate) keep_alive: Duration,
    pub(crate) core_timeout: bool,
}

impl Plan {
    /// Seeds this thread's generator too.
    pub(crate) fn new(seed: u64) -> Self {
        fastrand::seed(seed);
        let queue = QueueKind::random();
        let capacity = queue.random_capacity();
        let sizing = Sizing::random(capacity);
        Self {
            queue,
            capacity,
            queue_lags: one_in(2),
            sizing,
            policy: Policy::random(),
            hooks: one_in(3),
            sequential: sizing.threads.max == 1 && one_in(4),
            daemon: one_in(6),
            timers_outlive_shutdown: !one_in(3),
            queue_deadline: one_in(6).then(moment),
            run_limit: one_in(6).then(moment),
            stuck_after: one_in(8).then(moment),
            attributes: one_in(2),
            failing_starts: one_in(3),
            meddling: one_in(2),
            ending: Ending::random(),
            script_seed: fastrand::u64(..),
        }
    }

    pub(crate) fn build(&self, world: &Weak<World>) -> ThreadPoolExecutor {
        let mut builder = (self.queue.builder(self.capacity, self.queue_lags))
            .expect("the capacity suits the queue")
            .name(POOL_NAME)
            .threads(self.sizing.threads)
            .growth(self.sizing.growth)
            .keep_alive(self.sizing.keep_alive)
            .core_timeout(self.sizing.core_timeout)
            .policy(self.policy.build(world))
            .sequential(self.sequential)
            .daemon(self.daemon)
            .run_timers_after_shutdown(self.timers_outlive_shutdown)
            .queue_deadline(self.queue_deadline)
            .run_limit(self.run_limit)
            .stuck_after(self.stuck_after);
        if self.hooks {
            builder = builder.hooks(Witness(world.clone()));
        }
        if self.failing_starts {
            let world = world.clone();
            builder = builder.thread_factory(move |spec: ThreadSpec, body| {
                match world.upgrade().is_some_and(|w| w.starts_fail.is_set()) {
                    true => spawn_badly(&spec, body),
                    false => spec.builder().spawn(body),
                }
            });
        }
        builder.build().expect("the plan is valid")
    }
}

impl Sizing {
    pub(crate) fn random(capacity: Option<usize>) -> Self {
        let growth = pick([Growth::QueueFirst, Growth::ThreadsFirst]);
        let core = pick([0, 1, 1, 2, 3]);
        let can_grow = capacity.is_some() || growth == Growth::ThreadsFirst;
        let max = (core + pick([0, 0, 1, 2]) * usize::from(can_grow)).max(1);
        Self {
            threads: Threads { core, max },
            growth,
            keep_alive: pick([Duration::ZERO, moment(), moment(), Duration::MAX]),
            core_timeout: one_in(3),
        }
    }

    /// How many tasks that block must each get a worker, however much room the queue has.
    pub(crate) fn parallelism(self) -> usize {
        match self.growth {
            Growth::QueueFirst => self.threads.core.max(1),
            Growth::ThreadsFirst => self.threads.max,
        }
    }

    /// The most workers that an idle pool keeps for good.
    pub(crate) fn resting_size(self) -> usize {
        match (self.keep_alive, self.core_timeout) {
            (Duration::MAX, _) => self.threads.max,
            (_, true) => 0,
            (_, false) => self.threads.core,
        }
    }
}

/// A thread factory that goes wrong in every way one can.
fn spawn_badly(
    spec: &ThreadSpec,
    body: Box<dyn FnOnce() + Send>,
) -> io::Result<thread::JoinHandle<()>> {
    let failure = || io::Error::other("a planned failure");
    let late = |then: Box<dyn FnOnce() + Send>| {
        spec.builder().spawn(|| {
            jitter();
            then();
        })
    };
    jitter();
    match fastrand::u8(..8) {
        0 | 1 => Err(failure()),
        2 => planned_panic(),
        3 => late(Box::new(|| drop(body))),
        4 => late(body).and(Err(failure())),
        _ => late(body),
    }
}
