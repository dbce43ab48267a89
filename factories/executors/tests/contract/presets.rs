//! The ready-made pools, and the sizing rules.

use pool_executors::{cached, fixed, scheduled, single, single_scheduled, sizing, work_stealing};

use crate::support::*;

#[test]
fn each_preset_has_its_stated_sizes() {
    let sizes = |pool: &ThreadPoolExecutor| {
        let stats = pool.stats();
        (stats.core_size, stats.max_size, stats.queue_capacity)
    };
    assert_eq!(sizes(&fixed(3).unwrap()), (3, 3, Some(1_048_576)));
    assert_eq!(sizes(&single().unwrap()), (1, 1, Some(1_048_576)));
    assert_eq!(sizes(&cached().unwrap()), (0, 4096, Some(0)));
    assert_eq!(sizes(&work_stealing(3).unwrap()), (3, 3, Some(1_048_576)));
    assert_eq!(sizes(&scheduled(3).unwrap()), (3, 3, None));
    assert_eq!(sizes(&single_scheduled().unwrap()), (1, 1, None));
}

#[test]
fn a_preset_with_no_threads_is_an_error() {
    assert!(fixed(0).is_err() && work_stealing(0).is_err() && scheduled(0).is_err());
}

#[test]
fn at_its_limit_a_preset_makes_the_submitter_wait() {
    watched(|| {
        for (pool, capacity) in [(fixed(1), 1), (work_stealing(1), 1), (cached(), 0)] {
            let pool = pool.unwrap();
            let shrink = pool.reconfigure().threads(1).queue_capacity(capacity);
            shrink.apply().unwrap();
            let (gate, spawner) = (saturate(&pool), pool.spawner());
            let waiter = thread::spawn(move || on(&spawner, thread_name));
            thread::sleep(MOMENT);
            assert!(!waiter.is_finished());
            gate.open();
            assert!(waiter.join().unwrap().starts_with(pool.name()));
        }
    });
}

#[test]
fn the_single_presets_keep_submission_order_and_cannot_be_reconfigured() {
    watched(|| {
        for pool in [&single().unwrap(), &*single_scheduled().unwrap()] {
            assert!(pool.reconfigure().threads(2).apply().is_err());
            let order = Trace::default();
            (0..2000).for_each(|n| pool.execute(order.task(n)).unwrap());
            pool.close();
            assert!(order.get().into_iter().eq(0..2000));
        }
    });
}

#[test]
fn a_cached_pool_reuses_an_idle_thread_and_otherwise_starts_one() {
    watched(|| {
        let pool = cached().unwrap();
        (0..100).for_each(|_| on(&pool, || {}));
        assert_eq!(pool.stats().largest_pool_size, 1);
        let _gate = occupy(&pool, 20);
        assert_eq!(pool.stats().largest_pool_size, 20);
    });
}

#[test]
fn the_sizing_rules_follow_the_number_of_cpus() {
    let cpus = sizing::cpus();
    assert!(cpus >= 1);
    assert_eq!(
        (sizing::cpu_bound(), sizing::io_bound()),
        (cpus + 1, 2 * cpus)
    );
    assert_eq!(sizing::for_mix(Duration::ZERO, MILLI), Some(cpus));
    assert_eq!(sizing::for_mix(9 * MILLI, MILLI), Some(10 * cpus));
    assert_eq!(sizing::for_mix(MILLI, Duration::ZERO), None);
}

#[test]
fn there_is_no_advice_for_a_pool_that_ran_nothing() {
    assert!(sizing::advise(&fixed(1).unwrap(), MILLI).is_err());
}
