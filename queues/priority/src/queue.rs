//! An inbox for submitters in front of a ladder for takers.
//!
//! The two sides have a lock each. Takers empty the inbox, all at once, only when it holds something
//! more urgent than the best they have. The order is as strict as with one lock, and submitters never
//! wait for sorting. An inbox that is in order as it stands, as when all its items are equally urgent,
//! skips the ladder if that is empty. Whoever needs both locks takes the ladder's first.

use std::collections::VecDeque;
use std::{fmt, mem};

use crossbeam_utils::CachePadded;
use pool_api::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use pool_api::sync::{Mutex, MutexGuard};
use pool_api::{CapacityError, Eviction, Prioritized, PushError, Queue};

use crate::ladder::{Ladder, trimmed};

/// A rank behind every item's.
const NO_RANK: u64 = u64::MAX;
/// The most places that an emptied inbox keeps allocated.
const KEPT_PLACES: usize = 1024;

/// Gives the most urgent item first, and equally urgent ones in the order they came.
///
/// ```
/// use pool_api::{Prioritized, Queue, Task};
/// use pool_queue_priority::PriorityQueue;
///
/// let queue = PriorityQueue::unbounded();
/// for priority in [1, 9, 5] {
///     assert!(queue.push(Task::new(|| {}).priority(priority)).is_ok());
/// }
/// assert_eq!(queue.pop().map(|task| task.urgency()), Some(9));
/// ```
#[doc(alias = "PriorityBlockingQueue")]
pub struct PriorityQueue<T> {
    inbox: CachePadded<Mutex<Inbox<T>>>,
    outlet: CachePadded<Outlet<T>>,
    summary: CachePadded<Summary>,
}

struct Inbox<T> {
    ranked: VecDeque<(u64, T)>,
    /// Whether an item outranks the one before it.
    mixed: bool,
    /// How many items have ever come, wrapping.
    arrivals: usize,
    /// An earlier value of `departures`, read again only when the queue looks full.
    known_departures: usize,
    capacity: Option<usize>,
    closed: bool,
}

/// What every pop writes comes first, to share a cache line.
#[repr(C)]
struct Outlet<T> {
    /// How many items have ever left, wrapping. Written under the lock of `sorted`.
    departures: AtomicUsize,
    sorted: Mutex<Sorted<T>>,
}

/// At most one of the two has items.
#[repr(C)]
struct Sorted<T> {
    /// A former inbox that was in order. Once it is empty, it is traded for the present one.
    run: VecDeque<(u64, T)>,
    ladder: Ladder<T>,
}

impl<T> Sorted<T> {
    fn is_empty(&self) -> bool {
        self.run.is_empty() && self.ladder.is_empty()
    }

    /// Removes the first item, if its rank is at most `limit`.
    #[inline]
    fn pop_up_to(&mut self, limit: u64) -> Option<T> {
        if self.run.is_empty() {
            return self.ladder.pop_first_up_to(limit);
        }
        if let Some(slots) = trimmed(self.run.len(), self.run.capacity(), KEPT_PLACES) {
            self.run.shrink_to(slots);
        }
        self.run
            .pop_front_if(|entry| entry.0 <= limit)
            .map(|entry| entry.1)
    }

    fn move_run_to_ladder(&mut self) {
        for (rank, item) in self.run.drain(..) {
            self.ladder.push(rank, item);
        }
        self.run.shrink_to(KEPT_PLACES);
    }
}

/// What can be read with no lock. It seldom changes, so reading it slows nobody.
struct Summary {
    /// The least rank in the inbox. Written under the inbox's lock.
    inbox_rank: AtomicU64,
    /// Whether there are sorted items. Set before `inbox_rank` lets go of them.
    has_sorted: AtomicBool,
}

/// The most urgent item has the least rank.
fn rank(item: &impl Prioritized) -> u64 {
    i32::MAX.abs_diff(item.urgency()).into()
}

impl<T> PriorityQueue<T> {
    /// A queue that holds at most `capacity` items. Memory is allocated only as they arrive.
    pub fn bounded(capacity: usize) -> Result<Self, CapacityError> {
        CapacityError::check::<T>(capacity).map(|capacity| Self::with_bound(Some(capacity)))
    }

    /// A queue that is never full.
    pub fn unbounded() -> Self {
        Self::with_bound(None)
    }

    fn with_bound(capacity: Option<usize>) -> Self {
        Self {
            inbox: CachePadded::new(Mutex::new(Inbox {
                ranked: VecDeque::new(),
                mixed: false,
                arrivals: 0,
                known_departures: 0,
                capacity,
                closed: false,
            })),
            outlet: CachePadded::new(Outlet {
                departures: AtomicUsize::new(0),
                sorted: Mutex::new(Sorted {
                    run: VecDeque::new(),
                    ladder: Ladder::default(),
                }),
            }),
            summary: CachePadded::new(Summary {
                inbox_rank: AtomicU64::new(NO_RANK),
                has_sorted: AtomicBool::new(false),
            }),
        }
    }

