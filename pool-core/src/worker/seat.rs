//! What other threads can see of a worker.

use std::sync::Arc;

use crossbeam_utils::CachePadded;
use pool_api::host::Notes;
use pool_api::interrupt::Interrupt;
use pool_api::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use pool_api::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use pool_api::sync::{Mutex, Unparker, thread};
use pool_api::{Activity, Moment, Outcome, Stats, Timing, WorkerReport};

#[derive(Clone, Copy)]
pub(super) enum Status {
    /// Idle, or settling a task that has been counted.
    Between,
    /// Popping without the control lock. It runs no user code and does not wait.
    Taking,
    Running,
    /// `Running`, and `Taking` the task that it waits for.
    Helping,
}

pub(super) struct SavedStatus(u8);

pub(crate) struct Seat {
    name: String,
    pub(super) unparker: Unparker,
    /// Whether it is on the stack of sleepers. Used only under the control lock.
    pub(super) asleep: AtomicBool,
    /// Written for every task, and only by the worker.
    hot: CachePadded<Hot>,
    pub(crate) ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Hot {
    status: AtomicU8,
    completed: AtomicU64,
}

/// What the worker records now and then.
#[derive(Default)]
pub(crate) struct Ledger {
    panicked: u64,
    failed: u64,
    periodic_runs: u64,
    pub(super) queue_wait: Timing,
    pub(super) run_time: Timing,
    /// The runs under way that are named or watched, outermost first.
    pub(crate) runs: Vec<Run>,
}

pub(crate) struct Run {
    pub(crate) notes: Option<Arc<Notes>>,
    pub(crate) started: Moment,
    /// When to interrupt the run, and how. Taken when that is done.
    pub(crate) limit: Option<(Moment, Arc<Interrupt>)>,
    pub(crate) reported_stuck: bool,
}

impl Run {
    pub(super) const BLANK: Self = Self {
        notes: None,
        started: Moment::ORIGIN,
        limit: None,
        reported_stuck: false,
    };
}

impl Seat {
    pub(super) fn new(name: String, unparker: Unparker) -> Self {
        Self {
            name,
            unparker,
            asleep: AtomicBool::new(false),
            hot: CachePadded::default(),
            ledger: Mutex::default(),
        }
    }

    #[inline]
    pub(super) fn set_status(&self, status: Status) {
        self.hot.status.store(status as u8, Release);
    }

    fn is_either(&self, this: Status, that: Status) -> bool {
        [this as u8, that as u8].contains(&self.hot.status.load(Acquire))
    }

    fn is_running(&self) -> bool {
        self.is_either(Status::Running, Status::Helping)
    }

    /// Sets the status for a moment, and returns the one to restore.
    #[inline]
    pub(super) fn replace_status(&self, status: Status) -> SavedStatus {
        let saved = SavedStatus(self.hot.status.load(Relaxed));
        self.set_status(status);
        saved
    }

    #[inline]
    pub(super) fn restore_status(&self, saved: SavedStatus) {
        self.hot.status.store(saved.0, Release);
    }

    pub(crate) fn wait_until_not_taking(&self) {
        while self.is_either(Status::Taking, Status::Helping) {
            thread::yield_now();
        }
    }

    /// Counts a run. Only the last run of a periodic task is its outcome.
    #[inline(always)]
    pub(super) fn count(&self, outcome: &Outcome, repeats: bool) {
        match outcome {
            _ if repeats => return self.ledger.lock().periodic_runs += 1,
            Outcome::Panicked(_) => return self.ledger.lock().panicked += 1,
            Outcome::Failed(_) => self.ledger.lock().failed += 1,
            Outcome::Completed => {}
        }
        self.hot.completed.store(self.completed() + 1, Relaxed);
    }

    #[inline]
    pub(super) fn completed(&self) -> u64 {
        self.hot.completed.load(Relaxed)
    }

    /// Adds this worker's figures to `stats`.
    pub(crate) fn add_to(&self, stats: &mut Stats) {
        stats.active += usize::from(self.is_running());
        stats.completed += self.completed();
        let ledger = self.ledger.lock();
        stats.panicked += ledger.panicked;
        stats.failed += ledger.failed;
        stats.periodic_runs += ledger.periodic_runs;
        stats.stuck_now += ledger.runs.iter().filter(|run| run.reported_stuck).count();
        stats.queue_wait.merge(ledger.queue_wait);
        stats.run_time.merge(ledger.run_time);
    }

    /// What the worker is doing: the innermost run, if several are nested.
    pub(crate) fn report(&self, now: Moment) -> WorkerReport {
        self.describe(self.ledger.lock().runs.last(), now)
    }

    pub(crate) fn describe(&self, run: Option<&Run>, now: Moment) -> WorkerReport {
        let name = |run: &Run| Notes::info_of(run.notes.as_deref()).name.map(str::to_owned);
        let running = Activity::Running {
            task: run.and_then(name),
            elapsed: run.map(|run| now.since(run.started)),
        };
        WorkerReport {
            thread: self.name.clone(),
            activity: if self.is_running() {
                running
            } else {
                Activity::Idle
            },
        }
    }
}
