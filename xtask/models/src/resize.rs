//! Submitting against a change of size.

use pool_api::{ExecutorExt, Verdict};

use crate::kit::*;

#[test]
fn raising_the_core_size_starts_a_worker_for_a_racing_task() {
    explore(2, || {
        let (pool, gate) = (warm(unbounded(1)), Gate::default());
        let blocked = occupy(&pool, &gate);
        let (spawner, opener) = (pool.spawner(), gate.opener());
        let submitter = spawn(move || execute(&spawner, opener));
        pool.reconfigure().threads(2).apply().unwrap();
        blocked.join().unwrap();
        submitter.join().unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn a_worker_that_retires_passes_on_its_wake_up() {
    explore(2, || {
        let pool = warm(unbounded(2));
        let before = pool.submit(job()).unwrap();
        pool.reconfigure().threads(1).apply().unwrap();
        let after = pool.submit(job()).unwrap();
        before.join().and(after.join()).unwrap();
        audit(&pool, 2);
    });
}

#[test]
fn raising_the_maximum_serves_a_submitter_on_its_way_to_the_line() {
    explore(2, || {
        let pool = warm(hand_off(1).policy(always(Verdict::Wait(FOR_EVER))));
        let gate = Gate::default();
        let blocked = occupy(&pool, &gate);
        let (spawner, opener) = (pool.spawner(), gate.opener());
        let submitter = spawn(move || execute(&spawner, opener));
        pool.reconfigure().threads(1..=2).apply().unwrap();
        blocked.join().unwrap();
        submitter.join().unwrap();
        audit(&pool, 2);
    });
}
