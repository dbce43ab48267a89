//! When workers come and go, and what they survive.

use crate::support::*;

const KEEP_ALIVE: Duration = Duration::from_millis(30);

fn elastic(queue: Kind, core: usize, max: usize) -> Builder {
    let builder = queue.roomy().threads(core..=max).keep_alive(KEEP_ALIVE);
    builder.growth(Growth::ThreadsFirst)
}

#[test]
fn a_surplus_worker_exits_after_its_keep_alive_and_no_sooner() {
    over(ALL, |queue| {
        let pool = elastic(queue, 1, 3).build().unwrap();
        let gate = occupy(&pool, 3);
        let released = Instant::now();
        gate.open();
        eventually(|| pool.stats().pool_size < 3);
        assert!(released.elapsed() >= KEEP_ALIVE);
        eventually(|| pool.stats().pool_size == 1);
    });
}

#[test]
fn simultaneous_timeouts_never_go_below_core_size() {
    over(ALL, |queue| {
        let pool = elastic(queue, 2, 12).keep_alive(MILLI).build().unwrap();
        for _ in 0..3 {
            occupy(&pool, 12).open();
            eventually(|| pool.stats().pool_size <= 2);
            thread::sleep(5 * MILLI);
            assert_eq!(pool.stats().pool_size, 2);
        }
    });
}

#[test]
fn with_core_timeout_an_idle_pool_shrinks_to_nothing_and_starts_again() {
    over(ALL, |queue| {
        let pool = elastic(queue, 2, 2).core_timeout(true).build().unwrap();
        occupy(&pool, 2).open();
        eventually(|| pool.stats().pool_size == 0);
        assert_eq!(on(&pool, || 7), 7);
    });
}

#[test]
fn the_last_worker_stays_while_a_timer_is_queued() {
    watched(|| {
        let builder = Delay.roomy().threads(3).core_timeout(true);
        let pool = builder.keep_alive(MILLI).build_scheduled().unwrap();
        let timer = pool.schedule(HOUR, || {}).unwrap();
        occupy(&pool, 3).open();
        eventually(|| pool.stats().pool_size <= 1);
        thread::sleep(MOMENT);
        assert_eq!(pool.stats().pool_size, 1);
        timer.cancel();
        eventually(|| pool.stats().pool_size == 0);
    });
}

#[test]
fn the_last_worker_stays_while_a_paused_pool_has_tasks() {
    over(BUFFERED, |queue| {
        let builder = queue.roomy().core_timeout(true).keep_alive(MILLI);
        let pool = builder.build().unwrap();
        pool.pause();
        let handle = pool.submit(|| 7).unwrap();
        assert!(!handle.wait_timeout(MOMENT));
        assert_eq!(pool.stats().pool_size, 1);
        pool.resume();
        assert_eq!(handle.join().unwrap(), 7);
    });
}

#[test]
fn a_trickle_of_work_does_not_keep_surplus_workers_alive() {
    over(ALL, |queue| {
        let pool = elastic(queue, 1, 4).build().unwrap();
        occupy(&pool, 4).open();
        eventually(|| on(&pool, || CurrentPool.spawner().unwrap().stats().pool_size) == 1);
    });
}

#[test]
fn a_worker_that_fell_asleep_while_another_started_still_times_out() {
    over(BOUNDED, |queue| {
        let slow_start = Gate::default();
        let hold = slow_start.task();
        let second_is_slow = factory(move |spec| {
            (spec.number == 2).then(&hold);
            Ok(())
        });
        let builder = elastic(queue, 1, 2).thread_factory(second_is_slow);
        let pool = builder.build().unwrap();
        let first = occupy(&pool, 1);
        let _second = thread::scope(|scope| {
            let second = scope.spawn(|| occupy(&pool, 1));
            slow_start.await_arrivals(1);
            first.open();
            thread::sleep(MOMENT);
            slow_start.open();
            second.join().unwrap()
        });
        eventually(|| pool.stats().pool_size == 1);
    });
}

