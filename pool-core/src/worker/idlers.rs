//! The pool's record of its idle workers. `protocol.md` explains the three states.

use std::sync::Arc;

use pool_api::Moment;
use pool_api::sync::Unparker;
use pool_api::sync::atomic::Ordering::Relaxed;

use super::Seat;

#[derive(Default)]
pub(crate) struct Idlers {
    finishing: usize,
    searching: usize,
    /// Whether one of the searchers is spinning.
    pub(super) spinning: bool,
    /// Most recently asleep last.
    sleepers: Vec<Arc<Seat>>,
    /// The sleeper that will wake for the earliest timer, and when.
    watch: Option<(Arc<Seat>, Moment)>,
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

    /// Searching → asleep. Returns when to wake for the next timer, if this sleeper takes the watch.
    pub(super) fn fall_asleep(
        &mut self,
        seat: &Arc<Seat>,
        timer: Option<Moment>,
    ) -> Option<Moment> {
        self.searching -= 1;
        seat.asleep.store(true, Relaxed);
        self.sleepers.push(seat.clone());
        let unwatched = timer.filter(|&due| !self.watches(due))?;
        self.watch = Some((seat.clone(), unwatched));
        Some(unwatched)
    }

    /// Asleep → searching, if nobody has done that for the worker already.
    pub(super) fn get_up(&mut self, seat: &Arc<Seat>) {
        if seat.asleep.swap(false, Relaxed) {
            let position = self.sleepers.iter().rposition(|s| Arc::ptr_eq(s, seat));
            self.sleepers
                .remove(position.expect("a sleeper is on the stack"));
            self.watch
                .take_if(|(watcher, _)| Arc::ptr_eq(watcher, seat));
            self.searching += 1;
        }
    }

    pub(crate) fn wake_one(&mut self) -> Option<Unparker> {
        let seat = self.sleepers.last()?.clone();
        Some(self.wake(&seat))
    }

    /// Wakes a sleeper, unless one will wake by `due` anyway.
    pub(crate) fn wake_for_timer(&mut self, due: Moment) -> Option<Unparker> {
        if self.watches(due) {
            return None;
        }
        match self.watch.take() {
            Some((watcher, _)) => Some(self.wake(&watcher)),
            None => self.wake_one(),
        }
    }

    pub(crate) fn wake_all(&mut self) -> Vec<Unparker> {
        self.lingering = false;
        std::iter::from_fn(|| self.wake_one()).collect()
    }

    fn wake(&mut self, seat: &Arc<Seat>) -> Unparker {
        self.get_up(seat);
        seat.unparker.clone()
    }

    /// When the sleeper that holds the watch will wake.
    pub(crate) fn watch(&self) -> Option<Moment> {
        self.watch.as_ref().map(|watch| watch.1)
    }

    fn watches(&self, due: Moment) -> bool {
        self.watch().is_some_and(|watch| watch <= due)
    }
}
