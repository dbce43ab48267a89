//! Submitting and shutting down.

use std::mem;
use std::time::Duration;

use pool_api::wait::block_on;
use pool_api::{
    BoxFuture, Executor, ExecutorService, Moment, PoolState, RejectReason, Rejected,
    ScheduledExecutorService, Stats, Task, Unrun,
};

use super::ManualExecutor;
use super::machine::State;

impl Executor for ManualExecutor {
    fn execute_task(&self, mut task: Task) -> Result<(), Rejected> {
        let mut state = self.0.state.lock();
        let excepted = state.closing && self.0.is_own_task() && !task.is_periodic();
        if state.is_shutdown() && !excepted {
            state.stats.count_refusal(RejectReason::ShutDown);
            return Err(Rejected::new(task, RejectReason::ShutDown));
        }
        task.start_clocks(None, || state.now);
        if task.adopt(self.0.registration.id()) {
            state.enqueue(task);
        } else {
            state.stats.count_unrun(Unrun::Cancelled);
        }
        Ok(())
    }
}

impl ExecutorService for ManualExecutor {
    fn shutdown(&self) {
        self.refuse_and_end_series(false);
    }

    fn shutdown_now(&self) -> Vec<Task> {
        let mut state = self.0.state.lock();
        (state.stats.state, state.closing) = (PoolState::Stopping, false);
        let queued = mem::take(&mut state.queue);
        let running = Vec::from_iter(state.runs.iter().map(|run| run.interrupt.clone()));
        drop(state);

        let mut returned = Vec::new();
        for mut task in queued.into_values() {
            if task.is_tethered() {
                self.cancel(task);
            } else if task.release() {
                self.0.count_unrun(Unrun::Returned);
                returned.push(task);
            }
        }
        running.iter().for_each(|interrupt| interrupt.raise());
        self.0.changed.wake_all();
        returned
    }

    /// Runs everything, and moves the clock as far as the last one-shot timer.
    fn close(&self) {
        self.refuse_and_end_series(true);
        self.await_termination(Duration::MAX);
    }

    fn is_shutdown(&self) -> bool {
        self.0.state.lock().is_shutdown()
    }

    fn is_terminated(&self) -> bool {
        self.0.state.lock().is_terminated()
    }

    /// [Advances](Self::advance) until termination, or else by `timeout`.
    fn await_termination(&self, timeout: Duration) -> bool {
        let target = self.0.clock() + timeout;
        let terminated = self.drive(target, timeout) && self.is_terminated();
        if !terminated && !self.0.is_own_task() {
            self.0.move_clock_to(target);
        }
        terminated
    }

    /// Runs nothing: it waits for another caller to drive the executor.
    fn await_termination_async(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.until(State::is_terminated))
    }

    /// [Runs until idle](Self::run_until_idle).
    fn await_idle(&self, timeout: Duration) -> bool {
        self.drive(self.0.clock(), timeout)
    }

    fn stats(&self) -> Stats {
        let state = self.0.state.lock();
        let mut stats = state.stats.clone();
        stats.active = state.runs.len();
        if state.is_terminated() {
            stats.state = PoolState::Terminated;
        }
        stats
    }
}

impl ScheduledExecutorService for ManualExecutor {}

impl ManualExecutor {
    fn refuse_and_end_series(&self, closing: bool) {
        let mut state = self.0.state.lock();
        state.closing = closing && (state.closing || !state.is_shutdown());
        state.stats.state = state.stats.state.max(PoolState::ShutDown);
        let series = Vec::from_iter(state.queue.extract_if(.., |_, task| task.is_periodic()));
        drop(state);
        series.into_iter().for_each(|(_, task)| self.cancel(task));
        self.0.changed.wake_all();
    }

    fn cancel(&self, task: Task) {
        if let Some(task) = task.claim() {
            self.0.abandon(task, Unrun::Cancelled);
        }
    }

    /// Runs what is due by `target`, and returns whether nothing is running afterwards. Only if
    /// another thread drives too is there anything to wait for, up to `timeout` of real time.
    fn drive(&self, target: Moment, timeout: Duration) -> bool {
        if self.0.is_own_task() {
            return false;
        }
        self.0.run_due_by(target);
        let at_rest = self.until(|state| state.runs.is_empty());
        block_on(at_rest, Moment::after(timeout)).is_ok()
    }

    async fn until(&self, condition: fn(&State) -> bool) {
        let met = || condition(&self.0.state.lock()).then_some(());
        self.0.changed.until(met).await;
    }
}
