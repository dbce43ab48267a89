//! A pool whose queue holds tasks back, and so can schedule.

use std::ops::Deref;

use pool_api::{ScheduledExecutorService, forward_executor};

use crate::{Spawner, ThreadPoolExecutor};

/// A [`ThreadPoolExecutor`] over a queue that delays. Schedule on it through
/// [`ScheduleExt`](pool_api::ScheduleExt).
///
/// There is no timer thread: one idle worker sleeps until the earliest due time.
///
/// ```
/// use std::time::Duration;
/// use pool_api::ScheduleExt;
/// use pool_core::ThreadPoolExecutor;
/// use pool_queue_delay::DelayQueue;
///
/// let timers = ThreadPoolExecutor::builder(DelayQueue::new()).threads(2).build_scheduled()?;
/// let later = timers.schedule(Duration::from_millis(5), || "later")?;
/// assert_eq!(later.join()?, "later");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ScheduledThreadPoolExecutor(pub(super) ThreadPoolExecutor);

impl ScheduledThreadPoolExecutor {
    /// A handle that can schedule too, and does not keep the pool running.
    pub fn spawner(&self) -> ScheduledSpawner {
        ScheduledSpawner(self.0.spawner())
    }
}

impl Deref for ScheduledThreadPoolExecutor {
    type Target = ThreadPoolExecutor;

    fn deref(&self) -> &ThreadPoolExecutor {
        &self.0
    }
}

forward_executor!(Executor for [] ScheduledThreadPoolExecutor, |self| self.0);
forward_executor!(ExecutorService for [] ScheduledThreadPoolExecutor, |self| self.0);
impl ScheduledExecutorService for ScheduledThreadPoolExecutor {}

/// The [`Spawner`] of a [`ScheduledThreadPoolExecutor`].
#[derive(Clone, Debug)]
pub struct ScheduledSpawner(Spawner);

impl From<ScheduledSpawner> for Spawner {
    fn from(spawner: ScheduledSpawner) -> Self {
        spawner.0
    }
}

forward_executor!(Executor for [] ScheduledSpawner, |self| self.0);
forward_executor!(ExecutorService for [] ScheduledSpawner, |self| self.0);
impl ScheduledExecutorService for ScheduledSpawner {}
