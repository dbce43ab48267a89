//! Why running several tasks gave no answer.

use std::convert::Infallible;
use std::fmt;

use crate::wait::Stopped;
use crate::{JoinError, Rejected};

/// Why a method of [`InvokeExt`](crate::InvokeExt) failed. `E` is the error type of the tasks given
/// to `invoke_any`.
#[derive(Debug)]
#[non_exhaustive]
pub enum InvokeError<E = Infallible> {
    /// The executor refused one of the tasks. That of `invoke_any` is cancelled with the rest, so
    /// running it does nothing.
    Rejected(Rejected),
    /// The calling task was interrupted.
    Interrupted,
    /// Only the calling worker could run the tasks, and it may not.
    WouldDeadlock,
    /// `invoke_any` was given no tasks.
    NoTasks,
    /// No task of `invoke_any_timeout` succeeded in time.
    #[doc(alias = "TimeoutException")]
    TimedOut,
    /// Every task of `invoke_any` failed. The failures are in input order.
    AllFailed(Vec<Failure<E>>),
}

/// How one task of [`invoke_any`](crate::InvokeExt::invoke_any) failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure<E> {
    /// It returned this error.
    #[error("{0}")]
    Returned(E),
    /// It panicked or never ran.
    #[error(transparent)]
    NoValue(JoinError),
}

impl<E> InvokeError<E> {
    /// From the error of a wait, which is one of two.
    pub(super) fn of_wait(error: JoinError) -> Self {
        match error {
            JoinError::WouldDeadlock => Self::WouldDeadlock,
            _ => Self::Interrupted,
        }
    }

    pub(super) fn of_timed_wait(stopped: Stopped) -> Self {
        match stopped {
            Stopped::TimedOut => Self::TimedOut,
            Stopped::Interrupted => Self::Interrupted,
        }
    }
}

impl<E> From<Rejected> for InvokeError<E> {
    fn from(rejected: Rejected) -> Self {
        Self::Rejected(rejected)
    }
}

impl<E: fmt::Display> fmt::Display for InvokeError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejected) => rejected.fmt(f),
            Self::Interrupted => JoinError::Interrupted.fmt(f),
            Self::WouldDeadlock => JoinError::WouldDeadlock.fmt(f),
            Self::NoTasks => f.write_str("there are no tasks to invoke"),
            Self::TimedOut => f.write_str("no task succeeded before the timeout"),
            Self::AllFailed(failures) => {
                f.write_str("every task failed")?;
                let (first, count) = (failures.first(), failures.len());
                first.map_or(Ok(()), |first| write!(f, "; the first of {count}: {first}"))
            }
        }
    }
}

impl<E: fmt::Debug + fmt::Display> std::error::Error for InvokeError<E> {}
