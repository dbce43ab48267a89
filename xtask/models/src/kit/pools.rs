//! Setting pools up, and accounting for their tasks at the end.

use std::io;
use std::time::Duration;

use pool_api::{
    Executor, ExecutorExt, ExecutorService, PackedTask, RejectReason, Rejection, Stats, TaskHandle,
    ThreadFactory, ThreadSpec, Verdict,
};
use pool_core::{Builder, ThreadPoolExecutor, Threads};
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_queue_synchronous::SynchronousQueue;

use super::{Gate, Probe, job, job_that, unexplored};

pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const HOUR: Duration = Duration::from_secs(3_600);
pub(crate) const FOR_EVER: Duration = Duration::MAX;

pub(crate) fn unbounded(threads: impl Into<Threads>) -> Builder {
    ThreadPoolExecutor::builder(LinkedQueue::unbounded()).threads(threads)
}

pub(crate) fn bounded(threads: impl Into<Threads>, capacity: usize) -> Builder {
    ThreadPoolExecutor::builder(LinkedQueue::bounded(capacity).unwrap()).threads(threads)
}

pub(crate) fn hand_off(threads: impl Into<Threads>) -> Builder {
    ThreadPoolExecutor::builder(SynchronousQueue::new()).threads(threads)
}

pub(crate) fn delaying(threads: impl Into<Threads>) -> Builder {
    ThreadPoolExecutor::builder(DelayQueue::packed::<PackedTask>()).threads(threads)
}

/// A policy with one answer.
pub(crate) fn always(verdict: Verdict) -> impl Fn(&Rejection<'_>) -> Verdict + Send + Sync {
    move |_| verdict
}

/// A factory that gives the threads whose numbers `granted` accepts. The first is number 1.
pub(crate) fn granting(
    granted: impl Fn(usize) -> bool + Send + Sync + 'static,
) -> impl ThreadFactory {
    move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| match granted(spec.number) {
        true => spec.builder().spawn(body),
        false => Err(io::Error::other("no thread")),
    }
}

/// The pool, with its core workers started and idle.
pub(crate) fn warm(builder: Builder) -> ThreadPoolExecutor {
    let pool = builder.build().unwrap();
    warm_up(&pool);
    pool
}

pub(crate) fn warm_up(pool: &ThreadPoolExecutor) {
    unexplored(|| {
        pool.prestart().unwrap();
        assert!(pool.await_idle(FOR_EVER));
    });
}

/// Submits `job` with no handle, so that it is stored inside its task.
pub(crate) fn execute(pool: &impl Executor, job: impl FnOnce() -> Probe + Send + 'static) {
    pool.execute(move || drop(job())).unwrap();
}

/// Submits a task and waits for it. Returns false if it was refused for want of a thread.
pub(crate) fn is_served(pool: &impl Executor) -> bool {
    match pool.submit(job()) {
        Ok(handle) => drop(handle.join().unwrap()),
        Err(refused) => {
            assert_eq!(refused.reason(), RejectReason::NoThread);
            return false;
        }
    }
    true
}

/// Keeps a worker busy until `release` opens.
pub(crate) fn occupy(pool: &ThreadPoolExecutor, release: &Gate) -> TaskHandle<Probe> {
    unexplored(|| {
        let started = Gate::default();
        let (announce, wait) = (started.opener(), release.waiter());
        let handle = pool.submit(job_that(move || drop((announce(), wait()))));
        started.pass();
        handle.unwrap()
    })
}

/// Ends the pool, and checks that each of its `submissions` was refused or had one outcome.
pub(crate) fn audit(pool: &ThreadPoolExecutor, submissions: u64) -> Stats {
    unexplored(|| {
        pool.close();
        let stats = pool.stats();
        assert_eq!(stats.ended() + stats.rejected, submissions, "{stats}");
        assert_eq!((stats.queued, stats.pool_size), (0, 0), "{stats}");
        stats
    })
}
