//! An inbox for submitters in front of a ladder for takers.
//!
//! The two sides have a lock each. Takers empty the inbox, all at once, only when it holds something
//! more urgent than the best they have. The order is as strict as with one lock, and submitters never
//! wait for sorting. Whoever needs both locks takes the ladder's first.

use std::{fmt, mem};

use crossbeam_utils::CachePadded;
use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use pool_api::{CapacityError, Eviction, Prioritized, PushError, Queue};

use crate::ladder::Ladder;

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
    sorted: CachePadded<Mutex<Sorted<T>>>,
    /// How many items have ever left, wrapping. Written under the lock of `sorted`.
    departures: CachePadded<AtomicUsize>,
    summary: CachePadded<Summary>,
}

struct Inbox<T> {
    ranked: Vec<(u64, T)>,
    /// How many items have ever come, wrapping.
    arrivals: usize,
    /// An earlier value of `departures`, read again only when the queue looks full.
    known_departures: usize,
    capacity: Option<usize>,
    closed: bool,
}

struct Sorted<T> {
    ladder: Ladder<T>,
    /// Empty storage to trade for the inbox's.
    spare: Vec<(u64, T)>,
}

/// What can be read with no lock. It seldom changes, so reading it slows nobody.
struct Summary {
    /// The least rank in the inbox. Written under the inbox's lock.
    inbox_rank: AtomicU64,
    /// Whether the ladder has items. Set before `inbox_rank` lets go of them.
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
                ranked: Vec::new(),
                arrivals: 0,
                known_departures: 0,
                capacity,
                closed: false,
            })),
            sorted: CachePadded::new(Mutex::new(Sorted {
                ladder: Ladder::default(),
                spare: Vec::new(),
            })),
            departures: CachePadded::new(AtomicUsize::new(0)),
            summary: CachePadded::new(Summary {
                inbox_rank: AtomicU64::new(NO_RANK),
                has_sorted: AtomicBool::new(false),
            }),
        }
    }

    /// The exact length, since nothing arrives while the inbox is locked.
    fn count(&self, inbox: &mut Inbox<T>) -> usize {
        inbox.known_departures = self.departures.load(Ordering::Acquire);
        inbox.apparent_len()
    }

    /// Moves the inbox's items to the ladder.
    fn absorb(&self, sorted: &mut Sorted<T>) {
        {
            let mut inbox = self.inbox.lock();
            if inbox.ranked.is_empty() {
                return;
            }
            mem::swap(&mut inbox.ranked, &mut sorted.spare);
            self.summary.has_sorted.store(true, Ordering::Release);
            self.summary.inbox_rank.store(NO_RANK, Ordering::Release);
        }
        for (rank, item) in sorted.spare.drain(..) {
            sorted.ladder.push(rank, item);
        }
        sorted.spare.shrink_to(KEPT_PLACES);
    }

    fn record_departures(&self, sorted: &Sorted<T>, count: usize) {
        let departures = self.departures.load(Ordering::Relaxed).wrapping_add(count);
        self.departures.store(departures, Ordering::Release);
        if sorted.ladder.is_empty() {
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
        inbox.ranked.push((rank, item));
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
        let mut sorted = self.sorted.lock();
        // A tie goes to the ladder, whose items came first.
        let inbox_rank = self.summary.inbox_rank.load(Ordering::Acquire);
        let item = sorted.ladder.pop_first_up_to(inbox_rank).or_else(|| {
            self.absorb(&mut sorted);
            sorted.ladder.pop_first_up_to(NO_RANK)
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
        let mut sorted = self.sorted.lock();
        self.absorb(&mut sorted);
        let picked = sorted.ladder.extract(select);
        self.record_departures(&sorted, picked.len());
        picked
    }

    /// Gives up the oldest of the least urgent items, if it is less urgent than `newcomer`.
    fn evict(&self, newcomer: &T) -> Eviction<T> {
        let rank = rank(newcomer);
        let mut sorted = self.sorted.lock();
        self.absorb(&mut sorted);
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
