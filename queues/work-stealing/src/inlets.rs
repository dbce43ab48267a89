//! The ways in for threads that have no lane, and the bound on them.

use std::array;
use std::cell::Cell;

use crossbeam_utils::CachePadded;
use pool_api::sync::atomic::{AtomicUsize, Ordering};
use pool_api::sync::{Mutex, MutexGuard, thread_local};
use pool_queue_linked::LinkedQueue;

pub(crate) const INLETS: usize = 4;
/// The most items that a worker takes from an inlet at once.
const CHUNK_LEN: usize = 512;
/// One count of the items lets in one part in this many of the free room, up to a limit.
const CREDIT_SHARE: usize = 4 * INLETS;
const MOST_CREDIT: usize = 255;

/// Keeps out the other pushers whose inlets have no credit.
pub(crate) type Counting<'a> = MutexGuard<'a, Bound>;

pub(crate) struct Inlets<T> {
    inlets: [Inlet<T>; INLETS],
    /// Locked from admission to pushing, which makes a bound exact where it gives no credit.
    bound: Mutex<Bound>,
}

pub(crate) struct Bound {
    capacity: Option<usize>,
    /// Pushes left before the next count, while room is short. An inlet's own credit is spent only by
    /// the push, so any number of threads may pass on the last of it, and only ample room absorbs that.
    credit: usize,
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
        let mark = self.recount_at.load(Ordering::Acquire);
        (1..=MOST_CREDIT).contains(&mark.wrapping_sub(self.fifo.arrivals()))
    }

    fn set_credit(&self, pushes: usize) {
        let mark = self.fifo.arrivals().wrapping_add(pushes);
        // Beside an older count of arrivals, the mark would look like credit.
        self.recount_at.store(mark, Ordering::Release);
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
                fifo: LinkedQueue::in_chunks_of(CHUNK_LEN),
                recount_at: CachePadded::new(AtomicUsize::new(0)),
            }),
            bound: Mutex::new(Bound {
                capacity,
                credit: 0,
            }),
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
        if inlet.has_credit() {
            return Some((&inlet.fifo, None));
        }
        let mut bound = self.bound.lock();
        if bound.credit > 0 {
            bound.credit -= 1;
        } else {
            let (limit, len) = bound
                .capacity
                .map_or((usize::MAX, 0), |limit| (limit, count()));
            if len >= limit.saturating_add(slack) {
                return None;
            }
            let credit = limit.saturating_sub(len + 1) / CREDIT_SHARE;
            let is_ample = credit >= MOST_CREDIT;
            inlet.set_credit(if is_ample { MOST_CREDIT } else { 0 });
            bound.credit = if is_ample { 0 } else { credit };
        }
        Some((&inlet.fifo, Some(bound)))
    }

    pub(crate) fn capacity(&self) -> Option<usize> {
        self.bound.lock().capacity
    }

    pub(crate) fn set_capacity(&self, capacity: Option<usize>) {
        let mut bound = self.bound.lock();
        *bound = Bound {
            capacity,
            credit: 0,
        };
        for inlet in &self.inlets {
            inlet.set_credit(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use pool_api::Queue;

    use super::*;

    /// The length after submitters have filled the inlets, of whom up to `threads` are held up between
    /// admission and push for as long as that stops nobody else.
    fn filled_by_stragglers(capacity: usize, threads: usize) -> usize {
        let inlets = Inlets::new(Some(capacity));
        let len = || inlets.fifos().map(Queue::len).sum();
        let mut stragglers = Vec::new();
        while let Some((fifo, guard)) = inlets.admit(0, len) {
            match guard {
                None if stragglers.len() < threads => stragglers.push(fifo),
                _ => fifo.push(()).unwrap(),
            }
        }
        stragglers.iter().for_each(|fifo| fifo.push(()).unwrap());
        len()
    }

    #[test]
    fn submitters_that_are_held_up_do_not_all_spend_the_same_credit() {
        for capacity in [1, 16, 17, 33, 100, 1000, 4000, 5000, 20_000] {
            let most = capacity + (capacity / 4).min(1024);
            let len = filled_by_stragglers(capacity, 500);
            assert!((capacity..=most).contains(&len), "{len} of {capacity}");
        }
    }
}
