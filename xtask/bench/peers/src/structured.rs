//! rayon's structured forms, and tokio's `spawn_blocking` from async code.

use pool_bench_workloads::{Bulk, ForkJoin, Offload};
use rayon::iter::{ParallelBridge, ParallelIterator};

/// rayon through `scope` and `par_bridge`.
pub(crate) struct Rayon(pub(crate) rayon::ThreadPool);

impl ForkJoin for Rayon {
    fn enter(&self, root: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        self.0.install(root)
    }

    #[inline]
    fn fork(
        there: impl FnOnce() -> u64 + Send + 'static,
        here: impl FnOnce() -> u64 + Send + 'static,
    ) -> u64 {
        let mut theirs = 0;
        let mine = rayon::scope(|scope| {
            scope.spawn(|_| theirs = there());
            here()
        });
        mine + theirs
    }
}

impl Bulk for Rayon {
    fn map_sum(
        &self,
        items: impl Iterator<Item = u64> + Send,
        work: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static,
    ) -> u64 {
        self.0.install(|| items.par_bridge().map(work).sum())
    }

    fn scope_each(&self, items: &mut [u64], work: impl Fn(&mut u64) + Copy + Send + Sync) {
        self.0.scope(|scope| {
            for item in items {
                scope.spawn(move |_| work(item));
            }
        });
    }
}

/// rayon through `join`.
pub(crate) struct RayonJoin(pub(crate) rayon::ThreadPool);

impl ForkJoin for RayonJoin {
    fn enter(&self, root: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        self.0.install(root)
    }

    #[inline]
    fn fork(
        there: impl FnOnce() -> u64 + Send + 'static,
        here: impl FnOnce() -> u64 + Send + 'static,
    ) -> u64 {
        let (mine, theirs) = rayon::join(here, there);
        mine + theirs
    }
}

/// The blocking pool of the caller's own runtime.
pub(crate) struct SpawnBlocking;

impl Offload for SpawnBlocking {
    async fn offload(&self, task: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        let handle = tokio::task::spawn_blocking(task);
        handle.await.expect("the task runs")
    }
}
