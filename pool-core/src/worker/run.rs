//! One run of a task, with whatever observes it.

use std::sync::Arc;

use pool_api::host::{Claimed, Notes};
use pool_api::interrupt::Interrupt;
use pool_api::{Moment, RunReport, RunTiming, TaskInfo};

use super::{Run, Worker};
use crate::observe::Stopwatch;
use crate::signals::Mode;

impl Worker {
    /// Runs and counts `task`, without settling it. Returns false if it has expired instead.
    #[inline]
    pub(super) fn run(&self, task: &mut Claimed) -> bool {
        let pool = &*self.pool;
        let timed = task.is_stamped() || pool.sampler.times_every_run();
        if timed || task.notes().is_some() || pool.signals.mode().any(Mode::OBSERVE) {
            return self.run_observed(task, timed);
        }
        let outcome = task.run(&[&pool.stop], || {});
        self.seat.count(&outcome, task.repeats());
        true
    }

    #[inline(never)]
    fn run_observed(&self, task: &mut Claimed, timed: bool) -> bool {
        let pool = &*self.pool;
        let notes = task.notes().cloned();
        let expires = notes.as_deref().and_then(Notes::expires);
        if expires.is_some_and(|expires| expires <= Moment::now()) {
            return false;
        }
        let info = TaskInfo {
            priority: task.info().priority,
            ..Notes::info_of(notes.as_deref())
        };
        let record = self.record_run(notes.as_ref());
        let limit = record.as_ref().and_then(|record| record.limit.as_deref());
        let interrupts = [&pool.stop, limit.unwrap_or(&pool.stop)];
        let queue_wait = task
            .is_stamped()
            .then(Moment::now)
            .and_then(|now| task.waited(now));

        let mut carried = pool.hooks().unpack(notes.as_deref());
        let mut stopwatch = None;
        let outcome = task.run(&interrupts[..=usize::from(limit.is_some())], || {
            pool.hooks().before(info, &mut carried);
            stopwatch = timed.then(|| Stopwatch::start(pool.sampler.is_profiling()));
        });
        let measured = stopwatch.map(Stopwatch::stop);
        let timing = RunTiming {
            queue_wait,
            run_time: measured.map(|measured| measured.0),
        };
        let report = RunReport::new(&outcome, timing, task.repeats());
        pool.hooks().after(info, &report, &mut carried);
        pool.hooks()
            .repack(notes.as_deref().filter(|_| task.repeats()), carried);

        if let Some((run_time, profile)) = measured {
            pool.sampler.learn(run_time, &self.short_runs);
            let mut ledger = self.seat.ledger.lock();
            ledger.run_time.merge(run_time.into());
            ledger
                .queue_wait
                .merge(queue_wait.map(Into::into).unwrap_or_default());
            drop(ledger);
            if let Some(profile) = profile {
                pool.lock().profile.merge(profile);
            }
        }
        if let Some(record) = record {
            self.erase_run(record);
        }
        self.seat.count(&outcome, task.repeats());
        true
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
        self.seat.ledger.lock().runs.push(Run {
            notes: notes.cloned(),
            started,
            limit: run_limit.map(|limit| started + limit).zip(limit.clone()),
            reported_stuck: false,
        });
        if let Some(delay) = first_check {
            pool.check_runs_by(started + delay);
        }
        Some(Record { limit })
    }

    fn erase_run(&self, record: Record) {
        let run = self.seat.ledger.lock().runs.pop();
        // An interrupt that the monitor has taken may be raised at any time, so it is not reused.
        if run.is_some_and(|run| run.limit.is_some()) {
            self.spare_limit.set(record.limit);
        }
    }
}

/// The worker's side of a [`Run`].
struct Record {
    limit: Option<Arc<Interrupt>>,
}
