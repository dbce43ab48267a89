//! Submitting against each way to shut down.

use std::sync::Arc;

use pool_api::sync::thread::JoinHandle;
use pool_api::{ExecutorExt, ExecutorService, RejectReason, TaskHandle, ThreadSpec, interrupt};
use pool_core::{CurrentPool, ThreadPoolExecutor};

use crate::kit::*;

/// Runs `model` on a pool whose submitter takes the fast path, and on one where it starts a worker.
fn explore_warm_and_cold(preemptions: usize, model: fn(ThreadPoolExecutor)) {
    explore(preemptions, move || model(warm(unbounded(1))));
    explore(preemptions, move || model(unbounded(1).build().unwrap()));
}

/// A thread that submits one task, and gives its handle unless shutdown refused it.
fn racing_submitter(pool: &ThreadPoolExecutor) -> JoinHandle<Option<TaskHandle<Probe>>> {
    let spawner = pool.spawner();
    spawn(move || {
        let submitted = spawner.submit(job());
        let shut_down = |reason| assert_eq!(reason, RejectReason::ShutDown);
        submitted.map_err(|error| shut_down(error.reason())).ok()
    })
}

/// Checks that a racing task is refused, or has run by the time that `end` returns.
fn refused_or_run(pool: &ThreadPoolExecutor, end: impl FnOnce()) {
    let submitter = racing_submitter(pool);
    end();
    let completed = pool.stats().completed;
    let accepted = submitter.join().unwrap();
    assert_eq!(completed, u64::from(accepted.is_some()));
    assert!(accepted.is_none_or(|handle| handle.is_done()));
    audit(pool, 1);
}

#[test]
fn a_task_that_races_shutdown_is_refused_or_run() {
    explore_warm_and_cold(2, |pool| {
        refused_or_run(&pool, || {
            pool.shutdown();
            assert!(pool.await_termination(FOR_EVER));
        });
    });
}

#[test]
fn an_outside_task_that_races_close_is_refused_or_run() {
    explore_warm_and_cold(2, |pool| refused_or_run(&pool, || pool.close()));
}

#[test]
fn a_task_that_races_shutdown_now_is_refused_returned_or_run() {
    explore_warm_and_cold(2, |pool| {
        let submitter = racing_submitter(&pool);
        let returned = pool.shutdown_now();
        assert!(pool.await_termination(FOR_EVER));
        let accepted = submitter.join().unwrap();
        let ran = accepted.as_ref().is_some_and(TaskHandle::is_done);
        let outcomes = usize::from(accepted.is_none()) + returned.len() + usize::from(ran);
        assert_eq!(outcomes, 1);
        audit(&pool, 1);
    });
}

/// The first worker opens the queue, and may begin only after shutdown has closed it.
#[test]
fn a_task_that_races_shutdown_and_the_first_worker_is_refused_or_run() {
    explore(2, || {
        let (asked, begin) = (Gate::default(), Gate::default());
        let gates = (asked.clone(), begin.clone());
        let slow = move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            gates.0.open();
            gates.1.pass();
            spec.builder().spawn(body)
        };
        let pool = Arc::new(unbounded(1).thread_factory(slow).build().unwrap());
        let shared = pool.clone();
        let starter = spawn(move || shared.prestart().unwrap());
        unexplored(|| asked.pass());
        refused_or_run(&pool, || {
            yield_now();
            pool.shutdown();
            begin.open();
            assert!(pool.await_termination(FOR_EVER));
            starter.join().unwrap();
        });
    });
}

#[test]
fn a_task_submitted_after_shutdown_is_refused() {
    explore(3, || {
        let pool = warm(unbounded(1));
        pool.shutdown();
        let refused = pool.submit(job()).unwrap_err();
        assert_eq!(refused.reason(), RejectReason::ShutDown);
        audit(&pool, 1);
    });
}

#[test]
fn shutdown_now_returns_or_interrupts_a_task_that_is_being_taken() {
    explore(3, || {
        let pool = warm(unbounded(1));
        execute(&pool, job());
        let sleeper = pool.submit(|| interrupt::sleep(FOR_EVER)).unwrap();
        let returned = !pool.shutdown_now().is_empty();
        assert!(pool.await_termination(FOR_EVER));
        assert_eq!(sleeper.join().is_err(), returned);
        audit(&pool, 2);
    });
}

#[test]
fn a_cancel_that_races_shutdown_now_is_counted_once() {
    explore(3, || {
        let (pool, gate) = (warm(unbounded(1)), Gate::default());
        drop(occupy(&pool, &gate));
        let queued = pool.submit(job()).unwrap();
        let canceller = spawn(move || queued.cancel());
        drop(pool.shutdown_now());
        canceller.join().unwrap();
        unexplored(|| gate.open());
        audit(&pool, 2);
    });
}

#[test]
fn close_runs_what_the_pools_own_tasks_submit() {
    for (threads, preemptions) in [(1, 3), (2, 2)] {
        explore(preemptions, move || {
            let pool = warm(unbounded(threads));
            let parent = pool.submit(|| CurrentPool.submit(job()).unwrap()).unwrap();
            pool.close();
            assert!(parent.join().unwrap().is_done());
            assert_eq!(audit(&pool, 2).completed, 2);
        });
    }
}

#[test]
fn a_subtask_that_races_shutdown_is_refused_or_run() {
    explore(3, || {
        let pool = warm(unbounded(1));
        let parent = pool.submit(|| CurrentPool.submit(job()).ok()).unwrap();
        pool.shutdown();
        assert!(pool.await_termination(FOR_EVER));
        let child = parent.join().unwrap();
        assert!(child.is_none_or(|child| child.join().is_ok()));
        audit(&pool, 2);
    });
}
