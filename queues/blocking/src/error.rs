//! Why an item did not go in or come out.

use pool_api::PushError;
use pool_api::wait::Stopped;

/// A failed put, with the item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PutError<T> {
    /// There is no room, and the call does not wait.
    #[error("the queue is full")]
    Full(T),
    /// No room came in time.
    #[error("timed out waiting for room in the queue")]
    TimedOut(T),
    /// The waiting task was interrupted.
    #[error("interrupted while waiting for room in the queue")]
    Interrupted(T),
    /// The queue is closed.
    #[error("the queue is closed")]
    Closed(T),
}

impl<T> PutError<T> {
    /// The item that was not added.
    pub fn into_inner(self) -> T {
        let (Self::Full(item)
        | Self::TimedOut(item)
        | Self::Interrupted(item)
        | Self::Closed(item)) = self;
        item
    }

    pub(crate) fn stopped(why: Stopped, item: T) -> Self {
        match why {
            Stopped::TimedOut => Self::TimedOut(item),
            Stopped::Interrupted => Self::Interrupted(item),
        }
    }
}

impl<T> From<PushError<T>> for PutError<T> {
    fn from(error: PushError<T>) -> Self {
        match error {
            PushError::Full(item) => Self::Full(item),
            PushError::Closed(item) => Self::Closed(item),
        }
    }
}

/// A failed take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TakeError {
    /// No item is due, and the call does not wait.
    #[error("the queue has no item to give yet")]
    Empty,
    /// No item came in time.
    #[error("timed out waiting for an item")]
    TimedOut,
    /// The waiting task was interrupted.
    #[error("interrupted while waiting for an item")]
    Interrupted,
    /// The queue is closed and its last item has left.
    #[error("the queue is closed and empty")]
    Closed,
}

impl From<Stopped> for TakeError {
    fn from(why: Stopped) -> Self {
        match why {
            Stopped::TimedOut => Self::TimedOut,
            Stopped::Interrupted => Self::Interrupted,
        }
    }
}
