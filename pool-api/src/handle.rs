//! The caller's end of a task.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::task::Receiver;
use crate::wait::{Help, Spin, block_on, block_on_helping};
use crate::{CancelOnDrop, JoinError, Moment};

/// The way to a task's value: [`join`](Self::join) it, or `.await` it under any async runtime.
///
/// It settles exactly once. Dropping it detaches the task, which still runs; see
/// [`cancel_on_drop`](Self::cancel_on_drop) for the opposite.
///
/// ```
/// use pool_api::{Cancellation, JoinError, Task};
///
/// let (task, handle) = Task::with_handle(|| "never");
/// assert_eq!(handle.cancel(), Cancellation::Cancelled);
/// assert_eq!(task.run(), None);
/// assert!(matches!(handle.join(), Err(JoinError::Cancelled)));
/// ```
#[doc(alias = "Future")]
#[must_use = "dropping a handle detaches the task; use `execute` if the result does not matter"]
pub struct TaskHandle<T>(Receiver<T>);

/// What [`TaskHandle::cancel`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancellation {
    /// The task was waiting. It will not start, and its captures have been dropped.
    Cancelled,
    /// The task is running and has been [interrupted](crate::interrupt). The handle will give
    /// whatever it returns. A periodic task will not run again.
    Interrupted,
    /// The task had already ended. Nothing changed.
    TooLate,
}

impl<T> TaskHandle<T> {
    #[inline]
    pub(crate) fn new(receiver: Receiver<T>) -> Self {
        Self(receiver)
    }

    /// Waits for the task's value.
    ///
    /// On a worker of the task's own pool, this runs the task if it is due and has not started, so
    /// tasks can wait for their subtasks on a pool of any size.
    ///
    /// # Panics
    /// If awaiting the handle has already given its value.
    #[doc(alias = "get")]
    #[inline(always)]
    pub fn join(mut self) -> Result<T, JoinError> {
        if !self.0.is_ready_to_take() {
            self.wait()?;
        }
        self.0.try_take().expect("the value was already awaited")
    }

    /// Like [`join`](Self::join), but gives the handle back unless the task is done.
    #[doc(alias = "resultNow")]
    #[inline(always)]
    pub fn try_join(mut self) -> Result<Result<T, JoinError>, Self> {
        match self.0.try_take() {
            Some(output) => Ok(output),
            None => {
                assert!(self.0.has_output_left(), "the value was already awaited");
                Err(self)
            }
        }
    }

    /// Like [`join`](Self::join), but gives the handle back if `timeout` passes first or the
    /// waiting task is interrupted. It never runs the task.
    pub fn join_timeout(self, timeout: Duration) -> Result<Result<T, JoinError>, Self> {
        self.wait_timeout(timeout);
        self.try_join()
    }

    /// Waits as [`join`](Self::join) does, but leaves the value in the handle. It fails only with
    /// [`JoinError::Interrupted`] or [`JoinError::WouldDeadlock`].
    pub fn wait(&self) -> Result<(), JoinError> {
        let settled = match self.help() {
            Help::Ran => self.is_done(),
            Help::NotNeeded | Help::RunningElsewhere => self.settles_soon(),
            Help::Later(_) | Help::WouldDeadlock => false,
        };
        if settled {
            return Ok(());
        }
        block_on_helping(self.0.settled(), || self.help())
    }

    /// Resolves once the task is done, and leaves the value in the handle.
    pub async fn settled(&self) {
        self.0.settled().await;
    }

    /// Waits up to `timeout`, and returns whether the task is done. The task is left alone.
    pub fn wait_timeout(&self, timeout: Duration) -> bool {
        if self.is_done() || timeout.is_zero() {
            return self.is_done();
        }
        let deadline = Moment::after(timeout);
        self.settles_soon() || block_on(self.0.settled(), deadline).is_ok()
    }

    /// Whether the task has ended, in any way. If so, [`join`](Self::join) does not block.
    #[doc(alias = "isDone")]
    #[inline]
    pub fn is_done(&self) -> bool {
        self.0.is_done()
    }

    /// Whether [`join`](Self::join) would give [`JoinError::Cancelled`] at once.
    #[doc(alias = "isCancelled")]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Cancels a waiting task, or interrupts a running one.
    pub fn cancel(&self) -> Cancellation {
        self.0.cancel(true)
    }

    /// Cancels the task only if it is waiting, and returns whether it was.
    pub fn cancel_if_waiting(&self) -> bool {
        self.0.cancel(false) == Cancellation::Cancelled
    }

    /// A handle that cancels the task when it is dropped.
    pub fn cancel_on_drop(self) -> CancelOnDrop<T> {
        self.into()
    }

    /// The time until the task's next run is due. Zero if it is due, running or done.
    #[doc(alias = "getDelay")]
    pub fn remaining_delay(&self) -> Duration {
        self.0.remaining_delay()
    }

    /// Runs the task on this thread, if this is a worker of its pool and it is due and unstarted.
    /// For building waits on several tasks with [`block_on_helping`].
    #[inline]
    pub fn help(&self) -> Help {
        self.0.help()
    }

    fn settles_soon(&self) -> bool {
        self.is_done() || Spin::briefly(|| self.is_done())
    }
}

impl<T> Future for TaskHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll(context)
    }
}

impl<T> fmt::Debug for TaskHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskHandle")
            .field("done", &self.is_done())
            .finish()
    }
}
