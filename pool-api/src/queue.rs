//! What a pool asks of its queue.

use crate::Moment;

/// Stores items in some order, and never waits for one or for room.
///
/// All sleeping and waking is the caller's business, so an implementation is a data structure and
/// a lock. It promises:
///
/// 1. **Each item leaves exactly once**, through a return value. Only dropping the queue drops one.
/// 2. **Closing is atomic with pushing.** A push either fails, or its item is seen by every call
///    that starts after [`close`](Self::close) has returned.
/// 3. **A finished push is visible.** Whoever is ordered after it, if only by a pair of `SeqCst`
///    fences, finds the item in [`next`](Self::next), [`len`](Self::len) and [`pop`](Self::pop),
///    unless it has left.
/// 4. **No method panics.** A pool calls them in the middle of its bookkeeping, and may never
///    terminate if one unwinds.
///
/// `pool-queue-conformance` tests these promises, and has a queue to start from.
#[doc(alias = "BlockingQueue")]
pub trait Queue<T>: Send + Sync {
    /// Adds `item` if the queue is open and holds fewer than its capacity plus `slack` items.
    ///
    /// Slack stands for stored items that take no room: those a waiting taker is about to remove,
    /// and cancelled ones. It is how a queue of capacity 0 hands an item over. A queue with fixed
    /// storage may grant less than is asked, but then has room for at least one item.
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>>;

    /// Removes the next item that is due.
    #[doc(alias = "poll")]
    fn pop(&self) -> Option<T>;

    /// How many items are stored, due or not.
    #[doc(alias = "size")]
    fn len(&self) -> usize;

    /// The bound, or `None` if there is none.
    fn capacity(&self) -> Option<usize>;

    /// Makes every push fail with [`PushError::Closed`]. Items can still be removed.
    fn close(&self);

    /// Undoes [`close`](Self::close). A pool keeps its queue closed while it has no thread.
    fn reopen(&self);

    /// Removes the items that `select` picks, due or not, in the order they would have left.
    /// The rest keep their order. `select` must neither panic nor use the queue.
    #[doc(alias = "removeIf")]
    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T>;

    /// Adds `item` if the queue is open and has room.
    #[doc(alias = "offer")]
    fn push(&self, item: T) -> Result<(), PushError<T>> {
        self.push_with_slack(item, 0)
    }

    /// When [`pop`](Self::pop) will next succeed. An idle worker calls this in a tight loop.
    fn next(&self) -> Next {
        if self.is_empty() {
            Next::Empty
        } else {
            Next::Ready
        }
    }

    /// Whether nothing is stored.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every item, due or not, in the order they would have left.
    #[doc(alias = "drainTo")]
    fn drain(&self) -> Vec<T> {
        self.extract(&mut |_| true)
    }

    /// Like [`extract`](Self::extract), but passes each item to `sink`, in any order, which can be
    /// much cheaper. `sink` must neither panic nor use the queue.
    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        self.extract(select).into_iter().for_each(sink);
    }

    /// Gives up the item that should make way for `newcomer`: by default, the next to leave.
    fn evict(&self, newcomer: &T) -> Eviction<T> {
        let _ = newcomer;
        self.pop().map_or(Eviction::Nothing, Eviction::Evicted)
    }

    /// Changes the bound; `None` removes it. Items above a lowered bound stay.
    fn set_capacity(&self, capacity: Option<usize>) -> Result<(), CapacityError> {
        if capacity == self.capacity() {
            Ok(())
        } else {
            Err(CapacityError::Fixed)
        }
    }

    /// What this queue does beyond storing items.
    fn abilities(&self) -> Abilities {
        Abilities::NONE
    }

    /// A private way in and out for one worker, if the queue has such a thing.
    fn lane(&self) -> Option<Box<dyn Lane<T>>> {
        None
    }
}

/// One worker's end of a [`Queue`]. Its items count as the queue's, and anyone can take them.
/// Dropping the lane leaves them in the queue.
pub trait Lane<T> {
    /// Adds `item`, whatever the bound. It fails only if the queue is closed.
    fn push(&self, item: T) -> Result<(), PushError<T>>;

