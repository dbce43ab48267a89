//! Items by due time, in nanoseconds. Most timers are cancelled long before they are due, so none is
//! sorted until one of the unsorted is the next to leave.

use std::collections::VecDeque;
use std::mem;

use pool_api::Packed;
use pool_queue_priority::ladder::Ladder;

/// Up to this many slots of a list are kept however few are in use.
const KEPT_SLOTS: usize = 64;

/// Among items that are due at the same time, those in `sorted` came first, then those in `inbox`,
/// then those in `ready`. What every pop writes comes first, to share the lock's cache line.
#[repr(C)]
pub(crate) struct Timers<T, P> {
    /// Items with no due time, under the time they came, and later ties with them. They are in order.
    ready: VecDeque<(u64, T)>,
    /// The last reading of the clock.
    now: u64,
    sorted: Ladder<P>,
    /// In arrival order.
    inbox: Vec<(u64, P)>,
    /// The earliest due time in each of the two, or `u64::MAX`.
    first_sorted: u64,
    first_in_inbox: u64,
}

impl<T, P> Default for Timers<T, P> {
    fn default() -> Self {
        Self {
            ready: VecDeque::new(),
            now: 0,
            sorted: Ladder::default(),
            inbox: Vec::new(),
            first_sorted: u64::MAX,
            first_in_inbox: u64::MAX,
        }
    }
}

impl<T, P: Packed<T>> Timers<T, P> {
    pub(crate) fn len(&self) -> usize {
        self.ready.len() + self.sorted.len() + self.inbox.len()
    }

    pub(crate) fn earliest(&self) -> u64 {
        self.first_ready().min(self.first_timer())
    }

    fn first_ready(&self) -> u64 {
        self.ready.front().map_or(u64::MAX, |entry| entry.0)
    }

    fn first_timer(&self) -> u64 {
        self.first_sorted.min(self.first_in_inbox)
    }

    /// Adds an item that is due `now`, a reading of the clock that another may have overtaken.
    #[inline]
    pub(crate) fn push_ready(&mut self, now: u64, item: T) {
        self.now = self.now.max(now);
        self.ready.push_back((self.now, item));
    }

    #[inline]
    pub(crate) fn push(&mut self, due: u64, item: T) {
        if due <= self.now
            && let Some(place) = self.place_behind_ties(due)
        {
            return self.ready.insert(place, (due, item));
        }
        self.first_in_inbox = self.first_in_inbox.min(due);
        let packed = P::pack(item);
        // With the growing out of the way, the entry goes from registers straight into its slot.
        if self.inbox.len() == self.inbox.capacity() {
            return self.grow_and_push(due, packed);
        }
        self.inbox.push((due, packed));
    }

    #[cold]
    fn grow_and_push(&mut self, due: u64, packed: P) {
        self.inbox.push((due, packed));
    }

    /// Where the ready items that are due at just this time end, if there are any.
    fn place_behind_ties(&self, due: u64) -> Option<usize> {
        let place = self.ready.partition_point(|entry| entry.0 <= due);
        (self.ready.get(place.checked_sub(1)?)?.0 == due).then_some(place)
    }

    #[inline]
    pub(crate) fn pop_due(&mut self, clock: impl FnOnce() -> u64) -> Option<T> {
        if self.first_ready() < self.first_timer() {
            self.trim_ready();
            return self.ready.pop_front().map(|entry| entry.1);
        }
        // Behind a backlog, an old reading of the clock is good enough for many items.
        if self.first_timer() > self.now {
            self.now = clock();
        }
        let now = self.now;
        if self.first_timer() > now {
            return None;
        }
        if self.first_in_inbox < self.first_sorted {
            self.sort_inbox();
        }
        let packed = self.sorted.pop_first_up_to(now);
        self.note_first_sorted();
        packed.map(P::unpack)
    }

    pub(crate) fn extract(&mut self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.sort_inbox();
        for (due, item) in mem::take(&mut self.ready) {
            self.sorted.push(due, P::pack(item));
        }
        self.extract_sorted(select).collect()
    }

    pub(crate) fn sweep(&mut self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        let mut ready = Vec::from(mem::take(&mut self.ready));
        sift::<T, T>(&mut ready, select, sink);
        self.ready = ready.into();
        self.trim_ready();
        self.first_in_inbox = sift(&mut self.inbox, select, sink);
        self.trim_inbox();
        self.extract_sorted(select).for_each(sink);
    }

    fn extract_sorted(&mut self, select: &mut dyn FnMut(&T) -> bool) -> impl Iterator<Item = T> {
        let picked = self
            .sorted
            .extract(&mut |packed| P::peek(packed, &mut *select));
        self.note_first_sorted();
        picked.into_iter().map(P::unpack)
    }

    fn sort_inbox(&mut self) {
        for (due, item) in self.inbox.drain(..) {
            self.sorted.push(due, item);
        }
        let first = mem::replace(&mut self.first_in_inbox, u64::MAX);
        self.first_sorted = self.first_sorted.min(first);
        self.trim_inbox();
    }

    fn note_first_sorted(&mut self) {
        self.first_sorted = self.sorted.first_key().unwrap_or(u64::MAX);
    }

    fn trim_inbox(&mut self) {
        if let Some(slots) = trimmed(self.inbox.len(), self.inbox.capacity()) {
            self.inbox.shrink_to(slots);
        }
    }

    #[inline]
    fn trim_ready(&mut self) {
        if let Some(slots) = trimmed(self.ready.len(), self.ready.capacity()) {
            self.ready.shrink_to(slots);
        }
    }
}

/// The capacity to shrink a list to, once it is mostly empty.
#[inline]
fn trimmed(len: usize, capacity: usize) -> Option<usize> {
    (len < capacity / 4 && capacity > KEPT_SLOTS).then(|| KEPT_SLOTS.max(2 * len))
}

/// Passes the items that `select` picks to `sink`, and returns the earliest due time of the rest.
fn sift<T, P: Packed<T>>(
    entries: &mut Vec<(u64, P)>,
    select: &mut dyn FnMut(&T) -> bool,
    sink: &mut dyn FnMut(T),
) -> u64 {
    let mut first = u64::MAX;
    let picked = entries.extract_if(.., |(due, packed)| {
        let picked = P::peek(packed, &mut *select);
        first = if picked { first } else { first.min(*due) };
        picked
    });
    picked.for_each(|(_, packed)| sink(P::unpack(packed)));
    first
}
