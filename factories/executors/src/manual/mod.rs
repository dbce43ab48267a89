//! An executor that runs nothing until a test tells it to, by a clock that the test moves.

mod machine;
mod run;
mod service;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::machine::Machine;

/// A [`ScheduledExecutorService`](crate::ScheduledExecutorService) for tests. It has no threads, and
/// its clock moves only when told to, so an hour of timers takes no time and always goes the same
/// way.
///
/// Tasks run on the thread that calls [`run_until_idle`](Self::run_until_idle) or
/// [`advance`](Self::advance), in due order and ties in submission order. Any thread may submit,
/// but one at a time should drive. Clones share the executor, and dropping the last one cancels
/// what is queued.
///
/// ```
/// use std::sync::mpsc::channel;
/// use std::time::Duration;
/// use pool_executors::{ManualExecutor, prelude::*};
///
/// const HOUR: Duration = Duration::from_secs(3600);
///
/// let executor = ManualExecutor::new();
/// let (backed_up, backups) = channel();
/// let nightly = executor.schedule_at_fixed_rate(2 * HOUR, 24 * HOUR, move || {
///     backed_up.send(()).unwrap();
/// })?;
///
/// executor.advance(7 * 24 * HOUR);
/// assert_eq!(backups.try_iter().count(), 7);
/// assert_eq!(nightly.remaining_delay(), 2 * HOUR);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Waiting
/// `await_idle`, `await_termination` and `close` drive the executor themselves, by its clock. Other
/// waits do not, so outside a task, `join` only what has run.
///
/// A task may join a task that is due, or use `invoke_all`, `scope` or `map`: it runs them itself,
/// as a pool's worker would. If it joins a timer that is not due, nothing could move the clock, so
/// it is interrupted. Timeouts and `interrupt::sleep` keep to the real clock.
#[derive(Clone)]
pub struct ManualExecutor(Arc<Machine>);

impl ManualExecutor {
    /// An executor with nothing queued.
    pub fn new() -> Self {
        Self(Machine::new())
    }

    /// Runs every task that is due, including those that they submit, and returns the number of
    /// runs. A panic does not unwind: it goes to the task's handle, or else to the log.
    pub fn run_until_idle(&self) -> usize {
        self.advance(Duration::ZERO)
    }

    /// Moves the clock on by `duration`, stopping at each task's due time to run it, and returns
    /// the number of runs.
    pub fn advance(&self, duration: Duration) -> usize {
        let target = self.0.clock() + duration;
        let runs = self.0.run_due_by(target);
        self.0.move_clock_to(target);
        runs
    }

    /// Moves the clock on by `duration` and runs nothing, as if the machine had stalled. Called by
    /// a task, it makes that task take so long, which counts against its run limit.
    pub fn stall(&self, duration: Duration) {
        self.0.move_clock_to(self.0.clock() + duration);
    }

    /// How far the clock has moved.
    pub fn elapsed(&self) -> Duration {
        self.0.clock().since(self.0.started)
    }
}

impl Default for ManualExecutor {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for ManualExecutor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManualExecutor")
            .field("elapsed", &self.elapsed())
            .finish_non_exhaustive()
    }
}
