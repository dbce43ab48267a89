//! Submitting from a task to its own pool.

use pool_api::{BoxFuture, Executor, RejectReason, Rejected, Task};

use super::Spawner;
use crate::submit::Patience;
use crate::worker::Worker;

/// The pool that the calling thread works for.
///
/// It is zero bytes wide, so a task that spawns more need not capture, clone or drop anything. On a
/// thread that is no pool's worker, or is past its last task, it refuses with [`RejectReason::NoPool`].
///
/// ```
/// use pool_api::ExecutorExt;
/// use pool_core::{CurrentPool, ThreadPoolExecutor};
/// use pool_queue_linked::LinkedQueue;
///
/// fn fibonacci(n: u32) -> u64 {
///     if n < 2 {
///         return n.into();
///     }
///     let other = CurrentPool.submit(move || fibonacci(n - 2)).expect("the pool is open");
///     fibonacci(n - 1) + other.join().expect("nothing panics")
/// }
///
/// let pool = ThreadPoolExecutor::builder(LinkedQueue::unbounded()).build()?;
/// assert_eq!(pool.submit(|| fibonacci(10))?.join()?, 55);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CurrentPool;

impl CurrentPool {
    /// A handle to the pool that can leave this thread.
    pub fn spawner(self) -> Option<Spawner> {
        Worker::current().map(|worker| Spawner(worker.pool().to_arc()))
    }

    #[inline(always)]
    fn submit_with(task: Task, patience: Patience) -> Result<(), Rejected> {
        match Worker::current() {
            Some(worker) => worker.pool().submit(task, patience, Some(&worker)),
            None => Err(Rejected::new(task, RejectReason::NoPool)),
        }
    }
}

impl Executor for CurrentPool {
    #[inline(always)]
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        Self::submit_with(task, Patience::Blocking)
    }

    #[inline(always)]
    fn try_execute_task(&self, task: Task) -> Result<(), Rejected> {
        Self::submit_with(task, Patience::None)
    }

    fn execute_task_async(&self, task: Task) -> BoxFuture<'_, Result<(), Rejected>> {
        let spawner = self.spawner();
        Box::pin(async move {
            match spawner {
                Some(spawner) => spawner.execute_task_async(task).await,
                None => Err(Rejected::new(task, RejectReason::NoPool)),
            }
        })
    }
}
