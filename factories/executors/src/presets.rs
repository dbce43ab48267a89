//! Pools for the common cases.
//!
//! Java's presets have no bound and run out of memory. These have a high one, and there the
//! submitter waits.

use std::time::Duration;

use pool_api::{PackedTask, Queue, Task};
use pool_core::{Builder, ScheduledThreadPoolExecutor, SettingsError, ThreadPoolExecutor};
use pool_policies::Wait;

use crate::queues::{DelayQueue, LinkedQueue, SynchronousQueue, WorkStealingQueue};

/// The bound of a preset's queue: 64 MiB of tasks, allocated only as it fills.
pub const PRESET_CAPACITY: usize = 1 << 20;

/// The most threads that a [`cached`] pool starts.
pub const CACHED_MAX_THREADS: usize = 4096;

/// `threads` workers over a FIFO queue.
#[doc(alias = "newFixedThreadPool")]
pub fn fixed(threads: usize) -> Result<ThreadPoolExecutor, SettingsError> {
    waiting(LinkedQueue::bounded(PRESET_CAPACITY)?)
        .threads(threads)
        .build()
}

/// One worker that runs tasks one at a time, in submission order. It cannot be reconfigured.
#[doc(alias = "newSingleThreadExecutor")]
pub fn single() -> Result<ThreadPoolExecutor, SettingsError> {
    waiting(LinkedQueue::bounded(PRESET_CAPACITY)?)
        .sequential(true)
        .build()
}

/// A thread for each task that finds none idle, kept for a minute: for tasks that mostly block.
#[doc(alias = "newCachedThreadPool")]
pub fn cached() -> Result<ThreadPoolExecutor, SettingsError> {
    waiting(SynchronousQueue::new())
        .threads(0..=CACHED_MAX_THREADS)
        .keep_alive(Duration::from_secs(60))
        .build()
}

/// `threads` workers with a deque each: for tasks that spawn tasks.
#[doc(alias = "newWorkStealingPool", alias = "ForkJoinPool")]
pub fn work_stealing(threads: usize) -> Result<ThreadPoolExecutor, SettingsError> {
    waiting(WorkStealingQueue::bounded(PRESET_CAPACITY)?)
        .threads(threads)
        .build()
}

/// `threads` workers that run tasks after a delay, or periodically.
#[doc(alias = "newScheduledThreadPool")]
pub fn scheduled(threads: usize) -> Result<ScheduledThreadPoolExecutor, SettingsError> {
    waiting(DelayQueue::packed::<PackedTask>())
        .threads(threads)
        .build_scheduled()
}

/// One worker that runs tasks one at a time, in due order. It cannot be reconfigured.
#[doc(alias = "newSingleThreadScheduledExecutor")]
pub fn single_scheduled() -> Result<ScheduledThreadPoolExecutor, SettingsError> {
    waiting(DelayQueue::packed::<PackedTask>())
        .sequential(true)
        .build_scheduled()
}

fn waiting(queue: impl Queue<Task> + 'static) -> Builder {
    ThreadPoolExecutor::builder(queue).policy(Wait::forever())
}
