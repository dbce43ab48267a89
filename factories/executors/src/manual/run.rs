//! Running a task on the calling thread, which is a worker for so long.

use std::cell::RefCell;
use std::sync::Arc;

use pool_api::host::{Awaited, Claimed, WorkerRole, contain};
use pool_api::interrupt::{self, Interrupt};
use pool_api::wait::Help;
use pool_api::{Moment, Outcome, PoolState, Unrun};
use pool_core::MAX_NESTING;

use super::machine::{Machine, Run};

thread_local! {
    /// The runs on this thread, innermost last.
    static RUNNING: RefCell<Vec<(Arc<Machine>, Arc<Interrupt>)>> = const { RefCell::new(Vec::new()) };
}

impl Machine {
    /// Runs what is due by `target`, and returns the number of runs.
    pub(super) fn run_due_by(self: &Arc<Self>, target: Moment) -> usize {
        let claim = || self.state.lock().claim_due_by(target);
        let ran = std::iter::from_fn(claim).map(|task| self.run(task));
        ran.map(usize::from).sum()
    }

    pub(super) fn is_own_task(&self) -> bool {
        WorkerRole::current().is_some_and(|role| role.host == self.registration.id())
    }

    /// Runs a task that still counts as queued. Returns false if it had expired.
    fn run(self: &Arc<Self>, mut task: Claimed) -> bool {
        let (now, notes) = (self.clock(), task.notes());
        let limit = notes.and_then(|notes| Some(now + notes.run_limit()?));
        if notes
            .and_then(|notes| notes.expires())
            .is_some_and(|expires| expires < now)
        {
            self.abandon(task, Unrun::Expired);
            return false;
        }
        let interrupt = Arc::new(Interrupt::default());
        self.begin(&interrupt, limit);

        RUNNING.with_borrow_mut(|running| running.push((self.clone(), interrupt.clone())));
        let outer_role = WorkerRole::replace(Some(WorkerRole {
            host: self.registration.id(),
            help,
            blocked,
        }));
        let outcome = task.run(&[&interrupt], || {});
        WorkerRole::replace(outer_role);
        RUNNING.with_borrow_mut(Vec::pop);

        let ended = self.end(task, &interrupt, &outcome);
        contain("a task's destructor", || drop(ended));
        self.changed.wake_all();
        true
    }

    fn begin(&self, interrupt: &Arc<Interrupt>, limit: Option<Moment>) {
        let mut state = self.state.lock();
        state.stats.queued -= 1;
        if state.stats.state >= PoolState::Stopping {
            interrupt.raise();
        }
        let interrupt = interrupt.clone();
        state.runs.push(Run { interrupt, limit });
    }

    /// Queues the task's next run, or counts its outcome and gives it back to be settled.
    fn end(&self, task: Claimed, run: &Arc<Interrupt>, outcome: &Outcome) -> Option<Claimed> {
        let mut state = self.state.lock();
        state
            .runs
            .retain(|other| !Arc::ptr_eq(&other.interrupt, run));
        if !task.repeats() {
            match outcome {
                Outcome::Panicked(_) => state.stats.panicked += 1,
                _ => state.stats.completed += 1,
            }
            state.stats.failed += u64::from(matches!(outcome, Outcome::Failed(_)));
            return Some(task);
        }
        state.stats.periodic_runs += 1;
        let ended = match state.is_shutdown() {
            true => Some(task),
            false => task.unclaim().map(|next| state.enqueue(next)).err(),
        };
        ended.inspect(|_| state.stats.count_unrun(Unrun::Cancelled))
    }
}

fn innermost() -> (Arc<Machine>, Arc<Interrupt>) {
    let innermost = RUNNING.with_borrow(|running| running.last().cloned());
    innermost.expect("the role is set only during a run")
}

fn help(awaited: &Awaited<'_>) -> Help {
    if interrupt::is_interrupted() {
        return Help::NotNeeded;
    }
    if RUNNING.with_borrow(Vec::len) > MAX_NESTING {
        return Help::WouldDeadlock;
    }
    awaited.claim().map_or(Help::RunningElsewhere, |task| {
        innermost().0.run(task);
        Help::Ran
    })
}

/// The only thread that could end the wait is the one that is about to sleep.
fn blocked(asleep: bool) {
    if asleep {
        innermost().1.raise();
    }
}
