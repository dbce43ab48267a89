//! Submitting against `pause` and `resume`.

use pool_api::{ExecutorExt, ExecutorService};

use crate::kit::*;

/// The `CHECK_IN` handshake: the worker is between two tasks when the pool is paused.
#[test]
fn a_task_submitted_after_pause_waits_for_resume() {
    explore(3, || {
        let (pool, resumed) = (warm(unbounded(1)), Count::default());
        execute(&pool, job());
        pool.pause();
        let seen = resumed.clone();
        let held = pool.submit(move || seen.get()).unwrap();
        yield_now();
        resumed.add();
        pool.resume();
        assert_eq!(held.join().unwrap(), 1);
        audit(&pool, 2);
    });
}

#[test]
fn nothing_leaves_the_queue_once_pause_has_returned() {
    explore(2, || {
        let (pool, gate) = (warm(unbounded(1)), Gate::default());
        drop(occupy(&pool, &gate));
        execute(&pool, job());
        gate.open();
        pool.pause();
        let queued = pool.stats().queued;
        yield_now();
        assert_eq!(pool.stats().queued, queued);
        audit(&pool, 2);
    });
}

#[test]
fn a_task_that_races_resume_is_run() {
    for is_warm in [true, false] {
        explore(2, move || {
            let pool = unbounded(1).build().unwrap();
            if is_warm {
                warm_up(&pool);
            }
            pool.pause();
            let spawner = pool.spawner();
            let submitter = spawn(move || spawner.submit(job()).unwrap().join().unwrap());
            pool.resume();
            submitter.join().unwrap();
            audit(&pool, 1);
        });
    }
}

#[test]
fn shutdown_runs_what_a_racing_pause_held_back() {
    explore(2, || {
        let pool = warm(unbounded(1));
        let handle = pool.submit(job()).unwrap();
        let spawner = pool.spawner();
        let closer = spawn(move || spawner.shutdown());
        pool.pause();
        handle.join().unwrap();
        closer.join().unwrap();
        audit(&pool, 1);
    });
}
