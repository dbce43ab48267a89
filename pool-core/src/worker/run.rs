//! One run of a task, with whatever observes it.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use pool_api::host::{Claimed, Notes};
use pool_api::interrupt::Interrupt;
use pool_api::{Moment, Outcome, RunTiming, Task};

use super::{Run, Worker};
use crate::observe::Stopwatch;
use crate::signals::Mode;

impl Worker {
    /// Runs and counts `task`, without settling it. Returns false if it has expired instead.
    #[inline(always)]
    pub(super) fn run(&self, task: &mut Claimed<&mut Task>) -> bool {
        let pool = &*self.pool;
        let timed = task.is_stamped() || pool.sampler.times_every_run();
        if timed || task.notes().is_some() || pool.signals.mode().any(Mode::OBSERVE) {
            return self.run_observed(task.by_ref(), timed);
        }
        let outcome = task.run(&[&pool.stop], || {});
        self.seat.count(&outcome, task.repeats());
        true
    }

    #[inline(never)]
    fn run_observed(&self, mut task: Claimed<&mut Task>, timed: bool) -> bool {
        let pool = &*self.pool;
        if task.has_expired() {
            return false;
        }
        let record = self.record_run(task.notes());
        let limit = record.as_ref().and_then(|record| record.limit.as_deref());
        let interrupts = [&pool.stop, limit.unwrap_or(&pool.stop)];
        let interrupts = &interrupts[..=usize::from(limit.is_some())];
        let outcome = match timed || pool.hooks().see_every_task() {
            true => self.run_timed_and_hooked(&mut task, interrupts, timed),
            false => task.run(interrupts, || {}),
        };
        if let Some(record) = record {
            self.erase_run(record);
        }
        self.seat.count(&outcome, task.repeats());
        true
    }

    #[inline(never)]
    fn run_timed_and_hooked(
        &self,
        task: &mut Claimed<&mut Task>,
        interrupts: &[&Interrupt],
        timed: bool,
    ) -> Outcome {
        let pool = &*self.pool;
        let queue_wait = timed.then(|| task.waited(Moment::now)).flatten();
        let stopwatch = Cell::new(None);
        let start = || stopwatch.set(timed.then(|| Stopwatch::start(pool.sampler.is_profiling())));
        let stop = || RunTiming {
            queue_wait,
            run_time: stopwatch
                .take()
                .map(|watch| self.record_sample(watch, queue_wait)),
        };
        pool.hooks().run_between(task, interrupts, start, stop)
    }

    fn record_sample(&self, stopwatch: Stopwatch, queue_wait: Option<Duration>) -> Duration {
        let (run_time, profile) = stopwatch.stop();
        self.pool.sampler.learn(run_time, &self.short_runs);
        if let Some(profile) = profile {
            self.pool.lock().profile.merge(profile);
        }
        let mut ledger = self.seat.ledger.lock();
        ledger.run_time.merge(run_time.into());
        ledger
            .queue_wait
            .merge(queue_wait.map(Into::into).unwrap_or_default());
        run_time
    }

    /// Shows the run to `dump` and to the monitor, if either has a use for it.
    fn record_run(&self, notes: Option<&Arc<Notes>>) -> Option<Record> {
        let pool = &*self.pool;
        let own_limit = notes.and_then(|notes| notes.run_limit());
        let run_limit = own_limit.or(pool.signals.run_limit.get());
        let first_check = run_limit
            .into_iter()
            .chain(pool.signals.stuck_after.get())
            .min();
        if first_check.is_none() && notes.is_none_or(|notes| notes.info().name.is_none()) {
            return None;
        }
        let started = Moment::now();
        let limit = run_limit.map(|_| self.spare_limit.take().unwrap_or_default());
        let mut ledger = self.seat.ledger.lock();
        let run = ledger.runs.push_mut(Run::BLANK);
        run.notes = notes.cloned();
        run.started = started;
        run.limit = run_limit.map(|limit| started + limit).zip(limit.clone());
        drop(ledger);
        if let Some(delay) = first_check {
            pool.check_runs_by(started + delay);
        }
        Some(Record { limit })
    }

    fn erase_run(&self, record: Record) {
        let mut ledger = self.seat.ledger.lock();
        let outer = ledger.runs.len() - 1;
        let unraised = ledger.runs[outer].limit.is_some();
        ledger.runs.truncate(outer);
        // An interrupt that the monitor has taken may be raised at any time, so it is not reused.
        if unraised {
            self.spare_limit.set(record.limit);
        }
    }
}

/// The worker's side of a [`Run`].
struct Record {
    limit: Option<Arc<Interrupt>>,
}
