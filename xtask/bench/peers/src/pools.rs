//! The general pools.

use std::time::Duration;
use std::{io, thread};

use futures::task::SpawnExt;
use pool_bench_workloads::Pool;

use crate::reply::Execute;

pub(crate) type Job = Box<dyn FnOnce() + Send>;

/// Plain threads on a channel. When it is full, the submitter waits.
pub(crate) struct Crossbeam(crossbeam_channel::Sender<Job>);

impl Crossbeam {
    pub(crate) fn new(threads: usize, capacity: Option<usize>) -> Self {
        let (sender, receiver) =
            capacity.map_or_else(crossbeam_channel::unbounded, crossbeam_channel::bounded);
        for jobs in std::iter::repeat_n(receiver, threads) {
            thread::spawn(move || jobs.into_iter().for_each(|job: Job| job()));
        }
        Self(sender)
    }
}

impl Execute for Crossbeam {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(task)).expect("the workers live");
    }
}

impl Execute for rayon::ThreadPool {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.spawn(task);
    }

    #[inline]
    fn execute_inside(&self, task: impl FnOnce() + Send + 'static) {
        rayon::spawn(task);
    }
}

impl Execute for threadpool::ThreadPool {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        Self::execute(self, task);
    }
}

pub(crate) struct Rusty(rusty_pool::ThreadPool);

impl Rusty {
    pub(crate) fn new(threads: usize) -> Self {
        let keep_alive = Duration::from_secs(60);
        Self(rusty_pool::ThreadPool::new(threads, threads, keep_alive))
    }
}

impl Pool for Rusty {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.0.execute(task);
    }

    #[inline]
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> impl FnOnce() -> Option<u64> {
        let handle = self.0.evaluate(task);
        || Some(handle.await_complete())
    }
}

pub(crate) struct Futures(futures::executor::ThreadPool);

impl Futures {
    pub(crate) fn new(threads: usize) -> io::Result<Self> {
        let mut builder = futures::executor::ThreadPool::builder();
        builder.pool_size(threads).create().map(Self)
    }
}

impl Pool for Futures {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.0.spawn_ok(async { task() });
    }

    #[inline]
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> impl FnOnce() -> Option<u64> {
        let handle = self.0.spawn_with_handle(async { task() });
        let handle = handle.expect("the pool lives");
        || Some(futures::executor::block_on(handle))
    }
}

/// tokio's blocking pool. The runtime has no other thread to compete with it.
pub(crate) struct Tokio(tokio::runtime::Runtime);

impl Tokio {
    pub(crate) fn new(threads: usize) -> io::Result<Self> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.max_blocking_threads(threads).build().map(Self)
    }
}

impl Pool for Tokio {
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.0.spawn_blocking(task);
    }

    #[inline]
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> impl FnOnce() -> Option<u64> {
        let handle = self.0.spawn_blocking(task);
        || Some(self.0.handle().block_on(handle).expect("the task runs"))
    }
}
