#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::mem;

use pool_api::sync::Mutex;
use pool_api::sync::atomic::AtomicUsize;
use pool_api::sync::atomic::Ordering::{Acquire, Release};
use pool_api::{Eviction, PushError, Queue};
pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};

/// A queue of capacity 0. See the [crate docs](crate).
///
/// All it ever stores are items on their way to a taker, admitted as
/// [slack](Queue::push_with_slack).
#[derive(Debug)]
pub struct SynchronousQueue<T> {
    state: Mutex<State<T>>,
    len: AtomicUsize,
}

#[derive(Debug)]
struct State<T> {
    promised: VecDeque<T>,
    closed: bool,
}

impl<T> SynchronousQueue<T> {
    /// An open queue.
    pub fn new() -> Self {
        Self {
            state: Mutex::new(State {
                promised: VecDeque::new(),
                closed: false,
            }),
            len: AtomicUsize::new(0),
        }
    }

    fn change<R>(&self, change: impl FnOnce(&mut State<T>) -> R) -> R {
        let mut state = self.state.lock();
        let result = change(&mut state);
        self.len.store(state.promised.len(), Release);
        result
    }
}

impl<T> Default for SynchronousQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send> Queue<T> for SynchronousQueue<T> {
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        self.change(|state| {
            if state.closed {
                Err(PushError::Closed(item))
            } else if state.promised.len() >= slack {
                Err(PushError::Full(item))
            } else {
                state.promised.push_back(item);
                Ok(())
            }
        })
    }

    fn pop(&self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        self.change(|state| state.promised.pop_front())
    }

    fn len(&self) -> usize {
        self.len.load(Acquire)
    }

    fn capacity(&self) -> Option<usize> {
        Some(0)
    }

    fn close(&self) {
        self.change(|state| state.closed = true);
    }

    fn reopen(&self) {
        self.change(|state| state.closed = false);
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.change(|state| {
            let items = mem::take(&mut state.promised).into_iter();
            let (extracted, kept): (Vec<T>, Vec<T>) = items.partition(|item| select(item));
            state.promised = kept.into();
            extracted
        })
    }

    /// An item here is not waiting: it has been promised to a taker.
    fn evict(&self, _: &T) -> Eviction<T> {
        Eviction::Nothing
    }
}
