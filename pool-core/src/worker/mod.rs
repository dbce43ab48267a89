//! A worker's life: started, then taking and running tasks, idle in between, until it leaves.

mod help;
mod idle;
mod idlers;
mod run;
mod seat;
mod start;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub use help::MAX_NESTING;
pub(crate) use idlers::Idlers;
use pool_api::host::Claimed;
use pool_api::interrupt::Interrupt;
use pool_api::sync::{Parker, thread_local};
use pool_api::wait::Spin;
use pool_api::{Lane, PushError, Task, Unrun};
pub(crate) use seat::{Run, Seat};

use self::idle::Arrival;
use self::seat::Status;
use crate::control::Control;
use crate::pool::Pool;
use crate::signals::Mode;

/// How many changes to the count of vacant tasks a worker with a lane keeps to itself.
const VACANCY_BATCH: isize = 64;

/// What only the worker's own thread touches.
pub(crate) struct Worker {
    pool: Arc<Pool>,
    seat: Arc<Seat>,
    parker: Parker,
    lane: Option<Box<dyn Lane<Task>>>,
    spin: Cell<Spin>,
    /// Tasks being run inside another's wait.
    nesting: Cell<usize>,
    /// Changes to [`Control::vacant`] that have not been reported.
    vacancies: Cell<isize>,
    /// Consecutive timed runs that were short.
    short_runs: Cell<u8>,
    /// A run limit's interrupt that was never raised, kept for the next run.
    spare_limit: Cell<Option<Arc<Interrupt>>>,
}

thread_local!(static CURRENT: RefCell<Option<Worker>> = const { RefCell::new(None) });

impl Worker {
    /// Calls `visit` with this thread's worker, if it has one.
    #[inline]
    fn with_current<A, R>(argument: A, visit: impl FnOnce(Option<&Self>, A) -> R) -> R {
        match CURRENT.try_with(|_| ()) {
            Ok(()) => CURRENT.with(|worker| visit(worker.borrow().as_ref(), argument)),
            Err(_) => visit(None, argument),
        }
    }

    /// Calls `visit` with the pool that this thread works for, if there is one.
    #[inline]
    pub(crate) fn with_pool<R>(visit: impl FnOnce(Option<&Pool>) -> R) -> R {
        Self::with_current((), |worker, ()| visit(worker.map(|worker| &*worker.pool)))
    }

    /// Pushes for one of `pool`'s own tasks: into this worker's lane, if it has one.
    #[inline]
    pub(crate) fn push(pool: &Pool, task: Task) -> Result<(), PushError<Task>> {
        Self::with_current(task, |worker, task| {
            match worker.and_then(|worker| worker.lane.as_ref()) {
                Some(lane) => lane.push(task),
                None => pool.queue().push_with_slack(task, 0),
            }
        })
    }

    /// Runs tasks until the worker has left the pool.
    fn work(&self, first: Option<Claimed>) {
        let mut next = first.or_else(|| self.idle(Arrival::Finishing));
        while let Some(task) = next {
            let arrival = self.run_and_settle(task);
            next = match arrival {
                Arrival::Busy => self.take().or_else(|| self.idle(arrival)),
                _ => self.idle(arrival),
            };
        }
    }

    /// The fast path: takes the next task without the control lock.
    #[inline]
    fn take(&self) -> Option<Claimed> {
        let signals = &self.pool.signals;
        self.seat.set_status(Status::Taking);
        let task = match signals.mode_after_fence().any(Mode::CHECK_IN) {
            true => None,
            false => self.pop(),
        };
        let Some(task) = task else {
            self.seat.set_status(Status::Between);
            return None;
        };
        let Some(claimed) = task.claim() else {
            // The idle path takes the lock, reports this, and looks again.
            self.vacancies.update(|count| count - 1);
            self.seat.set_status(Status::Between);
            return None;
        };
        self.seat.set_status(Status::Running);
        if signals.mode_after_fence().any(Mode::CROWDED) {
            self.pool.tend(self.pool.lock());
        }
        Some(claimed)
    }

    #[inline]
    fn pop(&self) -> Option<Task> {
        match &self.lane {
            Some(lane) => lane.pop(),
            None => self.pool.queue().pop(),
        }
    }

    /// Runs a task, does the bookkeeping, and only then lets its handle see the outcome.
    #[inline]
    fn run_and_settle(&self, mut task: Claimed) -> Arrival {
        let ran = self.run(&mut task);
        self.seat.set_status(Status::Between);
        if !ran {
            let mut control = self.pool.lock();
            control.idlers.start_finishing();
            self.pool.abandon(control, vec![task], Unrun::Expired);
            return Arrival::Finishing;
        }
        if task.repeats() {
            return self.reschedule(task);
        }
        if self.pool.signals.mode().any(Mode::TIGHT) && task.is_awaited() {
            self.pool.lock().idlers.start_finishing();
            return Arrival::Finishing;
        }
        Arrival::Busy
    }

    /// Puts a periodic task back in the queue, or ends its series.
    fn reschedule(&self, task: Claimed) -> Arrival {
        let pool = &*self.pool;
        let mut control = pool.lock();
        let ended = match control.accepts(false) {
            true => task
                .reschedule()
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
