//! A worker with nothing to run: it looks, spins, sleeps, and in the end leaves.

use std::sync::Arc;

use pool_api::host::Claimed;
use pool_api::wait::park_until;
use pool_api::{Moment, Next};

use super::Worker;
use super::idlers::Watch;
use super::seat::Status;
use crate::control::{Control, Locked};
use crate::signals::Mode;

/// How the pool counts a worker that has just run a task.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    Busy,
    /// Busy, and it has just emptied the queue of several tasks.
    CaughtUp,
    Finishing,
}

impl Worker {
    /// Waits for a task. Returns `None` once the worker has left the pool.
    #[inline(never)]
    pub(super) fn idle(&self, arrival: Arrival) -> Option<Claimed> {
        let pool = &*self.pool;
        let mut control = pool.lock();
        control
            .idlers
            .start_searching(arrival == Arrival::Finishing);
        self.report_vacancies(&mut control);
        // A worker that has caught up with a stream spins before it looks; any other, after.
        let mut may_spin = arrival != Arrival::CaughtUp;
        let mut idle_since = None;
        if !may_spin && !control.has_surplus() {
            control = self.spin(control, true);
        }
        loop {
            if control.has_surplus() {
                return self.leave(control);
            }
            if let Some(task) = self.take_locked(&mut control) {
                control.idlers.stop_searching();
                self.seat.set_status(Status::Running);
                pool.tend(control);
                return Some(task);
            }
            if pool.dismisses_workers(&control) {
                return self.leave(control);
            }
            if std::mem::take(&mut may_spin) {
                control = self.spin(control, false);
                continue;
            }
            let now = Moment::now();
            let mut expiry = self.expiry(&control, *idle_since.get_or_insert(now));
            if expiry <= now {
                if self.can_be_spared(&control) {
                    return self.leave(control);
                }
                control.idlers.lingering = true;
                expiry = Moment::NEVER;
            }
            control = self.sleep(control, expiry);
        }
    }

    fn take_locked(&self, control: &mut Control) -> Option<Claimed> {
        while !control.paused && self.pool.queue().next() != Next::Empty {
            let task = self.pop()?;
            if let Some(claimed) = control.claim(task) {
                return Some(claimed);
            }
        }
        None
    }

    /// Busy-waits for a task, if no other worker is doing so.
    fn spin<'a>(&'a self, mut control: Locked<'a>, caught_up: bool) -> Locked<'a> {
        let pool = &*self.pool;
        if control.idlers.spinning || control.paused {
            return control;
        }
        control.idlers.spinning = true;
        // A short queue is no place to let tasks gather.
        let gather = caught_up && !pool.signals.mode().any(Mode::TIGHT);
        if control.line.is_empty() {
            pool.publish(&control);
            drop(control);
        } else {
            // An idle worker is room for a waiter.
            pool.tend(control);
        }
        self.pacing.wait(pool.queue(), gather);
        let mut control = pool.lock();
        control.idlers.spinning = false;
        control
    }

    /// Sleeps until woken, the next timer, or `expiry`. Tending is the "announce, fence, look
    /// again": if a task slipped in, it wakes a sleeper, perhaps this one.
    fn sleep<'a>(&'a self, mut control: Locked<'a>, expiry: Moment) -> Locked<'a> {
        let pool = &*self.pool;
        let queue = pool.queue();
        control.idlers.fall_asleep(&self.seat);
        let watch = match queue.next() {
            Next::At(due) if !control.paused => {
                let timers = control.backlog(queue);
                control.idlers.assign_watch(&self.seat, due, timers)
            }
            _ => None,
        };
        pool.tend_without_growing(control);
        match watch {
            Some(Watch { due, runs: true }) if due < expiry => {
                self.alarm.wait(&self.parker, due, queue)
            }
            Some(Watch { due, .. }) => park_until(&self.parker, due.min(expiry)),
            None => park_until(&self.parker, expiry),
        }
        let mut control = pool.lock();
        control.idlers.get_up(&self.seat);
        control
    }

    fn expiry(&self, control: &Control, idle_since: Moment) -> Moment {
        let settings = &control.settings;
        if settings.core_timeout || control.workers.len() > settings.threads.core {
            idle_since + settings.keep_alive
        } else {
            Moment::NEVER
        }
    }

    /// The last idle worker stays while anything waits, and the last of all closes the queue.
    fn can_be_spared(&self, control: &Control) -> bool {
        let nobody_waits = !control.somebody_waits();
        match control.workers.len() {
            1 => nobody_waits && self.pool.close_queue_if_empty(),
            _ => control.idlers.count() > 1 || (nobody_waits && self.pool.queue().is_empty()),
        }
    }

    /// Stops being a worker. The hooks for that are an errand, which [`Worker::stop`] ends.
    fn leave(&self, mut control: Locked<'_>) -> Option<Claimed> {
        control.idlers.stop_searching();
        control
            .workers
            .retain(|seat| !Arc::ptr_eq(seat, &self.seat));
        self.seat.add_to(&mut control.totals);
        control.errands += 1;
        self.pool.tend(control);
        None
    }
}
