//! The ways in for threads that have no lane, and the bound on them.

use std::array;
use std::cell::Cell;

use crossbeam_utils::CachePadded;
use pool_api::sync::atomic::{AtomicUsize, Ordering};
use pool_api::sync::{Mutex, MutexGuard, thread_local};
use pool_queue_linked::LinkedQueue;

pub(crate) const INLETS: usize = 4;
/// An inlet is credited with one part in this many of the free room, up to a limit.
const CREDIT_SHARE: usize = 4 * INLETS;
const MOST_CREDIT: usize = 255;

/// Keeps other pushers from counting the items.
pub(crate) type Counting<'a> = MutexGuard<'a, Option<usize>>;

pub(crate) struct Inlets<T> {
    inlets: [Inlet<T>; INLETS],
    /// Locked from counting the items to pushing, which makes a bound exact where it gives no credit.
    capacity: Mutex<Option<usize>>,
}

struct Inlet<T> {
    fifo: LinkedQueue<T>,
    /// At this many arrivals the items must be counted again, which reads every worker's cache lines.
    recount_at: CachePadded<AtomicUsize>,
}

impl<T> Inlet<T> {
    /// Pushes that race may pass the mark, and then the difference wraps.
    #[inline]
    fn has_credit(&self) -> bool {
        let mark = self.recount_at.load(Ordering::Relaxed);
        (1..=MOST_CREDIT).contains(&mark.wrapping_sub(self.fifo.arrivals()))
    }

    fn set_credit(&self, pushes: usize) {
        let mark = self.fifo.arrivals().wrapping_add(pushes);
        self.recount_at.store(mark, Ordering::Relaxed);
    }
}

/// The inlet that the calling thread keeps to, so that its items stay in order.
#[inline]
pub(crate) fn own_inlet() -> usize {
    // It orders nothing, so a model checker need not see it.
    static THREADS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    thread_local!(static INLET: Cell<usize> = Cell::new(THREADS.fetch_add(1, Ordering::Relaxed)));
    INLET.with(Cell::get) % INLETS
}

impl<T: Send> Inlets<T> {
    pub(crate) fn new(capacity: Option<usize>) -> Self {
        Self {
            inlets: array::from_fn(|_| Inlet {
                fifo: LinkedQueue::unbounded(),
                recount_at: CachePadded::new(AtomicUsize::new(0)),
            }),
            capacity: Mutex::new(capacity),
        }
    }

    pub(crate) fn fifo(&self, index: usize) -> Option<&LinkedQueue<T>> {
        self.inlets.get(index).map(|inlet| &inlet.fifo)
    }

    pub(crate) fn fifos(&self) -> impl Iterator<Item = &LinkedQueue<T>> {
        self.inlets.iter().map(|inlet| &inlet.fifo)
    }

    /// Where to push, unless the whole queue, whose length `count` gives, is full. Push before
    /// dropping the guard.
    #[inline]
    pub(crate) fn admit(
        &self,
        slack: usize,
        count: impl FnOnce() -> usize,
    ) -> Option<(&LinkedQueue<T>, Option<Counting<'_>>)> {
        let inlet = &self.inlets[own_inlet()];
        let counting = (!inlet.has_credit()).then(|| self.capacity.lock());
        if let Some(capacity) = &counting {
            let (limit, len) = capacity.map_or((usize::MAX, 0), |limit| (limit, count()));
            if len >= limit.saturating_add(slack) {
                return None;
            }
            let room = limit.saturating_sub(len + 1);
            inlet.set_credit((room / CREDIT_SHARE).min(MOST_CREDIT));
        }
        Some((&inlet.fifo, counting))
    }

    pub(crate) fn capacity(&self) -> Option<usize> {
        *self.capacity.lock()
    }

    pub(crate) fn set_capacity(&self, new: Option<usize>) {
        let mut capacity = self.capacity.lock();
        *capacity = new;
        for inlet in &self.inlets {
            inlet.set_credit(0);
        }
    }
}
