#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

use std::fmt;

use pool_api::{CapacityError, PushError, Queue};
pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};
use pool_queue_linked::LinkedQueue;

/// A bounded FIFO queue in storage that is allocated once. See the [crate docs](crate).
#[doc(alias = "ArrayBlockingQueue")]
pub struct ArrayQueue<T>(LinkedQueue<T>);

impl<T> ArrayQueue<T> {
    /// A queue of at most `capacity` items.
    pub fn new(capacity: usize) -> Result<Self, CapacityError> {
        LinkedQueue::preallocated(capacity, (capacity / 4).max(64)).map(Self)
    }
}

impl<T: Send> Queue<T> for ArrayQueue<T> {
    #[inline]
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        self.0.push_with_slack(item, slack)
    }

    #[inline]
    fn pop(&self) -> Option<T> {
        self.0.pop()
    }

    #[inline]
    fn len(&self) -> usize {
        self.0.len()
    }

    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    fn close(&self) {
        self.0.close();
    }

    fn reopen(&self) {
        self.0.reopen();
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.0.extract(select)
    }

    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        self.0.sweep(select, sink);
    }
}

impl<T: Send> fmt::Debug for ArrayQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ArrayQueue").field(&self.0).finish()
    }
}
