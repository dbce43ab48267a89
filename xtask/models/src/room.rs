//! Submitters that wait for room, against whatever makes it or ends the wait.

use std::task::{Context, Waker};

use pool_api::{
    Executor, ExecutorExt, ExecutorService, JoinError, RejectReason, Task, TaskHandle, Verdict,
};
use pool_core::ThreadPoolExecutor;

use crate::kit::*;

/// One worker that is busy until `release` opens, and a queue that `queued` fills.
fn saturated(
    verdict: Verdict,
    release: &Gate,
    queued: impl FnOnce() -> Probe + Send + 'static,
) -> (ThreadPoolExecutor, TaskHandle<Probe>) {
    let pool = warm(bounded(1, 1).policy(always(verdict)));
    drop(occupy(&pool, release));
    let queued = unexplored(|| pool.submit(queued).unwrap());
    (pool, queued)
}

/// The `CROWDED` handshake: the worker makes room without the lock, and does not come back.
#[test]
fn a_waiter_gets_in_when_a_worker_pops_and_then_blocks() {
    explore(3, || {
        let (first, second) = (Gate::default(), Gate::default());
        let (pool, _) = saturated(Verdict::Wait(FOR_EVER), &first, second.waiter());
        first.open();
        let waited = pool.submit(job()).unwrap();
        second.open();
        waited.join().unwrap();
        audit(&pool, 3);
    });
}

#[test]
fn a_waiter_gets_in_when_a_queued_task_is_cancelled() {
    explore(3, || {
        let gate = Gate::default();
        let (pool, queued) = saturated(Verdict::Wait(FOR_EVER), &gate, job());
        let canceller = spawn(move || queued.cancel_if_waiting());
        execute(&pool, job());
        assert!(canceller.join().unwrap());
        unexplored(|| gate.open());
        assert_eq!(audit(&pool, 3).completed, 2);
    });
}

#[test]
fn cancelling_a_waiters_task_ends_its_wait() {
    explore(4, || {
        let gate = Gate::default();
        let (pool, _) = saturated(Verdict::Wait(FOR_EVER), &gate, job());
        let (task, handle) = Task::with_handle(job());
        let canceller = spawn(move || handle.cancel_if_waiting());
        pool.execute_task(task).unwrap();
        assert!(canceller.join().unwrap());
        assert_eq!(pool.stats().queued, 1);
        unexplored(|| gate.open());
        assert_eq!(audit(&pool, 3).cancelled, 1);
    });
}

#[test]
fn two_waiters_are_handed_to_one_worker_in_turn() {
    explore(2, || {
        let pool = warm(hand_off(1).policy(always(Verdict::Wait(FOR_EVER))));
        let gate = Gate::default();
        drop(occupy(&pool, &gate));
        let spawner = pool.spawner();
        let other = spawn(move || execute(&spawner, job()));
        gate.open();
        execute(&pool, job());
        other.join().unwrap();
        assert_eq!(audit(&pool, 3).completed, 3);
    });
}

#[test]
fn shutdown_ends_the_wait_with_a_refusal() {
    explore(3, || {
        let gate = Gate::default();
        let (pool, _) = saturated(Verdict::Wait(FOR_EVER), &gate, job());
        let spawner = pool.spawner();
        let closer = spawn(move || spawner.shutdown());
        let refused = pool.submit(job()).unwrap_err();
        assert_eq!(refused.reason(), RejectReason::ShutDown);
        closer.join().unwrap();
        unexplored(|| gate.open());
        audit(&pool, 3);
    });
}

#[test]
fn a_wait_that_times_out_as_room_comes_is_admitted_or_refused() {
    explore(2, || {
        let gate = Gate::default();
        let (pool, _) = saturated(Verdict::Wait(SECOND), &gate, job());
        let spawner = pool.spawner();
        let waiter = spawn(move || spawner.submit(job()).is_ok());
        gate.open();
        yield_now();
        advance_clock(SECOND);
        let admitted = waiter.join().unwrap();
        assert_eq!(audit(&pool, 3).completed, 2 + u64::from(admitted));
    });
}

#[test]
fn a_future_dropped_as_room_comes_runs_or_cancels_its_task() {
    explore(3, || {
        let gate = Gate::default();
        let (pool, _) = saturated(Verdict::Refuse, &gate, job());
        let (task, handle) = Task::with_handle(job());
        let mut submission = pool.execute_task_async(task);
        let mut context = Context::from_waker(Waker::noop());
        assert!(submission.as_mut().poll(&mut context).is_pending());
        gate.open();
        drop(submission);
        let withdrawn = matches!(handle.join(), Err(JoinError::Cancelled));
        assert_eq!(audit(&pool, 3).cancelled, u64::from(withdrawn));
    });
}

#[test]
fn a_task_is_evicted_or_taken_and_never_both() {
    explore(3, || {
        let gate = Gate::default();
        let (pool, oldest) = saturated(Verdict::EvictAndRetry, &gate, job());
        gate.open();
        pool.submit(job()).unwrap().join().unwrap();
        let evicted = matches!(oldest.join(), Err(JoinError::Discarded));
        assert_eq!(audit(&pool, 3).discarded, u64::from(evicted));
    });
}
