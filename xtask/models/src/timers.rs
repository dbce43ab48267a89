//! The watch for the next timer, and timers against shutdown.

use std::time::Duration;

use pool_api::{ExecutorService, JoinError, Moment, ScheduleExt};
use pool_core::ScheduledThreadPoolExecutor;

use crate::kit::*;

fn timers(threads: usize) -> ScheduledThreadPoolExecutor {
    let pool = delaying(threads).build_scheduled().unwrap();
    warm_up(&pool);
    pool
}

#[test]
fn an_earlier_timer_wakes_the_watcher() {
    explore(3, || {
        let pool = timers(1);
        let late = pool.schedule(HOUR, job()).unwrap();
        let early = pool.schedule(SECOND, Moment::now).unwrap();
        advance_clock(SECOND);
        assert_eq!(early.join().unwrap(), Moment::ORIGIN + SECOND);
        unexplored(|| assert!(late.cancel_if_waiting()));
        audit(&pool, 2);
    });
}

#[test]
fn the_watcher_hands_on_the_watch_before_it_blocks() {
    for gap in [Duration::ZERO, SECOND] {
        explore(2, move || {
            let (pool, started, release) = (timers(2), Gate::default(), Gate::default());
            let (announce, wait) = (started.opener(), release.waiter());
            let blocked = pool.schedule(SECOND, move || (announce(), wait())).unwrap();
            pool.schedule(SECOND + gap, release.opener()).unwrap();
            advance_clock(SECOND);
            started.pass();
            advance_clock(gap);
            blocked.join().unwrap();
            audit(&pool, 2);
        });
    }
}

#[test]
fn two_watchers_leave_no_timer_unwatched_when_both_block() {
    explore(1, || {
        let (pool, release) = (timers(3), Gate::default());
        let started = [Gate::default(), Gate::default()];
        pool.schedule(3 * SECOND, release.opener()).unwrap();
        for (delay, started) in [2 * SECOND, SECOND].into_iter().zip(&started) {
            let (announce, wait) = (started.opener(), release.waiter());
            pool.schedule(delay, move || (announce(), wait())).unwrap();
        }
        for started in started.iter().rev() {
            advance_clock(SECOND);
            started.pass();
        }
        advance_clock(SECOND);
        release.pass();
        audit(&pool, 3);
    });
}

#[test]
fn a_watcher_that_times_out_leaves_the_timer_watched() {
    explore(2, || {
        let builder = delaying(2).keep_alive(SECOND).core_timeout(true);
        let pool = builder.build_scheduled().unwrap();
        warm_up(&pool);
        let timer = pool.schedule(HOUR, job()).unwrap();
        advance_clock(SECOND);
        assert_ne!(pool.stats().pool_size, 0);
        advance_clock(HOUR);
        timer.join().unwrap();
        audit(&pool, 1);
    });
}

#[test]
fn a_worker_started_for_a_timer_waits_for_it() {
    explore(2, || {
        let builder = delaying(0..=1).keep_alive(Duration::ZERO);
        let one_thread = builder.thread_factory(granting(|number| number == 1));
        let pool = one_thread.build_scheduled().unwrap();
        let timer = pool.schedule(SECOND, job()).unwrap();
        advance_clock(SECOND);
        timer.join().unwrap();
        audit(&pool, 1);
    });
}

#[test]
fn cancelling_the_last_timer_lets_the_pool_terminate() {
    explore(2, || {
        let pool = timers(1);
        let timer = pool.schedule(HOUR, job()).unwrap();
        let canceller = spawn(move || timer.cancel_if_waiting());
        pool.shutdown();
        assert!(pool.await_termination(FOR_EVER));
        assert!(canceller.join().unwrap());
        audit(&pool, 1);
    });
}

#[test]
fn shutdown_ends_a_periodic_task_that_is_being_run() {
    explore(3, || {
        let pool = timers(1);
        let series = pool.schedule_at_fixed_rate(Duration::ZERO, HOUR, || {});
        pool.shutdown();
        assert!(matches!(series.unwrap().join(), Err(JoinError::Cancelled)));
        audit(&pool, 1);
    });
}

#[test]
fn drop_does_not_wait_for_a_timer_that_races_it() {
    explore(2, || {
        let pool = timers(1);
        let spawner = pool.spawner();
        let submitter = spawn(move || spawner.schedule(HOUR, job()).ok());
        drop(pool);
        let timer = submitter.join().unwrap();
        assert!(timer.is_none_or(|timer| timer.is_cancelled()));
    });
}

#[test]
fn close_does_not_wait_for_a_periodic_task_that_races_it() {
    explore(2, || {
        let pool = timers(1);
        let spawner = pool.spawner();
        let submitter = spawn(move || spawner.schedule_at_fixed_rate(HOUR, HOUR, || {}).ok());
        pool.close();
        let series = submitter.join().unwrap();
        assert!(series.is_none_or(|series| series.is_cancelled()));
        audit(&pool, 1);
    });
}
