//! Queue deadlines, run limits and reports of stuck tasks.

use pool_executors::{Cadence, Repeat};

use crate::support::*;

#[test]
fn a_pool_whose_only_worker_is_stuck_still_reports_it_and_expires_its_tasks_on_time() {
    over(BUFFERED, |queue| {
        let (events, probe) = (Trace::default(), Probe::default());
        let builder = queue.roomy().name("lone").hooks(events.hooks());
        let pool = builder.stuck_after(MOMENT).build().unwrap();
        let gate = Gate::default();
        let stuck = submit_as(&pool, |task| task.named("hog"), gate.task());
        gate.await_arrivals(1);

        let began = Instant::now();
        let [patient, later, sooner] = [HOUR, 2 * MOMENT, MOMENT]
            .map(|limit| submit_as(&pool, |task| task.queue_deadline(limit), probe.task()));
        assert_ends!(sooner, Expired);
        assert!(began.elapsed() >= MOMENT);
        assert_ends!(later, Expired);
        assert!(began.elapsed() >= 2 * MOMENT);
        assert_eq!((probe.runs_and_drops(), pool.stats().queued), ((0, 2), 1));

        eventually(|| !events.starting_with("stuck").is_empty());
        let report = &events.starting_with("stuck")[0];
        assert!(
            report.contains("lone-1") && report.contains("hog"),
            "{report}"
        );
        assert_eq!((pool.stats().pool_size, pool.stats().expired), (1, 2));
        gate.open();
        stuck.join().unwrap();
        patient.join().unwrap();
    });
}

#[test]
fn a_pools_queue_deadline_applies_to_each_task_without_one_of_its_own() {
    over(BUFFERED, |queue| {
        let (pool, probe) = (queue.pool(1), Probe::default());
        let gate = occupy(&pool, 1);
        pool.reconfigure().queue_deadline(MILLI).apply().unwrap();
        let exempt = submit_as(&pool, |task| task.queue_deadline(HOUR), || {});
        pool.execute(probe.task()).unwrap();
        assert_ends!(pool.submit(probe.task()).unwrap(), Expired);
        gate.open();
        exempt.join().unwrap();
        assert_eq!((probe.runs(), pool.stats().expired), (0, 2));
    });
}

#[test]
fn a_queue_deadline_does_not_touch_a_task_that_has_started() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let outlast = || interrupt::sleep(2 * MOMENT);
        // On a busy machine a task may well expire before it starts.
        let attempt = || submit_as(&pool, |task| task.queue_deadline(MOMENT), outlast).join();
        let first_to_start = std::iter::repeat_with(attempt).flatten().next();
        assert_eq!(first_to_start, Some(Ok(())));
    });
}

#[test]
fn a_timers_queue_deadline_counts_from_its_due_time() {
    watched(|| {
        let pool = Delay.pool(1);
        let (_gate, began) = (occupy(&pool, 1), Instant::now());
        let timer = submit_as(
            &pool,
            |task| task.delay(MOMENT).queue_deadline(MILLI),
            || {},
        );
        assert_ends!(timer, Expired);
        assert!(began.elapsed() >= MOMENT + MILLI);
    });
}

#[test]
fn queued_tasks_still_expire_in_a_pool_that_is_paused_or_shut_down() {
    over(BUFFERED, |queue| {
        for hold in [ThreadPoolExecutor::pause, ThreadPoolExecutor::shutdown] {
            let pool = queue.pool(1);
            let _gate = occupy(&pool, 1);
            let queued = submit_as(&pool, |task| task.queue_deadline(5 * MILLI), || {});
            hold(&pool);
            assert_ends!(queued, Expired);
        }
    });
}

