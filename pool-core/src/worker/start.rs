//! Getting a thread for a worker, and knowing when it is gone.
//!
//! A start is a handshake. The first task stays with the pool until the new thread has begun and
//! collects it, so however the factory fails, the task is still there to queue or refuse.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

use pool_api::host::{WorkerRole, contain};
use pool_api::sync::thread::JoinHandle;
use pool_api::sync::{Parker, Unparker, then_at_thread_exit};
use pool_api::wait::block_on_uninterrupted;
use pool_api::{Task, ThreadSpec};

use super::alarm::sharpen_timers;
use super::seat::Status;
use super::{Alarm, CURRENT, Pacing, Seat, Worker, help};
use crate::control::{Control, Locked};
use crate::pool::Pool;

/// A worker that counts towards the pool's size, and has no thread yet.
#[must_use]
pub(crate) struct Reservation(usize);

pub(crate) struct NoThread {
    pub(crate) first: Option<Task>,
    pub(crate) cause: String,
}

/// Tells the pool that a thread has exited, or will never run.
struct Presence {
    pool: Arc<Pool>,
    number: usize,
}

impl Drop for Presence {
    fn drop(&mut self) {
        let pool = &*self.pool;
        let mut control = pool.lock();
        let handle = control.threads.remove(&self.number).flatten();
        if !control.accepts(false) {
            control.exited.extend(handle);
        }
        pool.depending_on_caller(|| pool.tend_without_growing(control));
        pool.milestones.wake_all();
    }
}

/// Keeps a worker in [`CURRENT`], which has no destructor: a worker left there by a queue that panics
/// would keep its lane and its pool for ever.
struct Installed(Rc<Worker>);

impl Installed {
    fn new(worker: Worker) -> Self {
        let worker = Rc::new(worker);
        CURRENT.with(|current| current.set(Some(worker.clone())));
        Self(worker)
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        CURRENT.with(|current| current.set(None));
    }
}

impl Pool {
    /// Starts workers up to the core size, and returns how many.
    pub(crate) fn prestart(&self) -> io::Result<usize> {
        let mut started = 0;
        let mut control = self.lock();
        // A worker that times out at once must not be replaced without end.
        let missing = control.settings.threads.core.saturating_sub(control.size());
        while started < missing
            && control.accepts(false)
            && control.size() < control.settings.threads.core
        {
            let reservation = self.reserve_worker(&mut control, None);
            drop(control);
            let result;
            (control, result) = self.start_worker(reservation);
            if let Err(failure) = result {
                self.tend_without_growing(control);
                return Err(io::Error::other(failure.cause));
            }
            started += 1;
        }
        self.tend(control);
        Ok(started)
    }

    pub(crate) fn reserve_worker(&self, control: &mut Control, first: Option<Task>) -> Reservation {
        control.last_thread_number += 1;
        let number = control.last_thread_number;
        control.starting.insert(number, first);
        control.threads.insert(number, None);
        self.publish(control);
        Reservation(number)
    }

    /// Call without the lock. It returns the lock, and the caller must tend.
    pub(crate) fn start_worker(
        &self,
        Reservation(number): Reservation,
    ) -> (Locked<'_>, Result<(), NoThread>) {
        let spec = ThreadSpec::new(self.thread_name(number), number, self.parts.stack_size);
        let pool = self.to_arc();
        let body = self.thread_body(number, move || Worker::main(pool, number));
        let spawn = || match &self.parts.factory {
            Some(factory) => factory.spawn(spec, Box::new(body)),
            None => spec.builder().spawn(body),
        };
        let spawned = self.depending_on_caller(|| {
            contain("the thread factory", || {
                spawn().map_err(|error| error.to_string())
            })
        });
        let cause = match spawned {
            Some(Ok(handle)) => {
                self.lock().keep_handle(number, handle);
                block_on_uninterrupted(self.milestones.until(|| {
                    let control = self.lock();
                    let begun = !control.starting.contains_key(&number);
                    (begun || !control.threads.contains_key(&number)).then_some(())
                }));
                "the thread factory dropped the worker".to_owned()
            }
            Some(Err(error)) => error,
            None => "the thread factory panicked".to_owned(),
        };
        let mut control = self.lock();
        let Some(first) = control.starting.remove(&number) else {
            control.out_of_threads = false;
            return (control, Ok(()));
        };
        control.threads.remove(&number);
        (
            self.report_failed_start(control, &cause),
            Err(NoThread { first, cause }),
        )
    }

