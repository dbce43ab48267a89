#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod chunks;

use std::{fmt, mem};

use crossbeam_utils::CachePadded;
use pool_api::sync::atomic::AtomicUsize;
use pool_api::sync::atomic::Ordering::{Acquire, Release};
use pool_api::sync::{Mutex, MutexGuard};
use pool_api::{Abilities, CapacityError, PushError, Queue};
pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};

use crate::chunks::{CHUNK_LEN, Chunk, Chunks, Head};

/// A FIFO queue of linked chunks. See the [crate docs](crate).
#[doc(alias = "LinkedBlockingQueue")]
pub struct LinkedQueue<T> {
    /// Whoever takes both locks takes this one first.
    head: CachePadded<End<Head<T>>>,
    tail: CachePadded<End<Tail<T>>>,
}

#[repr(C)]
struct End<S> {
    /// How many items have passed this end, wrapping. Written under the lock, read without it.
    count: AtomicUsize,
    state: Mutex<S>,
}

struct Tail<T> {
    chunks: Chunks<T>,
    capacity: Option<usize>,
    /// The most slack that the storage can honour.
    max_slack: usize,
    /// An earlier value of the head's count, refreshed only when the queue looks full.
    known_popped: usize,
    closed: bool,
}

impl<S> End<S> {
    fn new(state: S) -> CachePadded<Self> {
        CachePadded::new(Self {
            state: Mutex::new(state),
            count: AtomicUsize::new(0),
        })
    }

    #[inline]
    fn count(&self) -> usize {
        self.count.load(Acquire)
    }

    /// Call with the lock held.
    #[inline]
    fn advance(&self, items: usize) {
        self.count.store(self.count().wrapping_add(items), Release);
    }
}

impl<T> LinkedQueue<T> {
    /// A queue with no bound.
    pub fn unbounded() -> Self {
        Self::in_chunks_of(CHUNK_LEN)
    }

    /// For the work-stealing queue: one with no bound, that [hands over](Self::hand_over_chunk) at most
    /// `chunk_len` items at a time.
    #[doc(hidden)]
    pub fn in_chunks_of(chunk_len: usize) -> Self {
        Self::with_storage(Chunk::new(), Chunks::on_demand(chunk_len), None, usize::MAX)
    }

    /// A queue of at most `capacity` items. It allocates only as it fills.
    pub fn bounded(capacity: usize) -> Result<Self, CapacityError> {
        let queue = Self::unbounded();
        queue.tail.state.lock().capacity = Some(CapacityError::check::<T>(capacity)?);
        Ok(queue)
    }

    /// The storage of the array queue: room for `capacity + max_slack` items, allocated now and
    /// never again. Its capacity must not be changed.
    #[doc(hidden)]
    pub fn preallocated(capacity: usize, max_slack: usize) -> Result<Self, CapacityError> {
        let slots = CapacityError::check::<T>(capacity)?.saturating_add(max_slack);
        let (head, chunks) = Chunks::reserved(slots).or(Err(CapacityError::TooLarge(capacity)))?;
        Ok(Self::with_storage(head, chunks, Some(capacity), max_slack))
    }

    fn with_storage(
        head: Chunk<T>,
        chunks: Chunks<T>,
        capacity: Option<usize>,
        max_slack: usize,
    ) -> Self {
        Self {
            head: End::new(Head::new(head)),
            tail: End::new(Tail {
                chunks,
                capacity,
                max_slack,
                known_popped: 0,
                closed: false,
            }),
        }
    }

