//! The table of queues, and the watchdog that every test runs under.

use std::sync::mpsc::RecvTimeoutError;

use pool_executors::PackedTask;

use super::*;

const WATCHDOG: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Synchronous,
    Array,
    Linked,
    Priority,
    Delay,
    WorkStealing,
}
pub(crate) use Kind::*;

pub(crate) const ALL: &[Kind] = &[Synchronous, Array, Linked, Priority, Delay, WorkStealing];
/// Those that hold a task while every worker is busy.
pub(crate) const BUFFERED: &[Kind] = &[Array, Linked, Priority, Delay, WorkStealing];
/// Those that can be full.
pub(crate) const BOUNDED: &[Kind] = &[Synchronous, Array, Linked, Priority, WorkStealing];
pub(crate) const BOUNDED_BUFFERS: &[Kind] = &[Array, Linked, Priority, WorkStealing];
/// Those whose bound can be changed or removed.
pub(crate) const RESIZABLE: &[Kind] = &[Linked, Priority, WorkStealing];
/// Those that keep plain tasks in submission order.
pub(crate) const ORDERED: &[Kind] = &[Array, Linked, Priority, Delay];

impl Kind {
    /// A pool of one thread over this queue, bounded at `capacity` if the queue takes a bound.
    pub(crate) fn bounded(self, capacity: usize) -> Builder {
        use ThreadPoolExecutor as Pool;
        let builder = match self {
            Synchronous => Pool::builder(SynchronousQueue::new()),
            Array => Pool::builder(ArrayQueue::new(capacity).unwrap()),
            Linked => Pool::builder(LinkedQueue::bounded(capacity).unwrap()),
            Priority => Pool::builder(PriorityQueue::bounded(capacity).unwrap()),
            Delay => Pool::builder(DelayQueue::packed::<PackedTask>()),
            WorkStealing => Pool::builder(WorkStealingQueue::bounded(capacity).unwrap()),
        };
        builder.threads(1)
    }

    /// A pool of one thread that refuses nothing for want of room.
    pub(crate) fn roomy(self) -> Builder {
        self.bounded(4096).policy(Wait::forever())
    }

    /// [`roomy`](Self::roomy), built with `threads` workers.
    pub(crate) fn pool(self, threads: usize) -> ThreadPoolExecutor {
        self.roomy().threads(threads).build().unwrap()
    }

    /// How many tasks a queue that was [`bounded`](Self::bounded) at `capacity` holds.
    pub(crate) fn holds(self, capacity: usize) -> usize {
        if self == Synchronous { 0 } else { capacity }
    }
}

/// Runs `test` over each of `queues`.
pub(crate) fn over(queues: &[Kind], test: impl Fn(Kind) + Send + Copy + 'static) {
    for &queue in queues {
        watch(format!("over {queue:?}"), move || test(queue));
    }
}

/// Runs `test`, and fails if it hangs.
pub(crate) fn watched(test: impl FnOnce() + Send + 'static) {
    watch("the test".to_owned(), test);
}

fn watch(case: String, test: impl FnOnce() + Send + 'static) {
    let (passed, verdict) = mpsc::channel();
    let runner = thread::Builder::new().name(case.clone());
    let run = move || {
        test();
        passed.send(())
    };
    runner.spawn(run).unwrap();
    match verdict.recv_timeout(WATCHDOG) {
        Ok(()) => {}
        Err(RecvTimeoutError::Disconnected) => panic!("{case}: failed"),
        Err(RecvTimeoutError::Timeout) => panic!("{case}: hung for {WATCHDOG:?}"),
    }
}
