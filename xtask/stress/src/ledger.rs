//! What really happened, written down without asking the pool.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use pool_executors::{RejectReason, Unrun};

use crate::chance::DISTANT;

#[derive(Default)]
pub(crate) struct Ledger {
    records: Mutex<Vec<Arc<Record>>>,
    /// What callers and tasks saw.
    pub(crate) seen: Tally,
    /// What the hooks were told.
    pub(crate) hooked: Tally,
}

impl Ledger {
    pub(crate) fn open(&self, traits: Traits) -> Arc<Record> {
        let record = Arc::new(Record {
            traits,
            created: Instant::now(),
            facts: Mutex::default(),
        });
        self.records.lock().unwrap().push(record.clone());
        record
    }

    pub(crate) fn records(&self) -> Vec<Arc<Record>> {
        self.records.lock().unwrap().clone()
    }
}

/// The life of one task.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) traits: Traits,
    pub(crate) created: Instant,
    facts: Mutex<Facts>,
}

impl Record {
    /// A copy, so that a failed assertion can print the record.
    pub(crate) fn facts(&self) -> Facts {
        *self.write()
    }

    pub(crate) fn write(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock().unwrap()
    }

    /// A timer that never comes due.
    pub(crate) fn is_distant(&self) -> bool {
        self.traits.delay == Some(DISTANT)
    }

    /// A periodic task that does not stop itself.
    pub(crate) fn is_endless(&self) -> bool {
        self.traits.series.is_some_and(|series| series.endless)
    }

    /// Whether the closure has been dropped, run or not.
    pub(crate) fn is_gone(&self) -> bool {
        self.facts().drops > 0
    }
}

/// What is known of a task before it is submitted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    /// How many tasks are above it in its family.
    pub(crate) depth: u8,
    pub(crate) delay: Option<Duration>,
    pub(crate) series: Option<Series>,
    pub(crate) queue_deadline: Option<Duration>,
    pub(crate) run_limit: Option<Duration>,
    /// It came from outside after a shutdown had returned, so the pool must not run it.
    pub(crate) too_late: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Series {
    pub(crate) endless: bool,
    pub(crate) survives_panics: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) runs: u32,
    pub(crate) drops: u32,
    pub(crate) thread: Option<ThreadId>,
    /// How its last run ended, unless that asked for another.
    pub(crate) end: Option<End>,
    /// Its latest run came after the pool had given it back.
    pub(crate) given_back: bool,
    /// Results made, less results dropped.
    pub(crate) live_values: i32,
    /// Somebody has begun, or has the right, to cancel it.
    pub(crate) targeted: bool,
    pub(crate) refused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Completed,
    Failed,
    Panicked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    Accepted,
    /// An async submission was dropped while it waited.
    Withdrawn,
    Refused(RejectReason),
    Unrun(Unrun),
    RunBegan,
    RunEnded,
    Stuck,
    ThreadStarted,
    ThreadStopped,
    Terminated,
    LuggageMade,
    LuggageDropped,
}

#[derive(Default)]
pub(crate) struct Tally(Mutex<HashMap<Event, u64>>);

impl Tally {
    pub(crate) fn add(&self, event: Event) {
        *self.0.lock().unwrap().entry(event).or_default() += 1;
    }

    pub(crate) fn get(&self, event: Event) -> u64 {
        self.0.lock().unwrap().get(&event).copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct Flag(AtomicBool);

impl Flag {
    pub(crate) fn set(&self, on: bool) {
        self.0.store(on, Release);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Acquire)
    }
}
