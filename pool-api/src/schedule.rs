//! Things that run tasks later, or again and again.

use std::time::Duration;

use crate::{Cadence, ExecutorService, Rejected, Repeat, ScheduledHandle, Task};

/// An [`ExecutorService`] that honours [`Task::delay`] and repeats [`Task::periodic`].
///
/// Nothing starts early. Tasks start in due order, ties in submission order. Callers use the
/// methods of [`ScheduleExt`].
pub trait ScheduledExecutorService: ExecutorService {}

/// The ways to schedule a closure on any [`ScheduledExecutorService`], trait objects included.
///
/// Runs of one periodic task never overlap. The series ends when it is cancelled, when it panics,
/// or at shutdown. Dropping a handle leaves the task scheduled.
pub trait ScheduleExt: ScheduledExecutorService {
    /// Runs `work` once, no sooner than `delay` from now.
    #[inline]
    fn schedule<T: Send + 'static>(
        &self,
        delay: Duration,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<ScheduledHandle<T>, Rejected> {
        let (task, handle) = Task::with_handle(work);
        self.execute_task(task.delay(delay))?;
        Ok(handle.into())
    }

    /// Runs `work` after `initial_delay` and then every `period`, without drift.
    #[doc(alias = "scheduleAtFixedRate")]
    fn schedule_at_fixed_rate(
        &self,
        initial_delay: Duration,
        period: Duration,
        work: impl FnMut() + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        self.schedule_periodic(initial_delay, Cadence::fixed_rate(period), endless(work))
    }

    /// Runs `work` after `initial_delay` and then `delay` after the end of each run.
    #[doc(alias = "scheduleWithFixedDelay")]
    fn schedule_with_fixed_delay(
        &self,
        initial_delay: Duration,
        delay: Duration,
        work: impl FnMut() + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        self.schedule_periodic(initial_delay, Cadence::fixed_delay(delay), endless(work))
    }

    /// Runs `work` after `initial_delay` and then at `cadence`. Each run says what comes next, so
    /// the task can stop itself or back off.
    fn schedule_periodic(
        &self,
        initial_delay: Duration,
        cadence: Cadence,
        work: impl FnMut() -> Repeat + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        let (task, handle) = Task::periodic(cadence, work)?;
        self.execute_task(task.delay(initial_delay))?;
        Ok(handle)
    }
}

impl<E: ScheduledExecutorService + ?Sized> ScheduleExt for E {}

fn endless(mut work: impl FnMut() + Send) -> impl FnMut() -> Repeat + Send {
    move || {
        work();
        Repeat::Continue
    }
}

/// Why a periodic task was not scheduled.
#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    /// The period was zero.
    #[error("the period of a periodic task must be greater than zero")]
    ZeroPeriod,
    /// The executor refused the task.
    #[error(transparent)]
    Rejected(#[from] Rejected),
}
