//! What the tests share. Each imports all of it.

mod gate;
mod probes;
mod table;

pub(crate) use std::sync::atomic::Ordering::SeqCst;
pub(crate) use std::sync::atomic::{AtomicBool, AtomicUsize};
pub(crate) use std::sync::{Arc, OnceLock, mpsc};
pub(crate) use std::thread;
pub(crate) use std::time::{Duration, Instant};

pub(crate) use futures::FutureExt;
pub(crate) use futures::executor::block_on;
pub(crate) use gate::*;
pub(crate) use pool_executors::policies::*;
pub(crate) use pool_executors::prelude::*;
pub(crate) use pool_executors::queues::{
    ArrayQueue, DelayQueue, LinkedQueue, PriorityQueue, SynchronousQueue, WorkStealingQueue,
};
pub(crate) use pool_executors::{
    Builder, Cancellation, CurrentPool, Growth, JoinError, PoolState, RejectReason, Rejected,
    Rejection, Spawner, Task, TaskHandle, ThreadPoolExecutor, Verdict, interrupt,
};
pub(crate) use probes::*;
pub(crate) use table::*;

pub(crate) const MILLI: Duration = Duration::from_millis(1);
/// Long enough for something that must not happen to show itself.
pub(crate) const MOMENT: Duration = Duration::from_millis(20);
/// Longer than the watchdog allows: a test that waits this out fails.
pub(crate) const HOUR: Duration = Duration::from_secs(3600);

/// Waits for a condition that the pool announces to nobody, such as its size.
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(MILLI);
    }
}

/// Panics with `"boom"`, and prints nothing.
pub(crate) fn boom() {
    std::panic::resume_unwind(Box::new("boom"));
}

/// Why a submission that must be refused was.
#[track_caller]
pub(crate) fn refusal<T>(submission: Result<T, Rejected>) -> RejectReason {
    submission.map(drop).expect_err("it was accepted").reason()
}

/// Runs `work` as a task of `pool`, and returns its value.
#[track_caller]
pub(crate) fn on<T: Send + 'static>(
    pool: &impl Executor,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    pool.submit(work).unwrap().join().unwrap()
}

pub(crate) fn thread_name() -> String {
    thread::current().name().unwrap_or_default().to_owned()
}

/// Asserts that joining `$handle` gives the [`JoinError`] `$error`.
macro_rules! assert_ends {
    ($handle:expr, $error:ident) => {
        match $handle.join() {
            Err(JoinError::$error { .. }) => {}
            other => panic!("expected {}, got {other:?}", stringify!($error)),
        }
    };
}
pub(crate) use assert_ends;