#[test]
fn a_zero_keep_alive_starts_one_thread_for_a_task() {
    over(BUFFERED, |queue| {
        for _ in 0..10 {
            let starts = Probe::default();
            let count = starts.task();
            let builder = queue.roomy().threads(0..=1).keep_alive(Duration::ZERO);
            let counting = factory(move |_| {
                count();
                Ok(())
            });
            let pool = builder.thread_factory(counting).build().unwrap();
            // Paused, so that the worker cannot be handed the task as it starts.
            pool.pause();
            let handle = pool.submit(|| {}).unwrap();
            pool.resume();
            handle.join().unwrap();
            assert_eq!(starts.runs(), 1);
        }
    });
}

#[test]
fn a_panicking_task_does_not_end_its_worker() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let worker = on(&pool, || thread::current().id());
        pool.execute(boom).unwrap();
        assert_ends!(pool.submit(boom).unwrap(), Panicked);
        assert_eq!(on(&pool, || thread::current().id()), worker);
    });
}

#[test]
fn a_failure_that_no_handle_will_report_reaches_the_hooks_and_the_log() {
    watched(|| {
        let (logs, events) = (Logs::capture(), Trace::default());
        let pool = Linked.roomy().hooks(events.hooks()).build().unwrap();
        let gate = occupy(&pool, 1);
        pool.execute(|| panic!("had no handle")).unwrap();
        drop(pool.submit(|| panic!("lost its handle early")).unwrap());
        pool.execute_fallible(|| Err("returned an error")).unwrap();
        let unread = pool.submit(|| panic!("lost its handle late")).unwrap();
        let joined = pool.submit(|| panic!("was joined")).unwrap();
        gate.open();
        assert_ends!(joined, Panicked);
        drop(unread);

        let after = events.starting_with("after").join("\n");
        for (words, logged) in [
            ("had no handle", 1),
            ("lost its handle early", 1),
            ("returned an error", 1),
            ("lost its handle late", 1),
            ("was joined", 0),
        ] {
            assert_eq!(logs.count(words), logged, "{words}");
            assert_eq!(after.matches(words).count(), 1, "{words}");
        }
    });
}

#[test]
fn threads_are_named_after_their_pool() {
    watched(|| {
        let named = Linked.roomy().name("resize").threads(2).build().unwrap();
        let names = [on(&named, thread_name), on(&named, thread_name)];
        assert_eq!(names, ["resize-1", "resize-2"]);

        let (one, other) = (Linked.pool(1), Linked.pool(1));
        assert_ne!(one.name(), other.name());
        let number: usize = one.name().strip_prefix("pool-").unwrap().parse().unwrap();
        assert_eq!(on(&one, thread_name), format!("pool-{number}-thread-1"));
    });
}

#[test]
fn a_worker_gets_the_stack_size_that_was_set() {
    watched(|| {
        let pool = Linked.roomy().stack_size(32 << 20).build().unwrap();
        // Twice what a thread gets by default.
        let deep = || std::hint::black_box(&mut [1_u8; 4 << 20])[7];
        assert_eq!(on(&pool, deep), 1);
    });
}

#[test]
fn every_worker_comes_from_the_factory() {
    over(ALL, |queue| {
        let specs = Trace::default();
        let trace = specs.clone();
        let recording = factory(move |spec| {
            trace.push((spec.name.clone(), spec.stack_size));
            Ok(())
        });
        let builder = elastic(queue, 1, 3).name("made").stack_size(1 << 20);
        let pool = builder.thread_factory(recording).build().unwrap();
        pool.prestart().unwrap();
        let _gate = occupy(&pool, 3);
        let mut specs = specs.get();
        specs.sort();
        assert_eq!(
            specs,
            [1, 2, 3].map(|n| (format!("made-{n}"), Some(1 << 20)))
        );
    });
}