    /// The head chunk, locked and with an item in it, unless the queue is empty.
    #[inline(always)]
    fn front(&self) -> Option<MutexGuard<'_, Head<T>>> {
        let mut head = self.head.state.lock();
        if head.chunk.is_empty() {
            if self.tail.count() == self.head.count() {
                return None;
            }
            head.wipe();
            self.tail.state.lock().chunks.refill(&mut head);
        }
        Some(head)
    }

    /// For the delay queue: shows the oldest item to `look`, which must not use the queue.
    #[doc(hidden)]
    #[inline]
    pub fn peek<R>(&self, look: impl FnOnce(&T) -> R) -> Option<R> {
        // An empty queue is spared the lock.
        (self.head.count() != self.tail.count()).then_some(())?;
        self.front()?.peek().map(look)
    }

    /// For the delay queue: removes the oldest item if `wanted`, which must not use the queue, agrees.
    #[doc(hidden)]
    #[inline]
    pub fn pop_if(&self, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut head = self.front()?;
        head.peek().is_some_and(wanted).then_some(())?;
        self.head.advance(1);
        head.pop()
    }

    /// For the work-stealing queue: how many items have ever come, wrapping.
    #[doc(hidden)]
    #[inline]
    pub fn arrivals(&self) -> usize {
        self.tail.count()
    }

    /// For the work-stealing queue: moves the next chunk of items to `other`, which is empty and is
    /// never pushed to, unless the chunk has fewer than `at_least`. They count in `other` before they
    /// stop counting here, and what `guard` gives is held meanwhile. Returns whether it did.
    #[doc(hidden)]
    pub fn hand_over_chunk<G>(
        &self,
        other: &Self,
        at_least: usize,
        guard: impl FnOnce() -> G,
    ) -> bool {
        let Some(mut head) = self.front().filter(|head| head.chunk.len() >= at_least) else {
            return false;
        };
        let mut others_head = other.head.state.lock();
        assert!(
            others_head.chunk.is_empty(),
            "a chunk goes to an empty queue"
        );
        others_head.wipe();
        mem::swap(&mut *head, &mut *others_head);
        let _guard = guard();
        other.tail.advance(others_head.chunk.len());
        self.head.advance(others_head.chunk.len());
        true
    }
}

impl<T: Send> Queue<T> for LinkedQueue<T> {
    #[inline]
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        let mut tail = self.tail.state.lock();
        if tail.closed {
            return Err(PushError::Closed(item));
        }
        if let Some(capacity) = tail.capacity {
            let limit = capacity.saturating_add(slack.min(tail.max_slack));
            let is_full = |popped| self.tail.count().wrapping_sub(popped) >= limit;
            if is_full(tail.known_popped) {
                tail.known_popped = self.head.count();
                if is_full(tail.known_popped) {
                    return Err(PushError::Full(item));
                }
            }
        }
        tail.chunks.push(item);
        self.tail.advance(1);
        Ok(())
    }

    #[inline]
    fn pop(&self) -> Option<T> {
        let mut head = self.front()?;
        self.head.advance(1);
        head.pop()
    }

    #[inline]
    fn len(&self) -> usize {
        // The head first: it can never pass a tail that is read later.
        let popped = self.head.count();
        self.tail.count().wrapping_sub(popped)
    }

    fn capacity(&self) -> Option<usize> {
        self.tail.state.lock().capacity
    }

    fn close(&self) {
        self.tail.state.lock().closed = true;
    }

    fn reopen(&self) {
        self.tail.state.lock().closed = false;
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        let mut extracted = Vec::new();
        self.sweep(select, &mut |item| extracted.push(item));
        extracted
    }

    /// In order, and within the chunks that the queue has or may keep.
    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        let mut head = self.head.state.lock();
        let mut tail = self.tail.state.lock();
        let mut removed = 0;
        let mut sift = |item| {
            if !select(&item) {
                return Some(item);
            }
            removed += 1;
            sink(item);
            None
        };
        for _ in 0..head.chunk.len() {
            let survivor = head.pop().and_then(&mut sift);
            head.chunk.extend(survivor.map(Some));
        }
        tail.chunks.sift(sift);
        self.head.advance(removed);
    }

    fn set_capacity(&self, capacity: Option<usize>) -> Result<(), CapacityError> {
        let capacity = capacity.map(CapacityError::check::<T>).transpose()?;
        let mut tail = self.tail.state.lock();
        tail.capacity = capacity;
        tail.known_popped = self.head.count();
        Ok(())
    }

    fn abilities(&self) -> Abilities {
        Abilities::OVERFLOWS
    }
}

impl<T: Send> fmt::Debug for LinkedQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkedQueue")
            .field("len", &self.len())
            .field("capacity", &self.capacity())
            .finish()
    }
}