    /// The exact length, since nothing arrives while the inbox is locked.
    fn count(&self, inbox: &mut Inbox<T>) -> usize {
        inbox.known_departures = self.outlet.departures.load(Ordering::Acquire);
        inbox.apparent_len()
    }

    /// Moves the inbox's items to the sorted ones.
    fn absorb(&self, sorted: &mut Sorted<T>) {
        sorted.move_run_to_ladder();
        let mut inbox = self.inbox.lock();
        if inbox.ranked.is_empty() {
            return;
        }
        mem::swap(&mut inbox.ranked, &mut sorted.run);
        let mixed = mem::take(&mut inbox.mixed);
        self.summary.has_sorted.store(true, Ordering::Release);
        self.summary.inbox_rank.store(NO_RANK, Ordering::Release);
        drop(inbox);
        if mixed || !sorted.ladder.is_empty() {
            sorted.move_run_to_ladder();
        }
    }

    fn all_on_ladder(&self) -> MutexGuard<'_, Sorted<T>> {
        let mut sorted = self.outlet.sorted.lock();
        self.absorb(&mut sorted);
        sorted.move_run_to_ladder();
        sorted
    }

    fn record_departures(&self, sorted: &Sorted<T>, count: usize) {
        let departures = self
            .outlet
            .departures
            .load(Ordering::Relaxed)
            .wrapping_add(count);
        self.outlet.departures.store(departures, Ordering::Release);
        if sorted.is_empty() {
            self.summary.has_sorted.store(false, Ordering::Release);
        }
    }
}

impl<T> Inbox<T> {
    /// The queue's length, or more.
    fn apparent_len(&self) -> usize {
        self.arrivals.wrapping_sub(self.known_departures)
    }
}

impl<T: Prioritized + Send> Queue<T> for PriorityQueue<T> {
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        let rank = rank(&item);
        let mut inbox = self.inbox.lock();
        if inbox.closed {
            return Err(PushError::Closed(item));
        }
        let limit = inbox.capacity.unwrap_or(usize::MAX).saturating_add(slack);
        if inbox.apparent_len() >= limit && self.count(&mut inbox) >= limit {
            return Err(PushError::Full(item));
        }
        inbox.mixed |= inbox.ranked.back().is_some_and(|last| rank < last.0);
        inbox.ranked.push_back((rank, item));
        inbox.arrivals = inbox.arrivals.wrapping_add(1);
        if rank < self.summary.inbox_rank.load(Ordering::Relaxed) {
            self.summary.inbox_rank.store(rank, Ordering::Release);
        }
        Ok(())
    }

    fn pop(&self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let mut sorted = self.outlet.sorted.lock();
        // A tie goes to the sorted items, which came first.
        let inbox_rank = self.summary.inbox_rank.load(Ordering::Acquire);
        let item = sorted.pop_up_to(inbox_rank).or_else(|| {
            self.absorb(&mut sorted);
            sorted.pop_up_to(NO_RANK)
        })?;
        self.record_departures(&sorted, 1);
        Some(item)
    }

    fn len(&self) -> usize {
        self.count(&mut self.inbox.lock())
    }

    fn is_empty(&self) -> bool {
        // Read in the direction that items move, so that none slips between the two.
        self.summary.inbox_rank.load(Ordering::Acquire) == NO_RANK
            && !self.summary.has_sorted.load(Ordering::Acquire)
    }

    fn capacity(&self) -> Option<usize> {
        self.inbox.lock().capacity
    }

    fn close(&self) {
        self.inbox.lock().closed = true;
    }

    fn reopen(&self) {
        self.inbox.lock().closed = false;
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        let mut sorted = self.all_on_ladder();
        let picked = sorted.ladder.extract(select);
        self.record_departures(&sorted, picked.len());
        picked
    }

    /// Gives up the oldest of the least urgent items, if it is less urgent than `newcomer`.
    fn evict(&self, newcomer: &T) -> Eviction<T> {
        let rank = rank(newcomer);
        let mut sorted = self.all_on_ladder();
        match sorted.ladder.pop_last_above(rank) {
            Some(item) => {
                self.record_departures(&sorted, 1);
                Eviction::Evicted(item)
            }
            None if sorted.ladder.is_empty() => Eviction::Nothing,
            None => Eviction::Newcomer,
        }
    }

    fn set_capacity(&self, capacity: Option<usize>) -> Result<(), CapacityError> {
        self.inbox.lock().capacity = capacity.map(CapacityError::check::<T>).transpose()?;
        Ok(())
    }
}

impl<T> fmt::Debug for PriorityQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, capacity) = {
            let mut inbox = self.inbox.lock();
            (self.count(&mut inbox), inbox.capacity)
        };
        f.debug_struct("PriorityQueue")
            .field("len", &len)
            .field("capacity", &capacity)
            .finish()
    }
}
