//! One worker's deque, and what others must know of its owner's unfinished steps.

use std::sync::Arc;

use crossbeam_deque::{Steal, Stealer, Worker};
use crossbeam_utils::{Backoff, CachePadded};
use pool_api::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use pool_queue_linked::LinkedQueue;

/// The end of a deque that anyone may use.
pub(crate) struct Deque<T> {
    stealer: Stealer<T>,
    /// Beside the deque: a chunk of an inlet that the owner has taken to work through.
    pub(crate) share: LinkedQueue<T>,
    steps: CachePadded<Steps>,
}

/// Written by the owner alone.
struct Steps {
    /// The owner may have seen the queue open, and has not finished its push.
    pushing: AtomicBool,
    /// Odd while the owner holds an item that it may put back. A deque cannot be peeked at.
    peeks: AtomicUsize,
}

/// The end of a deque that one thread at a time uses.
pub(crate) struct Owner<T> {
    worker: Worker<T>,
    deque: Arc<Deque<T>>,
}

impl<T> Deque<T> {
    /// Never too low. It may be one too high while the owner peeks.
    pub(crate) fn len(&self) -> usize {
        let (len, peeked) = self.observe(Stealer::len);
        len + usize::from(peeked)
    }

    /// Removes the oldest item. Taking one at a time leaves none out of sight in transit.
    pub(crate) fn steal(&self) -> Option<T> {
        let backoff = Backoff::new();
        // Looking is cheaper than a failed steal, which pins an epoch.
        while self.len() > 0 {
            match self.stealer.steal() {
                Steal::Success(item) => return Some(item),
                Steal::Retry | Steal::Empty => backoff.snooze(),
            }
        }
        None
    }

    /// Waits out a push that may have missed the closing of the queue.
    pub(crate) fn await_push(&self) {
        let backoff = Backoff::new();
        while self.steps.pushing.load(Ordering::Acquire) {
            backoff.snooze();
        }
    }

    /// What `look` saw, and whether a peek may have hidden an item from it.
    fn observe<R>(&self, look: impl FnOnce(&Stealer<T>) -> R) -> (R, bool) {
        let before = self.steps.peeks.load(Ordering::Acquire);
        let seen = look(&self.stealer);
        let after = self.steps.peeks.load(Ordering::Acquire);
        (seen, before % 2 == 1 || before != after)
    }
}

impl<T> Owner<T> {
    pub(crate) fn new() -> Self {
        let worker = Worker::new_lifo();
        let deque = Arc::new(Deque {
            stealer: worker.stealer(),
            share: LinkedQueue::unbounded(),
            steps: CachePadded::new(Steps {
                pushing: AtomicBool::new(false),
                peeks: AtomicUsize::new(0),
            }),
        });
        Self { worker, deque }
    }

    #[inline]
    pub(crate) fn share(&self) -> &LinkedQueue<T> {
        &self.deque.share
    }

    pub(crate) fn deque(&self) -> Arc<Deque<T>> {
        Arc::clone(&self.deque)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.worker.len()
    }

    /// Call before reading whether the queue is closed. A closer sets that flag, fences and calls
    /// [`Deque::await_push`], so either the pusher sees the flag or the closer sees the push finish.
    #[inline]
    pub(crate) fn announce_push(&self) -> Announcement<'_> {
        let pushing = &self.deque.steps.pushing;
        pushing.store(true, Ordering::Release);
        fence(Ordering::SeqCst);
        Announcement(pushing)
    }

    #[inline]
    pub(crate) fn push(&self, item: T) {
        self.worker.push(item);
    }

    #[inline]
    pub(crate) fn pop(&self) -> Option<T> {
        self.worker.pop()
    }

    #[inline]
    pub(crate) fn pop_if(&self, wanted: &dyn Fn(&T) -> bool) -> Option<T> {
        if self.worker.is_empty() {
            return None;
        }
        self.count_peek();
        // Whoever sees the deque shortened then sees the odd count.
        fence(Ordering::Release);
        let mut peek = Peek {
            owner: self,
            item: self.worker.pop(),
        };
        peek.item.take_if(|item| wanted(item))
    }

    #[inline]
    fn count_peek(&self) {
        let peeks = &self.deque.steps.peeks;
        let count = peeks.load(Ordering::Relaxed).wrapping_add(1);
        peeks.store(count, Ordering::Release);
    }
}

/// Lasts as long as a push does.
pub(crate) struct Announcement<'a>(&'a AtomicBool);

impl Drop for Announcement<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

/// Puts an unwanted item back, even if the judge of that panics.
struct Peek<'a, T> {
    owner: &'a Owner<T>,
    item: Option<T>,
}

impl<T> Drop for Peek<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(item) = self.item.take() {
            self.owner.push(item);
        }
        self.owner.count_peek();
    }
}
