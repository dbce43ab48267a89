//! Our pool as a contestant, through its public API.

use std::time::Duration;

use pool_bench_workloads::{Bulk, ForkJoin, Offload, Pool, Timers, TurnedAway};
use pool_executors::prelude::*;
use pool_executors::{
    Cancellation, CurrentPool, Rejected, ScheduledHandle, ScheduledThreadPoolExecutor, Task,
};

const TAKEN: &str = "a pool that waits for room takes every task";
const RUNS: &str = "the task runs";

pub(crate) struct General<E> {
    pub(crate) pool: E,
    /// Whether its policy may turn tasks away. If not, a task that does not run is a fault.
    pub(crate) sheds: bool,
}

impl<E> General<E> {
    #[inline]
    fn admitted<T>(&self, admission: Result<T, Rejected>) -> Option<T> {
        admission
            .inspect_err(|refusal| assert!(self.sheds, "{refusal}"))
            .ok()
    }
}

impl<E: ExecutorService + 'static> Pool for General<E> {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.admitted(self.pool.execute(task));
    }

    #[inline]
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> impl FnOnce() -> Option<u64> {
        let handle = self.admitted(self.pool.submit(task));
        || {
            handle?
                .join()
                .inspect_err(|error| assert!(self.sheds, "{error}"))
                .ok()
        }
    }

    #[inline]
    fn execute_inside(&self, task: impl FnOnce() + Send + 'static) {
        CurrentPool.execute(task).expect(TAKEN);
    }

    #[inline]
    fn execute_at(&self, priority: i32, task: impl FnOnce() + Send + 'static) {
        self.admitted(self.pool.execute_task(Task::new(task).priority(priority)));
    }

    fn turned_away(&self) -> TurnedAway {
        if !self.sheds {
            return TurnedAway::default();
        }
        let stats = self.pool.stats();
        TurnedAway {
            refused: stats.rejected,
            discarded: stats.discarded + stats.persisted,
        }
    }
}

impl<E: Executor> ForkJoin for General<E> {
    fn enter(&self, root: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        self.pool.submit(root).expect(TAKEN).join().expect(RUNS)
    }

    #[inline]
    fn fork(
        there: impl FnOnce() -> u64 + Send + 'static,
        here: impl FnOnce() -> u64 + Send + 'static,
    ) -> u64 {
        let theirs = CurrentPool.submit(there).expect(TAKEN);
        here() + theirs.join().expect(RUNS)
    }
}

impl<E: Executor> Bulk for General<E> {
    fn map_sum(
        &self,
        items: impl Iterator<Item = u64> + Send,
        work: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static,
    ) -> u64 {
        self.pool
            .map(items, work)
            .map(|value| value.expect(RUNS))
            .sum()
    }

    fn scope_each(&self, items: &mut [u64], work: impl Fn(&mut u64) + Copy + Send + Sync) {
        let ended = self.pool.scope(|scope| {
            for item in items {
                scope.execute(move || work(item));
            }
        });
        ended.expect(RUNS);
    }
}

impl<E: Executor + 'static> Offload for General<E> {
    async fn offload(&self, task: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        let handle = self.pool.submit_async(task).await.expect(TAKEN);
        handle.await.expect(RUNS)
    }
}

pub(crate) struct Scheduler(pub(crate) ScheduledThreadPoolExecutor);

impl Timers for Scheduler {
    type Handle = ScheduledHandle<()>;

    #[inline]
    fn schedule(&self, delay: Duration, task: impl FnOnce() + Send + 'static) -> Self::Handle {
        self.0.schedule(delay, task).expect(TAKEN)
    }

    #[inline]
    fn cancel(&self, handle: Self::Handle) {
        assert_eq!(handle.cancel(), Cancellation::Cancelled);
    }
}