    /// Logs the first failure in a row, and wakes those who were counting on the worker.
    #[cold]
    fn report_failed_start<'a>(&'a self, mut control: Locked<'a>, cause: &str) -> Locked<'a> {
        let news = !std::mem::replace(&mut control.out_of_threads, true);
        let waiters = (control.size() == 0).then(|| control.line.recall());
        control.errands += 1;
        self.publish(&control);
        drop(control);
        self.depending_on_caller(|| {
            if news {
                let name = &self.name;
                contain("the logger", || {
                    log::warn!("pool {name:?} cannot start a thread: {cause}")
                });
            }
            for waiter in waiters.into_iter().flatten() {
                waiter.wake_all();
            }
            self.milestones.wake_all();
        });
        let mut control = self.lock();
        control.errands -= 1;
        control
    }

    /// Wraps `main` so that `Control::threads` loses `number` when the thread is gone.
    pub(crate) fn thread_body<F: FnOnce() + Send>(
        &self,
        number: usize,
        main: F,
    ) -> impl FnOnce() + Send + use<F> {
        let pool = self.to_arc();
        let presence = Presence { pool, number };
        move || then_at_thread_exit(presence, main)
    }

    fn thread_name(&self, number: usize) -> String {
        match self.parts.name {
            Some(_) => format!("{}-{number}", self.name),
            None => format!("{}-thread-{number}", self.name),
        }
    }
}

impl Control {
    pub(crate) fn keep_handle(&mut self, number: usize, handle: JoinHandle<()>) {
        let shut_down = !self.accepts(false);
        match self.threads.get_mut(&number) {
            Some(slot) => *slot = Some(handle),
            None if shut_down => self.exited.push(handle),
            None => {}
        }
    }
}

impl Worker {
    fn main(pool: Arc<Pool>, number: usize) {
        let parker = Parker::new();
        let seat = Arc::new(Seat::new(
            pool.thread_name(number),
            parker.unparker().clone(),
        ));

        let mut control = pool.lock();
        let Some(first) = control.starting.remove(&number) else {
            // The factory reported a failure, and started the thread all the same.
            return;
        };
        let first = first.and_then(|task| control.claim(task));
        match first {
            Some(_) => seat.set_status(Status::Running),
            // With no task it is as good as idle, and its starter may count on that.
            None => control.idlers.start_finishing(),
        }
        control.workers.push(seat.clone());
        control.totals.largest_pool_size =
            control.totals.largest_pool_size.max(control.workers.len());
        if control.workers.len() == 1 && control.accepts(true) {
            pool.queue().reopen();
        }
        // Those who fell asleep within the core size set no keep-alive timer.
        let above_core = control.workers.len() - 1 == control.settings.threads.core;
        let sleepers = above_core.then(|| control.idlers.wake_all());
        pool.publish(&control);
        drop(control);
        sleepers.iter().flatten().for_each(Unparker::unpark);

        WorkerRole::replace(Some(help::role(&pool)));
        pool.milestones.wake_all();
        if pool.abilities.delays {
            sharpen_timers();
        }
        let worker = Self {
            lane: pool.queue().lane(),
            pool: pool.clone(),
            seat,
            parker,
            pacing: Pacing::default(),
            alarm: Alarm::default(),
            nesting: Cell::new(0),
            vacancies: Cell::new(0),
            short_runs: Cell::new(0),
            spare_limit: Cell::new(None),
        };

        let installed = Installed::new(worker);
        pool.hooks()
            .each("thread_started", |hook| hook.thread_started());
        installed.0.work(first);
        drop(installed);
        Self::stop(&pool);
    }

    /// Ends the errand that began when the worker left.
    fn stop(pool: &Pool) {
        pool.hooks()
            .each_in_reverse("thread_stopping", |hook| hook.thread_stopping());
        let mut control = pool.lock();
        control.errands -= 1;
        pool.tend(control);
    }
}
