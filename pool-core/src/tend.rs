//! Acting on a change to [`Control`]: the one place that wakes, grows and ends the pool.
//!
#![doc = include_str!("protocol.md")]

use std::sync::Arc;

use pool_api::sync::Unparker;
use pool_api::sync::atomic::Ordering::SeqCst;
use pool_api::sync::atomic::fence;
use pool_api::wait::WakeList;
use pool_api::{Next, PoolState};

use crate::control::{Control, Locked};
use crate::pool::Pool;

/// Whom to wake once the lock is released.
#[derive(Default)]
pub(crate) struct Wakeups {
    worker: Option<Unparker>,
    more_workers: Vec<Unparker>,
    pub(crate) submitters: Vec<Arc<WakeList>>,
    milestone: bool,
    relief: bool,
}

impl Pool {
    /// Publishes the state, looks at the queue, does whatever the two call for, and unlocks.
    pub(crate) fn tend(&self, control: Locked<'_>) {
        self.tend_waking(control, Wakeups::default(), true);
    }

    /// [`tend`](Self::tend), for a fast path that has seen a signal.
    #[inline(never)]
    pub(crate) fn attend(&self) {
        self.tend(self.lock());
    }

    /// [`tend`](Self::tend), for a caller that has just been denied a thread.
    pub(crate) fn tend_without_growing(&self, control: Locked<'_>) {
        self.tend_waking(control, Wakeups::default(), false);
    }

    /// [`tend`](Self::tend) after a change that every sleeper and every waiter must consider.
    pub(crate) fn tend_all(&self, mut control: Locked<'_>) {
        let wakeups = Wakeups {
            more_workers: control.idlers.wake_all(),
            submitters: control.line.recall(),
            milestone: true,
            ..Wakeups::default()
        };
        self.tend_waking(control, wakeups, true);
    }

    fn tend_waking<'a>(
        &'a self,
        mut control: Locked<'a>,
        mut wakeups: Wakeups,
        mut may_grow: bool,
    ) {
        loop {
            self.settle(&mut control, &mut wakeups);
            if may_grow && self.wants_worker(&control) {
                let start = self.reserve_worker(&mut control, None);
                self.unlock_and_wake(control, std::mem::take(&mut wakeups));
                let started;
                (control, started) = self.start_worker(start);
                may_grow = started.is_ok();
            } else if self.is_finished(&control) {
                control.state = PoolState::Tidying;
                self.tidy_up(control, wakeups);
                return;
            } else {
                return self.unlock_and_wake(control, wakeups);
            }
        }
    }

    /// The part of tending that needs no user code.
    fn settle(&self, control: &mut Control, wakeups: &mut Wakeups) {
        self.announce(control);
        if self.is_mostly_vacant(control) {
            self.purge(control);
        }
        self.admit_waiters(control, wakeups);
        wakeups.relief |= self.end_rest(control);
        if control.draining && control.is_quiet() && self.close_queue_if_empty() {
            control.draining = false;
        }
        let nothing_left = || self.queue().is_empty() && !control.somebody_waits();
        if self.dismisses_workers(control) || (control.idlers.is_lingering() && nothing_left()) {
            wakeups.more_workers.append(&mut control.idlers.wake_all());
        } else if control.idlers.need_waking() && !control.paused {
            wakeups.worker = match self.queue().next() {
                Next::Empty => None,
                Next::Ready => control.idlers.wake_one(),
                Next::At(due) => control.idlers.wake_for_timer(due),
            };
        }
        if control.state == PoolState::Tidying && control.errands == 0 && control.threads.is_empty()
        {
            control.state = PoolState::Terminated;
        }
        wakeups.milestone |= control.is_quiet();
    }

    /// Announce, then fence. What follows sees every push and pop that missed the announcement.
    pub(crate) fn announce(&self, control: &Control) {
        self.publish(control);
        fence(SeqCst);
    }

    /// Closes the queue, unless that would shut a task in. Returns whether it did.
    pub(crate) fn close_queue_if_empty(&self) -> bool {
        let queue = self.queue();
        queue.is_empty() && {
            queue.close();
            let still_empty = queue.is_empty();
            if !still_empty {
                queue.reopen();
            }
            still_empty
        }
    }

    /// Whether queued tasks call for a worker that no submitter is going to start.
    fn wants_worker(&self, control: &Control) -> bool {
        if !control.can_grow() {
            return false;
        }
        let mut backlog = control.backlog(self.queue());
        if self.abilities.delays {
            // Timers need one worker to watch them. When it takes one, it tends again.
            backlog = backlog.min(1);
        }
        let unserved = backlog.saturating_sub(control.takers() + control.starting.len());
        let overfull = control.settings.capacity.is_some_and(|c| unserved > c);
        unserved > 0 && (control.grows_eagerly() || overfull)
    }

    /// Whether workers should exit rather than wait.
    pub(crate) fn dismisses_workers(&self, control: &Control) -> bool {
        control.state >= PoolState::Stopping || (!control.accepts(true) && self.queue().is_empty())
    }

    fn is_finished(&self, control: &Control) -> bool {
        control.state < PoolState::Tidying
            && control.size() + control.errands == 0
            && self.dismisses_workers(control)
    }

    fn tidy_up(&self, control: Locked<'_>, wakeups: Wakeups) {
        self.errand(control, || {
            self.wake(wakeups);
            self.monitor.wake();
            self.hooks().each("terminated", |hook| hook.terminated());
        });
    }

    fn unlock_and_wake(&self, control: Locked<'_>, wakeups: Wakeups) {
        self.publish(&control);
        drop(control);
        self.wake(wakeups);
    }

    fn wake(&self, wakeups: Wakeups) {
        for worker in wakeups.worker.iter().chain(&wakeups.more_workers) {
            worker.unpark();
        }
        for submitter in wakeups.submitters {
            submitter.wake_all();
        }
        if wakeups.relief {
            self.relief.wake_all();
        }
        if wakeups.milestone {
            self.milestones.wake_all();
        }
    }
}