#[test]
fn a_task_past_its_own_or_its_pools_run_limit_is_interrupted_and_counted() {
    over(ALL, |queue| {
        for (pools, own) in [
            (Some(MOMENT), None),
            (None, Some(MOMENT)),
            (Some(HOUR), Some(MOMENT)),
        ] {
            let pool = queue.roomy().run_limit(pools).build().unwrap();
            let began = Instant::now();
            let limited = |task| own.into_iter().fold(task, Task::run_limit);
            let sleeper = submit_as(&pool, limited, || interrupt::sleep(HOUR));
            assert!(sleeper.join().unwrap().is_err() && began.elapsed() >= MOMENT);
            assert_eq!((pool.stats().overran, pool.stats().completed), (1, 1));
        }
    });
}

#[test]
fn a_run_limit_never_reaches_a_later_task() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        for round in 0..60 {
            // Each first task ends at about the moment that its limit passes.
            let limit = |task: Task| task.run_limit(Duration::from_micros(round * 3));
            let _first = submit_as(&pool, limit, || thread::sleep(MILLI / 20));
            let second = submit_as(
                &pool,
                |task| task.run_limit(HOUR),
                || interrupt::sleep(MILLI / 5),
            );
            assert_eq!(second.join().unwrap(), Ok(()));
        }
    });
}

#[test]
fn a_run_limit_applies_to_each_run_of_a_periodic_task() {
    watched(|| {
        let pool = Delay
            .roomy()
            .run_limit(5 * MILLI)
            .build_scheduled()
            .unwrap();
        let mut runs = 0;
        let work = move || {
            interrupt::sleep(HOUR).unwrap_err();
            runs += 1;
            if runs < 3 {
                Repeat::Continue
            } else {
                Repeat::Stop
            }
        };
        let began = Instant::now();
        let series = pool.schedule_periodic(Duration::ZERO, Cadence::fixed_delay(MILLI), work);
        series.unwrap().join().unwrap();
        assert!(began.elapsed() >= 15 * MILLI);
        assert_eq!(pool.stats().overran, 3);
    });
}

#[test]
fn a_stuck_task_is_reported_once_while_it_runs_and_is_not_interrupted() {
    over(ALL, |queue| {
        let (logs, events, name) = (Logs::capture(), Trace::default(), format!("slow {queue:?}"));
        let builder = queue.roomy().threads(2).hooks(events.hooks());
        let pool = builder.stuck_after(5 * MILLI).build().unwrap();
        let (gate, began) = (Gate::default(), Instant::now());
        let work = gate.then(interrupt::is_interrupted);
        let first = submit_as(&pool, |task| task.named(name.clone()), work);
        eventually(|| events.starting_with("stuck").len() == 1);
        assert!(began.elapsed() >= 5 * MILLI);

        // The second report shows that the monitor has looked at the first task again.
        pool.execute(gate.task()).unwrap();
        eventually(|| events.starting_with("stuck").len() >= 2);
        assert_eq!((pool.stats().stuck, pool.stats().stuck_now), (2, 2));
        assert_eq!(logs.count(&name), 1);
        gate.open();
        assert!(!first.join().unwrap() && pool.await_idle(HOUR));
        assert_eq!((pool.stats().stuck, pool.stats().stuck_now), (2, 0));
    });
}

#[test]
fn a_threshold_set_later_finds_a_named_task_that_is_already_stuck() {
    watched(|| {
        let (pool, gate) = (Linked.pool(1), Gate::default());
        let _stuck = submit_as(&pool, |task| task.named("old"), gate.task());
        gate.await_arrivals(1);
        pool.reconfigure().stuck_after(MILLI).apply().unwrap();
        eventually(|| pool.stats().stuck == 1);
    });
}

#[test]
fn a_task_expires_soon_after_its_deadline_not_at_some_later_tick() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(1);
        let _gate = occupy(&pool, 1);
        let on_time = |_| {
            let began = Instant::now();
            assert_ends!(
                submit_as(&pool, |task| task.queue_deadline(MILLI), || {}),
                Expired
            );
            began.elapsed() < 2 * MOMENT
        };
        // Load makes some late. A monitor that polls makes every one after the first late.
        eventually(|| (0..3).all(on_time));
    });
}
