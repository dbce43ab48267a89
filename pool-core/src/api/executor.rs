//! The handle that owns a pool.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use pool_api::{Queue, Task, WorkerReport, forward_executor};

use super::{Builder, Reconfigure, Spawner};
use crate::WorkProfile;
use crate::lifecycle::Ending;
use crate::pool::Pool;

/// A pool of worker threads over a queue.
///
/// Give it work through [`ExecutorExt`](pool_api::ExecutorExt), and end it through
/// [`ExecutorService`](pool_api::ExecutorService) or by dropping it.
///
/// # Where a task goes
///
/// 1. Below the core size, to a new worker.
/// 2. Otherwise to an idle worker or into the queue.
/// 3. If the queue is full, to a new worker, up to the maximum size.
/// 4. Otherwise to the rejection policy.
///
/// [`Growth::ThreadsFirst`](crate::Growth::ThreadsFirst) puts step 3 before queueing.
///
/// # Dropping
///
/// Dropping the pool finishes its tasks, and those they submit, and waits for them, so returning
/// from `main` loses no work. Timers that are not due are cancelled. It does not wait on one of the
/// pool's own workers, while unwinding, in a [daemon](Builder::daemon) pool, or after
/// `shutdown_now`. A pool in a `static` is never dropped: call `close` on it before `main` returns.
pub struct ThreadPoolExecutor {
    spawner: Spawner,
}

impl ThreadPoolExecutor {
    /// Begins a pool over `queue`.
    pub fn builder(queue: impl Queue<Task> + 'static) -> Builder {
        Builder::new(Box::new(queue))
    }

    pub(super) fn new(pool: Arc<Pool>) -> Self {
        Self {
            spawner: Spawner(pool),
        }
    }

    /// The name given to the builder, or `pool-N`.
    pub fn name(&self) -> &str {
        &self.pool().name
    }

    /// A handle for tasks and other threads, which does not keep the pool running.
    pub fn spawner(&self) -> Spawner {
        self.spawner.clone()
    }

    /// Starts the core workers now rather than as tasks arrive, and returns how many it started.
    #[doc(alias = "prestartAllCoreThreads", alias = "prestartCoreThread")]
    pub fn prestart(&self) -> io::Result<usize> {
        self.pool().prestart()
    }

    /// Starts no further task, except one that a worker has already taken. Submissions still fill
    /// the queue. Any shutdown resumes the pool.
    pub fn pause(&self) {
        self.pool().pause();
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume(&self) {
        self.pool().resume();
    }

    /// Begins a change of settings.
    ///
    /// ```
    /// # use pool_core::ThreadPoolExecutor;
    /// # let queue = pool_queue_linked::LinkedQueue::bounded(64)?;
    /// # let pool = ThreadPoolExecutor::builder(queue).build()?;
    /// pool.reconfigure().threads(4..=16).queue_capacity(512).apply()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reconfigure(&self) -> Reconfigure<'_> {
        Reconfigure::new(self.pool())
    }

    /// What each worker is doing.
    pub fn dump(&self) -> Vec<WorkerReport> {
        self.pool().dump()
    }

    /// Blocks for `window`, and measures how the tasks that run within it divide their time between
    /// computing and waiting. It needs Linux, and is an error elsewhere.
    pub fn profile(&self, window: Duration) -> io::Result<WorkProfile> {
        self.pool().profile(window)
    }

    fn pool(&self) -> &Pool {
        &self.spawner.0
    }
}

forward_executor!(Executor for [] ThreadPoolExecutor, |self| self.spawner);
forward_executor!(ExecutorService for [] ThreadPoolExecutor, |self| self.spawner);

impl Drop for ThreadPoolExecutor {
    fn drop(&mut self) {
        let pool = self.pool();
        let stopped = pool.stop.is_raised();
        pool.shut_down(Ending::Dropped);
        if !(stopped || pool.parts.daemon || std::thread::panicking()) {
            pool.finish();
        }
    }
}

impl fmt::Debug for ThreadPoolExecutor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ThreadPoolExecutor({})", self.pool().stats())
    }
}
