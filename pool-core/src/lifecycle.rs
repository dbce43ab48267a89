//! Pausing, the ways to shut down, and waiting for the pool.

use std::mem;
use std::time::Duration;

use pool_api::wait::{block_on, block_on_uninterrupted};
use pool_api::{Delayed, Moment, PoolState, Task, Unrun};

use crate::control::{Control, Locked};
use crate::pool::Pool;

/// How a shutdown treats what is still to come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    /// `shutdown`: nobody may submit.
    Strict,
    /// `close`: the pool's own tasks may submit until it is idle.
    Drain,
    /// Drop: as `Drain`, but timers that are not due are cancelled.
    Dropped,
}

impl Pool {
    pub(crate) fn pause(&self) {
        let mut control = self.lock();
        control.paused = control.state == PoolState::Running;
        self.announce(&control);
        let workers = control.workers.clone();
        drop(control);
        for seat in workers {
            seat.wait_until_not_taking();
        }
    }

    pub(crate) fn resume(&self) {
        let mut control = self.lock();
        control.paused = false;
        self.tend_all(control);
    }

    pub(crate) fn shut_down(&self, ending: Ending) {
        let mut control = self.lock();
        control.draining = ending != Ending::Strict && control.accepts(true);
        control.timers_cancelled |=
            ending == Ending::Dropped || !self.parts.timers_outlive_shutdown;
        self.advance(&mut control, PoolState::ShutDown);
        self.cancel_unwanted_timers(control);
    }

    /// Cancels the queued tasks that a pool which is shutting down will not run.
    #[cold]
    pub(crate) fn cancel_unwanted_timers(&self, control: Locked<'_>) {
        self.announce(&control);
        let now = Moment::now();
        let unwanted = match self.abilities.delays {
            true => self.queue().extract(&mut |task| !control.wants(task, now)),
            false => Vec::new(),
        };
        self.errand_for_all(control, || {
            self.end_unrun(self.lock(), unwanted, Unrun::Cancelled);
        });
    }

    pub(crate) fn shut_down_now(&self) -> Vec<Task> {
        let mut control = self.lock();
        control.draining = false;
        self.advance(&mut control, PoolState::Stopping);
        let queued = self.queue().drain();
        self.errand_for_all(control, || {
            self.stop.raise();
            let (tethered, free): (Vec<_>, _) = queued.into_iter().partition(Task::is_tethered);
            self.end_unrun(self.lock(), tethered, Unrun::Cancelled);
            self.hand_back(free)
        })
    }

    fn hand_back(&self, mut tasks: Vec<Task>) -> Vec<Task> {
        let drained = tasks.len();
        tasks.retain_mut(Task::release);
        let mut control = self.lock();
        control.vacant -= (drained - tasks.len()).cast_signed();
        control.totals.returned += tasks.len() as u64;
        drop(control);
        for task in &tasks {
            self.hooks().unrun(task.info(), Unrun::Returned);
        }
        tasks
    }

    /// An errand that begins with a change that every sleeper and waiter must consider.
    fn errand_for_all<R>(&self, control: Locked<'_>, work: impl FnOnce() -> R) -> R {
        self.errand(control, || {
            self.tend_all(self.lock());
            work()
        })
    }

    fn advance(&self, control: &mut Control, state: PoolState) {
        control.state = control.state.max(state);
        control.paused = false;
        if !control.draining {
            self.queue().close();
        }
    }

    pub(crate) fn state(&self) -> PoolState {
        self.lock().state
    }

    pub(crate) async fn terminated(&self) {
        let terminated = || (self.state() == PoolState::Terminated).then_some(());
        self.milestones.until(terminated).await;
    }

    pub(crate) fn await_termination(&self, timeout: Duration) -> bool {
        let terminated = self.await_for(self.terminated(), timeout);
        if terminated {
            self.reap();
        }
        terminated
    }

    /// Waits for termination through any interrupt, unless the pool is waiting for this thread.
    pub(crate) fn finish(&self) {
        if !self.depends_on_caller() {
            block_on_uninterrupted(self.terminated());
            self.reap();
        }
    }

    pub(crate) fn await_idle(&self, timeout: Duration) -> bool {
        let idle = || {
            let control = self.lock();
            (control.is_quiet() && !self.queue().next().is_due()).then_some(())
        };
        self.await_for(self.milestones.until(idle), timeout)
    }

    fn await_for(&self, milestone: impl Future<Output = ()>, timeout: Duration) -> bool {
        !self.depends_on_caller() && block_on(milestone, Moment::after(timeout)).is_ok()
    }

    /// The threads have run their last destructor; this waits the instant until the OS has let go.
    fn reap(&self) {
        let exited = mem::take(&mut self.lock().exited);
        for thread in exited {
            // A worker contains every panic, so an error is the factory's own, and was printed.
            let _ = thread.join();
        }
    }
}

impl Control {
    /// Whether a pool that is shutting down still means to run `task`.
    pub(crate) fn wants(&self, task: &Task, now: Moment) -> bool {
        let early = || task.due().is_some_and(|due| due > now);
        !(task.is_periodic() || (self.timers_cancelled && early()))
    }
}
