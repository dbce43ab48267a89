//! Running several tasks, and waiting for all of them or for the first success.

mod all;
mod any;
mod error;

use std::time::Duration;

pub use error::{Failure, InvokeError};

use crate::{Executor, JoinError, Moment, TaskHandle};

/// The ways to run several closures on any [`Executor`], trait objects included.
///
/// Whichever way a call ends, it cancels the tasks that are left: those that wait never start, and
/// those that run are [interrupted](crate::interrupt) but not waited for. `shutdown_now` cancels
/// these tasks rather than returning them, so the calls end.
///
/// On a worker of the same pool, the untimed forms run their own unstarted tasks. The timed forms
/// never do, and look at the clock between submissions: a policy that blocks the submitter or runs
/// a task on it can carry them past the deadline.
///
/// ```
/// use pool_api::InvokeExt;
///
/// # let pool = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
/// let squares = pool.invoke_all((1..=3).map(|n| move || n * n))?;
/// assert_eq!(squares.into_iter().collect::<Result<Vec<_>, _>>()?, [1, 4, 9]);
///
/// let number = pool.invoke_any(["many", "42"].map(|text| move || text.parse::<u32>()))?;
/// assert_eq!(number, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait InvokeExt: Executor {
    /// Runs every task, and returns their outcomes in input order. One failure stops no other.
    #[doc(alias = "invokeAll")]
    fn invoke_all<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item = impl FnOnce() -> T + Send + 'static>,
    ) -> Result<Vec<Result<T, JoinError>>, InvokeError> {
        all::invoke(self, tasks, None)
    }

    /// Like [`invoke_all`](Self::invoke_all), but gives up on what is unfinished after `timeout`.
    /// The outcome of a task that had not started is then [`JoinError::Cancelled`], and that of one
    /// still running is [`JoinError::Interrupted`].
    fn invoke_all_timeout<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item = impl FnOnce() -> T + Send + 'static>,
        timeout: Duration,
    ) -> Result<Vec<Result<T, JoinError>>, InvokeError> {
        all::invoke(self, tasks, Some(Moment::after(timeout)))
    }

    /// Runs the tasks until one returns `Ok`, and returns its value.
    #[doc(alias = "invokeAny")]
    fn invoke_any<T: Send + 'static, E: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item = impl FnOnce() -> Result<T, E> + Send + 'static>,
    ) -> Result<T, InvokeError<E>> {
        any::invoke(self, tasks, None)
    }

    /// Like [`invoke_any`](Self::invoke_any), but fails with [`InvokeError::TimedOut`] after
    /// `timeout`.
    fn invoke_any_timeout<T: Send + 'static, E: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item = impl FnOnce() -> Result<T, E> + Send + 'static>,
        timeout: Duration,
    ) -> Result<T, InvokeError<E>> {
        any::invoke(self, tasks, Some(Moment::after(timeout)))
    }
}

impl<E: Executor + ?Sized> InvokeExt for E {}

fn has_passed(deadline: Option<Moment>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Moment::now())
}

/// The waiting tasks go first, or a worker that an interrupt has freed would start one.
fn cancel_all<'a, T: 'a>(handles: impl Iterator<Item = &'a TaskHandle<T>> + Clone) {
    for handle in handles.clone() {
        handle.cancel_if_waiting();
    }
    for handle in handles {
        handle.cancel();
    }
}
