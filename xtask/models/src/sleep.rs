//! Submitting against workers that are falling asleep, asleep or waking.

use pool_api::{ExecutorExt, ExecutorService};
use pool_core::{CurrentPool, Growth};

use crate::kit::*;

/// The `unattended` handshake: this fails without either of its fences.
#[test]
fn a_task_pushed_as_the_worker_falls_asleep_is_run() {
    explore(2, || {
        let pool = warm(unbounded(1));
        for _ in 0..2 {
            pool.submit(job()).unwrap().join().unwrap();
        }
        audit(&pool, 2);
    });
}

#[test]
fn a_searcher_wakes_the_next_sleeper_before_it_blocks() {
    explore(2, || {
        let (pool, gate) = (warm(unbounded(2)), Gate::default());
        let blocked = pool.submit(gate.waiter()).unwrap();
        execute(&pool, gate.opener());
        blocked.join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn two_submitters_that_find_one_sleeper_are_both_served() {
    explore(2, || {
        let pool = warm(unbounded(1));
        let spawner = pool.spawner();
        let other = spawn(move || spawner.submit(job()).unwrap().join().unwrap());
        pool.submit(job()).unwrap().join().unwrap();
        other.join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn threads_first_counts_on_an_idle_worker_only_once() {
    explore(2, || {
        let pool = warm(unbounded(1..=2).growth(Growth::ThreadsFirst));
        let gate = Gate::default();
        let blocked = pool.submit(gate.waiter()).unwrap();
        execute(&pool, gate.opener());
        blocked.join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn one_thread_over_a_hand_off_never_refuses_a_caller_that_joins() {
    explore(2, || {
        let pool = hand_off(1).build().unwrap();
        for _ in 0..3 {
            pool.submit(job()).unwrap().join().unwrap();
        }
        audit(&pool, 3);
    });
}

#[test]
fn a_cancelled_hand_off_leaves_its_worker_free() {
    explore(3, || {
        let pool = warm(hand_off(1));
        let first = pool.submit(job()).unwrap();
        first.cancel();
        first.wait().unwrap();
        pool.submit(job()).unwrap().join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn a_joining_worker_and_an_idle_one_run_a_subtask_once() {
    explore(2, || {
        let pool = warm(unbounded(2));
        let parent = pool.submit(|| CurrentPool.submit(job()).unwrap().join());
        parent.unwrap().join().unwrap().unwrap();
        assert_eq!(audit(&pool, 2).completed, 2);
    });
}

#[test]
fn await_idle_waits_for_subtasks_and_their_handles() {
    explore(3, || {
        let pool = warm(unbounded(1));
        let parent = pool.submit(|| CurrentPool.submit(job()).unwrap()).unwrap();
        assert!(pool.await_idle(FOR_EVER));
        assert!(parent.is_done() && parent.join().unwrap().is_done());
        audit(&pool, 2);
    });
}
