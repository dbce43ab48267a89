//! The clock, the queue and the counts.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use pool_api::host::{Claimed, Host, Registration, TaskKey};
use pool_api::interrupt::Interrupt;
use pool_api::sync::Mutex;
use pool_api::wait::WakeList;
use pool_api::{Delayed, Moment, PoolState, Stats, Task, TaskInfo, Unrun};

/// Where the clock stops, so that [`Moment::NEVER`] never comes.
const END_OF_TIME: Moment = Moment::from_nanos(Moment::NEVER.as_nanos() - 1);

pub(super) struct Machine {
    pub(super) registration: Registration,
    pub(super) started: Moment,
    pub(super) state: Mutex<State>,
    /// Woken whenever a task has ended or a shutdown has begun.
    pub(super) changed: WakeList,
}

pub(super) struct State {
    pub(super) now: Moment,
    /// By due time and then arrival. It also holds vacant shells, which `stats.queued` leaves out.
    pub(super) queue: BTreeMap<(Moment, u64), Task>,
    arrivals: u64,
    pub(super) runs: Vec<Run>,
    /// Whether running tasks may submit although the executor is shut down.
    pub(super) closing: bool,
    pub(super) stats: Stats,
}

/// A task that is running.
pub(super) struct Run {
    pub(super) interrupt: Arc<Interrupt>,
    /// When it passes its run limit, unless it has none or has passed it.
    pub(super) limit: Option<Moment>,
}

impl State {
    /// Queues a task that has been adopted.
    pub(super) fn enqueue(&mut self, task: Task) {
        self.arrivals += 1;
        self.stats.queued += 1;
        let due = task.due().unwrap_or(self.now);
        self.queue.insert((due, self.arrivals), task);
        if self.queue.len() > 2 * self.stats.queued {
            self.queue.retain(|_, task| !task.is_vacant());
        }
    }

    /// Claims the first task that is due by `target`, and moves the clock to its due time.
    pub(super) fn claim_due_by(&mut self, target: Moment) -> Option<Claimed> {
        loop {
            let first = self.queue.first_entry()?;
            let (due, _) = *first.key();
            // A series whose runs outlast its period is always due, and must stop at the target.
            let horizon = match first.get().is_periodic() {
                true => target,
                false => target.max(self.now),
            };
            if due > horizon.min(END_OF_TIME) {
                return None;
            }
            if let Some(task) = first.remove().claim() {
                self.now = self.now.max(due);
                return Some(task);
            }
        }
    }

    pub(super) fn is_shutdown(&self) -> bool {
        self.stats.state != PoolState::Running
    }

    pub(super) fn is_terminated(&self) -> bool {
        self.is_shutdown() && self.stats.queued == 0 && self.runs.is_empty()
    }
}

impl Machine {
    pub(super) fn new() -> Arc<Self> {
        // Near the real time, so that a timer taken from a pool keeps its remaining delay.
        let started = Moment::after(Duration::from_nanos(1));
        let mut stats = Stats::default();
        stats.name = "manual".into();
        Arc::new_cyclic(|machine: &Weak<Self>| Self {
            registration: Registration::new(machine.clone()),
            started,
            state: Mutex::new(State {
                now: started,
                queue: BTreeMap::new(),
                arrivals: 0,
                runs: Vec::new(),
                closing: false,
                stats,
            }),
            changed: WakeList::default(),
        })
    }

    pub(super) fn clock(&self) -> Moment {
        self.state.lock().now
    }

    /// Also interrupts the runs that this takes past their limit.
    pub(super) fn move_clock_to(&self, target: Moment) {
        let mut overrunning = Vec::new();
        let mut state = self.state.lock();
        state.now = state.now.max(target.min(END_OF_TIME));
        for run in &mut state.runs {
            if run.limit.take_if(|limit| *limit < target).is_some() {
                overrunning.push(run.interrupt.clone());
            }
        }
        state.stats.overran += overrunning.len() as u64;
        drop(state);
        overrunning.iter().for_each(|interrupt| interrupt.raise());
    }

    /// Counts a queued task as having left unrun.
    pub(super) fn count_unrun(&self, why: Unrun) {
        let mut state = self.state.lock();
        state.stats.queued -= 1;
        state.stats.count_unrun(why);
        drop(state);
        self.changed.wake_all();
    }

    /// Ends a task that was claimed from the queue.
    pub(super) fn abandon(&self, task: Claimed, why: Unrun) {
        self.count_unrun(why);
        task.abandon(why);
    }
}

impl Host for Machine {
    fn cancelled(&self, _: TaskKey, _: TaskInfo<'_>) {
        self.count_unrun(Unrun::Cancelled);
    }

    fn now(&self) -> Moment {
        self.clock()
    }
}
