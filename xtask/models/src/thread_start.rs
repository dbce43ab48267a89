//! Submitting against a thread start that is under way, and may fail.

use pool_api::sync::thread::JoinHandle;
use pool_api::{ExecutorExt, ExecutorService, ThreadSpec, Verdict};
use pool_core::ThreadPoolExecutor;

use crate::kit::*;

/// How many of two simultaneous submitters are served.
fn served_of_two(pool: &ThreadPoolExecutor) -> u64 {
    let spawner = pool.spawner();
    let other = spawn(move || is_served(&spawner));
    let served = u64::from(is_served(pool)) + u64::from(other.join().unwrap());
    assert_eq!(audit(pool, 2).completed, served);
    served
}

#[test]
fn a_submitter_waits_for_the_worker_that_another_is_starting() {
    explore(2, || {
        assert_eq!(served_of_two(&unbounded(1).build().unwrap()), 2);
    });
}

#[test]
fn no_task_is_queued_behind_a_start_that_fails() {
    explore(3, || {
        let builder = unbounded(1).thread_factory(granting(|_| false));
        assert_eq!(served_of_two(&builder.build().unwrap()), 0);
    });
}

#[test]
fn the_pool_grows_again_after_a_failed_start() {
    explore(2, || {
        let builder = unbounded(1).thread_factory(granting(|number| number > 1));
        assert_ne!(served_of_two(&builder.build().unwrap()), 0);
    });
}

#[test]
fn a_live_worker_takes_the_task_of_a_failed_start() {
    explore(3, || {
        let builder = unbounded(2).thread_factory(granting(|number| number == 1));
        let pool = builder.build().unwrap();
        assert!(is_served(&pool) && is_served(&pool));
        audit(&pool, 2);
    });
}

#[test]
fn a_thread_that_drops_its_worker_is_a_failed_start() {
    explore(4, || {
        let dropping = |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            spec.builder().spawn(move || drop(body))
        };
        let pool = unbounded(1).thread_factory(dropping).build().unwrap();
        assert!(!is_served(&pool));
        audit(&pool, 1);
    });
}

#[test]
fn a_factory_that_starts_a_thread_and_reports_failure_runs_or_refuses_the_task() {
    explore(3, || {
        let lying = |_: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            spawn(body);
            Err::<JoinHandle<()>, _>(std::io::Error::other("no thread"))
        };
        let pool = unbounded(1).thread_factory(lying).build().unwrap();
        let served = is_served(&pool);
        assert_eq!(audit(&pool, 1).completed, u64::from(served));
    });
}

#[test]
fn nobody_waits_for_room_behind_a_start_that_fails() {
    explore(3, || {
        let builder = hand_off(1..=2).thread_factory(granting(|_| false));
        let waiting = builder.policy(always(Verdict::Wait(FOR_EVER)));
        assert_eq!(served_of_two(&waiting.build().unwrap()), 0);
    });
}

#[test]
fn a_failed_start_does_not_hold_up_termination() {
    explore(4, || {
        let builder = unbounded(1).thread_factory(granting(|_| false));
        let pool = builder.build().unwrap();
        let spawner = pool.spawner();
        let submitter = spawn(move || spawner.submit(job()).is_err());
        pool.shutdown();
        assert!(pool.await_termination(FOR_EVER));
        assert!(submitter.join().unwrap());
        audit(&pool, 1);
    });
}
