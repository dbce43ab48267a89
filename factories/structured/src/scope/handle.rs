//! The user's end of a scope's task.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pool_api::{Cancellation, JoinError, TaskHandle};

use super::entry::{Joinable, Watched};
use super::ledger::Ledger;
use crate::waiting::unrun;

/// The way to the value of a task in a [`Scope`](crate::Scope).
///
/// If it is dropped, the task still runs, and the scope drops the value or raises the panic.
#[must_use = "use `execute` if the result does not matter"]
pub struct ScopedHandle<'scope, T> {
    task: Arc<Joinable<T>>,
    ledger: &'scope Ledger,
}

impl<'scope, T> ScopedHandle<'scope, T> {
    pub(super) fn new(task: Arc<Joinable<T>>, ledger: &'scope Ledger) -> Self {
        Self { task, ledger }
    }

    /// Waits for the value, as [`TaskHandle::join`] does. A panic that this returns is not raised
    /// again by the scope.
    pub fn join(self) -> Result<T, JoinError> {
        self.task.with(Watched::wait_until_done).transpose()?;
        // The scope is first only if this is called by the destructor of another unclaimed value.
        let outcome = self.task.take().ok_or(JoinError::Cancelled)?;
        if let Some(why) = outcome.as_ref().err().and_then(unrun) {
            self.ledger.note_error(JoinError::from(why).into());
        }
        outcome
    }

    /// See [`TaskHandle::wait_timeout`].
    pub fn wait_timeout(&self, timeout: Duration) -> bool {
        let done = self.task.with(|task| task.wait_timeout(timeout));
        done.unwrap_or(true)
    }

    /// See [`TaskHandle::is_done`].
    pub fn is_done(&self) -> bool {
        self.task.with(TaskHandle::is_done).unwrap_or(true)
    }

    /// See [`TaskHandle::cancel`]. If that keeps the task from running, the scope ends with an
    /// error.
    pub fn cancel(&self) -> Cancellation {
        let cancelled = self.task.with(TaskHandle::cancel);
        cancelled.unwrap_or(Cancellation::TooLate)
    }
}

impl<T> fmt::Debug for ScopedHandle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedHandle")
            .field("done", &self.is_done())
            .finish()
    }
}
