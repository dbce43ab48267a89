//! The queue as a pool sees it.

use std::fmt;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use pool_api::sync::atomic::{AtomicUsize, Ordering};
use pool_api::{Abilities, CapacityError, Eviction, Lane, PushError, Queue};

use crate::inlets::own_inlet;
use crate::lane::WorkerLane;
use crate::store::{Search, Store};

/// Gives each worker a [lane](Queue::lane) of its own, and lets anyone steal from it.
///
/// See the [crate's front page](crate) for its order and its limits.
///
/// ```
/// use pool_api::{PushError, Queue};
/// use pool_queue_work_stealing::WorkStealingQueue;
///
/// let queue = WorkStealingQueue::bounded(1)?;
/// queue.push("outside")?;
/// assert_eq!(queue.push("too many"), Err(PushError::Full("too many")));
/// queue.lane().unwrap().push("a worker's own")?;
/// assert_eq!(queue.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "ForkJoinPool", alias = "WorkQueue")]
pub struct WorkStealingQueue<T> {
    store: Arc<Store<T>>,
    /// Counts the pops of those who have no lane, so that they take turns as a lane does.
    pops: CachePadded<AtomicUsize>,
}

impl<T: Send> WorkStealingQueue<T> {
    /// A queue that is never full.
    pub fn new() -> Self {
        Self::with_bound(None)
    }

    /// A queue that refuses outside pushes once it holds about `capacity` items.
    pub fn bounded(capacity: usize) -> Result<Self, CapacityError> {
        CapacityError::check::<T>(capacity).map(|capacity| Self::with_bound(Some(capacity)))
    }

    fn with_bound(capacity: Option<usize>) -> Self {
        Self {
            store: Arc::new(Store::new(capacity)),
            pops: CachePadded::new(AtomicUsize::new(0)),
        }
    }
}

impl<T: Send + 'static> Queue<T> for WorkStealingQueue<T> {
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        let store = &*self.store;
        match store.inlets.admit(slack, || store.len()) {
            Some((fifo, _counting)) => fifo.push_with_slack(item, 0),
            None if store.is_closed() => Err(PushError::Closed(item)),
            None => Err(PushError::Full(item)),
        }
    }

    fn pop(&self) -> Option<T> {
        let search = Search::after(self.pops.fetch_add(1, Ordering::Relaxed));
        self.store.pop(&search, None)
    }

    fn len(&self) -> usize {
        self.store.len()
    }

    fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    fn capacity(&self) -> Option<usize> {
        self.store.inlets.capacity()
    }

    fn close(&self) {
        self.store.close();
    }

    fn reopen(&self) {
        self.store.reopen();
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.store.extract(select)
    }

    /// Gives up the oldest item of a share, or else of the caller's own inlet, or else any item.
    fn evict(&self, _newcomer: &T) -> Eviction<T> {
        let search = Search::default();
        search.fifo.set(Some(own_inlet()));
        let shared = self.store.pop_a_share();
        let oldest = shared.or_else(|| self.store.pop_any(&search));
        oldest.map_or(Eviction::Nothing, Eviction::Evicted)
    }

    fn set_capacity(&self, capacity: Option<usize>) -> Result<(), CapacityError> {
        let capacity = capacity.map(CapacityError::check::<T>).transpose()?;
        self.store.inlets.set_capacity(capacity);
        Ok(())
    }

    fn abilities(&self) -> Abilities {
        Abilities::OVERFLOWS
    }

    fn lane(&self) -> Option<Box<dyn Lane<T>>> {
        Some(Box::new(WorkerLane::new(Arc::clone(&self.store))))
    }
}

impl<T: Send> Default for WorkStealingQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send> fmt::Debug for WorkStealingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkStealingQueue")
            .field("len", &self.store.len())
            .field("capacity", &self.store.inlets.capacity())
            .finish()
    }
}
