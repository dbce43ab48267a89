//! A worker that waits for a task of its own pool.

use pool_executors::MAX_NESTING;

use crate::support::*;

fn fibonacci(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let other = CurrentPool.submit(move || fibonacci(n - 2)).unwrap();
    fibonacci(n - 1) + other.join().unwrap()
}

/// Submits and joins a chain of `depth` further tasks.
fn descend(depth: usize) -> Result<(), JoinError> {
    match depth {
        0 => Ok(()),
        _ => (CurrentPool.submit(move || descend(depth - 1)).unwrap()).join()?,
    }
}

#[test]
fn nested_joins_finish_on_a_pool_of_any_size_and_leave_nothing_behind() {
    over(BUFFERED, |queue| {
        for threads in [1, 3] {
            let pool = queue.pool(threads);
            assert_eq!(on(&pool, || fibonacci(14)), 377);
            assert!(pool.await_idle(HOUR));
            assert_eq!((pool.stats().completed, pool.stats().queued), (610, 0));
        }
    });
}

#[test]
fn a_join_runs_the_awaited_task_and_no_other() {
    over(BUFFERED, |queue| {
        let (pool, order) = (queue.pool(1), Trace::default());
        let trace = order.clone();
        on(&pool, move || {
            let [_, awaited, _] = ["other", "awaited", "other"]
                .map(|name| CurrentPool.submit(trace.task(name)).unwrap());
            awaited.join().unwrap();
            trace.push("joined");
        });
        pool.close();
        assert_eq!(order.get(), ["awaited", "joined", "other", "other"]);
    });
}

#[test]
fn a_timed_wait_does_not_run_the_task() {
    over(BUFFERED, |queue| {
        let wait = || CurrentPool.submit(|| {}).unwrap().wait_timeout(MILLI);
        assert!(!on(&queue.pool(1), wait));
    });
}

#[test]
fn a_join_does_not_run_the_task_of_another_pool() {
    over(BUFFERED, |queue| {
        let (pool, other) = (queue.pool(1), queue.roomy().name("other").build().unwrap());
        let gate = occupy(&other, 1);
        let foreign = other.submit(thread_name).unwrap();
        let joiner = start(&pool, || foreign.join().unwrap());
        assert!(!joiner.wait_timeout(MOMENT));
        gate.open();
        assert_eq!(joiner.join().unwrap(), "other-1");
    });
}

#[test]
fn a_join_runs_a_timer_only_once_it_is_due() {
    watched(|| {
        let began = Instant::now();
        let join = || submit_as(&CurrentPool, |task| task.delay(MOMENT), Instant::now).join();
        assert!(on(&Delay.pool(1), join).unwrap() >= began + MOMENT);
    });
}

#[test]
fn past_the_nesting_limit_a_lone_worker_fails_and_the_task_still_runs() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(1);
        on(&pool, || descend(MAX_NESTING)).unwrap();
        let too_deep = on(&pool, || descend(MAX_NESTING + 1));
        assert!(matches!(too_deep, Err(JoinError::WouldDeadlock)));
        pool.close();
        assert_eq!(pool.stats().completed, 2 * MAX_NESTING as u64 + 3);
    });
}

#[test]
fn past_the_nesting_limit_a_worker_waits_for_another_to_run_the_task() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(2);
        let gate = occupy(&pool, 1);
        let deep = pool.submit(|| descend(MAX_NESTING + 1)).unwrap();
        assert!(!deep.wait_timeout(MOMENT));
        gate.open();
        deep.join().unwrap().unwrap();
    });
}

#[test]
fn a_chain_too_deep_for_all_workers_together_fails_instead_of_hanging() {
    over(&[Linked, WorkStealing], |queue| {
        let too_deep = on(&queue.pool(2), || descend(3 * MAX_NESTING));
        assert!(matches!(too_deep, Err(JoinError::WouldDeadlock)));
    });
}

#[test]
fn in_a_sequential_pool_order_comes_first_and_the_join_fails() {
    over(ORDERED, |queue| {
        let pool = queue.roomy().sequential(true).build().unwrap();
        let order = Trace::default();
        let trace = order.clone();
        on(&pool, move || {
            let later = CurrentPool.submit(trace.task("child")).unwrap();
            assert_ends!(later, WouldDeadlock);
            trace.push("parent");
        });
        pool.close();
        assert_eq!(order.get(), ["parent", "child"]);
    });
}

#[test]
fn a_sequential_pool_does_not_wait_for_a_timer_to_fail_its_join() {
    watched(|| {
        let pool = Delay.roomy().sequential(true).build().unwrap();
        let timer = || submit_as(&CurrentPool, |task| task.delay(HOUR), || {});
        on(&pool, move || assert_ends!(timer(), WouldDeadlock));
    });
}

#[test]
fn a_lone_worker_that_joins_its_pools_periodic_task_fails_instead_of_hanging() {
    watched(|| {
        let pool = Delay.roomy().build_scheduled().unwrap();
        let series = pool.schedule_at_fixed_rate(MILLI, MILLI, || {}).unwrap();
        on(&pool, || assert_ends!(series, WouldDeadlock));
    });
}
