//! Every operation on every kind of executor, from outside and from inside.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pool_api::{
    Executor, ExecutorExt, ExecutorService, InvokeError, InvokeExt, JoinError, Queue, RejectReason,
    Task, from_fn,
};
use pool_core::ThreadPoolExecutor;
use pool_policies::CallerRuns;
use pool_queue_array::ArrayQueue;
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_queue_priority::PriorityQueue;
use pool_queue_synchronous::SynchronousQueue;
use pool_queue_work_stealing::WorkStealingQueue;
use pool_structured::{CompletionService, Scope, StructuredExt, TaskError};

use crate::support::{fixed, inside, watched};

fn every_queue(threads: usize) -> [Arc<dyn ExecutorService>; 6] {
    fn pool(queue: impl Queue<Task> + 'static, threads: usize) -> Arc<dyn ExecutorService> {
        let builder = ThreadPoolExecutor::builder(queue).threads(threads);
        Arc::new(builder.policy(CallerRuns).build().unwrap())
    }
    [
        pool(SynchronousQueue::new(), threads),
        pool(ArrayQueue::new(8).unwrap(), threads),
        pool(LinkedQueue::unbounded(), threads),
        pool(PriorityQueue::bounded(8).unwrap(), threads),
        pool(DelayQueue::new(), threads),
        pool(WorkStealingQueue::new(), threads),
    ]
}

fn fibonacci(executor: &(impl Executor + ?Sized), n: u32) -> u32 {
    if n < 2 {
        return n;
    }
    let mut small = 0;
    let large = executor.scope(|scope| {
        scope.execute(|| small = fibonacci(executor, n - 2));
        scope.submit(|| fibonacci(executor, n - 1)).join().unwrap()
    });
    large.unwrap() + small
}

fn grow<'scope>(scope: &'scope Scope<'scope, '_>, leaves: &'scope AtomicU32, depth: u32) {
    if depth == 0 {
        leaves.fetch_add(1, Relaxed);
        return;
    }
    for _ in 0..2 {
        scope.execute(move || grow(scope, leaves, depth - 1));
    }
}

fn exercise(executor: &(impl Executor + ?Sized)) {
    let all = executor.invoke_all((0..20).map(|n| move || n)).unwrap();
    assert!(all.into_iter().map(Result::unwrap).eq(0..20));

    let only_last = (0..20).map(|n| move || if n == 19 { Ok(n) } else { Err(n) });
    assert_eq!(executor.invoke_any(only_last).unwrap(), 19);

    let doubled = executor.map(0..3000, |n| 2 * n).map(Result::unwrap);
    assert!(doubled.eq((0..6000).step_by(2)));

    let mut service = CompletionService::new(executor);
    for n in 0..20 {
        service.submit(move || n).unwrap();
    }
    assert_eq!(service.map(Result::unwrap).sum::<i32>(), 190);

    let leaves = AtomicU32::new(0);
    executor.scope(|scope| grow(scope, &leaves, 7)).unwrap();
    assert_eq!(leaves.into_inner(), 128);
    assert_eq!(fibonacci(executor, 9), 34);
}

#[test]
fn everything_works_on_every_queue() {
    for pool in [1, 3].into_iter().flat_map(every_queue) {
        watched(move || exercise(&*pool));
    }
}

#[test]
fn everything_works_from_a_task_of_the_same_pool() {
    for pool in [1, 3].into_iter().flat_map(every_queue) {
        watched(move || {
            let own = pool.clone();
            pool.submit(move || exercise(&own)).unwrap().join().unwrap();
        });
    }
}

#[test]
fn scopes_nested_too_deep_for_one_worker_end_with_an_error() {
    fn nest(pool: &ThreadPoolExecutor) -> usize {
        let mut below = 0;
        match pool.scope(|scope| scope.execute(|| below = nest(pool))) {
            Ok(()) => below + 1,
            Err(TaskError::Join(JoinError::WouldDeadlock)) => 0,
            Err(other) => panic!("{other}"),
        }
    }
    assert_eq!(inside(&fixed(1), nest), pool_core::MAX_NESTING);
}

#[test]
fn everything_works_on_a_foreign_spawner() {
    watched(|| exercise(&from_fn(|job| job())));
    watched(|| exercise(&from_fn(|job| drop(std::thread::spawn(job)))));
}

#[test]
fn a_foreign_spawner_refuses_a_delay_and_settles_what_it_drops() {
    let delayed = Task::new(|| {}).delay(Duration::from_secs(1));
    let refused = from_fn(drop).execute_task(delayed).unwrap_err();
    assert_eq!(refused.reason(), RejectReason::CannotDelay);
    assert!(from_fn(drop).submit(|| ()).unwrap().is_cancelled());
}

#[test]
fn everything_fails_at_once_inside_a_sequential_pool() {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::unbounded());
    let pool = Arc::new(builder.threads(1).sequential(true).build().unwrap());
    inside(&pool, |pool| {
        use JoinError::WouldDeadlock;
        let all = pool.invoke_all([|| ()]);
        assert!(matches!(all, Err(InvokeError::WouldDeadlock)));
        let any = pool.invoke_any([|| Ok::<(), ()>(())]);
        assert!(matches!(any, Err(InvokeError::WouldDeadlock)));
        let mapped = Vec::from_iter(pool.map(0.., |n: u32| n));
        assert!(matches!(mapped[..], [Err(TaskError::Join(WouldDeadlock))]));
        let scoped = pool.scope(|scope| scope.execute(|| {}));
        assert!(matches!(scoped, Err(TaskError::Join(WouldDeadlock))));
        assert_eq!(pool.stats().queued, 0);

        let mut service = CompletionService::new(pool);
        service.submit(|| ()).unwrap();
        assert!(matches!(Vec::from_iter(service)[..], [Err(WouldDeadlock)]));
    });
}
