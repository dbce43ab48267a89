//! A worker's life: started, then taking and running tasks, idle in between, until it leaves.

mod alarm;
mod help;
mod idle;
mod idlers;
mod pacing;
mod run;
mod seat;
mod start;

use std::cell::Cell;
use std::mem::{self, ManuallyDrop};
use std::rc::Rc;
use std::sync::Arc;

pub use help::MAX_NESTING;
pub(crate) use idlers::Idlers;
use pool_api::host::Claimed;
use pool_api::interrupt::Interrupt;
use pool_api::sync::{Parker, thread_local};
use pool_api::{Lane, Task, Unrun};
pub(crate) use seat::{Run, Seat};

use self::alarm::Alarm;
use self::idle::Arrival;
use self::pacing::Pacing;
use self::seat::Status;
use crate::control::Control;
use crate::pool::Pool;
use crate::signals::Mode;
use crate::submit::{LOOK_EVERY, Pushed};

/// How many changes to the count of vacant tasks a worker with a lane keeps to itself.
const VACANCY_BATCH: isize = 64;

/// What only the worker's own thread touches.
pub(crate) struct Worker {
    pool: Arc<Pool>,
    seat: Arc<Seat>,
    parker: Parker,
    /// Its own way into the queue, if the queue has such a thing.
    lane: Option<Box<dyn Lane<Task>>>,
    pacing: Pacing,
    alarm: Alarm,
    /// Tasks being run inside another's wait.
    nesting: Cell<usize>,
    /// Changes to [`Control::vacant`] that have not been reported.
    vacancies: Cell<isize>,
    /// Consecutive timed runs that were short.
    short_runs: Cell<u8>,
    /// A run limit's interrupt that was never raised, kept for the next run.
    spare_limit: Cell<Option<Arc<Interrupt>>>,
}

/// With no destructor and no borrow flag it cannot panic, so a submitter need not keep its task where
/// unwinding could drop it.
type Current = ManuallyDrop<Cell<Option<Rc<Worker>>>>;

thread_local!(static CURRENT: Current = const { ManuallyDrop::new(Cell::new(None)) });

impl Worker {
    /// This thread's worker, if it has one.
    #[inline]
    pub(crate) fn current() -> Option<Rc<Self>> {
        CURRENT.with(|current| {
            let worker = current.take();
            // What it replaces is `None`.
            mem::forget(current.replace(worker.clone()));
            worker
        })
    }

    #[inline]
    pub(crate) fn pool(&self) -> &Pool {
        &self.pool
    }

    #[inline(always)]
    pub(crate) fn push(&self, task: Task) -> Pushed {
        match &self.lane {
            Some(lane) => lane.push(task),
            None => self.pool.queue().push_with_slack(task, 0),
        }
    }

    /// Runs tasks until the worker has left the pool.
    fn work(&self, first: Option<Claimed>) {
        let mut next = first.or_else(|| self.idle(Arrival::Finishing));
        while let Some(mut task) = next {
            let mut arrival = self.run_and_count(task.by_ref());
            drop(task);
            let mut streak = false;
            while arrival == Arrival::Busy
                && let Some(after) = self.run_next()
            {
                arrival = after;
                streak = true;
            }
            next = self.idle(if streak && arrival == Arrival::Busy {
                Arrival::CaughtUp
            } else {
                arrival
            });
        }
    }

    /// The fast path: takes a task without the control lock, runs it, and settles it by dropping it.
    #[inline]
    fn run_next(&self) -> Option<Arrival> {
        let signals = &self.pool.signals;
        self.seat.set_status(Status::Taking);
        let mut popped = match signals.mode_after_fence().any(Mode::CHECK_IN) {
            true => None,
            false => self.pop(),
        };
        let is_some = popped.is_some();
        let Some(task) = popped.as_mut().and_then(Task::claim_in_place) else {
            // The idle path takes the lock, reports a shell, and looks again.
            self.vacancies.update(|count| count - isize::from(is_some));
            self.seat.set_status(Status::Between);
            return None;
        };
        self.seat.set_status(Status::Running);
        let mode = signals.mode_after_fence();
        if mode.any(Mode::CROWDED) {
            self.pool.attend();
        } else if mode.any(Mode::RESTING) && self.seat.completed().is_multiple_of(LOOK_EVERY) {
            self.pool.relieve_if_half_empty();
        }
        Some(self.run_and_count(task))
    }

    #[inline]
    fn pop(&self) -> Option<Task> {
        match &self.lane {
            Some(lane) => lane.pop(),
            None => self.pool.queue().pop(),
        }
    }

    /// Runs a task and does the bookkeeping, all before its handle sees the outcome.
    #[inline(always)]
    fn run_and_count(&self, mut task: Claimed<&mut Task>) -> Arrival {
        let ran = self.run(&mut task);
        self.seat.set_status(Status::Between);
        if !ran {
            return self.expire(task.into_owned());
        }
        if task.repeats() {
            return self.reschedule(task.into_owned());
        }
        if self.pool.signals.mode().any(Mode::TIGHT) && task.is_awaited() {
            self.pool.lock().idlers.start_finishing();
            return Arrival::Finishing;
        }
        Arrival::Busy
    }

    #[cold]
    fn expire(&self, task: Claimed) -> Arrival {
        let mut control = self.pool.lock();
        control.idlers.start_finishing();
        self.pool.abandon(control, vec![task], Unrun::Expired);
        Arrival::Finishing
    }

    /// Puts a periodic task back in the queue, or ends its series.
    #[cold]
    fn reschedule(&self, task: Claimed) -> Arrival {
        let pool = &*self.pool;
        let mut control = pool.lock();
        let ended = match control.accepts(false) {
            true => task
                .unclaim()
                .map(|task| pool.queue().push_with_slack(task, usize::MAX)),
            false => Err(task),
        };
        match ended {
            // Nobody need be woken to watch the timer: this worker looks next.
            Ok(Ok(())) => {
                control.idlers.start_finishing();
                return Arrival::Finishing;
            }
            Ok(Err(unqueued)) => pool.end_unrun(control, [unqueued.into_inner()], Unrun::Cancelled),
            Err(task) => pool.abandon(control, vec![task], Unrun::Cancelled),
        }
        Arrival::Busy
    }

    /// Notes shells made or removed. Only where the bound is approximate may the report wait.
    #[inline]
    fn note_vacancy(&self, change: isize) {
        self.vacancies.update(|count| count + change);
        if (self.lane.is_none() && change != 0) || self.vacancies.get().abs() >= VACANCY_BATCH {
            let mut control = self.pool.lock();
            self.report_vacancies(&mut control);
            self.pool.tend(control);
        }
    }

    fn report_vacancies(&self, control: &mut Control) {
        control.vacant += self.vacancies.take();
    }
}
