//! What the threads and tasks of one round share.

use std::sync::{Arc, Mutex};

use pool_executors::prelude::*;
use pool_executors::{Rejected, Spawner, Task, ThreadPoolExecutor};

use crate::chance::{jitter, one_in};
use crate::ledger::{Event, Flag, Ledger};
use crate::plan::Plan;
use crate::probe::Value;
use crate::ticket::Bag;

/// As an [`Executor`] it is the pool, with every answer counted.
pub(crate) struct World {
    pub(crate) plan: Plan,
    pub(crate) pool: Spawner,
    pub(crate) ledger: Ledger,
    pub(crate) one_shots: Bag<Value>,
    pub(crate) series: Bag<()>,
    pub(crate) starts_fail: Flag,
    /// Set before `shutdown_now` is called.
    pub(crate) stopping: Flag,
    /// Set once any shutdown has returned.
    pub(crate) shut_down: Flag,
    /// What the round is waiting for, to be shown if it hangs.
    pub(crate) stage: Mutex<&'static str>,
}

impl World {
    pub(crate) fn new(plan: Plan) -> (Arc<Self>, ThreadPoolExecutor) {
        let mut owner = None;
        let world = Arc::new_cyclic(|world| Self {
            pool: owner.insert(plan.build(world)).spawner(),
            plan,
            ledger: Ledger::default(),
            one_shots: Bag::new(),
            series: Bag::new(),
            starts_fail: Flag::default(),
            stopping: Flag::default(),
            shut_down: Flag::default(),
            stage: Mutex::new("starting"),
        });
        (world, owner.expect("made with the world"))
    }

    pub(crate) fn enter(&self, stage: &'static str) {
        *self.stage.lock().unwrap() = stage;
    }

    /// For user code that the pool calls: it takes its time, and hangs if the pool's lock is held.
    pub(crate) fn call_back(&self) {
        if one_in(4) {
            jitter();
            self.pool.stats();
        }
    }

    pub(crate) fn count(&self, answer: Result<(), Rejected>) -> Result<(), Rejected> {
        self.ledger.seen.add(match &answer {
            Ok(()) => Event::Accepted,
            Err(refusal) => Event::Refused(refusal.reason()),
        });
        answer
    }
}

impl Executor for World {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.count(self.pool.execute_task(task))
    }

    fn try_execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.count(self.pool.try_execute_task(task))
    }
}
