//! Submitting against workers that are timing out.

use std::time::Duration;

use pool_api::{ExecutorExt, ExecutorService};
use pool_core::{Builder, ThreadPoolExecutor};

use crate::kit::*;

/// The pool, with idle workers whose keep-alive has just run out.
fn expiring(builder: Builder) -> ThreadPoolExecutor {
    let pool = warm(builder.keep_alive(SECOND).core_timeout(true));
    advance_clock(SECOND);
    pool
}

#[test]
fn a_task_that_arrives_as_the_last_worker_times_out_is_run() {
    for builder in [unbounded, hand_off] as [fn(usize) -> Builder; 2] {
        explore(3, move || {
            let pool = expiring(builder(1));
            pool.submit(job()).unwrap().join().unwrap();
            audit(&pool, 1);
        });
    }
}

#[test]
fn with_no_thread_to_replace_the_last_worker_a_task_is_run_or_refused() {
    explore(3, || {
        let pool = expiring(unbounded(1).thread_factory(granting(|number| number == 1)));
        is_served(&pool);
        audit(&pool, 1);
    });
}

#[test]
fn a_worker_that_times_out_leaves_no_task_behind_a_blocked_one() {
    explore(2, || {
        let (pool, gate) = (expiring(unbounded(2)), Gate::default());
        let blocked = pool.submit(gate.waiter()).unwrap();
        execute(&pool, gate.opener());
        blocked.join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn workers_that_never_wait_serve_every_task() {
    explore(2, || {
        let pool = unbounded(0..=1).keep_alive(Duration::ZERO).build().unwrap();
        for _ in 0..2 {
            pool.submit(job()).unwrap().join().unwrap();
        }
        audit(&pool, 2);
    });
}

#[test]
fn workers_that_time_out_together_leave_the_core() {
    explore(3, || {
        let pool = warm(bounded(2, 1).keep_alive(SECOND));
        unexplored(|| pool.reconfigure().threads(1..=2).apply().unwrap());
        advance_clock(SECOND);
        assert_ne!(pool.stats().pool_size, 0);
        audit(&pool, 0);
    });
}

/// The task cannot go straight to the new worker, which must not leave before it is queued.
#[test]
fn a_worker_started_for_a_paused_task_waits_for_it() {
    explore(2, || {
        let builder = unbounded(0..=1).keep_alive(Duration::ZERO);
        let one_thread = builder.thread_factory(granting(|number| number == 1));
        let pool = one_thread.build().unwrap();
        pool.pause();
        let handle = pool.submit(job()).unwrap();
        pool.resume();
        handle.join().unwrap();
        audit(&pool, 1);
    });
}
