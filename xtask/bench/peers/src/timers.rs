//! The schedulers.

use std::time::Duration;

use anyhow::Result;
use pool_bench_workloads::Timers;
use scheduled_thread_pool::{JobHandle, ScheduledThreadPool};

/// Lowers this thread's timer slack as our workers do. Threads it starts inherit the setting.
#[cfg(target_os = "linux")]
fn take_our_slack() -> Result<()> {
    let nanoseconds = std::num::NonZero::new(1);
    Ok(rustix::thread::set_current_timer_slack(nanoseconds)?)
}

/// Only Linux has timer slack.
#[cfg(not(target_os = "linux"))]
fn take_our_slack() -> Result<()> {
    Ok(())
}

pub(crate) struct Scheduled(ScheduledThreadPool);

impl Scheduled {
    pub(crate) fn new(threads: usize, our_slack: bool) -> Result<Self> {
        our_slack.then(take_our_slack).transpose()?;
        Ok(Self(ScheduledThreadPool::new(threads)))
    }
}

impl Timers for Scheduled {
    type Handle = JobHandle;

    #[inline]
    fn schedule(&self, delay: Duration, task: impl FnOnce() + Send + 'static) -> JobHandle {
        self.0.execute_after(delay, task)
    }

    #[inline]
    fn cancel(&self, handle: JobHandle) {
        handle.cancel();
    }
}

/// One tokio task for each timer.
pub(crate) struct Tokio(tokio::runtime::Runtime);

impl Tokio {
    pub(crate) fn new(threads: usize, our_slack: bool) -> Result<Self> {
        our_slack.then(take_our_slack).transpose()?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        Ok(Self(builder.worker_threads(threads).enable_time().build()?))
    }
}

impl Timers for Tokio {
    type Handle = tokio::task::JoinHandle<()>;

    #[inline]
    fn schedule(&self, delay: Duration, task: impl FnOnce() + Send + 'static) -> Self::Handle {
        let due = tokio::time::Instant::now() + delay;
        self.0.spawn(async move {
            tokio::time::sleep_until(due).await;
            task();
        })
    }

    #[inline]
    fn cancel(&self, handle: Self::Handle) {
        handle.abort();
    }

    /// Spawning and aborting from outside only put the task in the runtime's shared queue.
    fn catch_up(&self) {
        while self.0.metrics().global_queue_depth() > 0 {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
}
