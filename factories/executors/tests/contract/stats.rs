//! What a pool says about itself.

use pool_executors::Activity;

use crate::support::*;

#[test]
fn stats_give_the_sizes() {
    over(BOUNDED_BUFFERS, |queue| {
        let builder = queue.bounded(5).name("sized").threads(2..=3);
        let pool = builder.keep_alive(MILLI).build().unwrap();
        let gate = saturate(&pool);
        let stats = pool.stats();
        assert_eq!((&*stats.name, stats.state), ("sized", PoolState::Running));
        assert_eq!((stats.core_size, stats.max_size), (2, 3));
        assert_eq!((stats.pool_size, stats.active, stats.accepted()), (3, 3, 8));
        assert_eq!((stats.queued, stats.queue_capacity), (5, Some(5)));
        gate.open();
        assert!(pool.await_idle(HOUR));
        eventually(|| pool.stats().pool_size == 2);
        let stats = pool.stats();
        assert_eq!((stats.active, stats.largest_pool_size), (0, 3));
        assert_eq!(stats.completed, 8);
    });
}

#[test]
fn at_rest_every_submission_is_in_exactly_one_count() {
    over(BOUNDED_BUFFERS, |queue| {
        let by_priority = |rejection: &Rejection<'_>| match rejection.task.priority {
            1 => Verdict::Discard,
            2 => Verdict::Persisted,
            _ => Verdict::Refuse,
        };
        let pool = queue.bounded(7).policy(by_priority).build().unwrap();
        let times = |count, submit: &dyn Fn()| (0..count).for_each(|_| submit());
        let offer = |priority| drop(pool.execute_task(Task::new(|| {}).priority(priority)));
        let hopeless = |task: Task| task.queue_deadline(Duration::ZERO);

        pool.execute_fallible(|| Err("failed")).unwrap();
        times(3, &|| assert_ends!(pool.submit(boom).unwrap(), Panicked));
        let gate = occupy(&pool, 1);
        times(4, &|| _ = pool.submit(|| {}).unwrap().cancel());
        times(5, &|| {
            assert_ends!(submit_as(&pool, hopeless, || {}), Expired)
        });
        times(7 + 8, &|| offer(0));
        times(9, &|| offer(1));
        times(10, &|| offer(2));
        pool.shutdown_now();
        offer(0);
        gate.open();
        assert!(pool.await_termination(HOUR));

        let stats = pool.stats();
        assert_eq!((stats.completed, stats.failed, stats.panicked), (2, 1, 3));
        assert_eq!((stats.cancelled, stats.expired, stats.returned), (4, 5, 7));
        assert_eq!((stats.discarded, stats.persisted), (9, 10));
        assert_eq!((stats.refusals.saturated, stats.refusals.shut_down), (8, 1));
        assert_eq!((stats.accepted(), stats.rejected), (40, 9));
    });
}

#[test]
fn a_joined_task_is_already_counted() {
    over(ALL, |queue| {
        let pool = queue.pool(2);
        for joined in 1..=500 {
            on(&pool, || {});
            let stats = pool.stats();
            assert_eq!((stats.completed, stats.active), (joined, 0));
        }
    });
}

#[test]
fn slow_tasks_have_their_queue_wait_and_run_time_sampled() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(1);
        let began = Instant::now();
        let gate = occupy(&pool, 1);
        let queued = pool.submit(|| {}).unwrap();
        thread::sleep(MOMENT + MILLI);
        gate.open();
        queued.join().unwrap();
        let stats = pool.stats();
        for timing in [stats.queue_wait, stats.run_time] {
            assert_eq!(timing.samples, 2);
            assert!((MOMENT..began.elapsed() + MILLI).contains(&timing.max));
        }
    });
}

#[test]
fn a_dump_lists_what_each_worker_is_doing() {
    over(ALL, |queue| {
        let pool = queue.roomy().name("d").threads(3).build().unwrap();
        pool.prestart().unwrap();
        let gate = occupy(&pool, 1);
        let _named = submit_as(&pool, |task| task.named("export"), gate.task());
        gate.await_arrivals(2);
        thread::sleep(MILLI);

        let (mut threads, mut doing) = (Vec::new(), Vec::new());
        for report in pool.dump() {
            threads.push(report.thread);
            doing.push(match report.activity {
                Activity::Idle => "idle".to_owned(),
                Activity::Running { task: None, .. } => "unnamed".to_owned(),
                Activity::Running { task, elapsed } => {
                    assert!(elapsed.unwrap() >= MILLI);
                    task.unwrap()
                }
            });
        }
        threads.sort();
        doing.sort();
        assert_eq!(threads, ["d-1", "d-2", "d-3"]);
        assert_eq!(doing, ["export", "idle", "unnamed"]);
    });
}
