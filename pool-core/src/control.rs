//! Everything the pool's threads must agree on, under one lock.
//!
//! A busy pool never takes that lock. Whoever changes anything here ends with
//! [`Pool::tend`](crate::pool::Pool::tend), which publishes the change and acts on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use pool_api::sync::MutexGuard;
use pool_api::sync::thread::JoinHandle;
use pool_api::{Load, PoolState, Queue, RejectionPolicy, Stats, Task};

use crate::observe::WorkProfile;
use crate::settings::{Growth, Settings};
use crate::signals::Mode;
use crate::submit::Line;
use crate::worker::{Idlers, Seat};

/// Below this capacity, workers count as idle before they settle a handle. See [`Mode::TIGHT`].
const TIGHT_CAPACITY: usize = 64;

pub(crate) type Locked<'a> = MutexGuard<'a, Control>;

pub(crate) struct Control {
    pub(crate) settings: Settings,
    pub(crate) policy: Option<Arc<dyn RejectionPolicy>>,

    pub(crate) state: PoolState,
    /// Shut down by `close`, and not yet idle: the pool's own tasks may still submit.
    pub(crate) draining: bool,
    /// Timers that are not due are no longer wanted.
    pub(crate) timers_cancelled: bool,
    pub(crate) paused: bool,

    /// The live workers. The queue is open only while there is one.
    pub(crate) workers: Vec<Arc<Seat>>,
    /// Workers whose thread has been asked for, by thread number, each with its first task.
    pub(crate) starting: BTreeMap<usize, Option<Task>>,
    /// Submitters that have asked for a worker, and will queue their task once it has begun.
    pub(crate) expected: usize,
    /// The last attempt to start a thread failed.
    pub(crate) out_of_threads: bool,
    pub(crate) idlers: Idlers,
    /// Workers that are blocked on a task of this pool, and how often that has changed.
    pub(crate) blocked: (usize, u64),
    /// Threads that are doing the pool's work outside the lock and outside any task: settling
    /// handles, or running the hooks of an ending. They hold off idleness and termination.
    pub(crate) errands: usize,

    /// Every thread that has not exited, by number. The monitor is number 0.
    pub(crate) threads: BTreeMap<usize, Option<JoinHandle<()>>>,
    pub(crate) last_thread_number: usize,
    /// Threads that exited after shutdown, for whoever awaits termination to reap.
    pub(crate) exited: Vec<JoinHandle<()>>,

    /// Queued tasks that their handles have claimed. It is briefly negative if a shell is removed
    /// before its canceller has reported.
    pub(crate) vacant: isize,
    pub(crate) line: Line,
    /// A submitter is waiting for the queue to be half empty.
    pub(crate) resting: bool,

    /// How many profiles are being taken, and all that any has measured.
    pub(crate) profiles: isize,
    pub(crate) profile: WorkProfile,
    /// Everything counted, except by the live workers.
    pub(crate) totals: Stats,
}

impl Control {
    pub(crate) fn new(settings: Settings, policy: Option<Arc<dyn RejectionPolicy>>) -> Self {
        Self {
            settings,
            policy,
            state: PoolState::Running,
            draining: false,
            timers_cancelled: false,
            paused: false,
            workers: Vec::new(),
            starting: BTreeMap::new(),
            expected: 0,
            out_of_threads: false,
            idlers: Idlers::default(),
            blocked: (0, 0),
            errands: 0,
            threads: BTreeMap::new(),
            last_thread_number: 0,
            exited: Vec::new(),
            vacant: 0,
            line: Line::default(),
            resting: false,
            profiles: 0,
            profile: WorkProfile::default(),
            totals: Stats::default(),
        }
    }

    /// Workers, those that are starting included.
    pub(crate) fn size(&self) -> usize {
        self.workers.len() + self.starting.len()
    }

    /// Whether the pool takes tasks from its own workers (`own`), or from anyone.
    pub(crate) fn accepts(&self, own: bool) -> bool {
        self.state == PoolState::Running || (self.draining && own)
    }

    pub(crate) fn can_grow(&self) -> bool {
        self.size() < self.settings.threads.max && !self.paused && self.state < PoolState::Stopping
    }

    /// Whether the pool grows for any task that no idle worker will take.
    pub(crate) fn grows_eagerly(&self) -> bool {
        let threads_first = self.settings.growth == Growth::ThreadsFirst;
        self.can_grow() && (threads_first || self.size() < self.settings.threads.core)
    }

    pub(crate) fn has_surplus(&self) -> bool {
        self.workers.len() > self.settings.threads.max
    }

    /// Whether a submitter is counting on a worker for a task that is not in the queue yet.
    pub(crate) fn somebody_waits(&self) -> bool {
        self.expected > 0 || !self.line.is_empty()
    }

    /// Queued tasks, not counting the vacant.
    pub(crate) fn backlog(&self, queue: &dyn Queue<Task>) -> usize {
        queue.len().saturating_sub(self.vacancies())
    }

    pub(crate) fn vacancies(&self) -> usize {
        self.vacant.try_into().unwrap_or(0)
    }

    /// Workers that will take a queued task, and so make room for one.
    pub(crate) fn takers(&self) -> usize {
        if self.paused { 0 } else { self.idlers.count() }
    }

    /// How far over its capacity the queue may go.
    pub(crate) fn slack(&self) -> usize {
        self.vacancies() + self.takers()
    }

    /// Whether no task is running, and no handle is about to be settled.
    pub(crate) fn is_quiet(&self) -> bool {
        self.idlers.settled() == self.size() && self.errands == 0
    }

    pub(crate) fn load(&self, queue: &dyn Queue<Task>) -> Load {
        Load {
            pool_size: self.size(),
            max_size: self.settings.threads.max,
            active: self.size() - self.idlers.count(),
            queued: self.backlog(queue),
            queue_capacity: self.settings.capacity,
        }
    }

    pub(crate) fn mode(&self, hooked: bool) -> Mode {
        let settings = &self.settings;
        let crowded = !self.line.is_empty();
        let grows = self.grows_eagerly();
        let admit_locked = !self.accepts(true) || grows || crowded || settings.capacity == Some(0);
        let check_in = self.paused || self.state >= PoolState::Stopping || self.has_surplus();
        let tight = grows || settings.capacity.is_some_and(|c| c < TIGHT_CAPACITY);
        let watched = settings.run_limit.or(settings.stuck_after).is_some();
        Mode::ADMIT_LOCKED.when(admit_locked)
            | Mode::OWN_ONLY.when(self.draining)
            | Mode::PREPARE.when(hooked || settings.queue_deadline.is_some())
            | Mode::CHECK_IN.when(check_in)
            | Mode::CROWDED.when(crowded)
            | Mode::RESTING.when(self.resting)
            | Mode::TIGHT.when(tight)
            | Mode::OBSERVE.when(hooked || watched)
    }

    /// Whether a task pushed now would need a worker woken or started.
    pub(crate) fn is_unattended(&self) -> bool {
        (self.idlers.need_waking() && !self.paused) || self.grows_eagerly()
    }
}
