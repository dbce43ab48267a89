//! The pool's record of its idle workers. `protocol.md` explains the three states.

use std::sync::Arc;

use pool_api::Moment;
use pool_api::sync::Unparker;
use pool_api::sync::atomic::Ordering::Relaxed;

use super::Seat;

/// While one watcher runs a timer, a second is awake in time for the next, so nobody need be woken.
const WATCHERS: usize = 2;

/// A sleeper's duty to wake for a timer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Watch {
    pub(super) due: Moment,
    /// Whether it is there to run the timer, or only to take over the watch.
    pub(super) runs: bool,
}

#[derive(Default)]
pub(crate) struct Idlers {
    finishing: usize,
    searching: usize,
    /// Whether one of the searchers is spinning.
    pub(super) spinning: bool,
    /// Most recently asleep last.
    sleepers: Vec<Arc<Seat>>,
    /// Sleepers that will wake for a timer, and when, soonest first.
    watches: Vec<(Arc<Seat>, Watch)>,
    /// A sleeper is past its keep-alive, and stays only because tasks are queued.
    pub(super) lingering: bool,
}

impl Idlers {
    pub(crate) fn count(&self) -> usize {
        self.finishing + self.settled()
    }

    /// Idle workers that are done with their last task's handle.
    pub(crate) fn settled(&self) -> usize {
        self.searching + self.sleepers.len()
    }

    /// Whether a new task would go unseen unless a sleeper were woken.
    pub(crate) fn need_waking(&self) -> bool {
        self.searching == 0 && !self.sleepers.is_empty()
    }

    pub(crate) fn is_lingering(&self) -> bool {
        self.lingering
    }

    pub(super) fn start_finishing(&mut self) {
        self.finishing += 1;
    }

    pub(super) fn start_searching(&mut self, was_finishing: bool) {
        self.finishing -= usize::from(was_finishing);
        self.searching += 1;
    }

    /// The searcher has taken a task, or left the pool.
    pub(super) fn stop_searching(&mut self) {
        self.searching -= 1;
    }

    /// Searching → asleep.
    pub(super) fn fall_asleep(&mut self, seat: &Arc<Seat>) {
        self.searching -= 1;
        seat.asleep.store(true, Relaxed);
        self.sleepers.push(seat.clone());
    }

    /// Gives a sleeper the watch for the earliest of this many `timers`, unless enough others have it.
    pub(super) fn assign_watch(
        &mut self,
        seat: &Arc<Seat>,
        due: Moment,
        timers: usize,
    ) -> Option<Watch> {
        let in_time = self.watches.partition_point(|watch| watch.1.due <= due);
        if in_time >= timers.clamp(1, WATCHERS) {
            return None;
        }
        let runner = Watch { due, runs: true };
        let runs = self.watches.iter().all(|watch| watch.1 != runner);
        let watch = Watch { due, runs };
        self.watches.insert(in_time, (seat.clone(), watch));
        // A watcher that is forgotten wakes once for nothing.
        self.watches.truncate(WATCHERS);
        Some(watch)
    }

    /// Asleep → searching, if nobody has done that for the worker already.
    pub(super) fn get_up(&mut self, seat: &Arc<Seat>) {
        if seat.asleep.swap(false, Relaxed) {
            let position = self.sleepers.iter().rposition(|s| Arc::ptr_eq(s, seat));
            self.sleepers
                .remove(position.expect("a sleeper is on the stack"));
            self.watches.retain(|watch| !Arc::ptr_eq(&watch.0, seat));
            self.searching += 1;
        }
    }

    pub(crate) fn wake_one(&mut self) -> Option<Unparker> {
        let seat = self.sleepers.last()?.clone();
        Some(self.wake(&seat))
    }

    /// Wakes a sleeper, unless one will wake by `due` anyway.
    pub(crate) fn wake_for_timer(&mut self, due: Moment) -> Option<Unparker> {
        if self.watch().is_some_and(|watch| watch <= due) {
            return None;
        }
        // The soonest watch is worth keeping, for the timer after this one.
        let keeps = |seat| {
            self.watches
                .first()
                .is_some_and(|watch| Arc::ptr_eq(&watch.0, seat))
        };
        let spare = self.watches.get(1).map(|watch| &watch.0);
        let seat = spare.or_else(|| self.sleepers.iter().rfind(|seat| !keeps(seat)));
        let seat = seat.or(self.sleepers.last())?.clone();
        Some(self.wake(&seat))
    }

    pub(crate) fn wake_all(&mut self) -> Vec<Unparker> {
        self.lingering = false;
        std::iter::from_fn(|| self.wake_one()).collect()
    }

    fn wake(&mut self, seat: &Arc<Seat>) -> Unparker {
        self.get_up(seat);
        seat.unparker.clone()
    }

    /// The soonest that a sleeper will wake for a timer.
    pub(crate) fn watch(&self) -> Option<Moment> {
        self.watches.first().map(|watch| watch.1.due)
    }
}