    /// Removes an item from this lane, or else from anywhere in the queue. It may give `None` because
    /// another taker has just emptied the lane, so only [`Queue::next`] says that nothing is left.
    fn pop(&self) -> Option<T>;

    /// Removes this lane's newest item if `wanted`, which must not use the queue, accepts it.
    fn pop_if(&self, wanted: &dyn Fn(&T) -> bool) -> Option<T>;
}

/// A failed push, with the item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PushError<T> {
    /// There is no room.
    #[error("the queue is full")]
    Full(T),
    /// The queue is closed, whether or not it has room.
    #[error("the queue is closed")]
    Closed(T),
}

impl<T> PushError<T> {
    /// The item that was not added.
    pub fn into_inner(self) -> T {
        let (Self::Full(item) | Self::Closed(item)) = self;
        item
    }
}

/// When a queue will next have something to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Not until something is pushed.
    Empty,
    /// Now.
    Ready,
    /// At this moment, which may have passed.
    At(Moment),
}

impl Next {
    /// Whether an item is due now.
    #[inline]
    pub fn is_due(self) -> bool {
        match self {
            Self::Empty => false,
            Self::Ready => true,
            Self::At(due) => due <= Moment::now(),
        }
    }
}

/// The answer of [`Queue::evict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eviction<T> {
    /// This item has been removed.
    Evicted(T),
    /// Nothing stored matters less than the newcomer, so it is the one to go.
    Newcomer,
    /// The queue has nothing to give up.
    Nothing,
}

/// What a queue does beyond storing items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Abilities {
    /// It holds each item back until it is [due](Delayed).
    pub delays: bool,
    /// A pool's own tasks may go over the bound rather than wait for room.
    pub overflows: bool,
}

impl Abilities {
    /// A plain queue.
    pub const NONE: Self = Self {
        delays: false,
        overflows: false,
    };
    /// Only [`delays`](Self::delays).
    pub const DELAYS: Self = Self {
        delays: true,
        ..Self::NONE
    };
    /// Only [`overflows`](Self::overflows).
    pub const OVERFLOWS: Self = Self {
        overflows: true,
        ..Self::NONE
    };
}

/// A capacity that a queue cannot have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CapacityError {
    /// The capacity was 0.
    #[error("queue capacity must be at least 1; the synchronous queue is the one with no buffer")]
    Zero,
    /// No machine, or not this one, has the memory.
    #[error("queue capacity {0} is too large to allocate")]
    TooLarge(usize),
    /// The queue's capacity is set when it is made.
    #[error("this queue's capacity cannot be changed")]
    Fixed,
}

impl CapacityError {
    /// Passes on a bound for a queue of `T`, unless it is 0 or more than an address space holds.
    pub fn check<T>(capacity: usize) -> Result<usize, Self> {
        match std::alloc::Layout::array::<T>(capacity) {
            _ if capacity == 0 => Err(Self::Zero),
            Ok(_) => Ok(capacity),
            Err(_) => Err(Self::TooLarge(capacity)),
        }
    }
}

/// An item that must not leave a delay queue before its time.
pub trait Delayed {
    /// When the item may leave. `None` means as soon as it arrives. Read once, on arrival.
    #[doc(alias = "getDelay")]
    fn due(&self) -> Option<Moment>;
}

/// A smaller form of `T`, in which a queue keeps an item for a long wait. Every type is one of itself.
///
/// The functions run under the queue's lock, and must neither panic nor use the queue. They take no
/// `self`, or every type would gain methods of these names.
pub trait Packed<T> {
    /// Puts `item` in this form.
    fn pack(item: T) -> Self;

    /// The item, as it was.
    fn unpack(packed: Self) -> T;

    /// Shows the item to `look`, and leaves it packed.
    fn peek<R>(packed: &Self, look: impl FnOnce(&T) -> R) -> R;
}

impl<T> Packed<T> for T {
    fn pack(item: T) -> Self {
        item
    }

    fn unpack(packed: Self) -> T {
        packed
    }

    fn peek<R>(packed: &Self, look: impl FnOnce(&T) -> R) -> R {
        look(packed)
    }
}

/// An item with a place in a priority queue.
#[doc(alias = "Comparable")]
pub trait Prioritized {
    /// Higher leaves first. Read once, on arrival.
    fn urgency(&self) -> i32;
}
