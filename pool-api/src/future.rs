//! Handles with a twist, and what all handles have in common.

use std::ops::Deref;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::{Cancellation, JoinError, TaskHandle};

/// Any handle to a task, for code that takes more than one kind. It is also a [`Future`].
#[doc(alias = "Future")]
pub trait TaskFuture<T>: Future<Output = Result<T, JoinError>> {
    /// The plain handle inside.
    fn as_handle(&self) -> &TaskHandle<T>;

    /// See [`TaskHandle::join`].
    fn join(self) -> Result<T, JoinError>
    where
        Self: Sized;

    /// See [`TaskHandle::wait_timeout`].
    fn wait_timeout(&self, timeout: Duration) -> bool {
        self.as_handle().wait_timeout(timeout)
    }

    /// See [`TaskHandle::is_done`].
    fn is_done(&self) -> bool {
        self.as_handle().is_done()
    }

    /// See [`TaskHandle::is_cancelled`].
    fn is_cancelled(&self) -> bool {
        self.as_handle().is_cancelled()
    }

    /// See [`TaskHandle::cancel`].
    fn cancel(&self) -> Cancellation {
        self.as_handle().cancel()
    }
}

impl<T> TaskFuture<T> for TaskHandle<T> {
    fn as_handle(&self) -> &Self {
        self
    }

    fn join(self) -> Result<T, JoinError> {
        Self::join(self)
    }
}

/// The handle of a scheduled task: a [`TaskHandle`] that may be ignored, as a timer's often is.
#[derive(Debug)]
#[doc(alias = "ScheduledFuture")]
pub struct ScheduledHandle<T>(TaskHandle<T>);

impl<T> ScheduledHandle<T> {
    /// See [`TaskHandle::join`]. For a periodic task it waits for the end of the series.
    pub fn join(self) -> Result<T, JoinError> {
        self.0.join()
    }

    /// See [`TaskHandle::join_timeout`].
    pub fn join_timeout(self, timeout: Duration) -> Result<Result<T, JoinError>, Self> {
        self.0.join_timeout(timeout).map_err(Self)
    }

    /// See [`TaskHandle::cancel_on_drop`].
    pub fn cancel_on_drop(self) -> CancelOnDrop<T> {
        self.0.into()
    }

    /// The plain handle.
    pub fn into_handle(self) -> TaskHandle<T> {
        self.0
    }
}

impl<T> From<TaskHandle<T>> for ScheduledHandle<T> {
    #[inline]
    fn from(handle: TaskHandle<T>) -> Self {
        Self(handle)
    }
}

impl<T> Deref for ScheduledHandle<T> {
    type Target = TaskHandle<T>;

    fn deref(&self) -> &TaskHandle<T> {
        &self.0
    }
}

impl<T> Future for ScheduledHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context)
    }
}

impl<T> TaskFuture<T> for ScheduledHandle<T> {
    fn as_handle(&self) -> &TaskHandle<T> {
        self
    }

    fn join(self) -> Result<T, JoinError> {
        Self::join(self)
    }
}

/// A [`TaskHandle`] that [cancels](TaskHandle::cancel) its task when it is dropped: for work that
/// nobody needs once an async caller has gone.
#[derive(Debug)]
#[must_use = "dropping this cancels the task"]
pub struct CancelOnDrop<T>(Option<TaskHandle<T>>);

const ARMED: &str = "only `into_handle` empties the guard";

impl<T> CancelOnDrop<T> {
    /// See [`TaskHandle::join`]. If the wait fails, the task is cancelled.
    pub fn join(self) -> Result<T, JoinError> {
        self.wait()?;
        self.into_handle().join()
    }

    /// The plain handle, which no longer cancels.
    pub fn into_handle(mut self) -> TaskHandle<T> {
        self.0.take().expect(ARMED)
    }
}

impl<T> From<TaskHandle<T>> for CancelOnDrop<T> {
    fn from(handle: TaskHandle<T>) -> Self {
        Self(Some(handle))
    }
}

impl<T> Drop for CancelOnDrop<T> {
    fn drop(&mut self) {
        self.0.as_ref().map(TaskHandle::cancel);
    }
}

impl<T> Deref for CancelOnDrop<T> {
    type Target = TaskHandle<T>;

    fn deref(&self) -> &TaskHandle<T> {
        self.0.as_ref().expect(ARMED)
    }
}

impl<T> Future for CancelOnDrop<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(self.0.as_mut().expect(ARMED)).poll(context)
    }
}

impl<T> TaskFuture<T> for CancelOnDrop<T> {
    fn as_handle(&self) -> &TaskHandle<T> {
        self
    }

    fn join(self) -> Result<T, JoinError> {
        Self::join(self)
    }
}
