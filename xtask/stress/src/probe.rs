//! The body of every task: it misbehaves at random, and writes down what happens to it.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use pool_executors::{Repeat, Task, interrupt};

use crate::chance::{DISTANT, jitter, moment, one_in, pick};
use crate::client::Client;
use crate::ledger::{End, Event, Record, Traits};
use crate::panics::{contained, panic_one_in, planned_panic, swallow};
use crate::plan::POOL_NAME;
use crate::world::World;

/// Tasks this deep in a family submit no more.
pub(crate) const MAX_DEPTH: u8 = 3;

thread_local! {
    /// The next task to run here is one that the pool gave back.
    pub(crate) static GIVEN_BACK: Cell<bool> = const { Cell::new(false) };
    /// No run that starts on this thread has been going for longer than since then.
    static LAST_RUN_ENDED: Cell<Option<Instant>> = const { Cell::new(None) };
    static RESIDENT: OnceCell<Resident> = const { OnceCell::new() };
}

pub(crate) struct Probe {
    world: Arc<World>,
    pub(crate) record: Arc<Record>,
}

impl Probe {
    pub(crate) fn new(world: &Arc<World>, traits: Traits) -> Self {
        Self {
            record: world.ledger.open(traits),
            world: world.clone(),
        }
    }

    /// The run of a one-shot task that does whatever it likes.
    pub(crate) fn run(self) -> Value {
        let client = Client::new(&self.world, self.record.traits.depth + 1);
        self.run_as(|| match fastrand::u8(..16) {
            0..3 => client.act_as_task(),
            3 => {
                let nap = || interrupt::sleep(moment());
                let _ = interrupt::on_interrupt(|| panic_one_in(2), nap);
            }
            _ => jitter(),
        })
    }

    /// The run of a one-shot task that sleeps until it is interrupted.
    pub(crate) fn sleep(self) -> Value {
        // One that was given back may be running on the thread that is to cancel it.
        let length = if GIVEN_BACK.get() { moment() } else { DISTANT };
        self.run_as(|| _ = interrupt::sleep(length))
    }

    /// The run of a one-shot task that does `work`, and then may panic.
    pub(crate) fn run_as(self, work: impl FnOnce()) -> Value {
        self.observe(work);
        let runs = self.record.facts().runs;
        assert_eq!(runs, 1, "a task ran again: {:?}", self.record);
        if one_in(12) {
            self.record.write().end = Some(End::Panicked);
            planned_panic();
        }
        self.record.write().end = Some(End::Completed);
        let record = self.record.clone();
        // First, because Rust leaks a return value if a local's destructor panics.
        drop(self);
        record.write().live_values += 1;
        Value(record)
    }

    /// The run of a task that has nobody to give a value to.
    pub(crate) fn run_fallibly(self, may_fail: bool) -> Result<(), &'static str> {
        let record = self.record.clone();
        self.run().discard();
        if may_fail && one_in(2) {
            record.write().end = Some(End::Failed);
            return Err("a planned failure");
        }
        Ok(())
    }

    /// One run of a periodic task.
    pub(crate) fn tick(&self) -> Repeat {
        let series = self.record.traits.series.expect("the task is periodic");
        let ended = self.record.facts().end.is_some();
        assert!(!ended, "a series ran past its end: {:?}", self.record);
        self.observe(jitter);
        if one_in(8) {
            self.record.write().end = (!series.survives_panics).then_some(End::Panicked);
            planned_panic();
        }
        if !series.endless && one_in(3) {
            self.record.write().end = Some(End::Completed);
            return Repeat::Stop;
        }
        pick([Repeat::Continue, Repeat::After(moment())])
    }

    fn observe(&self, work: impl FnOnce()) {
        let (record, thread) = (&self.record, thread::current());
        let given_back = GIVEN_BACK.take();
        let mut facts = record.write();
        facts.runs += 1;
        (facts.given_back, facts.thread) = (given_back, Some(thread.id()));
        drop(facts);
        if !given_back {
            self.world.ledger.seen.add(Event::RunBegan);
            let early = record.traits.delay > Some(record.created.elapsed());
            assert!(!early, "a task started early: {record:?}");
            assert!(!record.traits.too_late, "it ran after shutdown: {record:?}");
        }
        if thread
            .name()
            .is_some_and(|name| name.starts_with(POOL_NAME))
        {
            RESIDENT.with(|slot| _ = slot.get_or_init(|| Resident::new(&self.world)));
        }
        let earliest_start = LAST_RUN_ENDED.get().unwrap_or(record.created);
        let earliest_start = earliest_start.max(record.created);
        self.check_interrupt(earliest_start);
        contained(work);
        self.check_interrupt(earliest_start);
        LAST_RUN_ENDED.set(Some(Instant::now()));
    }

    fn check_interrupt(&self, earliest_start: Instant) {
        let (world, record) = (&self.world, &self.record);
        if interrupt::is_interrupted() {
            let limit = record.traits.run_limit.or(world.plan.run_limit);
            let overran = limit.is_some_and(|limit| earliest_start.elapsed() >= limit);
            let deserved = overran || record.facts().targeted || world.stopping.is_set();
            assert!(deserved, "an interrupt hit the wrong task: {record:?}");
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.world.call_back();
        if self.record.traits.depth < MAX_DEPTH && one_in(32) {
            Client::new(&self.world, MAX_DEPTH).act_as_destructor();
        }
        let panics = one_in(24) && !thread::panicking();
        let mut facts = self.record.write();
        facts.drops += 1;
        facts.end = facts
            .end
            .map(|end| if panics { End::Panicked } else { end });
        drop(facts);
        if panics {
            planned_panic();
        }
    }
}

/// A task's result.
pub(crate) struct Value(Arc<Record>);

impl Value {
    /// Drops it inside a task, which its destructor's panic must not end.
    pub(crate) fn discard(self) {
        swallow(|| drop(self));
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        self.0.write().live_values -= 1;
        panic_one_in(16);
    }
}

/// Runs or drops a task that the pool has refused or returned.
pub(crate) fn dispose(task: Task, run: bool) {
    if run {
        GIVEN_BACK.set(true);
        task.run();
        GIVEN_BACK.set(false);
    } else {
        swallow(|| drop(task));
    }
}

/// A worker's thread-local with a slow destructor, which termination must wait for.
struct Resident(Arc<World>);

impl Resident {
    fn new(world: &Arc<World>) -> Self {
        world.ledger.seen.add(Event::ThreadStarted);
        Self(world.clone())
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.0.call_back();
        self.0.ledger.seen.add(Event::ThreadStopped);
    }
}
