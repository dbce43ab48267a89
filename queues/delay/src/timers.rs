//! Items by due time, in nanoseconds. Most timers are cancelled long before they are due, so none is
//! sorted until one of the unsorted is the next to leave.

use std::mem;

use pool_queue_priority::ladder::{Ladder, trimmed};

/// Up to this many slots of the inbox are kept however few are in use.
const KEPT_SLOTS: usize = 64;

/// Among items that are due at the same time, those in `sorted` came first.
pub(crate) struct Timers<P> {
    /// The last reading of the clock.
    now: u64,
    sorted: Ladder<P>,
    /// In arrival order.
    inbox: Vec<(u64, P)>,
    /// The earliest due time in each of the two, or `u64::MAX`.
    first_sorted: u64,
    first_in_inbox: u64,
}

impl<P> Default for Timers<P> {
    fn default() -> Self {
        Self {
            now: 0,
            sorted: Ladder::default(),
            inbox: Vec::new(),
            first_sorted: u64::MAX,
            first_in_inbox: u64::MAX,
        }
    }
}

impl<P> Timers<P> {
    pub(crate) fn len(&self) -> usize {
        self.sorted.len() + self.inbox.len()
    }

    pub(crate) fn earliest(&self) -> u64 {
        self.first_sorted.min(self.first_in_inbox)
    }

    #[inline]
    pub(crate) fn push(&mut self, due: u64, item: P) {
        self.first_in_inbox = self.first_in_inbox.min(due);
        // With the growing out of the way, the entry goes from registers straight into its slot.
        if self.inbox.len() == self.inbox.capacity() {
            return self.grow_and_push(due, item);
        }
        self.inbox.push((due, item));
    }

    #[cold]
    fn grow_and_push(&mut self, due: u64, item: P) {
        self.inbox.push((due, item));
    }

    /// Sets the time that [`pop_due`](Self::pop_due) goes by.
    #[inline]
    pub(crate) fn catch_up(&mut self, clock: impl FnOnce() -> u64) {
        // Behind a backlog, an old reading of the clock is good enough for many items.
        if self.earliest() > self.now {
            self.now = clock();
        }
    }

    #[inline]
    pub(crate) fn pop_due(&mut self) -> Option<P> {
        if self.earliest() > self.now {
            return None;
        }
        if self.first_in_inbox < self.first_sorted {
            self.sort_inbox();
        }
        let item = self.sorted.pop_first_up_to(self.now);
        self.note_first_sorted();
        item
    }

    pub(crate) fn extract(&mut self, select: &mut dyn FnMut(&P) -> bool) -> Vec<P> {
        self.sort_inbox();
        self.extract_sorted(select)
    }

    pub(crate) fn sweep(&mut self, mut select: impl FnMut(&P) -> bool, mut sink: impl FnMut(P)) {
        let mut first = u64::MAX;
        let picked = self.inbox.extract_if(.., |(due, item)| {
            let picked = select(item);
            first = if picked { first } else { first.min(*due) };
            picked
        });
        picked.for_each(|(_, item)| sink(item));
        self.first_in_inbox = first;
        self.trim_inbox();
        self.extract_sorted(&mut select).into_iter().for_each(sink);
    }

    fn extract_sorted(&mut self, select: &mut dyn FnMut(&P) -> bool) -> Vec<P> {
        let picked = self.sorted.extract(select);
        self.note_first_sorted();
        picked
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
        if let Some(slots) = trimmed(self.inbox.len(), self.inbox.capacity(), KEPT_SLOTS) {
            self.inbox.shrink_to(slots);
        }
    }
}
