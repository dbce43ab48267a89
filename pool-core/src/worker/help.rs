//! A worker that waits for a task of its own pool runs that task itself.

use std::cell::Cell;
use std::time::Duration;

use pool_api::host::{Awaited, Claimed, WorkerRole};
use pool_api::sync::thread_local;
use pool_api::wait::Help;
use pool_api::{Moment, PoolState, Task, Unrun, interrupt};

use super::Worker;
use super::seat::Status;
use crate::pool::Pool;
use crate::signals::Mode;

/// How many tasks a worker runs inside one another's waits, so that it does not overflow its stack.
/// Past this depth it leaves the awaited task to another worker, or fails with `WouldDeadlock`.
pub const MAX_NESTING: usize = 128;

/// How often a worker that may not run the awaited task asks again.
const RETRY: Duration = Duration::from_millis(10);
/// How many times in a row it must find every other worker blocked to call that a deadlock.
const DEADLOCK_SIGHTINGS: u32 = 20;

pub(super) fn role(pool: &Pool) -> WorkerRole {
    WorkerRole {
        host: pool.id(),
        help: |task| Worker::current().map_or(Help::NotNeeded, |worker| worker.help(task)),
        blocked: |blocked| {
            if let Some(worker) = Worker::current() {
                worker.note_blocked(blocked);
            }
        },
    }
}

impl Worker {
    #[inline]
    fn help(&self, awaited: &Awaited<'_>) -> Help {
        let pool = &*self.pool;
        if interrupt::is_interrupted() {
            return Help::NotNeeded;
        }
        if pool.parts.sequential {
            return Help::WouldDeadlock;
        }
        if awaited.is_periodic() {
            let alone = pool.lock().settings.threads.max == 1;
            return if alone {
                Help::WouldDeadlock
            } else {
                Help::RunningElsewhere
            };
        }
        if let Some(due) = awaited.not_before() {
            return Help::later(due);
        }
        // From here until it has claimed the task, `pause` waits for this worker.
        let status = self.seat.replace_status(Status::Helping);
        if let Some(refusal) = self.refusal() {
            self.seat.restore_status(status);
            return refusal;
        }
        let mut shells = 0;
        let mut on_top = self.pop_from_lane(awaited, &mut shells);
        let mut elsewhere;
        let task = match on_top.as_mut().map(Task::claim_in_place) {
            Some(claimed) => {
                shells -= isize::from(claimed.is_none());
                claimed
            }
            None => {
                elsewhere = awaited.claim();
                shells += isize::from(elsewhere.is_some());
                elsewhere.as_mut().map(Claimed::by_ref)
            }
        };
        self.seat.restore_status(status);
        self.note_vacancy(shells);
        let Some(mut task) = task else {
            return Help::RunningElsewhere;
        };
        self.nesting.update(|depth| depth + 1);
        if !self.run(&mut task) {
            pool.abandon(pool.lock(), vec![task.into_owned()], Unrun::Expired);
        }
        self.nesting.update(|depth| depth - 1);
        Help::Ran
    }

    /// Why the worker may not start a task just now, if it may not.
    #[inline]
    fn refusal(&self) -> Option<Help> {
        let halted = || {
            let control = self.pool.lock();
            control.paused || control.state >= PoolState::Stopping
        };
        if self.pool.signals.mode_after_fence().any(Mode::CHECK_IN) && halted() {
            return Some(Help::later(Moment::after(RETRY)));
        }
        (self.nesting.get() == MAX_NESTING).then(|| self.leave_to_others())
    }

    /// Takes the task off the top of the lane, where it usually is, and so leaves no shell. Shells
    /// above it are dropped, and subtracted from `shells`.
    #[inline]
    fn pop_from_lane(&self, awaited: &Awaited<'_>, shells: &mut isize) -> Option<Task> {
        let lane = self.lane.as_ref()?;
        loop {
            let top = lane.pop_if(&|task| awaited.is(task) || task.is_vacant());
            if top.as_ref().is_none_or(|task| awaited.is(task)) {
                return top;
            }
            *shells -= 1;
        }
    }

    #[cold]
    fn leave_to_others(&self) -> Help {
        thread_local!(static SIGHTINGS: Cell<(u64, u32)> = const { Cell::new((0, 0)) });
        let control = self.pool.lock();
        let (blocked, wakings) = control.blocked;
        let others = control.size() - 1;
        // A worker counts as blocked until it has woken, so one sighting proves nothing.
        let sightings = match SIGHTINGS.with(Cell::get) {
            _ if blocked < others => 0,
            (seen, count) if seen == wakings => count + 1,
            _ => 1,
        };
        let deadlocked = others == 0 || sightings >= DEADLOCK_SIGHTINGS;
        SIGHTINGS.with(|last| last.set((wakings, if deadlocked { 0 } else { sightings })));
        match deadlocked {
            true => Help::WouldDeadlock,
            false => Help::later(Moment::after(RETRY)),
        }
    }

    fn note_blocked(&self, blocked: bool) {
        let mut control = self.pool.lock();
        self.report_vacancies(&mut control);
        if blocked {
            control.blocked.0 += 1;
        } else {
            control.blocked.0 -= 1;
            // Waking to ask again at the depth limit is no sign of progress.
            control.blocked.1 += u64::from(self.nesting.get() < MAX_NESTING);
        }
    }
}
