//! A worker that waits for a task of its own pool runs that task itself.

use std::cell::Cell;
use std::time::Duration;

use pool_api::host::{Awaited, Claimed, WorkerRole};
use pool_api::sync::thread_local;
use pool_api::wait::Help;
use pool_api::{Moment, PoolState, Task, Unrun, interrupt};

use super::Worker;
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
        help: |task| {
            Worker::with_current(task, |worker, task| {
                worker.map_or(Help::NotNeeded, |w| w.help(task))
            })
        },
        blocked: |blocked| {
            Worker::with_current((), |worker, ()| {
                if let Some(worker) = worker {
                    worker.note_blocked(blocked);
                }
            });
        },
    }
}

/// Why a worker may not run the task it waits for.
enum Refusal {
    Halted,
    TooDeep,
}

impl Worker {
    #[inline]
    fn help(&self, awaited: Awaited<'_>) -> Help {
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
        let mut task = match self.seat.helping(|| self.claim(awaited)) {
            Ok((task, vacancies)) => {
                self.note_vacancy(vacancies);
                let Some(task) = task else {
                    return Help::RunningElsewhere;
                };
                task
            }
            Err(Refusal::Halted) => return Help::later(Moment::after(RETRY)),
            Err(Refusal::TooDeep) => return self.leave_to_others(),
        };
        self.nesting.update(|depth| depth + 1);
        if !self.run(&mut task) {
            pool.abandon(pool.lock(), vec![task], Unrun::Expired);
        }
        self.nesting.update(|depth| depth - 1);
        Help::Ran
    }

    /// Takes the task off the top of the lane if it is there, and otherwise leaves a shell. Also
    /// returns the change in the number of shells.
    #[inline]
    fn claim(&self, awaited: Awaited<'_>) -> Result<(Option<Claimed>, isize), Refusal> {
        if self.pool.signals.mode_after_fence().any(Mode::CHECK_IN) {
            let control = self.pool.lock();
            if control.paused || control.state >= PoolState::Stopping {
                return Err(Refusal::Halted);
            }
        }
        if self.nesting.get() == MAX_NESTING {
            return Err(Refusal::TooDeep);
        }
        let mut shells = 0;
        while let Some(lane) = &self.lane
            && let Some(task) = lane.pop_if(&|task: &Task| awaited.is(task) || task.is_vacant())
        {
            match task.claim() {
                Some(claimed) => return Ok((Some(claimed), shells)),
                None => shells -= 1,
            }
        }
        let claimed = awaited.claim();
        shells += isize::from(claimed.is_some());
        Ok((claimed, shells))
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
