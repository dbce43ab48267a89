//! Items by due time, in nanoseconds. Most timers are cancelled long before they are due, so none is
//! sorted until one of the unsorted is the next to leave.

use std::mem;

use pool_queue_priority::ladder::Ladder;

/// Up to this many slots of the inbox are kept however few are in use.
const KEPT_SLOTS: usize = 64;

pub(crate) struct Timers<T> {
    sorted: Ladder<T>,
    /// Later arrivals than any in `sorted`, in arrival order.
    inbox: Vec<(u64, T)>,
    /// The earliest due time in each of the two, or `u64::MAX`.
    first_sorted: u64,
    first_in_inbox: u64,
}

impl<T> Default for Timers<T> {
    fn default() -> Self {
        Self {
            sorted: Ladder::default(),
            inbox: Vec::new(),
            first_sorted: u64::MAX,
            first_in_inbox: u64::MAX,
        }
    }
}

impl<T> Timers<T> {
    pub(crate) fn len(&self) -> usize {
        self.sorted.len() + self.inbox.len()
    }

    pub(crate) fn earliest(&self) -> u64 {
        self.first_sorted.min(self.first_in_inbox)
    }

    #[inline]
    pub(crate) fn push(&mut self, due: u64, item: T) {
        self.first_in_inbox = self.first_in_inbox.min(due);
        self.inbox.push((due, item));
    }

    pub(crate) fn pop_due(&mut self, now: u64) -> Option<T> {
        if self.earliest() > now {
            return None;
        }
        if self.first_in_inbox < self.first_sorted {
            self.sort_inbox();
        }
        self.change_sorted(|sorted| sorted.pop_first_up_to(now))
    }

    pub(crate) fn extract(&mut self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.sort_inbox();
        self.change_sorted(|sorted| sorted.extract(select))
    }

    pub(crate) fn sweep(&mut self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        let mut first = u64::MAX;
        let picked = self.inbox.extract_if(.., |(due, item)| {
            let picked = select(item);
            first = if picked { first } else { first.min(*due) };
            picked
        });
        picked.for_each(|(_, item)| sink(item));
        self.first_in_inbox = first;
        self.trim_inbox();
        let picked = self.change_sorted(|sorted| sorted.extract(select));
        picked.into_iter().for_each(sink);
    }

    fn sort_inbox(&mut self) {
        for (due, item) in self.inbox.drain(..) {
            self.sorted.push(due, item);
        }
        let first = mem::replace(&mut self.first_in_inbox, u64::MAX);
        self.first_sorted = self.first_sorted.min(first);
        self.trim_inbox();
    }

    fn change_sorted<R>(&mut self, change: impl FnOnce(&mut Ladder<T>) -> R) -> R {
        let result = change(&mut self.sorted);
        self.first_sorted = self.sorted.first_key().unwrap_or(u64::MAX);
        result
    }

    fn trim_inbox(&mut self) {
        if self.inbox.len() < self.inbox.capacity() / 4 {
            self.inbox.shrink_to(KEPT_SLOTS.max(2 * self.inbox.len()));
        }
    }
}
